"""Faults in the measurements behind a model version, as keys of `ModelVersion.about`."""

from labeling.scoring.models import ModelVersion

_WARNINGS = {
    "trained_on_mirrored_axes": (
        "It was trained on measurements whose axes an earlier release mirrored."
    ),
    "trained_on_invalid_landmarks": (
        "It was trained on landmarks that describe no hip, or that no reader placed."
    ),
    "evaluated_on_wrong_measurements": (
        "It was evaluated against measurements that have since been corrected or retracted."
    ),
}


def get_training_warnings(version: ModelVersion) -> list[str]:
    """Return why `version` should be replaced by a new run; empty if it need not be."""
    return [warning for key, warning in _WARNINGS.items() if version.about.get(key)]
