"""Between a Keras network and the two forms in which it is stored."""

import io
import tempfile
from pathlib import Path

import keras
import numpy as np
import onnx

from inference.models import Card, Model


def set_weights(network: keras.Model, stored: bytes) -> None:
    with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
        network.set_weights([arrays[name].astype(np.float32) for name in arrays.files])


def export(network: keras.Model, card: Card) -> Model:
    """Round the weights to half precision, which halves their size, then convert to ONNX."""
    stored = io.BytesIO()
    np.savez_compressed(stored, *(_halve(array) for array in network.get_weights()))
    set_weights(network, stored.getvalue())
    # Keras exports only a network that has been called.
    network(keras.tree.map_structure(lambda x: np.zeros([n or 1 for n in x.shape]), network.input))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.onnx")
        network.export(path, format="onnx", verbose=False)
        graph = onnx.load(path)
    _simplify_resizing(graph)
    return Model(card, graph.SerializeToString(), stored.getvalue())


def _simplify_resizing(graph: onnx.ModelProto) -> None:
    """Name the rounding that ONNX Runtime has a fast path for. Doubling comes out the same."""
    for node in graph.graph.node:
        for attribute in node.attribute:
            if attribute.s == b"tf_half_pixel_for_nn":
                attribute.s = b"asymmetric"


def _halve(array: np.ndarray) -> np.ndarray:
    # Vectors are few, and a variance can overflow half precision.
    return array.astype(np.float16) if array.ndim > 1 else array
