"""The days on which an exam can have taken place."""

import datetime

from django.core.exceptions import ValidationError
from django.utils import timezone

EARLIEST_DAY = datetime.date(1980, 1, 1)
"""Graf described infant hip ultrasound in 1980."""
MAX_TIME_AHEAD = datetime.timedelta(days=366)
"""A roster may list planned visits."""


def get_latest_day() -> datetime.date:
    return timezone.localdate() + MAX_TIME_AHEAD


def check_exam_day(day: datetime.date) -> None:
    """Raise `ValidationError` if no exam can be on `day`."""
    if not EARLIEST_DAY <= day <= get_latest_day():
        raise ValidationError(
            f"An exam cannot be dated {day.isoformat()}. "
            f"Give a day from {EARLIEST_DAY} to {get_latest_day()}."
        )


def is_placeholder_day(day: datetime.date) -> bool:
    """Return whether `day` is what an anonymiser or an unset clock writes, such as 1900-01-01."""
    return day < EARLIEST_DAY and (day.month, day.day) == (1, 1)
