"""Privacy review: keeping only the pixels that a coordinator passed."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from django.core.exceptions import ValidationError

from inference.arrays import Pixels
from inference.volumes import Volume
from inference.volumes.crop_suggestion import suggest_crop
from inference.volumes.limits import MIN_SIDE
from inference.volumes.volume import Crop
from labeling.jobs.erasure import erase_on_commit
from labeling.scans.models import Review, Revision, Scan

type Box = Sequence[int]
"""Top, left, bottom, right, as slice bounds."""


def get_suggested_crop(scan: Scan, projection: Pixels) -> Crop:
    """Return the whole image, unless `scan` is a screen capture that no review has changed."""
    if scan.stored.screen_capture:
        return suggest_crop(projection)
    return Crop(0, 0, *projection.shape)


def validate_boxes(revision: Revision, crop: Box, masks: Sequence[Box]) -> None:
    for top, left, bottom, right in (crop, *masks):
        if not (0 <= top < bottom <= revision.rows and 0 <= left < right <= revision.columns):
            raise ValidationError(
                f"The crop or mask {[top, left, bottom, right]} is empty or lies outside the "
                f"picture, which has {revision.rows} rows and {revision.columns} columns."
            )
    if min(crop[2] - crop[0], crop[3] - crop[1]) < MIN_SIDE:
        raise ValidationError(f"The crop must be at least {MIN_SIDE} pixels a side.")


def redact(volume: Volume, review: Review) -> Volume:
    for top, left, bottom, right in review.masks:
        volume.pixels[:, top:bottom, left:right] = 0
    top, left, bottom, right = review.crop
    return replace(volume, pixels=volume.pixels[:, top:bottom, left:right], screen_capture=False)


def replace_revision(scan: Scan, revision: Revision) -> None:
    """Make the unsaved `revision` the current one, and erase the file of every earlier one."""
    erase_on_commit(scan.revisions.values_list("file", flat=True))
    scan.revisions.update(file="")
    revision.scan = scan
    revision.save()
    scan.revision = revision
    scan.save(update_fields=["revision"])


def locate_crop(original: Pixels, cropped: Pixels, expected: tuple[int, int]) -> tuple[int, int]:
    """Return the row and column of `original` at which `cropped` starts. Masks in it are 0.

    `expected` is the recorded origin. A scan imported from a data set has none, so it is verified.
    """
    original_image = original.max(axis=0)
    cropped_image = cropped.max(axis=0)
    unmasked = cropped_image > 0
    window = original_image[expected[0] :, expected[1] :][: len(unmasked), : unmasked.shape[1]]
    if window.shape == unmasked.shape and (window == cropped_image)[unmasked].all():
        return expected
    errors = cv2.matchTemplate(
        original_image, cropped_image, cv2.TM_SQDIFF, mask=unmasked.astype(np.uint8)
    )
    row, column = np.unravel_index(errors.argmin(), errors.shape)
    return int(row), int(column)
