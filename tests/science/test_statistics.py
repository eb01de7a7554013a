import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from sklearn import metrics

from inference.statistics.bland_altman import bland_altman
from inference.statistics.bootstrap import draws
from inference.statistics.classification import discrimination, roc_curve
from inference.statistics.icc import icc, icc_by_bootstrap
from inference.statistics.kappa import cohen_kappa, fleiss_kappa
from inference.statistics.proportions import fisher_less
from inference.statistics.regression import line_with_band

SHROUT_AND_FLEISS = [
    [9, 2, 5, 8],
    [6, 1, 3, 2],
    [8, 4, 6, 8],
    [7, 1, 2, 6],
    [10, 5, 6, 9],
    [6, 2, 4, 7],
]
PEAK_FLOW = """494 395 516 434 476 557 413 442 650 433 417 656 267 478 178 423 427
512 430 520 428 500 600 364 380 658 445 432 626 260 477 259 350 451"""

pairs = arrays(float, st.tuples(st.integers(3, 9), st.just(2)), elements=st.integers(-9, 9))


def test_icc_matches_shrout_and_fleiss():
    found = icc(np.array(SHROUT_AND_FLEISS, float))
    assert [found.value, *found.interval] == pytest.approx(
        [0.2897638, 0.0187865, 0.7610844], abs=1e-6
    )
    assert (found.f, found.degrees_of_freedom) == (pytest.approx(11.0272, abs=1e-4), (5, 15))


def test_limits_match_bland_and_altman():
    found = bland_altman(np.loadtxt(PEAK_FLOW.splitlines()).T)
    assert [found.mean_difference, found.sd] == pytest.approx([-2.117647, 38.765130])
    assert found.limits == pytest.approx((-78.0973, 73.8620), abs=1e-4)


@given(pairs, st.floats(0.1, 10), st.floats(-100, 100))
def test_icc_is_finite_and_ignores_units_and_order(ratings, scale, shift):
    found = icc(ratings)
    assert (found is None) == (np.ptp(ratings.sum(axis=1)) == 0)
    if found:
        assert np.isfinite([found.value, *found.interval, found.p]).all()
        assert found.interval[0] <= found.interval[1] <= 1
        assert icc(ratings[::-1, ::-1] * scale + shift).value == pytest.approx(
            found.value, abs=1e-6
        )


def test_a_constant_offset_costs_absolute_agreement():
    test = np.arange(5.0)
    assert icc(np.column_stack([test, test])).value == 1
    assert icc(np.column_stack([test, test + 3])).value < 0.4


FLEISS = """444444 222555 233335 555555 222444 113333 333355 113334 114444 555555 144444 124444
222333 144444 224445 333335 111455 111112 224444 133555 555555 244444 224555 114444 144445 222224
111155 224444 133333 555555"""
verdicts = st.lists(st.tuples(st.booleans(), st.booleans()), min_size=2, max_size=40)


def test_fleiss_kappa_matches_his_own_example():
    counts = np.array([[row.count(name) for name in "12345"] for row in FLEISS.split()])
    assert fleiss_kappa(counts) == pytest.approx(0.4302445, abs=1e-7)
    assert (fleiss_kappa(np.array([[2, 0], [3, 0]])), fleiss_kappa(np.empty((0, 2)))) == (
        None,
        None,
    )


@given(verdicts)
def test_cohens_kappa_agrees_with_scikit_learn(pairs):
    first, second = np.array(pairs).T
    assume(len({*first, *second}) == 2)
    found = cohen_kappa((first == second).mean(), first.mean(), second.mean())
    assert found == pytest.approx(metrics.cohen_kappa_score(first, second))


@given(verdicts)
def test_fishers_test_agrees_with_scipy(pairs):
    these, those = ([value for group, value in pairs if group is side] for side in (True, False))
    table = [[sum(group), len(group) - sum(group)] for group in (these, those)]
    assert fisher_less(these, those) == pytest.approx(stats.fisher_exact(table, "less").pvalue)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 10)), min_size=2, max_size=30))
def test_auc_and_roc_agree_with_scikit_learn_even_with_ties(cases):
    truth, tenths = np.array(cases).T
    truth, said = truth.astype(bool), tenths / 10
    assume(0 < truth.sum() < len(truth))
    found = discrimination(truth, said, np.arange(len(truth)))
    assert found.auc == pytest.approx(metrics.roc_auc_score(truth, said))
    assert found.sensitivity == pytest.approx(metrics.recall_score(truth, said >= 0.5))
    assert metrics.auc(*roc_curve(truth, said)) == pytest.approx(found.auc)


def test_copies_of_a_patients_scans_do_not_narrow_an_interval():
    rng = np.random.default_rng(0)
    truth, said, patients = rng.random(12) < 0.5, rng.random(12), np.arange(12)
    once = discrimination(truth, said, patients)
    copied = discrimination(*(np.repeat(one, 8) for one in (truth, said, patients)))
    np.testing.assert_allclose(list(copied.intervals.values()), list(once.intervals.values()))
    assert once.intervals["accuracy"][0] < once.accuracy < once.intervals["accuracy"][1]
    assert discrimination(truth, said, patients % 2).intervals["accuracy"] is None


def test_the_bootstrap_of_an_icc_is_the_icc_of_each_resample():
    rng = np.random.default_rng(1)
    pairs, patients = (
        rng.normal(50, 8, (20, 1)) + rng.normal([0, 1], 3, (20, 2)),
        np.arange(20) // 2,
    )
    resampled = [
        icc(np.repeat(pairs, counts[patients].astype(int), axis=0)).value for counts in draws(10)
    ]
    assert icc_by_bootstrap(pairs, patients) == pytest.approx(
        np.percentile(resampled, [2.5, 97.5]), abs=1e-4
    )


def test_the_fits_band_is_that_of_the_intercept_at_zero():
    x, y = np.random.default_rng(2).normal(3, 2, (2, 15))
    (height,), (margin,) = line_with_band(x, y, np.zeros(1))
    fit = stats.linregress(x, y)
    assert (height, margin) == pytest.approx(
        (fit.intercept, stats.t.ppf(0.975, 13) * fit.intercept_stderr)
    )
    assert line_with_band(np.ones(5), y[:5], x) is None


def test_a_cv_is_given_only_far_from_zero():
    pairs = np.array([[-1.0, 1], [2, 0], [0, -2]])
    assert bland_altman(pairs).cv_pct is None
    shifted = bland_altman(pairs + 100)
    assert (shifted.cv_pct, shifted.repeatability) == pytest.approx((2**0.5, 1.96 * 2))
