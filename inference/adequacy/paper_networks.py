"""The two networks of the adequacy paper (Paserin et al. 2018). Each gives a logit."""

import keras
from keras import layers, ops

from inference.settings import WINDOW, Settings

UNITS = 256
DROPOUT = 0.5


def build_cnn_lstm(settings: Settings) -> keras.Model:
    """Whether a window of frames is an adequate sequence."""
    side = settings.side
    windows = keras.Input((WINDOW, side, side, 1), name="pictures")
    # Folding time into the batch is TimeDistributed, in one pass instead of fifty.
    frames = _convolutions(ops.reshape(windows, (-1, side, side, 1)), settings)
    sequence = ops.reshape(frames, (-1, WINDOW, frames.shape[-1]))
    # cuDNN's kernel cannot be exported to ONNX.
    return keras.Model(windows, _logit(layers.LSTM(UNITS, use_cudnn=False)(sequence)))


def build_slice_cnn(settings: Settings) -> keras.Model:
    """Whether one frame is diagnostic: the same network with a dense layer for the LSTM."""
    pictures = keras.Input((settings.side, settings.side, 1), name="pictures")
    hidden = layers.Dense(UNITS, activation="relu")(_convolutions(pictures, settings))
    return keras.Model(pictures, _logit(hidden))


def _convolutions(x: keras.KerasTensor, settings: Settings) -> keras.KerasTensor:
    for level in range(5):
        x = layers.Conv2D(settings.filters << level, 3, padding="same")(x)
        # Pooling before ReLU gives the same numbers, and keeps a quarter as many for the gradient.
        x = layers.ReLU()(layers.MaxPooling2D()(x))
    return layers.Dropout(DROPOUT)(layers.Flatten()(x))


def _logit(x: keras.KerasTensor) -> keras.KerasTensor:
    return layers.Dense(1)(layers.Dropout(DROPOUT)(x))
