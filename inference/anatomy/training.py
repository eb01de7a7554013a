"""Training the anatomy network on simulated pictures."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import keras
import numpy as np

from inference.anatomy.network import build_network, map_loss
from inference.anatomy.vocabulary import standardise
from inference.arrays import Floats, Pixels
from inference.learning import compile_network
from inference.simulation.pictures import vary_picture

BATCH = 32
STEPS_PER_EPOCH = 500

type Picture = tuple[Pixels, Pixels, Floats]


def train_anatomy(
    pictures: Sequence[Picture], *, steps: int, seed: int, checkpoints: Path
) -> keras.Model:
    """Train from scratch, or go on from the last epoch that ``checkpoints`` holds."""
    keras.utils.set_random_seed(seed)
    network = build_network()
    trainer = keras.Model(network.input, network.outputs[:2])
    rate = keras.optimizers.schedules.CosineDecay(
        1e-4, steps, alpha=0.005, warmup_target=3e-3, warmup_steps=min(200, steps // 10)
    )
    compile_network(
        trainer,
        keras.optimizers.AdamW(rate, weight_decay=0.03, global_clipnorm=5.0),
        [map_loss, keras.losses.BinaryCrossentropy(from_logits=True, label_smoothing=0.01)],
        loss_weights=[1.0, 2.5],
    )
    trainer.fit(
        _batches(pictures, np.random.default_rng(seed)),
        steps_per_epoch=min(steps, STEPS_PER_EPOCH),
        epochs=math.ceil(steps / STEPS_PER_EPOCH),
        callbacks=[keras.callbacks.BackupAndRestore(str(checkpoints))],
        shuffle=False,
        verbose=2,
    )
    return network


def _batches(
    pictures: Sequence[Picture], rng: np.random.Generator
) -> Iterator[tuple[Floats, tuple[Floats, Floats]]]:
    while True:
        chosen = (pictures[index] for index in rng.integers(len(pictures), size=BATCH).tolist())
        varied = (vary_picture(echo, maps, signs, rng) for echo, maps, signs in chosen)
        shown, maps, signs = (np.stack(part) for part in zip(*varied, strict=True))
        yield standardise(shown), (maps, signs)
