from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.adequacy.features import Features
from inference.adequacy.labels import Example
from inference.anatomy.evaluation import Comparison, evaluate
from inference.anatomy.lessons import lessons
from inference.anatomy.vocabulary import Sign, Structure, standardise
from inference.gates import anatomy_gate
from inference.metrics.landmarks import Landmarks, measure_landmarks
from inference.settings import DEFAULTS, WINDOW, Architecture
from inference.simulation.scans import draw_case, simulate, true_landmarks
from inference.volumes import Volume


def example(frames, span, pictures=None):
    return Example(Features(frames, np.zeros(0), np.zeros(0), np.zeros(0), lambda: pictures), span)


@given(st.integers(1, 400), st.data())
def test_sequences_cover_a_scan_once_and_only_first_to_last_is_adequate(frames, data):
    ends = st.lists(st.integers(0, frames - 1), min_size=2, max_size=2).map(sorted)
    span = data.draw(st.none() | ends)
    sequences = example(frames, span).sequences()
    assert sorted(np.concatenate([one for one, _ in sequences])) == list(range(frames))
    assert [[one[0], one[-1]] for one, adequate in sequences if adequate] == (
        [span] if span else []
    )
    assert all(len(one) <= WINDOW for one, adequate in sequences if not adequate)


def test_the_cnn_lstm_has_the_papers_settings():
    from inference.adequacy.paper_networks import build_cnn_lstm

    published = DEFAULTS[Architecture.CNN_LSTM]
    assert (published.epochs, published.batch, published.learning_rate) == (50, 32, 1e-5)
    assert build_cnn_lstm(published).count_params() == 8_750_273


def test_accumulated_gradients_make_one_update_a_batch_and_a_checkpoint_loses_nothing():
    from inference.adequacy.training import train_adequacy

    pictures = np.random.default_rng(0).integers(0, 256, (60, 32, 32), np.uint8)
    options = {
        "parent": None,
        "seed": 1,
        "architecture": Architecture.CNN_LSTM,
        "settings": replace(DEFAULTS[Architecture.CNN_LSTM], epochs=3, batch=4, side=32, filters=1),
    }
    examples, epochs = [example(60, (20, 40), pictures)] * 3, []
    whole = train_adequacy(examples, on_epoch=epochs.append, **options)
    assert int(whole.optimizer.iterations) == 3 * 2
    resumed = train_adequacy(examples, checkpoint=epochs[0].checkpoint, **options)
    for ours, theirs in zip(whole.get_weights(), resumed.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_a_checkpoint_of_another_network_is_passed_over():
    import keras

    from inference.learning import compile_network, fit

    def train(width, checkpoint):
        network, epochs = keras.Sequential([keras.Input((width,)), keras.layers.Dense(1)]), []
        compile_network(network, "sgd", "mse")
        batch = np.ones((1, width)), np.ones((1, 1))
        options = {"epochs": 2, "seed": 0, "checkpoint": checkpoint, "on_epoch": epochs.append}
        fit(network, lambda _: [batch], None, **options)
        return epochs

    after_one = train(2, None)[0].checkpoint
    assert (len(train(2, after_one)), len(train(3, after_one))) == (1, 2)


@pytest.mark.parametrize("upright", [False, True])
def test_true_landmarks_teach_what_the_starter_already_sees_whichever_way_up(models, upright):
    case = draw_case(np.random.default_rng(3), fault_share=0)
    volume, truth = simulate(case, (64, 128, 128))
    marks = true_landmarks(case, volume, truth.best_frame)
    if upright:
        volume = Volume(np.ascontiguousarray(volume.pixels.swapaxes(1, 2)), volume.spacing)
        marks = Landmarks(**{k: v if k == "frame" else v[::-1] for k, v in vars(marks).items()})
    assert measure_landmarks(volume, marks).alpha_deg == pytest.approx(truth.alpha_deg, abs=0.2)
    taught = [
        one
        for one in lessons(volume, marks, 12, np.random.default_rng(0))
        if one.signs[Sign.ROOF] == 1
    ]
    pictures, targets = (
        np.stack([getattr(one, part) for one in taught]) for part in ("picture", "maps")
    )
    seen = models.anatomy.session.run(None, {"pictures": standardise(pictures)})[0] > -1
    for structure in (Structure.HEAD, Structure.ILIUM, Structure.ROOF):
        wanted, found = targets[..., structure] > 0.3, seen[..., structure]
        assert 2 * (wanted & found).sum() / (wanted.sum() + found.sum()) > 0.7, structure


def test_withholding_a_value_does_not_pass_for_accuracy():
    def accuracy(*alphas):
        reader = {"fhc3d_pct": None, "coverage_pct": 50, "alpha_deg": 60, "beta_deg": None}
        return evaluate(
            [Comparison(n, n, reader, reader | {"alpha_deg": a}) for n, a in enumerate(alphas)]
        )

    active = accuracy(64, 56, 65)
    assert anatomy_gate(accuracy(61, 59, 62), active).passed
    assert "alpha is worse" in anatomy_gate(accuracy(60, 60, None), active).reason
    assert "need 3 measured scans" in anatomy_gate(accuracy(60), accuracy(70)).reason
