"""A reader's answer, and what several answers agree on."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError

from inference.adequacy.criteria import Criterion


@dataclass(frozen=True, kw_only=True)
class Answer:
    adequate: bool
    first_frame: int | None = None
    last_frame: int | None = None
    reasons: list[str] = field(default_factory=list)

    def check(self, frames: int) -> None:
        ends = {"first_frame": self.first_frame, "last_frame": self.last_frame}
        if not self.adequate:
            if not self.reasons:
                raise ValidationError(
                    {"reasons": "Give at least one reason for an inadequate scan."}
                )
            if given := [name for name, frame in ends.items() if frame is not None]:
                raise ValidationError(
                    dict.fromkeys(given, "An inadequate scan has no diagnostic frames.")
                )
            return
        if self.reasons:
            raise ValidationError({"reasons": "An adequate scan has no reasons."})
        if wrong := [name for name, frame in ends.items() if not 1 <= (frame or 0) <= frames]:
            raise ValidationError(dict.fromkeys(wrong, f"Give a frame from 1 to {frames}."))
        if (self.first_frame or 0) > (self.last_frame or 0):
            raise ValidationError({"last_frame": "The last frame comes before the first."})


def agreement(answers: Sequence[Answer], tolerance: int) -> Answer | None:
    """The median of each end, rounded outward; ``None`` if the answers disagree."""
    if not any(answer.adequate for answer in answers):
        named = {reason for answer in answers for reason in answer.reasons}
        return Answer(adequate=False, reasons=[name.value for name in Criterion if name in named])
    if not all(answer.adequate for answer in answers):
        return None
    firsts = [answer.first_frame or 0 for answer in answers]
    lasts = [answer.last_frame or 0 for answer in answers]
    if any(max(ends) - min(ends) > tolerance for ends in (firsts, lasts)):
        return None
    return Answer(
        adequate=True,
        first_frame=math.floor(statistics.median(firsts)),
        last_frame=math.ceil(statistics.median(lasts)),
    )
