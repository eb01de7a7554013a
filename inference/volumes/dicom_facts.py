"""The allow-list: all that is read from a DICOM header besides pixels and their size."""

import datetime
import re

from pydicom import Dataset
from pydicom.valuerep import DA

from inference.volumes.volume import Facts

_DESCRIPTIONS = ("SeriesDescription", "ProtocolName", "ImageComments")
_PLACEHOLDER = re.compile(
    r"anon(ym(ous|i[sz]ed))?|unknown|none|null|n/?a|no.?id|id|test|removed|[\W_0x]*", re.IGNORECASE
)
_NOT_STRESSED = {"no", "not", "non", "pre", "without", "wo", "rest", "neutral"}
_DAYS_PER = {"D": 1, "W": 7}


def read_facts(header: Dataset) -> Facts:
    day = _day(header, "AcquisitionDateTime", "AcquisitionDate", "ContentDate", "StudyDate")
    text = " ".join(str(header.get(keyword) or "") for keyword in _DESCRIPTIONS).lower()
    words = set(re.findall(r"[a-z]+", text.replace("w/o", "without")))
    return Facts(
        patient_id=patient_id(header),
        acquired_on=day,
        age_days=_age(header, day),
        side=_side(header, words),
        stressed=bool(words & {"stress", "stressed", "barlow"}) and not words & _NOT_STRESSED,
        retest="retest" in words,
        cine=any(keyword in header for keyword in ("FrameTime", "FrameTimeVector", "CineRate")),
    )


def patient_id(header: Dataset) -> str:
    """Empty for what anonymisers and hurried operators put there, which many patients share."""
    stated = str(header.get("PatientID") or "").strip()
    return "" if _PLACEHOLDER.fullmatch(stated) else stated


def _side(header: Dataset, words: set[str]) -> str:
    stated = header.get("ImageLaterality") or header.get("Laterality")
    named = [side for side, short in (("left", "lt"), ("right", "rt")) if words & {side, short}]
    return {"L": "left", "R": "right"}.get(str(stated), named[0] if len(named) == 1 else "")


def _age(header: Dataset, day: datetime.date | None) -> int | None:
    born = _day(header, "PatientBirthDate")
    if born and day:
        return (day - born).days if born <= day else None
    # An age in months or years is too coarse for the Graf band's twelve weeks.
    stated = re.fullmatch(r"(\d{3})([DW])", str(header.get("PatientAge") or ""))
    return int(stated[1]) * _DAYS_PER[stated[2]] if stated else None


def _day(header: Dataset, *keywords: str) -> datetime.date | None:
    for keyword in keywords:
        try:
            day = DA(str(header.get(keyword) or "").replace(".", "")[:8])
        except ValueError:
            continue
        if day:
            return datetime.date(day.year, day.month, day.day)
    return None
