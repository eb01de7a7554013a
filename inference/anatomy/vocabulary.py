"""What the anatomy network takes and gives."""

from enum import IntEnum

import numpy as np

from inference.arrays import Floats, Pixels

INPUT_SIZE = 128
MAP_SIZE = INPUT_SIZE // 2
EMBEDDING_SIZE = 48


class Structure(IntEnum):
    """The network's maps. Ilium and roof are Graf's lines, not the whole of their echoes."""

    HEAD = 0
    ILIUM = 1
    ROOF = 2
    LABRUM = 3
    ISCHIUM = 4


class Sign(IntEnum):
    """What the network says of a whole picture."""

    JOINT = 0
    """A coronal hip, with the skin on top and cranial to the left."""
    MIDDLE = 1
    """The plane passes near the head's centre."""
    ILIUM = 2
    """The ilium is straight."""
    ROOF = 3
    """The roof reaches its lower limb."""
    LABRUM = 4
    ISCHIUM = 5
    DROPOUT = 6
    """Poor contact hides part of the joint."""


def standardise(pictures: Pixels) -> Floats:
    """Give each of ``(n, rows, columns)`` zero mean and about unit variance, and a channel axis."""
    values = pictures.astype(np.float32)[..., None]
    values -= values.mean(axis=(1, 2), keepdims=True)
    values /= np.sqrt(np.square(values).mean(axis=(1, 2), keepdims=True)) + 2
    return values
