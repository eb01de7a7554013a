"""The anatomy network: a small U-Net that maps structures and judges the whole picture."""

import keras
from keras import layers, ops

from inference.anatomy.vocabulary import EMBEDDING_SIZE, INPUT_SIZE, MAP_SIZE, Sign, Structure

WIDTHS = (16, 32, 64, 96, 112)


def build_network() -> keras.Model:
    """Standardised pictures to logits of the maps, logits of the signs, and an embedding."""
    pictures = keras.Input((INPUT_SIZE, INPUT_SIZE, 1), name="pictures")
    x, skips = pictures, []
    for level, width in enumerate(WIDTHS):
        x = _convolve(_convolve(x, width, size=3 if level else 4, stride=2), width)
        skips.append(x)
    pooled = [layers.GlobalAveragePooling2D()(x)]
    for level in reversed(range(len(WIDTHS) - 1)):
        width = WIDTHS[level]
        x = layers.Resizing(*skips[level].shape[1:3], interpolation="nearest")(
            layers.Conv2D(width, 1)(x)
        )
        x = _convolve(layers.Add()([x, skips[level]]), width)
        if level in (1, 2):
            pooled.append(layers.GlobalMaxPooling2D()(x))
    rare = keras.initializers.Constant(-4.0)
    maps = layers.Conv2D(len(Structure), 1, bias_initializer=rare, dtype="float32", name="maps")(x)
    embedding = layers.Dense(EMBEDDING_SIZE, activation="tanh", dtype="float32", name="embedding")(
        layers.BatchNormalization(momentum=0.95)(layers.Concatenate()(pooled))
    )
    signs = layers.Dense(len(Sign), dtype="float32", name="signs")(embedding)
    return keras.Model(pictures, [maps, signs, embedding])


def _convolve(
    x: keras.KerasTensor, width: int, size: int = 3, stride: int = 1
) -> keras.KerasTensor:
    x = layers.Conv2D(width, size, stride, padding="same", use_bias=False)(x)
    return layers.ReLU()(layers.BatchNormalization(momentum=0.95)(x))


def map_loss(truth: keras.KerasTensor, logits: keras.KerasTensor) -> keras.KerasTensor:
    """Pixel losses, plus the errors of position and direction that measurements inherit."""
    found = ops.sigmoid(logits)
    entropy = ops.mean(ops.binary_crossentropy(truth, logits, from_logits=True), (0, 1, 2))
    misfit = ops.sum(ops.square(found - truth), (0, 1, 2)) / (
        ops.sum(ops.square(found) + ops.square(truth), (0, 1, 2)) + 1
    )
    lines = slice(Structure.ILIUM, Structure.ROOF + 1)
    present = ops.cast(ops.sum(truth[..., lines], (1, 2)) > 6, "float32")
    turned = ops.sum(ops.abs(_direction(found[..., lines]) - _direction(truth[..., lines])), 0)
    return (
        ops.sum(entropy * ops.array([9.0, 10.0, 10.0, 10.0, 5.0]))
        + ops.sum(misfit * ops.array([4.0, 1.0, 1.0, 0.5, 0.25]))
        + 1.5 * ops.sum(turned * present * ops.array([2.0, 1.3])) / (ops.sum(present) + 1)
    )


def _direction(maps: keras.KerasTensor) -> keras.KerasTensor:
    """Cosine and sine of twice each map's main direction, from its second moments."""
    weight = ops.square(maps)
    weight /= ops.sum(weight, (1, 2), keepdims=True) + 1e-3
    axis = ops.arange(MAP_SIZE, dtype="float32")
    y, x = axis[None, :, None, None], axis[None, None, :, None]
    y, x = (a - ops.sum(weight * a, (1, 2), keepdims=True) for a in (y, x))
    xx, yy, xy = (ops.sum(weight * moment, (1, 2)) for moment in (x * x, y * y, x * y))
    return ops.stack([xx - yy, 2 * xy]) / (xx + yy + 1e-2)
