"""The adequacy network, which reads the frozen anatomy network's features along the sweep."""

import keras
from keras import layers, ops

from inference.adequacy.checks import CLEAR
from inference.adequacy.criteria import Check
from inference.adequacy.features import FRAME_SIZE, SUMMARY_SIZE

WIDTH = 24
APPEARANCE = "appearance"
"""The layer that reads the embedding. It starts at zero, and only a study's labels train it."""


def build_network() -> keras.Model:
    """Logits for each frame being diagnostic, and for the scan being adequate.

    The verdict starts as the weakest check's margin; training learns how much each check
    matters, and a correction from the frames.
    """
    sequence = keras.Input((None, FRAME_SIZE), name="sequence")
    present = keras.Input((None, 1), name="present")
    margins = keras.Input((len(Check),), name="margins")
    modest = keras.regularizers.L2(2e-3)
    appearance = layers.Dense(
        WIDTH,
        use_bias=False,
        kernel_initializer="zeros",
        kernel_regularizer=modest,
        name=APPEARANCE,
    )(layers.Dropout(0.2)(sequence[..., SUMMARY_SIZE:]))
    x = layers.ReLU()(layers.Dense(WIDTH)(sequence[..., :SUMMARY_SIZE]) + appearance) * present
    x = x + layers.Conv1D(WIDTH, 5, padding="same", activation="relu")(x) * present
    frames = layers.Dense(1, name="frames")(layers.Dense(WIDTH, activation="relu")(x))

    shifts = layers.Dense(len(Check), kernel_initializer="zeros", kernel_regularizer=modest)(
        margins / CLEAR
    )
    weakest = -ops.logsumexp(-2 * (margins + shifts), axis=1, keepdims=True) / 2
    pooled = layers.Dense(WIDTH, activation="tanh", kernel_regularizer=modest)(ops.max(x, axis=1))
    correction = layers.Dense(1, kernel_initializer="zeros", kernel_regularizer=modest)(pooled)
    verdict = layers.Add(name="verdict")([weakest, correction])
    return keras.Model([sequence, present, margins], [frames, verdict])
