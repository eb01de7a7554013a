"""The demo study's simulated readers, who mostly agree."""

from dataclasses import asdict, dataclass
from datetime import timedelta

import numpy as np
from django.utils import timezone

from inference.adequacy.criteria import Criterion
from inference.metrics.landmarks import Landmarks
from inference.simulation.scans import Truth
from inference.simulation.scenes import Fault
from labeling.readings.answers import Answer
from labeling.readings.measurements import save_measurement
from labeling.readings.models import Dispute, Purpose, Reading
from labeling.readings.services import submit_reading
from labeling.scans.models import Manoeuvre, Scan
from labeling.studies.access import Access, access_to
from labeling.studies.freezing import is_frozen
from labeling.studies.models import Exam, Role, Study

FAULTS = {
    Fault.TILTED: Criterion.ILIUM,
    Fault.HEAD_CUT_OFF: Criterion.FEMORAL_HEAD,
    Fault.NO_ROOF: Criterion.ACETABULUM,
    Fault.POOR_CONTACT: Criterion.ARTEFACT,
    Fault.CURVED_ILIUM: Criterion.ILIUM,
}
_TOO_STRICT, _FRAME_SD, _LANDMARK_SD = 0.04, 1.5, 1.2


@dataclass(frozen=True)
class Shown:
    truth: Truth
    landmarks: Landmarks


def read_visit(
    study: Study, exam: Exam, scans: list[tuple[Scan, Shown]], rng: np.random.Generator
) -> None:
    """The first scan's second reading, and half of the disputes, are left to the visitor."""
    simulated = [study.demo.reader, *study.demo.colleagues.all()]
    members = study.memberships.filter(user__in=simulated, role=Role.READER)
    readers = [access_to(member.user, study.pk) for member in members]
    if is_frozen(study):
        return
    for index, (scan, shown) in enumerate(scans):
        turn = [readers[n] for n in rng.permutation(len(readers))]
        for reader in turn[: 2 if index else 1]:
            _read(reader, scan, shown.truth, Purpose.READ, rng)
            if rng.random() < 0.15:
                _read(reader, scan, shown.truth, Purpose.REPEAT, rng)
            if shown.truth.adequate and scan.manoeuvre == Manoeuvre.NEUTRAL:
                save_measurement(access=reader, scan=scan, landmarks=_by_eye(shown.landmarks, rng))
        for judge in turn[2:]:
            if (
                judge.adjudicates
                and Dispute.objects.filter(scan=scan).exists()
                and rng.random() < 0.5
            ):
                _read(judge, scan, shown.truth, Purpose.ADJUDICATION, rng)
    next_day = timezone.now() - (timezone.localdate() - exam.day) + timedelta(days=1)
    Reading.objects.filter(scan__exam=exam).update(created_at=next_day)


def _read(reader: Access, scan: Scan, truth: Truth, purpose: str, rng: np.random.Generator) -> None:
    """Their habit is a narrower range than the starter's, for a run to learn."""
    if truth.first_frame is None or truth.last_frame is None:
        answer = Answer(adequate=False, reasons=[FAULTS[truth.fault or Fault.TILTED].value])
    elif rng.random() < _TOO_STRICT:
        answer = Answer(adequate=False, reasons=[Criterion.LABRUM.value])
    else:
        trim = (truth.last_frame - truth.first_frame) // 7
        ends = rng.normal([truth.first_frame + trim, truth.last_frame - trim], _FRAME_SD)
        answer = Answer(adequate=True, first_frame=round(ends[0]), last_frame=round(ends[1]))
    seconds = round(rng.lognormal(3, 0.4), 1)
    submit_reading(access=reader, scan=scan, answer=answer, purpose=purpose, seconds=seconds)


def _by_eye(landmarks: Landmarks, rng: np.random.Generator) -> Landmarks:
    points = asdict(landmarks)
    frame = points.pop("frame")
    moved = {name: tuple(rng.normal(at, _LANDMARK_SD).tolist()) for name, at in points.items()}
    return Landmarks(frame=frame, **moved)
