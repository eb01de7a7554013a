"""What can be known of training on a GPU without one: Keras is told that there is one."""

from dataclasses import replace
from sysconfig import get_platform

import numpy as np
import pytest

from inference.adequacy.criteria import Check
from inference.adequacy.features import FRAME_SIZE, Features
from inference.adequacy.labels import Example
from inference.anatomy.lessons import Lesson
from inference.anatomy.vocabulary import INPUT_SIZE, MAP_SIZE, Sign, Structure
from inference.settings import DEFAULTS, Architecture

pytestmark = pytest.mark.slow

PICTURES = np.random.default_rng(0).integers(0, 256, (60, INPUT_SIZE, INPUT_SIZE), np.uint8)


def train(architecture, models):
    from inference.adequacy.training import train_adequacy
    from inference.anatomy.tuning import tune_anatomy

    settings = replace(DEFAULTS[architecture], batch=8, side=32, filters=1)
    if architecture is Architecture.ANATOMY:
        maps, signs = np.zeros((MAP_SIZE, MAP_SIZE, len(Structure))), np.zeros(len(Sign))
        lesson = Lesson(PICTURES[0], maps, signs)
        tune_anatomy([lesson], parent=models.anatomy.weights, seed=0, settings=settings)
    else:
        sequence, margins = np.zeros((60, FRAME_SIZE)), np.zeros(len(Check))
        features = Features(60, np.arange(60), sequence, margins, lambda: PICTURES[:, :32, :32])
        train_adequacy(
            [Example(features, (20, 40))],
            parent=models.adequacy.weights,
            seed=0,
            architecture=architecture,
            settings=settings,
        )


@pytest.mark.skipif(get_platform() != "linux-x86_64", reason="TensorFlow has no CUDA kernels here.")
@pytest.mark.parametrize("architecture", Architecture)
def test_a_step_of_training_needs_nothing_that_a_gpu_lacks(architecture, models, monkeypatch):
    import keras
    import tensorflow as tf
    from tensorflow.python.framework.kernels import get_registered_kernels_for_op

    def stop_at_the_first_step(network, *batch, **_):
        raise SystemExit(network, keras.tree.map_structure(np.float32, batch))

    gpu = tf.config.PhysicalDevice("/physical_device:GPU:0", "GPU")
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda *_: [gpu])
    monkeypatch.setattr("inference.anatomy.tuning.REHEARSED_PICTURES", 1)
    monkeypatch.setattr(keras.Model, "train_on_batch", stop_at_the_first_step)
    with pytest.raises(SystemExit) as stopped:
        train(architecture, models)
    network, batch = stopped.value.args
    graph = tf.function(network.train_step).get_concrete_function(batch).graph.as_graph_def()
    nodes = [*graph.node, *(node for one in graph.library.function for node in one.node_def)]
    assert {node.device for node in nodes} == {""}, "Something is pinned to a device."

    devices = {"XLA_GPU_JIT"} if network.jit_compile else {"GPU", "DEFAULT"}
    operations = {node.op for node in nodes} - {"Placeholder"}
    assert "MatMul" in operations
    assert not {
        name
        for name in operations
        if devices.isdisjoint(one.device_type for one in get_registered_kernels_for_op(name).kernel)
    }
