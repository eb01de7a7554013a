"""The fields that the PLUS toolkit adds to MetaImage and NRRD headers."""

from collections.abc import Mapping
from typing import Any

from inference.volumes.volume import RefusedError

RF_DATA = "This is RF data, not a B-mode image. Export the scan-converted B-mode frames."


def check_b_mode(header: Mapping[str, Any]) -> None:
    kind = header.get("UltrasoundImageType") or header.get("ultrasound image type") or ""
    if kind.startswith("RF"):
        raise RefusedError(RF_DATA)


def is_sequence(header: Mapping[str, Any]) -> bool:
    """Recorded frames, as against a reconstructed volume."""
    return any(key.startswith("Seq_Frame") for key in header)


def is_tracked(header: Mapping[str, Any]) -> bool:
    """Each frame has its own pose, so the probe moved freely."""
    return any(key.startswith("Seq_Frame") and key.endswith("Transform") for key in header)
