"""Upload, then intake, then score."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.db.models import Q

from inference.volumes import RefusedError, find_scans
from inference.volumes.batches import check_one_patient
from labeling.jobs.file_ownership import adopt_files, own_files
from labeling.jobs.models import Queue
from labeling.jobs.outages import describe_permanent_error, outage
from labeling.jobs.registry import Commit, job
from labeling.scans import identity, intake, placing, quarantine
from labeling.scans.details import Details
from labeling.scans.models import FileKey, Scan, ScanStatus, Upload
from labeling.studies.access import UPLOADERS, Access
from labeling.studies.enrolment import WithdrawnError, check_age, is_withdrawn_code
from labeling.studies.models import Exam
from labeling.studies.mutex import acquire_study_mutex
from labeling.workflows.scoring import score


def upload_scan(
    *,
    access: Access,
    files: Sequence[File[bytes]],
    details: Details,
    name: str = "",
    station: str = "",
) -> Scan:
    """Several files are one folder. Rosters match ``name``, the file's or the folder's."""
    access.require(*UPLOADERS)
    study = access.study
    if not access.coordinates:
        details = replace(details, site=access.site, operator=details.operator or str(access.user))
    if is_withdrawn_code(study, details.patient):
        raise WithdrawnError
    if details.scanner and not study.scanners.filter(name=details.scanner).exists():
        raise ValidationError({"scanner": "The study has no scanner profile of that name."})
    exams = Exam.objects.filter(patient__study=study, patient__code=details.patient).exclude(
        label=""
    )
    exams = exams if access.coordinates else exams.filter(site=access.site)
    if exam := exams.filter(label=details.exam).first():
        check_age(exam, details.age_days)
    with own_files():
        held = quarantine.hold(files, folder=name)
        with transaction.atomic():
            acquire_study_mutex(study)
            if is_withdrawn_code(study, details.patient):  # Withdrawn while the file was written.
                raise WithdrawnError
            adopt_files([quarantine.name_of(held)])
            scan = study.scans.create(uploaded_by=access.user, side=details.side, station=station)
            Upload.objects.create(scan=scan, held=held, said=asdict(details))
            FileKey.objects.bulk_create(
                FileKey(scan=scan, key=key) for key in identity.file_keys(study, name)
            )
            take_in.enqueue(scan.pk)
            access.record("uploaded", f"scan {scan.pk}")
    return scan


def _settle(scan_id: int, message: str = "") -> None:
    """Show each scan of an upload as ready, waiting or refused. ``message`` is for a failed job."""
    batch = Scan.objects.filter(Q(pk=scan_id) | Q(batch=scan_id), status=ScanStatus.PROCESSING)
    for scan in batch.select_related("study").order_by("pk"):
        acquire_study_mutex(scan.study)
        if scan.revision_id is None:
            intake.refuse(scan, scan.error or message)
            continue
        quarantine.erase(scan.upload.held)
        placing.place(scan, placing.known_details(scan.upload))
        score.enqueue(scan.pk)


@job("intake", Queue.SCORING, on_failure=_settle, resumable=True)
def take_in(scan_id: int) -> Commit:
    """The pixels are stored, then the file is erased, and only then does the outcome show."""
    scan = Scan.objects.select_related("study").get(pk=scan_id)
    if _undecoded(scan):
        _record(scan, sorted(_decode_all(scan), key=lambda outcome: isinstance(outcome, str)))
    return partial(_settle, scan_id)


def _undecoded(scan: Scan) -> bool:
    return Scan.objects.filter(
        pk=scan.pk, status=ScanStatus.PROCESSING, revision=None, error=""
    ).exists()


def _decode_all(scan: Scan) -> list[intake.Decoded | str]:
    study, said = scan.study, Details(**scan.upload.said)
    own_keys = scan.name_keys()
    outcomes: list[intake.Decoded | str] = []
    try:
        with (
            quarantine.on_this_disk(scan.upload.held) as path,
            find_scans(
                path, scratch=path.parent, apart=partial(intake.listed_singly, study)
            ) as found,
        ):
            if said.patient:
                check_one_patient(found)
            for one in found:
                keys = identity.file_keys(study, one.name) if one.name != path.name else []
                try:
                    outcomes.append(intake.decode(study, one, said, keys + own_keys))
                except RefusedError as error:
                    outcomes.append(_get_refusal_message(error))
    except RefusedError as error:
        return [_get_refusal_message(error)]
    return outcomes


def _get_refusal_message(error: RefusedError) -> str:
    """Raise the cause of `error` if that is a storage fault, which says nothing about the file."""
    cause = error.__cause__
    if isinstance(cause, OSError) and (outage(cause) or describe_permanent_error(cause)):
        raise cause from None
    return error.storable


@transaction.atomic
def _record(first: Scan, outcomes: list[intake.Decoded | str]) -> None:
    acquire_study_mutex(first.study)
    if not _undecoded(first):  # A worker that was given up for dead got here after all.
        return
    for index, outcome in enumerate(outcomes):
        scan = (
            Scan(study=first.study, uploaded_by_id=first.uploaded_by_id, batch=first)
            if index
            else first
        )
        if isinstance(outcome, str):
            scan.error = outcome
        else:
            try:
                intake.keep(scan, outcome)
            except RefusedError as error:
                scan.error = error.storable
        scan.save()
