import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import integers
from sklearn.metrics import adjusted_rand_score

from models_ml.cohorts.profile_report import profile_report
from models_ml.cohorts.profiles import find_profiles, log_ratio_coordinates
from models_ml.errors import InputError
from models_ml.settings import Privacy


def planted(sizes):
    """Each profile puts four fifths of its clicks on three classes of its own."""
    random = np.random.default_rng(0)
    profile = np.repeat(np.arange(len(sizes)), sizes)
    tastes = 0.2 / (3 * len(sizes)) + 0.8 / 3 * np.repeat(np.eye(len(sizes)), 3, axis=1)
    clicks = (10 * (1 + random.pareto(1.2, len(profile)))).astype(int)
    return random.multinomial(clicks, tastes[profile]), profile


@given(arrays(int, (2, 5), elements=integers(1, 30)))
def test_distances_are_aitchisons(counts):
    logs = np.log(counts / counts.sum(axis=1, keepdims=True) + 0.05)
    centred = logs - logs.mean(axis=1, keepdims=True)
    one, other = log_ratio_coordinates(counts, min_clicks=10)
    assert np.linalg.norm(one - other) == pytest.approx(np.linalg.norm(centred[0] - centred[1]))


def test_a_heavy_and_a_light_clicker_with_the_same_shares_stand_together():
    light, heavy = log_ratio_coordinates(np.array([[8, 2, 0], [800, 200, 0]]), min_clicks=10)
    assert light == pytest.approx(heavy)


@pytest.mark.parametrize("sizes", [(150, 100), (140, 120, 100, 80), (60,) * 6])
def test_the_elbow_finds_the_planted_profiles(sizes):
    counts, truth = planted(sizes)
    profiles = find_profiles(counts)
    assert profiles.count == len(sizes)
    assert adjusted_rand_score(truth, profiles.labels) > 0.9


def test_a_profile_under_the_floor_is_withheld():
    counts = pd.DataFrame(planted((120, 90, 30))[0], columns=list("abcdefghi"))
    report = profile_report(counts, 10, Privacy(), count=3)
    assert report["profiles"]["users"].tolist() == pytest.approx([120, 90], abs=3)
    assert sorted(report["profiles"]["marked_by"][0].split(", ")) == ["a", "b", "c"]
    assert "1 of the profiles" in report.notes[-1]


def test_too_few_users_for_two_profiles_is_said_plainly():
    with pytest.raises(InputError, match="need 100 late users"):
        profile_report(pd.DataFrame(planted((40, 40))[0]), 10, Privacy())


def test_a_withheld_profile_is_in_nobodys_others():
    counts = pd.DataFrame([[9, 1, 1]] * 60 + [[1, 9, 1]] * 55 + [[0, 0, 99]], columns=list("abc"))
    report = profile_report(counts, 10, Privacy(), count=3)
    first, second = (report[f"profile_{number}"].set_index("subcategory") for number in (1, 2))
    assert first["others_share"].to_dict() == pytest.approx(second["share"].to_dict())
