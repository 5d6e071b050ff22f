import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.stattools import grangercausalitytests

from benchmarks.granger import KINDS, false_alarms
from models_ml.estimates.granger import granger


def test_the_plain_test_matches_statsmodels():
    cause, effect = (pd.Series(row) for row in np.random.default_rng(0).normal(size=(2, 80)))
    expected = grangercausalitytests(np.column_stack([effect, cause]), [3])[3][0]
    test = granger(cause, effect, 3, guarded=False)
    assert test[1:4] == pytest.approx([expected[name][1] for name in ("ssr_ftest", "ssr_chi2test", "lrtest")])


def test_a_leading_series_is_found_and_only_in_that_direction():
    cause, noise = (pd.Series(row) for row in np.random.default_rng(1).normal(size=(2, 200)))
    effect = cause.shift(3) + noise
    assert granger(cause, effect).p < 1e-6
    assert granger(effect, cause).p > 0.05


@pytest.mark.parametrize("kind", KINDS)
def test_false_alarms_on_unrelated_series_are_near_five_percent(kind):
    assert 0.015 <= false_alarms(kind, pairs=200, guarded=True) <= 0.1


def test_short_or_flat_series_give_no_verdict():
    assert np.isnan(granger(pd.Series(range(12)), pd.Series(range(12))).p)
    assert np.isnan(granger(pd.Series(np.ones(90)), pd.Series(np.sin(np.arange(90) ** 2))).p)
