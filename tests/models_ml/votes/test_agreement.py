import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from statsmodels.stats.inter_rater import fleiss_kappa

from models_ml.votes.agreement import NO_PAIRS, ONE_CLASS_SEEN, agreement, agreement_by_class, confusion
from models_ml.votes.reading import load_votes
from models_ml.votes.simulate import Crowd, simulate_votes

count_tables = st.lists(st.lists(st.integers(0, 4), min_size=3, max_size=3), min_size=2, max_size=12).map(np.array)


def values(counts, **options):
    return {name: figure.value for name, figure in agreement(np.array(counts), **options).items()}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("rte", {"observed": 0.6287, "randolph": 0.2574, "fleiss": 0.2414, "krippendorff": 0.2415}),
        ("dog", {"observed": 0.6411, "randolph": 0.5215, "fleiss": 0.5194, "krippendorff": 0.5194}),
        ("product", {"observed": 0.7255, "randolph": 0.4510, "fleiss": 0.1574, "krippendorff": 0.1575}),
        ("movie_polarity", {"observed": 0.7090, "randolph": 0.4179, "krippendorff": 0.4276}),
    ],
)
def test_real_sets_give_their_reference_figures(shared_data, name, expected):
    found = values(load_votes(shared_data / "crowd" / name / "labels.csv")[0].counts)
    assert {key: round(found[key], 4) for key in expected} == expected


@given(count_tables)
def test_alpha_matches_the_reference_package(counts):
    assume((counts[counts.sum(axis=1) > 1].sum(axis=0) > 0).sum() > 1)
    found = values(counts, ordinal=True)
    for key, level in (("krippendorff", "nominal"), ("krippendorff_ordinal", "ordinal")):
        assert found[key] == pytest.approx(krippendorff.alpha(value_counts=counts, level_of_measurement=level))


def test_both_kappas_match_statsmodels_with_even_raters():
    counts = simulate_votes(Crowd(items=50, classes=3))[0].counts
    assert values(counts)["fleiss"] == pytest.approx(fleiss_kappa(counts))
    assert values(counts)["randolph"] == pytest.approx(fleiss_kappa(counts, method="randolph"))


def test_observed_agreement_pools_pairs_and_ignores_lone_votes():
    assert values([[4, 0], [1, 1], [0, 1]]) == values([[4, 0], [1, 1]])
    assert values([[4, 0], [1, 1]])["observed"] == pytest.approx(6 / 7)


def test_randolph_counts_a_class_that_nobody_chose():
    assert values([[2, 0, 0], [1, 1, 0]])["randolph"] == pytest.approx(0.25)


def test_an_undefined_figure_says_why():
    unanimous = agreement(np.array([[3, 0], [2, 0]]), ordinal=True)
    assert unanimous["randolph"].value == 1
    assert {unanimous[name].reason for name in ("fleiss", "krippendorff", "krippendorff_ordinal")} == {ONE_CLASS_SEEN}
    assert agreement(np.array([[1, 0]]))["observed"].reason == NO_PAIRS
    assert "for this class" in agreement_by_class(np.array([[2, 1, 0]]))[2]["observed"].reason


def test_intervals_cover_the_population_figure_about_as_often_as_they_claim():
    population = simulate_votes(Crowd(items=9000, workers=10, overlap=3))[0].counts
    alpha = values(population)["krippendorff"]
    samples = [agreement(part)["krippendorff"] for part in np.split(population, 60)]
    assert 0.85 <= np.mean([one.low <= alpha <= one.high for one in samples]) < 1


def test_confusion_counts_ordered_pairs_of_different_votes():
    assert confusion(np.array([[2, 1]])).tolist() == [[2, 2], [2, 0]]
