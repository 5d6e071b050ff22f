import json

import pytest

from models_ml.files.tables import read_table

USER = {"id_str": "9", "screen_name": "someone", "location": "Ohio"}


def read_lines(tmp_path, *records):
    (tmp_path / "tweets.jsonl").write_text("\n".join(map(json.dumps, records)))
    return read_table(tmp_path / "tweets.jsonl")


def test_v1_tweets_have_their_whole_text_and_stream_notices_are_passed_over(tmp_path):
    long = {"id_str": "1", "user": USER, "text": "Got my…", "extended_tweet": {"full_text": "Got my shot &amp; tea"}}
    retweet = {"id_str": "2", "user": USER, "text": "RT @someone: Got…", "retweeted_status": long}
    tweets = read_lines(tmp_path, {"limit": {"track": 3}}, long, {"delete": {"status": {"id": 5}}}, retweet)
    assert tweets[["id", "text", "retweet", "location"]].to_numpy().tolist() == [
        ["1", "Got my shot & tea", "false", "Ohio"],
        ["2", "RT @someone: Got my shot & tea", "true", "Ohio"],
    ]


def test_a_v2_page_is_joined_to_what_it_includes(tmp_path):
    retweet = {"id": "2", "text": "RT @a: Got…", "author_id": "9", "geo": {"place_id": "p"}}
    page = {
        "data": [{**retweet, "referenced_tweets": [{"type": "retweeted", "id": "1"}]}],
        "includes": {
            "tweets": [{"id": "1", "text": "Got my…", "note_tweet": {"text": "Got my shot"}}],
            "users": [{"id": "9", "username": "someone"}],
            "places": [{"id": "p", "full_name": "Akron, OH"}],
        },
    }
    tweets = read_lines(tmp_path, page, {"meta": {"result_count": 0}})
    assert tweets[["text", "username", "place"]].to_numpy().tolist() == [["RT @a: Got my shot", "someone", "Akron, OH"]]


def test_a_flat_table_with_twitters_column_names_keeps_all_its_columns(tmp_path):
    record = {"id": "1", "text": "a &amp; b", "author_id": "9", "wave": "2"}
    assert read_lines(tmp_path, record, record).iloc[0].to_dict() == record


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("v1_extended.jsonl", 3),
        ("v1_search_response.json", 15),
        ("v2_flattened.jsonl", 20),
        ("v2_response_page.jsonl", 1),
        ("v2_retweet_page.jsonl", 1),
    ],
)
def test_real_twitter_files_have_the_right_counts(shared_data, name, count):
    tweets = read_table(shared_data / "formats" / "twitter" / name)
    assert len(tweets) == count
    assert (tweets[["text", "time", "user", "username"]] != "").all(axis=None)
