"""Undoing a scan's crops and masks with its original file."""

from collections.abc import Sequence
from dataclasses import replace

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction

from inference.volumes import RefusedError, Volume, find_scans
from labeling.jobs.file_ownership import adopt_files, own_files
from labeling.readings.services import requeue_scan
from labeling.scans import pixels, quarantine, review
from labeling.scans.models import Scan
from labeling.studies.access import Access
from labeling.workflows.review import (
    get_writable_scan,
    replace_pixels,
    return_to_review,
    start_review,
)


def restore_original(
    *, access: Access, scan: Scan, files: Sequence[File[bytes]], keep_readings: bool = False
) -> None:
    """Give `scan` the pixels that it arrived with, and return it to privacy review.

    `files` are read as one upload. The scan keeps its filing, spacing and measurements. Its
    readers saw other pixels, so it is read again unless `keep_readings` is set.
    """
    with transaction.atomic():
        scan = get_writable_scan(access, scan)
    original = _decode_original(files, scan)
    if scan.has_original_pixels:
        return_to_review(access=access, scan=scan)
        return
    previous = scan.stored
    row_offset, column_offset = review.locate_crop(
        original.pixels, pixels.load(previous).pixels, (previous.origin_row, previous.origin_column)
    )
    volume = replace(
        pixels.blank(previous, original.pixels), screen_capture=original.screen_capture
    )
    with own_files():
        revision = pixels.store(scan.study_id, volume)
        with transaction.atomic():
            scan = get_writable_scan(access, scan)
            if scan.stored != previous:
                raise ValidationError(
                    f"Scan #{scan.pk} changed while the file was read. Send the file again."
                )
            adopt_files([revision.file.name])
            start_review(scan)
            replace_pixels(scan, revision, row_offset=row_offset, column_offset=column_offset)
            if not keep_readings:
                requeue_scan(scan)
            access.record("restored original pixels", f"scan {scan.pk}")


def _decode_original(files: Sequence[File[bytes]], scan: Scan) -> Volume:
    """Return the volume in `files` whose digest is the `source_digest` of `scan`."""
    if not files:
        raise ValidationError("Choose the original file.")
    errors = []
    try:
        with (
            own_files(),
            quarantine.on_this_disk(quarantine.hold(files)) as path,
            find_scans(path, scratch=path.parent) as sources,
        ):
            for source in sources:
                try:
                    volume = source.read()
                except RefusedError as error:
                    errors.append(error.storable)
                    continue
                if volume.digest == scan.source_digest:
                    return volume
    except RefusedError as error:
        errors.append(error.storable)
    raise ValidationError(
        f"Scan #{scan.pk} is unchanged. "
        + (
            errors[0]
            if errors
            else "The file's pixels differ from those it was uploaded with. Choose the file that "
            "was uploaded, or upload this one as a new scan."
        )
    )
