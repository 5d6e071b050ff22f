import pandas as pd
import pytest

from models_ml.errors import InputError
from models_ml.estimates.post_counts import ensemble, read_background
from models_ml.estimates.scored import read_scored, read_scores
from models_ml.estimates.sheets import Sheet


def sheet(**columns):
    return Sheet.of(pd.DataFrame(columns), "posts.csv")


def test_a_label_that_r_left_as_na_is_no_negative():
    posts = sheet(score=0.5, label=["yes", "NA", "None", "#N/A"])
    assert read_scored(posts, "yes", None, "label")["label"].fillna(-1).tolist() == [1, -1, 0, -1]


@pytest.mark.parametrize("score", [None, "score"])
def test_a_misspelt_class_is_refused_and_not_estimated_at_zero(score):
    with pytest.raises(InputError, match='no row has the class "positive"'):
        read_scored(sheet(score=[0.9, 0.1], predicted=["yes", "no"], label=["yes", "no"]), "positive", score, "label")


def test_a_score_of_another_class_is_not_counted_as_this_ones():
    posts = sheet(score=[0.9, 0.2], predicted=["yes", "no"])
    assert read_scores(posts, None, "yes").tolist() == [0.9, 0.2]
    with pytest.raises(InputError, match='not the chance of "no"'):
        read_scores(posts, None, "no")


def test_a_posts_own_score_does_not_hide_the_models_confidence():
    posts = sheet(score=[120, 7], predicted=["yes", "no"], confidence=0.75)
    assert read_scores(posts, None, "yes").tolist() == [0.75, 0.25]


def test_a_threshold_in_percent_is_refused():
    with pytest.raises(InputError, match="from 0 to 1"):
        ensemble(pd.DataFrame({"a": [0.9]}), [1], threshold=50)


def test_a_background_of_counts_is_never_taken_for_one_post_a_state():
    with pytest.raises(InputError, match='needs a column "count"'):
        read_background(sheet(state=["TX", "OH"], sampled=[900, 400]))


@pytest.mark.parametrize("count", ["12,400", "12.400"])
def test_a_backgrounds_counts_and_seasons_are_read_in_any_spelling(count):
    background = read_background(sheet(state=["Texas"], season="2013-14", count=count))
    assert background.to_numpy().tolist() == [["TX", 12400, "2013-2014"]]
