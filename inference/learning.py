"""The training loop that every network of a study shares. It can stop and go on at any epoch."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

type Batches = Callable[[np.random.Generator], Iterable[tuple[Any, ...]]]
"""One epoch's arguments for ``train_on_batch``."""


@dataclass(frozen=True)
class Epoch:
    losses: list[float]
    """Of every epoch so far."""
    validation_losses: list[float]
    """Only ever shown. Empty without validation cases."""
    checkpoint: bytes


type OnEpoch = Callable[[Epoch], None]


def compile_network(network: keras.Model, *args: Any, **kwargs: Any) -> None:
    """``network.compile``, to the same graph on every device.

    On a GPU Keras would turn to XLA, which has no gradient for the U-Net's resizing.
    """
    network.compile(*args, jit_compile=False, **kwargs)


def fit(
    network: keras.Model,
    training: Batches,
    validation: Batches | None,
    *,
    epochs: int,
    seed: int,
    checkpoint: bytes | None = None,
    on_epoch: OnEpoch | None = None,
) -> None:
    """Train a compiled network, going on from ``checkpoint``. ``on_epoch`` may raise to stop it.

    The schedule is fixed, so that validation patients choose nothing and can judge the result.
    """
    network.optimizer.build(network.trainable_variables)
    variables = [*network.variables, *network.optimizer.variables]
    losses: list[float] = []
    held_out: list[float] = []
    if checkpoint is not None:
        with np.load(io.BytesIO(checkpoint), allow_pickle=False) as arrays:
            so_far, validated, *values = (arrays[name] for name in arrays.files)
        # An upgrade during a run can change the network, and then it starts again.
        if [value.shape for value in values] == [variable.shape for variable in variables]:
            losses, held_out = so_far.tolist(), validated.tolist()
            for variable, value in zip(variables, values, strict=True):
                variable.assign(value)

    def mean_loss(step: Callable[..., Any], batches: Iterable[tuple[Any, ...]]) -> float:
        mean = float(np.mean([step(*batch, return_dict=True)["loss"] for batch in batches]))
        if not np.isfinite(mean):
            raise FloatingPointError("The loss is no longer a number.")
        return round(mean, 5)

    for epoch in range(len(losses), epochs):
        rng = np.random.default_rng((seed, epoch))
        losses.append(mean_loss(network.train_on_batch, training(rng)))
        if validation is not None:
            same_each_time = np.random.default_rng(seed)
            held_out.append(mean_loss(network.test_on_batch, validation(same_each_time)))
        if on_epoch is not None:
            state = io.BytesIO()
            np.savez(state, losses, held_out, *(variable.numpy() for variable in variables))
            on_epoch(Epoch(losses, held_out, state.getvalue()))
