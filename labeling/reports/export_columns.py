"""The columns of each exported table, with their meanings. Frames count from 1."""

from inference.anatomy.evaluation import COMPARED
from inference.scoring.result import MEASUREMENTS

type Fields = dict[str, str | tuple[str, str]]
"""By column: its meaning or, if it is not the field of that name, its source and its meaning."""

_HIP: Fields = {
    "scan": "The scan's number.",
    "patient": ("scan__exam__patient__code", "The patient's study code."),
    "split": ("scan__exam__patient__split", "train, validation or test."),
    "side": ("scan__side", "left or right."),
    "manoeuvre": ("scan__manoeuvre", "neutral or stressed."),
    "repeat": ("scan__repeat", "1 for the test, 2 for the retest."),
}
_READER: Fields = {"reader": ("reader__username", "The reader's username.")}
_RANGE: Fields = {
    "first_frame": "The first diagnostic frame, from 1. Empty if inadequate.",
    "last_frame": "The last diagnostic frame, included.",
}
_ANSWER: Fields = {"adequate": "The verdict.", **_RANGE}
_REASONS: Fields = {"reasons": "The criteria that an inadequate scan fails."}
_IN_2D: Fields = {
    "coverage_pct": "Share of the head's diameter medial to the ilium, %.",
    "alpha_deg": "Alpha on one frame, degrees.",
    "beta_deg": "Beta on one frame, degrees.",
    "head_diameter_mm": "The femoral head's diameter, mm.",
}
_FHC3D: Fields = {"fhc3d_pct": "Share of the head's volume medial to the iliac plane, %."}
_BLINDNESS: Fields = {
    "saw_model": "The reader had been shown the model's answer.",
    "saw_readings": "The reader had been shown another reader's answer.",
}
_MADE: Fields = {"created_at": "When it was stored, in UTC."}
READING: Fields = {
    **_HIP,
    **_READER,
    "purpose": "read, repeat (hidden) or adjudication.",
    "current": "False once the reader has replaced it.",
    **_ANSWER,
    "best_frame": "The reader's best frame.",
    **_REASONS,
    "comment": "The reader's comment.",
    **_BLINDNESS,
    "imported": "It came from a table, so is not known to be blind.",
    "seconds": "Time spent reading.",
    **_MADE,
    "left_out": "Why agreement does not use it. Empty if it does.",
}
SCORE: Fields = {
    **_HIP,
    "adequate": "The model's verdict. If false, the values are unreliable.",
    "adequacy_probability": "From 0 to 1.",
    **_RANGE,
    "best_frame": "The frame of the 2D values.",
    **_FHC3D,
    "alpha3d_deg": "Angle between the planes of ilium and roof, degrees.",
    **_IN_2D,
    "decentred": "The femoral head is displaced.",
    "model_version": "The adequacy model and the anatomy model, joined by +.",
    "graf_band": "The indicative Graf type, for adequate neutral scans.",
    "reasons": ("details__reasons", "Advice for an inadequate scan."),
    "simulated_only": ("details__simulated_only", "A model has seen only simulated data."),
    "notice": "The terms of use.",
    "reference_adequate": ("label_adequate", "The reference label's verdict, which decides."),
    "failed_criteria": ("details__failed_criteria", "The criteria that the model found failed."),
    "trained_adequacy": "The adequacy model trained on it, so agreement leaves it out.",
    "trained_anatomy": "The anatomy model trained on it, so measurement agreement leaves it out.",
}
PATIENT: Fields = {
    "patient": ("code", "The patient's study code."),
    "split": "train, validation or test.",
    "consent": "given, pending, or empty if not recorded. Withdrawn patients are left out.",
    "eligibility": "From age at the first exam and genetic syndrome.",
    "first_age": "Age at the first exam, days.",
    "sex": "female or male.",
    "affected_hip": "left, right, bilateral or neither.",
    "family_history": "A family history of DDH.",
    "first_born": "A first-born child.",
    "breech": "Breech presentation.",
    "caesarean": "Born by caesarean section.",
    "genetic_syndrome": "Has a genetic syndrome.",
    "created_at": "When they were enrolled, in UTC. It dates a patient who has no exam.",
}
EXAM: Fields = {
    "exam": ("pk", "The exam's number."),
    "patient": ("patient__code", "The patient's study code."),
    "exam_name": ("label", "Its name, if it was given one."),
    "day": "The day of the exam.",
    "age_days": "Age at the exam.",
    "site": "Where it took place.",
    "left_finding": "The clinical finding for the left hip.",
    "right_finding": "The clinical finding for the right hip.",
    "left_out": "Why figures by date do not use it. Empty if they do.",
}
SCAN: Fields = {
    "scan": ("pk", "The scan's number."),
    "patient": ("exam__patient__code", "The patient's study code."),
    "exam": "The exam's number.",
    "exam_name": ("exam__label", "Its name, if it was given one."),
    "day": ("exam__day", "The day of the exam."),
    "age_days": ("exam__age_days", "Age at the exam."),
    "site": ("exam__site", "Where it took place."),
    "operator": "Who held the probe.",
    "scanner": ("exam__scanner", "The scanner."),
    "side": "left or right.",
    "manoeuvre": "neutral or stressed.",
    "repeat": "1 for the test, 2 for the retest.",
    "left_finding": ("exam__left_finding", "The clinical finding for the left hip."),
    "right_finding": ("exam__right_finding", "The clinical finding for the right hip."),
    "kind": ("revision__kind", "volume, sweep or still."),
    "frames": ("revision__frames", "How many frames it has."),
    "frame_mm": ("revision__frame_mm", "Between frames, mm. Empty if unknown."),
    "row_mm": ("revision__row_mm", "Between rows, mm."),
    "column_mm": ("revision__column_mm", "Between columns, mm."),
    "needs_review": "It is in privacy review, so no other table or figure has its results.",
}
LABEL: Fields = {
    **_HIP,
    **_ANSWER,
    **_REASONS,
    "source": "lone, agreement or adjudication.",
    **_MADE,
}
MEASUREMENT: Fields = {
    **_HIP,
    **_READER,
    "frame": ("landmarks__frame", "The frame that was marked, from 1."),
    **_FHC3D,
    **_IN_2D,
    **_BLINDNESS,
    **_MADE,
    "invalid_reason": "Why the landmarks give no values.",
}
MEASUREMENT_REVISION: Fields = {
    **MEASUREMENT,
    "reader_number": ("reader", "Of a scan's readers, the lowest number is the first reader."),
    "current": "False once the reader has replaced or retracted it.",
    "left_out": "Why agreement does not use it. Empty if it does.",
}
PAIR: Fields = {
    "patient": "The patient's study code.",
    "exam": "The exam's number.",
    "side": "left or right.",
    "repeat": "1 for the test, 2 for the retest.",
    "finding": "The clinical finding for this hip.",
    "neutral_scan": "The latest adequate neutral volume.",
    "stressed_scan": "The latest adequate stressed volume.",
    "neutral_fhc3d_pct": "Its FHC3D, %.",
    "stressed_fhc3d_pct": "Its FHC3D, %.",
    "delta_fhc3d_pct": "Neutral less stressed, points.",
    "alpha3d_deg": "The model's alpha3D of the neutral volume, degrees.",
    "measured_by": "An anatomy model, or readers.",
    "missing": "Why there is no ΔFHC3D.",
    "operator": "Who took both volumes. Empty if not stated, or if two people did.",
    "alpha3d_model": "The anatomy model behind alpha3d_deg.",
    "repeatability_delta_fhc3d_pct": "The ΔFHC3D that test and retest uses, points.",
    "repeatability_fhc3d_pct": "The neutral FHC3D that it uses, %.",
    "repeatability_alpha3d_deg": "The alpha3D that it uses, degrees. Empty if not measured.",
    "repeatability_measured_by": "Their source: the model, if readers measured only one pair.",
    "repeatability_left_out": "Why test and retest does not use this pair. Empty if it does.",
}
DISTRIBUTION: Fields = {
    "patient": "The patient's study code.",
    "exam": "The exam's number.",
    "side": "left or right.",
    "finding": "The clinical finding for this hip.",
    "neutral_scans": "Its adequate neutral scans.",
    "models": "The anatomy models that measured them.",
    "fhc3d_pct": "The median of their FHC3D, %. Empty if none has a value.",
    "alpha3d_deg": "The median of their alpha3D, degrees.",
    "alpha_deg": "The median of their alpha, degrees.",
    "pairs": ("pair_neutral_scans", "The neutral scan of each pair that is used."),
    "measured_by": "Readers, if they measured a pair; else the pairs' anatomy models.",
    "delta_fhc3d_pct": "The median of those pairs' ΔFHC3D, points.",
    "left_out": "Why values are empty.",
}
PREDICTION: Fields = {
    "run": "The training run's number.",
    "model": "The model that it made.",
    "previous_model": "The model that was active when it started.",
    "scan": "A test scan's number.",
    "patient": "The patient's study code.",
    "frames": "How many frames it had. A still has no frame error.",
    "label_adequate": "The reference label when the run started. Only for an adequacy run.",
    "label_first_frame": "The label's first frame.",
    "label_last_frame": "The label's last frame.",
    "probability": "The model's probability of adequate. From 0.5 it counts as adequate.",
    "first_frame": "The model's first frame, whatever its verdict.",
    "last_frame": "The model's last frame.",
    "previous_probability": ("active_probability", "The previous model's probability."),
    "previous_first_frame": ("active_first_frame", "Its first frame. Empty for a 0.3.0 run."),
    "previous_last_frame": ("active_last_frame", "Its last frame."),
    **{
        f"{prefix}{name}": f"{source} {', '.join(MEASUREMENTS[name])}. Only for an anatomy run."
        for name in COMPARED
        for prefix, source in (("reader_", "The reader's"), ("", "The model's"))
    },
    "left_out": "Why the row is empty, though the run's stored figures counted it.",
}
