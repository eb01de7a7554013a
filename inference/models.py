"""Trained models and the folder that holds a pair of them. Nothing here is a pickle."""

import json
import os
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import onnxruntime

from inference.settings import Architecture

STARTER_FOLDER = Path(__file__).parent / "starter_models"
FORMAT = 1

# For a program that imported onnxruntime before this package could set ORT_DISABLE_TELEMETRY.
onnxruntime.disable_telemetry_events()


class ModelError(ValueError):
    """A model folder cannot be used."""


@dataclass(frozen=True)
class Card:
    name: str
    simulated_only: bool
    """The model has never seen a real scan."""
    trunk: str | None = None
    """For an adequacy model, the anatomy model whose features it reads."""
    format: int = FORMAT
    architecture: str = Architecture.DEFAULT
    about: dict[str, Any] = field(default_factory=dict, compare=False)
    """For people: its parent, settings, seed and evaluation."""


@dataclass(frozen=True)
class Model:
    card: Card
    onnx: bytes
    weights: bytes
    """The Keras weights as ``.npz``, from which training goes on."""

    @cached_property
    def session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = min(4, _cores())
        # Spinning would take a core from the geometry that runs between passes.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        return onnxruntime.InferenceSession(self.onnx, options, providers=["CPUExecutionProvider"])

    @property
    def picture_side(self) -> int | None:
        """The size at which an adequacy model reads frames, if it reads them at all."""
        if not Architecture(self.card.architecture).reads_pixels:
            return None
        return int(self.session.get_inputs()[0].shape[-2])

    def files(self) -> dict[str, bytes]:
        card = json.dumps(asdict(self.card), indent=2) + "\n"
        return {"card.json": card.encode(), "network.onnx": self.onnx, "weights.npz": self.weights}

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.files().items():
            (folder / name).write_bytes(content)

    @classmethod
    def load(cls, folder: Path) -> Model:
        try:
            card = Card(**json.loads((folder / "card.json").read_bytes()))
            Architecture(card.architecture)
            model = cls(
                card, (folder / "network.onnx").read_bytes(), (folder / "weights.npz").read_bytes()
            )
        except OSError as error:
            raise ModelError(f"{error.filename} cannot be read: {error.strerror}.") from error
        except (TypeError, ValueError) as error:
            raise ModelError(f"{folder / 'card.json'} is not a model card.") from error
        if card.format != FORMAT:
            raise ModelError(
                f"{folder} has model format {card.format}; this ddhlab reads {FORMAT}."
            )
        try:
            _ = model.session
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise ModelError(f"{folder / 'network.onnx'} is damaged.") from error
        return model


@dataclass(frozen=True)
class Models:
    anatomy: Model
    """It measures."""
    adequacy: Model
    trunk: Model
    """The anatomy model that ``adequacy`` learned to read, which may be an earlier one."""

    def __post_init__(self) -> None:
        if self.adequacy.card.trunk != self.trunk.card.name:
            raise ModelError(
                f"{self.adequacy.card.name} was trained on {self.adequacy.card.trunk}, "
                f"not on {self.trunk.card.name}."
            )

    @property
    def share_a_trunk(self) -> bool:
        return self.trunk.card.name == self.anatomy.card.name

    def files(self) -> dict[str, bytes]:
        """By path within the folder that ``load`` reads."""
        parts = {"anatomy": self.anatomy, "adequacy": self.adequacy}
        parts |= {} if self.share_a_trunk else {"trunk": self.trunk}
        return {
            f"{part}/{name}": content
            for part, model in parts.items()
            for name, content in model.files().items()
        }

    @classmethod
    def load(cls, folder: Path) -> Models:
        anatomy, trunk = Model.load(folder / "anatomy"), folder / "trunk"
        adequacy = Model.load(folder / "adequacy")
        return cls(anatomy, adequacy, Model.load(trunk) if trunk.exists() else anatomy)


@cache
def starter_models() -> Models:
    return Models.load(STARTER_FOLDER)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
