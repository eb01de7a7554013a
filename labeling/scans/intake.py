"""From a file to stored pixels, or to the reason that there are none."""

from dataclasses import asdict, dataclass, replace

from django.db import transaction

from inference.volumes import Found, RefusedError
from labeling.jobs.erasure import DEFAULT_STORAGE, delete_file, erase_on_commit
from labeling.jobs.file_ownership import adopt_files
from labeling.scans import identity, pixels, quarantine
from labeling.scans.details import Details, calibrate, from_header, from_roster
from labeling.scans.models import FileKey, Revision, Scan, ScanStatus, Upload
from labeling.studies.enrolment import WITHDRAWN, is_withdrawn_code
from labeling.studies.models import Study
from labeling.studies.mutex import acquire_study_mutex


@dataclass(frozen=True)
class Decoded:
    revision: Revision
    said: Details
    header: Details
    pseudonym: str
    file_keys: list[str]


class DuplicateError(RefusedError):
    def __init__(self, original: int) -> None:
        super().__init__(
            f"These are the same pixels as scan #{original}. Correct that if it is misfiled. "
            "If it was cropped wrongly, restore its pixels from its details page."
        )


def listed_singly(study: Study, name: str) -> bool:
    """A picture that a roster names is a scan of its own, even among numbered ones."""
    return study.expected_files.filter(
        key__in=identity.file_keys(study, name, with_folder=False)
    ).exists()


def decode(study: Study, found: Found, said: Details, keys: list[str]) -> Decoded:
    """Read one scan and store its pixels. Raises ``RefusedError``."""
    volume = found.read()
    header = from_header(volume.facts)
    # A scanner that is given the study's code as the patient's ID needs no pseudonym.
    patient_id = volume.facts.patient_id
    if study.patients.filter(code=patient_id).exists() or is_withdrawn_code(study, patient_id):
        header = replace(header, patient=patient_id)
    volume = calibrate(study, volume, said.over(from_roster(study, keys)).over(header))
    pseudonym = identity.pseudonym(study, patient_id)
    _require_consent(study, said, header, keys)
    _admit(study, volume.digest, pseudonym)
    return Decoded(pixels.store(study.pk, volume), said, header, pseudonym, keys)


@transaction.atomic
def keep(scan: Scan, decoded: Decoded) -> Upload:
    """Give ``scan`` its pixels. Raises ``RefusedError`` if they have been taken or barred since."""
    acquire_study_mutex(scan.study)
    try:
        _require_consent(scan.study, decoded.said, decoded.header, decoded.file_keys)
        _admit(scan.study, decoded.revision.digest, decoded.pseudonym)
    except RefusedError:
        delete_file(decoded.revision.file.name or "", DEFAULT_STORAGE)
        raise
    adopt_files([decoded.revision.file.name])
    scan.pseudonym = decoded.pseudonym
    attach(scan, decoded.revision)
    scan.file_keys.all().delete()
    FileKey.objects.bulk_create(FileKey(scan=scan, key=key) for key in decoded.file_keys)
    known = {"said": asdict(decoded.said), "header": asdict(decoded.header)}
    return Upload.objects.update_or_create(scan=scan, defaults=known)[0]


def attach(scan: Scan, revision: Revision) -> None:
    scan.save()
    revision.scan = scan
    revision.save()
    scan.revision, scan.source_digest, scan.needs_review = (
        revision,
        revision.digest,
        revision.screen_capture,
    )
    scan.save()


@transaction.atomic
def refuse(scan: Scan, message: str) -> None:
    """Erase all that is held of a scan that never became ready, and keep why."""
    for held in Upload.objects.filter(scan=scan).values_list("held", flat=True):
        quarantine.erase(held)
    Upload.objects.filter(scan=scan).delete()
    scan.file_keys.all().delete()
    scan.scores.all().delete()
    Scan.objects.filter(pk=scan.pk).update(
        status=ScanStatus.REFUSED,
        error=message,
        revision=None,
        source_digest="",
        pseudonym="",
        needs_review=False,
    )
    erase_on_commit(scan.revisions.values_list("file", flat=True))
    scan.revisions.all().delete()


def _require_consent(study: Study, said: Details, header: Details, keys: list[str]) -> None:
    """Raise `RefusedError` if the file's patient, or the roster row that named it, is withdrawn."""
    named_code = said.patient or from_roster(study, keys).patient
    if is_withdrawn_code(study, named_code or header.patient):
        raise RefusedError(WITHDRAWN)
    if not named_code and study.barred.filter(value__in=keys).exists():
        raise RefusedError(WITHDRAWN)


def _admit(study: Study, digest: str, pseudonym: str) -> None:
    if study.barred.filter(value__in=(digest, pseudonym)).exists():
        raise RefusedError(WITHDRAWN)
    if original := study.scans.filter(source_digest=digest).values_list("pk", flat=True).first():
        raise DuplicateError(original)
