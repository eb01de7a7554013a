"""What is said of a scan: by its uploader, else by a roster, else by its header."""

import math
from dataclasses import asdict, dataclass, replace

from django.core.exceptions import ValidationError
from django.db import transaction

from inference.volumes import Volume
from inference.volumes.volume import Facts, Spacing
from labeling.scans.models import Manoeuvre, ScannerProfile
from labeling.studies.access import Access
from labeling.studies.exam_dates import is_placeholder_day
from labeling.studies.models import MAX_AGE_DAYS, Role, Study

MIN_MM, MAX_MM = 0.001, 10.0


@dataclass(frozen=True, kw_only=True)
class Details:
    """Empty and ``None`` mean "not said". Uploads and rosters store these fields as JSON."""

    patient: str = ""
    side: str = ""
    manoeuvre: str = ""
    repeat: int | None = None
    exam: str = ""
    day: str = ""
    """ISO 8601."""
    age_days: int | None = None
    likely_age_days: int | None = None
    """Used only for an exam whose age nobody has given."""
    cine: bool | None = None
    operator: str = ""
    site: str = ""
    scanner: str = ""
    frame_mm: float | None = None
    row_mm: float | None = None
    column_mm: float | None = None

    def over(self, other: Details) -> Details:
        return replace(
            other,
            **{name: value for name, value in asdict(self).items() if value not in ("", None)},
        )


def from_header(facts: Facts) -> Details:
    plausible = facts.age_days is not None and 0 <= facts.age_days <= MAX_AGE_DAYS
    day = facts.acquired_on
    return Details(
        side=facts.side,
        manoeuvre=Manoeuvre.STRESSED.value if facts.stressed else "",
        repeat=2 if facts.retest else None,
        day=day.isoformat() if day and not is_placeholder_day(day) else "",
        cine=facts.cine,
        likely_age_days=facts.age_days if plausible else None,
    )


def from_roster(study: Study, keys: list[str]) -> Details:
    """The row that the most exact key fits, unless that key fits several."""
    rows = list(study.expected_files.filter(key__in=keys).values_list("key", "details"))
    fitting = next(filter(None, ([said for key, said in rows if key == one] for one in keys)), [])
    return Details(**fitting[0]) if len(fitting) == 1 else Details()


def declared_spacing(
    *,
    parallel: bool = False,
    frame_mm: float | None = None,
    row_mm: float | None = None,
    column_mm: float | None = None,
) -> Spacing:
    """Check spacing that a person typed."""
    if parallel != (frame_mm is not None):
        raise ValidationError(
            "A volume needs both the distance between its frames and your word that they are "
            "parallel and evenly spaced. A freehand cine or a fan is not."
        )
    if (row_mm is None) != (column_mm is None):
        raise ValidationError("Give the spacing of both rows and columns.")
    return frame_mm, row_mm, column_mm


@transaction.atomic
def save_profile(*, access: Access, name: str, spacing: Spacing) -> None:
    """Add a scanner profile. Scans that are already stored keep their spacing."""
    access.require(Role.COORDINATOR)
    if not any(spacing):
        raise ValidationError(f"The profile {name} was not saved: give its spacing in mm.")
    sizes = dict(zip(("frame_mm", "row_mm", "column_mm"), spacing, strict=True))
    profile, _ = access.study.scanners.get_or_create(name=name, defaults=sizes)
    if (profile.frame_mm, profile.row_mm, profile.column_mm) != tuple(spacing):
        raise ValidationError(
            f"The profile {name} exists with another spacing. Remove it first, or use another name."
        )
    access.record("changed a scanner profile", name)


@transaction.atomic
def delete_profile(*, access: Access, name: str) -> None:
    access.require(Role.COORDINATOR)
    access.study.scanners.filter(name=name).delete()
    access.record("removed a scanner profile", name)


def calibrate(study: Study, volume: Volume, details: Details) -> Volume:
    """Fill in the spacing that the file lacks from the uploader, else from a profile."""
    profile = study.scanners.filter(name=details.scanner).first() or ScannerProfile()
    said = details.over(
        Details(frame_mm=profile.frame_mm, row_mm=profile.row_mm, column_mm=profile.column_mm)
    )
    frame, row, column = volume.spacing
    row, column = (row, column) if volume.calibrated else (said.row_mm, said.column_mm)
    # A profile speaks of a scanner's volumes, not of whatever else that scanner sends.
    same_scale = row is not None and math.isclose(row, said.row_mm or row, rel_tol=0.02)
    fits = same_scale and not (volume.freehand or details.cine)
    return volume.with_spacing(
        (frame or (said.frame_mm if fits else details.frame_mm), row, column)
    )
