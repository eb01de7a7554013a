"""One simulated visit of the demo study."""

from datetime import timedelta
from itertools import product

import numpy as np
from django.utils import timezone

from inference.simulation.hip import Condition
from inference.simulation.scanner import Scanner
from inference.simulation.scans import draw_clear_hip, hold_probe, simulate, true_landmarks
from labeling.jobs.registry import Commit
from labeling.scans import intake, pixels, placing
from labeling.scans.models import Manoeuvre, Revision, Scan, Side
from labeling.studies.enrolment import enrol, exam_for
from labeling.studies.models import Consent, Exam, Finding, Study
from labeling.workflows.demo_readers import FAULTS, Shown, read_visit
from labeling.workflows.scoring import score

SHAPE = (140, 224, 224)
SCANNER = Scanner(
    speckle=0.14,
    grain=(0.7, 1.5),
    blur=0.7,
    noise=0.015,
    gain=0.9,
    depth_gain=0,
    gamma=0.9,
    black=0,
)
PATIENTS = 12
DAYS_APART = 3
LEARNER_FROM = 10
"""From this patient on, a new operator holds the probe."""

_CONDITIONS = dict.fromkeys((1, 3, 4, 8, 9), Condition.DYSPLASTIC) | {6: Condition.DECENTRED}
_FINDINGS = {
    Condition.NORMAL: Finding.NORMAL,
    Condition.DYSPLASTIC: Finding.LAX,
    Condition.DECENTRED: Finding.REDUCIBLE,
}


def simulate_visit(study: Study, code: str, number: int) -> Commit:
    """Both hips, neutral and stressed, twice."""
    rng, learning = np.random.default_rng((4, number)), number >= LEARNER_FROM
    operator = f"simulated-{'learner' if learning else ('sonographer', 'surgeon')[number % 2]}"
    conditions = {
        Side.LEFT: _CONDITIONS.get(number, Condition.NORMAL),
        Side.RIGHT: Condition.NORMAL,
    }
    visit: list[tuple[Scan, Revision, Shown]] = []
    for side, condition in conditions.items():
        hip = draw_clear_hip(rng, condition)
        held = dict(
            zip(
                Manoeuvre,
                (hip, hip.stressed(rng, lax=condition is not Condition.NORMAL)),
                strict=True,
            )
        )
        slots = [(*slot, None) for slot in product((1, 2), Manoeuvre)]
        # Some first attempts fail and are taken again. The learner also leaves failures behind.
        for repeat, manoeuvre, spoilt in [(1, Manoeuvre.STRESSED, True), *slots]:
            spoilt = spoilt or rng.random() < (0.5 if learning else 0.04)
            if spoilt and condition is Condition.DECENTRED:
                continue  # A displaced head excuses some of the faults.
            fault = list(FAULTS)[rng.integers(len(FAULTS))] if spoilt else None
            case = hold_probe(held[manoeuvre], fault, rng)
            volume, truth = simulate(case, SHAPE, scanner=SCANNER)
            scan = Scan(
                study=study, side=side, manoeuvre=manoeuvre, repeat=repeat, operator=operator
            )
            marks = true_landmarks(case, volume, truth.best_frame or 1)
            visit.append((scan, pixels.store(study.pk, volume), Shown(truth, marks)))

    def commit() -> None:
        exam = _enrol(study, code, number, rng)
        exam.left_finding, exam.right_finding = (_FINDINGS[one] for one in conditions.values())
        exam.save()
        for scan, revision, _ in visit:
            scan.uploaded_by = study.demo.reader
            intake.attach(scan, revision)
            placing.put(scan, exam)
            score.enqueue(scan.pk)
        read_visit(study, exam, [(scan, shown) for scan, _, shown in visit], rng)

    return commit


def _enrol(study: Study, code: str, number: int, rng: np.random.Generator) -> Exam:
    patient = enrol(study=study, code=code)
    patient.consent, patient.genetic_syndrome = Consent.GIVEN, False
    patient.sex = "female" if rng.random() < 0.75 else "male"
    patient.affected_hip = "left" if number in _CONDITIONS else "neither"
    shares = {"family_history": 0.3, "first_born": 0.65, "breech": 0.4, "caesarean": 0.4}
    for name, share in shares.items():
        setattr(patient, name, bool(rng.random() < share))
    patient.save()
    return exam_for(
        patient=patient,
        label="",
        day=timezone.localdate() - timedelta(DAYS_APART * (PATIENTS - number) + 1),
        age_days=int(rng.integers(5, 120)),
        site=f"Simulated {'north' if number % 3 else 'south'}",
    )
