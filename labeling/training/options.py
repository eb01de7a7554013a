"""The settings of a run that a person may change, and their limits."""

from dataclasses import asdict, replace
from typing import Any

from django.core.exceptions import ValidationError

from inference.settings import DEFAULTS, Architecture

LIMITS: dict[str, tuple[float, float]] = {
    "epochs": (1, 1000),
    "learning_rate": (1e-7, 0.1),
    "batch": (1, 128),
    "filters": (1, 32),
    "side": (32, 512),
}
_OF_PIXELS = ("decay", "filters", "side")


def settings_for(architecture: Architecture, **changes: Any) -> dict[str, Any]:
    """The architecture's defaults, with each change that is not ``None``."""
    changes = {name: value for name, value in changes.items() if value is not None}
    unused = () if architecture.reads_pixels else _OF_PIXELS
    for name, value in changes.items():
        low, high = LIMITS[name]
        if name in unused:
            raise ValidationError({name: f"Only the paper's two networks have the setting {name}."})
        if not low <= value <= high:
            raise ValidationError({name: f"Give {name} from {low:g} to {high:g}."})
    settings = asdict(replace(DEFAULTS[architecture], **changes))
    return {name: value for name, value in settings.items() if name not in unused}
