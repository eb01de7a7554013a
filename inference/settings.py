"""What a study can train, and each network's settings."""

from dataclasses import dataclass
from enum import StrEnum


class Architecture(StrEnum):
    DEFAULT = "default"
    CNN_LSTM = "cnn_lstm"
    SLICE_CNN = "slice_cnn"
    ANATOMY = "anatomy"

    @property
    def reads_pixels(self) -> bool:
        """An adequacy network that sees the frames themselves, not the anatomy model's view."""
        return self in (Architecture.CNN_LSTM, Architecture.SLICE_CNN)


@dataclass(frozen=True, kw_only=True)
class Settings:
    epochs: int
    learning_rate: float
    batch: int = 32
    # The rest bear only on the networks that read pixels.
    decay: float = 1e-6
    filters: int = 8
    """Of the first convolution. Ours: the paper gives its counts only in a figure."""
    side: int = 256


WINDOW = 50
"""Frames in a sequence."""

_PUBLISHED = Settings(epochs=50, learning_rate=1e-5)
DEFAULTS = {
    Architecture.DEFAULT: Settings(epochs=30, learning_rate=5e-3),
    Architecture.CNN_LSTM: _PUBLISHED,
    Architecture.SLICE_CNN: _PUBLISHED,
    Architecture.ANATOMY: Settings(epochs=20, learning_rate=1e-3, batch=24),
}
