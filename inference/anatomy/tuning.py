"""Fine-tuning the anatomy network on a site's own scans."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from inference.anatomy.lessons import Lesson
from inference.anatomy.network import build_network, map_loss
from inference.anatomy.vocabulary import standardise
from inference.arrays import Floats, Pixels
from inference.export import set_weights
from inference.learning import Batches, OnEpoch, compile_network, fit
from inference.settings import Settings
from inference.simulation.pictures import WRONG_WAY_UP, draw_picture, turn_wrongly, vary_picture

STEPS_PER_EPOCH = 40
REHEARSED_PICTURES = 2000
REHEARSED_SHARE = 1 / 3
"""Readers mark only good views, so simulated ones keep the network's knowledge of bad ones."""

_REHEARSAL_STREAM = 5
_Shown = tuple[Pixels, Floats, Floats]


def tune_anatomy(
    lessons: Sequence[Lesson],
    *,
    parent: bytes,
    seed: int,
    settings: Settings,
    validation: Sequence[Lesson] = (),
    checkpoint: bytes | None = None,
    on_epoch: OnEpoch | None = None,
) -> keras.Model:
    keras.utils.set_random_seed(seed)
    network = build_network()
    set_weights(network, parent)
    trainer = keras.Model(network.input, network.outputs[:2])
    steps = settings.epochs * STEPS_PER_EPOCH
    rate = keras.optimizers.schedules.CosineDecay(
        settings.learning_rate / 10,
        steps,
        alpha=0.01,
        warmup_target=settings.learning_rate,
        warmup_steps=STEPS_PER_EPOCH // 2,
    )
    compile_network(
        trainer,
        keras.optimizers.Adam(rate, global_clipnorm=5.0),
        [_where_known(map_loss), _where_known(_sign_loss)],
        loss_weights=[1.0, 2.5],
    )
    simulated = [draw_picture((seed, _REHEARSAL_STREAM, n)) for n in range(REHEARSED_PICTURES)]

    def mixed(rng: np.random.Generator) -> _Shown:
        if rng.random() < REHEARSED_SHARE:
            return vary_picture(*simulated[rng.integers(len(simulated))], rng)
        return _varied(lessons, rng)

    fit(
        trainer,
        _batches(mixed, settings.batch, STEPS_PER_EPOCH),
        _batches(lambda rng: _varied(validation, rng), settings.batch, 4) if validation else None,
        epochs=settings.epochs,
        seed=seed,
        checkpoint=checkpoint,
        on_epoch=on_epoch,
    )
    return network


def _varied(lessons: Sequence[Lesson], rng: np.random.Generator) -> _Shown:
    lesson = lessons[int(rng.integers(len(lessons)))]
    greys = 255 * np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.3, 0.3))
    shown = greys.astype(np.uint8)[lesson.picture], lesson.maps.astype(np.float32), lesson.signs
    return turn_wrongly(*shown, rng) if rng.random() < WRONG_WAY_UP else shown


def _batches(draw: Callable[[np.random.Generator], _Shown], size: int, count: int) -> Batches:
    def epoch(rng: np.random.Generator) -> Iterator[tuple[Any, ...]]:
        for _ in range(count):
            drawn = [draw(rng) for _ in range(size)]
            pictures, maps, signs = (np.stack(part) for part in zip(*drawn, strict=True))
            yield standardise(pictures), (maps, signs)

    return epoch


def _where_known(loss: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """An unknown target becomes the network's own answer, which leaves no gradient."""

    def known_loss(truth: keras.KerasTensor, logits: keras.KerasTensor) -> Any:
        return loss(ops.where(truth < 0, ops.stop_gradient(ops.sigmoid(logits)), truth), logits)

    return known_loss


def _sign_loss(truth: keras.KerasTensor, logits: keras.KerasTensor) -> Any:
    return ops.mean(ops.binary_crossentropy(ops.clip(truth, 0.005, 0.995), logits, True))
