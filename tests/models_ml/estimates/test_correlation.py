import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from models_ml.estimates.correlation import pearson, serial_pearson, simpson_note, spearman

seeds = st.integers(0, 10_000)


@given(seeds)
def test_pearson_with_its_interval_and_spearman_match_scipy(seed):
    x, y = np.random.default_rng(seed).integers(0, 8, (2, 30))
    expected = stats.pearsonr(x, y)
    assert pearson(x, y) == pytest.approx((expected.statistic, *expected.confidence_interval(), 30))
    assert spearman(x, y).r == pytest.approx(stats.spearmanr(x, y).statistic)


@given(seeds)
def test_a_weight_of_three_counts_like_three_rows(seed):
    random = np.random.default_rng(seed)
    x, y, weights = *random.normal(size=(2, 12)), random.integers(1, 4, 12)
    for measure in (pearson, spearman):
        assert measure(x, y, weights).r == pytest.approx(measure(x.repeat(weights), y.repeat(weights)).r)


def test_missing_values_are_left_out_and_a_constant_has_no_correlation():
    assert pearson([1, 2, np.nan, 4], [2, 4, 9, 8]).n == 3
    assert np.isnan(pearson([0.1] * 4, [1, 2, 3, 4]).r)


def test_intervals_for_smooth_unrelated_series_usually_hold_zero():
    noise = np.random.default_rng(0).normal(size=(200, 2, 156))
    smooth = np.lib.stride_tricks.sliding_window_view(noise, 7, axis=2).mean(axis=3)
    figures = [serial_pearson(x, y) for x, y in smooth]
    assert np.mean([figure.low < 0 < figure.high for figure in figures]) > 0.9


def test_a_reversal_needs_every_group_to_disagree_with_the_pool():
    assert "Simpson" in simpson_note(0.6, [-0.5, -0.2, np.nan])
    assert simpson_note(0.6, [-0.5, 0.2]) == ""
