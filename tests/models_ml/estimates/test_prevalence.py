import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from models_ml.errors import InputError
from models_ml.estimates.drift import accuracy_by_period
from models_ml.estimates.prevalence import fit_prevalence, labels_alone
from models_ml.estimates.prevalence_report import report_prevalence


def corpus(share, skill, size=5000):
    """The scores are overconfident and far too high, so counting them is biased."""
    random = np.random.default_rng(0)
    truth = random.random(size) < share
    return expit(3 * (random.normal(size=size) + skill * truth) - 2), truth


def intervals(scores, truth, labels, draws=200):
    random = np.random.default_rng(1)
    samples = (random.choice(len(truth), labels, replace=False) for _ in range(draws))
    return np.array([fit_prevalence(scores, scores[drawn], truth[drawn]).interval() for drawn in samples]).T


@pytest.mark.parametrize("share, skill, labels", [(0.014, 2, 50), (0.014, 0, 50), (0.3, 2, 50), (0.1, 2, 1000)])
def test_intervals_cover_the_truth_however_good_the_model(share, skill, labels):
    scores, truth = corpus(share, skill)
    _, low, high = intervals(scores, truth, labels)
    assert ((low <= truth.mean()) & (truth.mean() <= high)).mean() >= 0.92


def test_a_good_model_narrows_the_interval():
    scores, truth = corpus(0.3, 3)
    ours, alone = fit_prevalence(scores, scores[:500], truth[:500]), labels_alone(5000, truth[:500])
    assert np.ptp(ours.interval()) < 0.7 * np.ptp(alone.interval())


def test_without_a_model_it_is_wilsons_interval():
    assert labels_alone(10**6, [1] * 30 + [0] * 70).interval() == pytest.approx((0.3, 0.219, 0.396), abs=0.002)


def test_labeling_everything_leaves_no_doubt():
    scores, truth = corpus(0.3, 2, size=200)
    assert fit_prevalence(scores, scores, truth).interval() == pytest.approx([truth.mean()] * 3, abs=1e-6)


def test_an_oversampled_import_is_weighed_down():
    labels, inclusion = [1] * 50 + [0] * 50, [0.5] * 50 + [50 / 900] * 50
    assert labels_alone(1000, labels, inclusion).estimate == pytest.approx(0.1)


def test_the_labels_it_asks_for_give_the_wanted_width():
    scores, truth = corpus(0.3, 2)
    more = fit_prevalence(scores, scores[:300], truth[:300]).more_labels_for(0.04)
    _, low, high = intervals(scores, truth, 300 + more, draws=10)
    assert (high - low).mean() == pytest.approx(0.04, rel=0.15)


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=30), st.integers(0, 50))
def test_any_sample_gives_an_ordered_interval_within_zero_and_one(sample, unlabeled):
    scores, labels = np.array(sample).T
    estimate, low, high = fit_prevalence(np.r_[scores, np.linspace(0, 1, unlabeled)], scores, labels).interval()
    assert 0 <= low <= estimate <= high <= 1


def test_a_group_with_no_random_label_gets_no_estimate():
    items = pd.DataFrame({"score": [0.9, 0.2, 0.8, 0.7], "label": [1, 0, None, None], "group": list("aaab")})
    row = report_prevalence(items, "yes")["prevalence"].set_index("group").loc["b"]
    assert np.isnan(row["estimate"]) and (row["low"], row["high"], row["naive"]) == (0, 1, 1)
    with pytest.raises(InputError, match="No randomly drawn item"):
        report_prevalence(items.assign(label=None), "yes")


def test_drift_is_flagged_from_the_period_where_accuracy_falls():
    correct = pd.Series(np.concatenate([np.arange(100) < right for right in (90, 86, 91, 65, 66)]))
    table = accuracy_by_period(correct, pd.Series(np.repeat(list("abcde"), 100)))
    assert table["drift"].tolist() == [False, False, False, True, True]
