"""Withdrawal of consent: erasing a patient, and erasing them again after a restore."""

import contextlib
from collections.abc import Collection

from django.db import OperationalError, transaction
from django.db.models import Q, QuerySet

from labeling.scans import identity
from labeling.scans.models import Barred, ExpectedFile, Scan, Upload
from labeling.scans.placing import known_details
from labeling.studies.access import Access
from labeling.studies.enrolment import WithdrawnError, enrol, normalise_code
from labeling.studies.models import Consent, Patient, Role, Split, Study, User
from labeling.studies.mutex import acquire_study_mutex
from labeling.training.models import SnapshotEntry
from labeling.workflows.exports import erase_exports
from labeling.workflows.scan_deletion import delete_scans
from labeling.workflows.withdrawal_notes import Note, read_notes, save_note


def withdraw(*, access: Access, patient: Patient) -> None:
    """Even in a locked study."""
    access.require(Role.COORDINATOR)
    try:
        _withdraw(access, patient)
    except OperationalError:  # A job that ends locks its row, then the study: the other way round.
        _withdraw(access, patient)


@transaction.atomic
def _withdraw(access: Access, patient: Patient) -> None:
    study = access.study
    acquire_study_mutex(study)
    patient.refresh_from_db()
    if patient.consent == Consent.WITHDRAWN:
        return
    note = Note(study.pk, study.created_at.isoformat(), patient.code, _marks_of(patient))
    save_note(note)
    _erase(patient, note.marks, access.user)


def apply_withdrawals() -> int:
    """Erase each noted patient whom the database still holds. Returns how many that was."""
    applied = 0
    for note in read_notes():
        study = note.get_study()
        with contextlib.suppress(WithdrawnError), transaction.atomic():
            if study is not None:
                _erase(enrol(study=study, code=note.code, allow_frozen=True), note.marks, None)
                applied += 1
    return applied


def count_withdrawals(studies: QuerySet[Study]) -> int:
    """Return the number of withdrawn patients. It cannot change until the transaction ends."""
    for study in studies.order_by("pk"):
        acquire_study_mutex(study)
    return Patient.objects.filter(study__in=studies, consent=Consent.WITHDRAWN).count()


def _marks_of(patient: Patient) -> list[str]:
    """An ID that another patient's scans carry too is a scanner's placeholder, and nobody's."""
    scans = _scans_of(patient, ())
    others = patient.study.scans.exclude(exam=None).exclude(exam__patient=patient)
    ids = set(scans.values_list("pseudonym", flat=True))
    ids -= set(others.filter(pseudonym__in=ids).values_list("pseudonym", flat=True))
    ids -= set(patient.study.patients.filter(pseudonym__in=ids).values_list("pseudonym", flat=True))
    ids = (ids | {patient.pseudonym}) - {""}
    digests = _scans_of(patient, ids).values_list("source_digest", flat=True)
    # A file that only the roster links to the patient may still be in a zip, or arrive later.
    roster_rows = _get_roster_rows(patient)
    other_keys = patient.study.expected_files.exclude(pk__in=roster_rows).values("key")
    file_keys = roster_rows.exclude(key__in=other_keys).values_list("key", flat=True)
    return sorted({*ids, *digests, *file_keys} - {""})


def _is_code_of(patient: Patient, code: str) -> bool:
    """Return whether `code` is a spelling of `patient`'s, and no other patient has it."""
    return (
        normalise_code(code) == normalise_code(patient.code)
        and not patient.study.patients.filter(code=code).exclude(pk=patient.pk).exists()
    )


def _get_roster_rows(patient: Patient) -> QuerySet[ExpectedFile]:
    rows = patient.study.expected_files
    codes = rows.values_list("pk", "details")
    return rows.filter(
        pk__in=[pk for pk, details in codes if _is_code_of(patient, details.get("patient", ""))]
    )


def _find_unfiled_scans(patient: Patient) -> list[int]:
    """Return the ids of `patient`'s scans that are being taken in or wait in the inbox."""
    spellings = {patient.code, patient.code.lower(), patient.code.upper()}
    pseudonyms = {
        identity.pseudonym(patient.study, code) for code in spellings if _is_code_of(patient, code)
    }
    scan_ids = []
    for upload in Upload.objects.filter(scan__study=patient.study).select_related("scan__study"):
        code = known_details(upload).patient
        if _is_code_of(patient, code) if code else upload.scan.pseudonym in pseudonyms:
            scan_ids.append(upload.scan_id)
    return scan_ids


def _scans_of(patient: Patient, marks: Collection[str]) -> QuerySet[Scan]:
    """With those that are still being taken in, or wait in the inbox."""
    scans, arriving = patient.study.scans, _find_unfiled_scans(patient)
    marked = Q(source_digest__in=marks) | Q(pseudonym__in=marks, exam=None)
    theirs = Q(exam__patient=patient) | Q(pk__in=arriving) | marked
    return Scan.objects.filter(pk__in=list(scans.filter(theirs).values_list("pk", flat=True)))


def _erase(patient: Patient, marks: Collection[str], user: User | None) -> None:
    study, scans = patient.study, _scans_of(patient, marks)
    Barred.objects.bulk_create((Barred(study=study, value=m) for m in marks), ignore_conflicts=True)
    _flag_models(study, scans)
    erase_exports(study.exports.all())
    erased = delete_scans(scans)
    _get_roster_rows(patient).delete()
    patient.exams.all().delete()
    # The code stays, so that nothing can come in under it again.
    kept = {name: getattr(patient, name) for name in ("code", "number", "split")}
    Patient(
        pk=patient.pk, study=study, consent=Consent.WITHDRAWN, created_at=patient.created_at, **kept
    ).save()
    subject = f"patient {patient.pk}: {erased} scans erased"
    study.events.create(user=user, action="withdrew consent", subject=subject)


def _flag_models(study: Study, scans: QuerySet[Scan]) -> None:
    entries = SnapshotEntry.objects.filter(scan__in=scans)
    versions = study.model_versions
    tainted = versions.filter(run__in=entries.filter(split=Split.TRAIN).values("run"))
    while tainted.filter(consent_withdrawn=False).update(consent_withdrawn=True):
        tainted = versions.filter(
            Q(parent__consent_withdrawn=True) | Q(trunk__consent_withdrawn=True)
        )
