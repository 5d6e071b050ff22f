import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models_ml.text.corpus import duplicate_keys, filter_corpus
from models_ml.text.settings import TextSettings


@pytest.mark.parametrize(
    "copy",
    [
        "got my flu shot",
        "RT @amy: Got my flu shot!",
        "@bo  GOT my #flu shot... https://t.co/x",
        "Got my flu shot via @cdc",
    ],
)
def test_near_duplicates_share_a_key(copy):
    assert len(set(duplicate_keys(["Got my flu shot.", copy]))) == 1


def test_texts_that_could_get_different_labels_do_not():
    texts = ["got it", "got it?", "got it :)", "got it :(", "got it 😭", "not got it", "https://a.org", "https://b.org"]
    assert len(set(duplicate_keys(texts))) == len(texts)


@given(st.lists(st.text(), min_size=1))
def test_a_key_depends_on_its_own_text_alone(texts):
    assert duplicate_keys(texts).tolist() == [duplicate_keys([text])[0] for text in texts]


def test_keys_never_change_since_they_are_stored():
    assert duplicate_keys(["Got my shot!"]).tolist() == [-5576886834564253892]


def test_each_filter_counts_what_it_dropped():
    rows = pd.DataFrame(
        [
            ("RT @amy: hello", "2014-10-01", "en", ""),
            ("flagged", "2014-10-01", "en", "True"),
            ("too early", "2013-06-30 23:59", "en", ""),
            ("in June", "2014-06-15", "en", ""),
            ("hola", "2014-10-01", "es", ""),
            ("on the last day", "2015-05-31 23:59", "en-GB", ""),
            ("undated", None, "EN", ""),
        ],
        columns=["text", "time", "language", "retweet"],
    )
    rows["time"] = pd.to_datetime(rows["time"], format="ISO8601", utc=True)
    settings = TextSettings(
        drop_retweets=True, languages=["en"], since="2013-07-01", until="2015-05-31", skip_months=[6]
    )
    kept, dropped = filter_corpus(rows, settings)
    assert kept["text"].tolist() == ["on the last day", "undated"]
    assert dropped == {"retweets": 2, "dates": 2, "language": 1}
    assert len(filter_corpus(rows, TextSettings())[0]) == len(rows)


def test_an_unstated_language_is_detected_and_short_texts_get_the_benefit_of_the_doubt():
    rows = pd.DataFrame({"text": ["flu jab", "hoy empieza la campaña contra la gripe", "my arm hurts so much today"]})
    assert filter_corpus(rows, TextSettings(languages=["en"]))[0].index.tolist() == [0, 2]
