"""A study's own adequacy network, made from the starter."""

import math
from collections.abc import Sequence

import keras
import numpy as np
from keras import layers, ops

from inference.adequacy.batches import feature_inputs
from inference.adequacy.criteria import Check
from inference.adequacy.labels import Example
from inference.adequacy.network import build_network
from inference.export import set_weights

SAMPLED_SCANS = 500
"""Enough to know what a study's scans are usually like."""
EXPECTED_MISSES = 0.1
"""Where the starter and the readers disagree more often than this, the prior widens in step."""
BY_CHANCE_SCANS = 20
"""Counted as agreeing, so that two slips among a dozen labels widen nothing."""


def study_network(starter: bytes, examples: Sequence[Example]) -> keras.Model:
    """Its frames are the starter's, free to change. Its verdict is the starter's plus a correction.

    A scan has many frames but one verdict, so a network would learn a study's verdicts by heart.
    The correction is therefore a logistic regression, whose Gaussian prior yields as scans add up.
    """
    network, judge = build_network(), build_network()
    set_weights(network, starter)
    set_weights(judge, starter)
    judge.trainable = False
    sequence, present, margins = network.inputs
    frames, verdict = judge(network.inputs)
    attention = (ops.sigmoid(frames) + 1e-3) * present
    look = ops.sum(attention * sequence, axis=1) / ops.sum(attention, axis=1)

    sampled = examples[:: math.ceil(len(examples) / SAMPLED_SCANS)]
    sample = feature_inputs(sampled)
    misses = np.sum((np.ravel(judge(sample)[1]) >= 0) != [one.adequate for one in sampled])
    freedom = max(1.0, float(misses) / (len(sampled) + BY_CHANCE_SCANS) / EXPECTED_MISSES)

    def weighed(cue: keras.KerasTensor, spread: float) -> keras.KerasTensor:
        prior = keras.regularizers.L2(0.5 / (freedom * spread) ** 2 / len(examples))
        return layers.Dense(
            1, use_bias=False, kernel_initializer="zeros", kernel_regularizer=prior
        )(cue)

    def centred(cue: keras.KerasTensor) -> keras.KerasTensor:
        usual = np.mean(keras.Model(network.inputs, cue)(sample), axis=0)
        return layers.BatchNormalization(
            center=False,
            scale=False,
            moving_mean_initializer=keras.initializers.Constant(usual),
            trainable=False,
        )(cue)

    corrections = [
        weighed(ops.ones_like(verdict), 0.5),
        weighed(verdict, 0.1),
        weighed(_if_waived(margins), 0.3),
        weighed(centred(margins), 0.15),
        weighed(centred(look), 0.2),
    ]
    corrected = layers.Add(name="verdict")([verdict, *corrections])
    return keras.Model(network.inputs, [network.outputs[0], corrected])


def _if_waived(margins: keras.KerasTensor) -> keras.KerasTensor:
    """For each check, how far the weakest margin would rise if readers did not ask for it."""
    doubts = ops.exp(-2 * margins)
    of_the_others = ops.matmul(doubts, 1 - np.eye(len(Check), dtype=np.float32))
    return ops.log(1 + doubts / of_the_others) / 2
