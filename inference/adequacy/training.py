"""Training an adequacy network of any architecture."""

import math
from collections.abc import Callable, Sequence

import keras

from inference.adequacy import batches, paper_networks
from inference.adequacy.labels import Example
from inference.adequacy.network import APPEARANCE, build_network
from inference.adequacy.tuning import study_network
from inference.learning import Batches, OnEpoch, compile_network, fit
from inference.settings import DEFAULTS, Architecture, Settings

STEPS_PER_EPOCH = 40
WINDOWS_AT_ONCE = 4
"""Gradients accumulate up to the batch's size, which at once would take over 8 GB."""

_Feed = Callable[[Sequence[Example], bool], Batches]
"""Examples, and whether they are for training, to their batches."""


def train_adequacy(
    examples: Sequence[Example],
    *,
    parent: bytes | None,
    seed: int,
    architecture: Architecture = Architecture.DEFAULT,
    settings: Settings | None = None,
    validation: Sequence[Example] = (),
    checkpoint: bytes | None = None,
    on_epoch: OnEpoch | None = None,
) -> keras.Model:
    """The default goes on from the ``parent`` weights; the paper's two start from scratch."""
    settings = settings or DEFAULTS[architecture]
    keras.utils.set_random_seed(seed)
    network, feed = (
        _from_the_paper(architecture, settings)
        if architecture.reads_pixels
        else _default(settings, parent, examples)
    )
    fit(
        network,
        feed(examples, True),
        feed(validation, False) if validation else None,
        epochs=settings.epochs,
        seed=seed,
        checkpoint=checkpoint,
        on_epoch=on_epoch,
    )
    return network


def _default(
    settings: Settings, parent: bytes | None, examples: Sequence[Example]
) -> tuple[keras.Model, _Feed]:
    if parent is None:
        network = build_network()
        # A starter: simulated appearance says nothing about a real scanner's.
        network.get_layer(APPEARANCE).trainable = False
    else:
        network = study_network(parent, examples)
    steps = settings.epochs * STEPS_PER_EPOCH
    rate = keras.optimizers.schedules.CosineDecay(settings.learning_rate, steps)
    entropy = keras.losses.BinaryCrossentropy(from_logits=True)
    compile_network(
        network, keras.optimizers.Adam(rate), [entropy, entropy], loss_weights=[4.0, 1.0]
    )
    return network, lambda some, training: batches.feature_batches(
        some, size=settings.batch, count=STEPS_PER_EPOCH if training else 4
    )


def _from_the_paper(architecture: Architecture, settings: Settings) -> tuple[keras.Model, _Feed]:
    recurrent = architecture is Architecture.CNN_LSTM
    build = paper_networks.build_cnn_lstm if recurrent else paper_networks.build_slice_cnn
    at_once = math.gcd(settings.batch, WINDOWS_AT_ONCE) if recurrent else settings.batch
    steps = settings.batch // at_once
    rate = keras.optimizers.schedules.InverseTimeDecay(settings.learning_rate, 1, settings.decay)
    network = build(settings)
    compile_network(
        network,
        keras.optimizers.Adam(rate, gradient_accumulation_steps=steps if steps > 1 else None),
        keras.losses.BinaryCrossentropy(from_logits=True),
    )

    def feed(examples: Sequence[Example], training: bool) -> Batches:
        if recurrent:
            multiple = settings.batch if training else at_once
            return batches.window_batches(examples, size=at_once, multiple=multiple)
        frames = batches.FRAMES_PER_SEQUENCE if training else 4
        return batches.frame_batches(examples, size=at_once, per_sequence=frames)

    return network, feed
