import shutil

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from inference.adequacy.evaluation import Evaluation
from inference.anatomy.classical.forest import Forest
from inference.anatomy.vocabulary import standardise
from inference.gates import adequacy_gate
from inference.models import STARTER_FOLDER, ModelError, Models
from inference.scoring.analysis import extract_features
from inference.simulation.pictures import draw_picture
from inference.simulation.scans import draw_case, simulate
from tests.support.scans import simulated


def test_onnx_runtime_and_keras_agree_on_both_starter_networks(models):
    from inference.adequacy import network as adequacy
    from inference.anatomy import network as anatomy
    from inference.export import set_weights

    volume, _ = simulated(20)
    features = extract_features(volume, models.anatomy)
    sequence = features.sequence[None]
    along = {
        "sequence": sequence,
        "present": np.ones_like(sequence[..., :1]),
        "margins": features.margins[None],
    }
    for module, model, inputs in (
        (anatomy, models.anatomy, {"pictures": standardise(volume.pixels[::16])}),
        (adequacy, models.adequacy, along),
    ):
        network = module.build_network()
        set_weights(network, model.weights)
        given = list(inputs.values())
        trained = network(given if len(given) > 1 else given[0])
        for served, expected in zip(model.session.run(None, inputs), trained, strict=True):
            np.testing.assert_allclose(served, expected, atol=2e-3)


def test_a_forest_as_arrays_agrees_with_scikit_learn():
    features = np.random.default_rng(0).normal(size=(600, 5)).astype(np.float32)
    forest = RandomForestClassifier(7, random_state=0).fit(
        features[:400], features[:400].sum(axis=1) > 0
    )
    expected = forest.predict_proba(features[400:])[:, 1]
    np.testing.assert_allclose(
        Forest.from_sklearn(forest).probability(features[400:]), expected, atol=1e-3
    )


def test_the_starters_are_small_and_say_that_they_are_simulated(models):
    assert sum(path.stat().st_size for path in STARTER_FOLDER.rglob("*.*")) < 10_000_000
    assert (models.anatomy.card.simulated_only, models.adequacy.card.simulated_only) == (True, True)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("anatomy/network.onnx", "junk", "is damaged"),
        ("anatomy/card.json", "[", "not a model card"),
        ("anatomy/card.json", '{"name": "other", "simulated_only": true}', "not on other"),
        ("adequacy/card.json", '{"name": "a", "simulated_only": true, "format": 2}', "format 2"),
    ],
)
def test_a_bad_model_folder_is_refused_with_its_cause(tmp_path, name, content, cause):
    shutil.copytree(STARTER_FOLDER, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_text(content)
    with pytest.raises(ModelError, match=cause):
        Models.load(tmp_path)


def test_the_simulator_gives_the_same_pixels_for_the_same_seed():
    def volume(seed):
        return simulate(draw_case(np.random.default_rng(seed)), (16, 32, 32))[0].pixels

    assert np.array_equal(volume(1), volume(1))
    assert not np.array_equal(volume(1), volume(2))
    assert np.array_equal(draw_picture((0, 5))[0], draw_picture((0, 5))[0])


def judged(sensitivity, specificity, frame_error, adequate=20, inadequate=20):
    unused = dict.fromkeys(Evaluation.__dataclass_fields__)
    rates = {"sensitivity": sensitivity, "specificity": specificity, "frame_error": frame_error}
    return Evaluation(**unused | rates | {"adequate": adequate, "inadequate": inadequate})


@pytest.mark.parametrize(
    ("candidate", "active", "reason"),
    [
        (judged(0.9, 0.9, 2), judged(0.9, 0.9, 6), "beat"),
        (judged(0.95, 0.95, 3), judged(0.8, 0.9, 3), "beat"),
        (judged(0.9, 0.9, 2.8), judged(0.9, 0.9, 3), "not clearly better"),
        (judged(0.85, 0.9, 1), judged(0.9, 0.9, 6), "verdicts are worse"),
        (judged(1, 1, 4), judged(0.8, 0.8, 3), "range is worse"),
        (judged(0.6, 0.55, 1), judged(0.5, 0.5, 9), "not clearly above chance"),
        (judged(1, 1, 1, 1, 1), judged(0.5, 0.5, 9, 1, 1), "not clearly above chance"),
        (judged(1, None, 1, 9, 0), judged(1, None, 9, 9, 0), "need both"),
    ],
)
def test_only_a_clearly_better_candidate_passes_the_gate(candidate, active, reason):
    verdict = adequacy_gate(candidate, active)
    assert reason in verdict.reason
    assert verdict.passed == (reason == "beat")
