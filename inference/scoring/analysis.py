"""Scoring one scan."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from inference.adequacy.criteria import NOT_A_SPHERE, Check
from inference.adequacy.features import Features, describe, resized
from inference.adequacy.verdict import Verdict, judge
from inference.anatomy.examination import Examination, examine, middle_frame
from inference.anatomy.learned import Anatomist, CloseLook
from inference.anatomy.vocabulary import Sign
from inference.metrics.graf import classify_graf_type
from inference.metrics.joint import Joint, section
from inference.metrics.values import HEAD_DIAMETER, IN_2D, IN_3D, Metric, Value
from inference.models import Model, Models
from inference.scoring.outlines import outline
from inference.scoring.result import Analysis, Method, Result
from inference.volumes import Kind, Volume

NO_HIP = "No coronal view of a hip was found."
OFF_MIDDLE = "No frame passes through the middle of the femoral head."
NOT_A_VOLUME = "Only a volume, with parallel slices and known spacing, has 3D measurements."
NO_SPHERE = "The femoral head does not form a sphere of an infant's size across the slices."
NO_SCALE = "The file does not give its pixels' size."
CLASSICAL_NEEDS_A_VOLUME = "The classical method measures volumes only."
CLASSICAL_FAILED = "The classical method did not find the ilium and the femoral head."

_SURELY_ABSENT = -2.0
_WIDER_IF_INADEQUATE = 2.0
_WIDER_IF_CLASSICAL = 4.0


@dataclass(frozen=True)
class _Fit:
    joint: Joint
    repeats: Sequence[Joint] = ()


@dataclass(frozen=True)
class _Fits:
    """The joint in 3D and on the best frame; in place of either, why there is none."""

    solid: _Fit | str
    flat: _Fit | str
    best_frame: int | None = None


def extract_features(volume: Volume, trunk: Model) -> Features:
    """What an adequacy model on this trunk reads."""
    return describe(volume, examine(Anatomist(trunk.session), volume))


def analyse(
    volume: Volume,
    models: Models,
    *,
    method: Method = Method.LEARNED,
    age_days: int | None = None,
    stressed: bool | None = None,
) -> Analysis:
    """Judge adequacy and measure.

    `age_days` and `stressed` affect only the Graf type, and default to what the file's header says.
    """
    started = time.perf_counter()
    exam = examine(Anatomist(models.anatomy.session), volume)
    features = (
        describe(volume, exam) if models.share_a_trunk else extract_features(volume, models.trunk)
    )
    if side := models.adequacy.picture_side:
        pictures = resized(volume, side)
        features = replace(features, pictures=lambda: pictures)
    verdict = judge(models.adequacy, features)
    anatomy_name = models.anatomy.card.name
    fits = _learned_fits(volume, exam)
    widen = 1.0 if verdict.adequate else _WIDER_IF_INADEQUATE
    if method is Method.CLASSICAL:
        from inference.anatomy.classical.forest import starter_forests  # noqa: PLC0415

        anatomy_name, widen = starter_forests().name, _WIDER_IF_CLASSICAL
        fits = _classical_fits(volume, exam, fits)

    def measure(metric: Metric, fit: _Fit | str) -> Value | str:
        return fit if isinstance(fit, str) else metric.measure(fit.joint, fit.repeats, widen=widen)

    whole = fits.flat if isinstance(fits.solid, str) else fits.solid
    measured = {name: measure(metric, fits.solid) for name, metric in IN_3D.items()}
    measured |= {name: measure(metric, fits.flat) for name, metric in IN_2D.items()}
    measured["head_diameter_mm"] = measure(HEAD_DIAMETER, whole if volume.calibrated else NO_SCALE)
    values = {name: v for name, v in measured.items() if isinstance(v, Value)}
    shown = {name: round(value.value, 1) for name, value in values.items()}
    decentred = None if isinstance(whole, str) else whole.joint.decentred
    graf_type = classify_graf_type(
        shown.get("alpha_deg"),
        shown.get("beta_deg"),
        adequate=verdict.adequate,
        decentred=bool(decentred),
        stressed=volume.facts.stressed if stressed is None else stressed,
        age_days=volume.facts.age_days if age_days is None else age_days,
    )
    outlines = [
        outline(volume, exam.turn, frame, joint)
        for frame, joint in _joints_by_frame(volume, fits).items()
    ]
    result = Result(
        kind=volume.kind,
        adequate=verdict.adequate,
        adequacy_probability=round(verdict.probability, 4),
        reasons=_advice(verdict, exam),
        failed_criteria=verdict.criteria,
        first_frame=verdict.first + 1 if verdict.adequate else None,
        last_frame=verdict.last + 1 if verdict.adequate else None,
        best_frame=None if fits.best_frame is None else fits.best_frame + 1,
        **{name: shown.get(name) for name in measured},  # type: ignore[arg-type]
        decentred=decentred,
        graf_band=graf_type,
        uncertainty={name: round(value.uncertainty, 1) for name, value in values.items()},
        unmeasured={name: why for name, why in measured.items() if isinstance(why, str)},
        method=method,
        model_version=f"{models.adequacy.card.name}+{anatomy_name}",
        simulated_only=models.anatomy.card.simulated_only or models.adequacy.card.simulated_only,
        seconds=round(time.perf_counter() - started, 3),
    )
    return Analysis(result, outlines, verdict.curve.round(3).tolist())


def _advice(verdict: Verdict, exam: Examination) -> list[str]:
    unproven = None if exam.slices else Check.HEAD_BEYOND_SWEEP.advice
    return [NOT_A_SPHERE if advice == unproven else advice for advice in verdict.advice]


def _learned_fits(volume: Volume, exam: Examination) -> _Fits:
    no_solid = (
        NOT_A_VOLUME if volume.kind is not Kind.VOLUME else NO_SPHERE if exam.frame else NO_HIP
    )
    solid = _trusted(exam.slices) if exam.slices else no_solid
    if exam.frame is None:
        return _Fits(solid, NO_HIP)
    # Off the middle the head looks small and shallow, which would read as decentred.
    if np.median(exam.frame.sight.signs[:, Sign.MIDDLE]) < _SURELY_ABSENT:
        return _Fits(solid, OFF_MIDDLE)
    return _Fits(solid, _trusted(exam.frame), int(exam.frame.sight.frames[0]))


def _trusted(look: CloseLook) -> _Fit:
    """Drop what the maps hint at but the network, judging whole pictures, says is not there."""
    joint, signs = look.joint, np.percentile(look.sight.signs, 70, axis=0)
    if signs[Sign.LABRUM] < _SURELY_ABSENT:
        joint = replace(joint, labrum=None)
    if signs[Sign.ROOF] < _SURELY_ABSENT:
        joint = Joint(joint.head, joint.ilium)
    if signs[Sign.ILIUM] < _SURELY_ABSENT and not joint.decentred:
        joint = Joint(joint.head)
    return _Fit(joint, look.repeats)


def _classical_fits(volume: Volume, exam: Examination, learned: _Fits) -> _Fits:
    """As in the paper, a network still decides whether there is a hip to measure."""
    from inference.anatomy.classical.pipeline import find_joint  # noqa: PLC0415 - SciPy is slow to load

    if volume.kind is not Kind.VOLUME:
        return _Fits(NOT_A_VOLUME, CLASSICAL_NEEDS_A_VOLUME)
    if isinstance(learned.solid, str):
        return _Fits(learned.solid, learned.solid)
    joint = find_joint(volume, exam.turn)
    if joint is None:
        return _Fits(CLASSICAL_FAILED, CLASSICAL_FAILED)
    frame = middle_frame(volume, joint)
    flat = section(joint, frame * volume.steps[0])
    return _Fits(_Fit(joint), _Fit(flat) if flat else CLASSICAL_FAILED, frame)


def _joints_by_frame(volume: Volume, fits: _Fits) -> dict[int, Joint]:
    """Sections of the 3D fit, but on the best frame the fit that the 2D values come from."""
    joints = {}
    if isinstance(fits.solid, _Fit):
        for frame in range(len(volume.pixels)):
            if cut := section(fits.solid.joint, frame * volume.steps[0]):
                joints[frame] = cut
    if isinstance(fits.flat, _Fit) and fits.best_frame is not None:
        joints[fits.best_frame] = fits.flat.joint
    return joints
