"""Tweets as API v1.1 and v2 and twarc write them, reduced to one flat record each."""

from collections.abc import Iterator
from typing import Any

Record = dict[str, Any]
V2_FIELDS = frozenset({"author_id", "conversation_id", "edit_history_tweet_ids", "referenced_tweets", "__twarc"})
NOTICES = frozenset(
    {"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "warning", "errors", "__twarc"}
)


def holds_tweets(record: Record) -> bool:
    if "id_str" in record:
        return isinstance(record.get("user"), dict) and ("text" in record or "full_text" in record)
    if "statuses" in record or "results" in record:
        found = record.get("statuses", record.get("results"))
        return "search_metadata" in record or (isinstance(found, list) and any(map(_is_v1, found[:1])))
    if "data" in record:
        first = record["data"][0] if isinstance(record["data"], list) and record["data"] else record["data"]
        paged = "includes" in record or (isinstance(record.get("meta"), dict) and "result_count" in record["meta"])
        return isinstance(first, dict) and "text" in first and "id" in first and (paged or _is_v2(first))
    return _is_v2(record) or (isinstance(record.get("meta"), dict) and record["meta"].get("result_count") == 0)


def _is_v1(record: Any) -> bool:
    return isinstance(record, dict) and "id_str" in record and holds_tweets(record)


def _is_v2(record: Record) -> bool:
    # A flat table may borrow names like author_id. Only the API's own records have nested parts beside them.
    if V2_FIELDS.isdisjoint(record) or "text" not in record or "id" not in record:
        return False
    nested = ("edit_history_tweet_ids", "referenced_tweets", "__twarc", "public_metrics", "entities")
    return any(isinstance(record.get(name), dict | list) for name in nested)


def is_notice(record: Record) -> bool:
    """A stream's word of a deletion or a rate limit, or a page of errors."""
    return record.keys() <= NOTICES and all(isinstance(part, dict | list) for part in record.values())


def tweets_of(record: Record) -> Iterator[Record]:
    if "id_str" in record:
        yield _v1(record)
    elif "text" in record:
        yield _v2(record, {})
    elif "data" in record:
        kinds = ("tweets", "users", "places")
        included = {(kind, one["id"]): one for kind in kinds for one in record.get("includes", {}).get(kind, ())}
        for tweet in record["data"] if isinstance(record["data"], list) else [record["data"]]:
            yield _v2(tweet, included)
    else:
        yield from map(_v1, record.get("statuses") or record.get("results") or ())


def _v1(tweet: Record) -> Record:
    user, original = tweet["user"], tweet.get("retweeted_status")
    return {
        "id": tweet["id_str"],
        "text": _whole_text(_v1_text(tweet), original and _v1_text(original)),
        "time": tweet.get("created_at"),
        "language": tweet.get("lang"),
        "retweet": bool(original),
        "user": user.get("id_str") or user.get("id"),
        "username": user.get("screen_name"),
        **_profile_and_place(user, tweet.get("place") or {}, tweet.get("coordinates") or {}),
        "reply_to": tweet.get("in_reply_to_status_id_str"),
        "likes": tweet.get("favorite_count"),
        "retweets": tweet.get("retweet_count"),
        **_own_fields(tweet),
    }


def _v1_text(tweet: Record) -> str:
    return (tweet.get("extended_tweet") or tweet).get("full_text") or tweet.get("text") or ""


def _v2(tweet: Record, included: dict[tuple[str, Any], Record]) -> Record:
    """twarc's flattened records hold inline what a response page holds in `included`."""
    references = {one["type"]: included.get(("tweets", one["id"]), one) for one in tweet.get("referenced_tweets") or ()}
    user = tweet.get("author") or included.get(("users", tweet.get("author_id")), {})
    geo, counts = tweet.get("geo") or {}, tweet.get("public_metrics") or {}
    return {
        "id": tweet["id"],
        "text": _whole_text(_v2_text(tweet), _v2_text(references.get("retweeted", {}))),
        "time": tweet.get("created_at"),
        "language": tweet.get("lang"),
        "retweet": "retweeted" in references,
        "user": tweet.get("author_id"),
        "username": user.get("username"),
        **_profile_and_place(user, included.get(("places", geo.get("place_id")), geo), geo.get("coordinates") or {}),
        "reply_to": references.get("replied_to", {}).get("id"),
        "likes": counts.get("like_count"),
        "retweets": counts.get("retweet_count"),
        **_own_fields(tweet),
    }


def _v2_text(tweet: Record) -> str:
    return (tweet.get("note_tweet") or tweet).get("text", "")


def _whole_text(text: str, retweeted: str | None) -> str:
    """A retweet's own text is cut short, so all after "RT @name: " comes from the original."""
    if retweeted and text.startswith("RT @") and ": " in text:
        text = f"{text.partition(': ')[0]}: {retweeted}"
    # The API escapes these three and nothing else.
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _profile_and_place(user: Record, place: Record, point: Record) -> Record:
    longitude, latitude = point.get("coordinates") or (None, None)
    return {
        "name": user.get("name"),
        "location": user.get("location"),
        "place": place.get("full_name"),
        "country": place.get("country_code"),
        "longitude": longitude,
        "latitude": latitude,
    }


def _own_fields(tweet: Record) -> Record:
    """What a researcher is likely to have added to the API's record."""
    return {name: tweet[name] for name in ("label", "worker", "region", "state", "gender") if name in tweet}
