"""What a seed rule matches, and what it misses."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from models_ml.graph.clickgraph import ClickGraph
from models_ml.logs.matching import contains_any, is_seed
from models_ml.logs.settings import SeedRule
from models_ml.settings import Privacy

MOST_QUERIES = 200_000
SHOWN = 20
MISSES_FOR_WORDS = 300


class SeedPreview(NamedTuple):
    queries: int
    matched: int
    withheld: int
    matches: pd.DataFrame  # query, users
    misses: pd.DataFrame  # query, users
    words: pd.DataFrame  # word, queries


def commonest_queries(graph: ClickGraph, privacy: Privacy) -> pd.DataFrame:
    """query, users, clicks, score, visible: few enough to match a rule against while its author types."""
    queries = graph.queries.assign(visible=graph.visible(privacy)[: graph.query_count])
    queries = queries.drop(columns="users").rename(columns={"text": "query", "total_users": "users"})
    return _commonest(queries[["query", "users", "clicks", "score", "visible"]])


def merge_queries(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    totals = {"users": "max", "clicks": "sum", "score": "sum", "visible": "max"}
    return _commonest(pd.concat(tables).groupby("query", as_index=False).agg(totals))


def preview_rule(queries: pd.DataFrame, rule: SeedRule) -> SeedPreview:
    """Only queries that pass the floor are listed, or lend their words."""
    matched = is_seed(queries["query"], rule)
    shown = queries["visible"].to_numpy()
    misses = queries[shown & ~matched].sort_values("score", ascending=False, kind="stable")
    return SeedPreview(
        queries=len(queries),
        matched=int(matched.sum()),
        withheld=int((matched & ~shown).sum()),
        matches=queries.loc[matched & shown, ["query", "users"]].head(SHOWN),
        misses=misses[["query", "users"]].head(SHOWN),
        words=_new_words(misses.head(MISSES_FOR_WORDS), rule),
    )


def _commonest(queries: pd.DataFrame) -> pd.DataFrame:
    return queries.sort_values(["users", "clicks"], ascending=False, kind="stable").head(MOST_QUERIES)


def _new_words(queries: pd.DataFrame, rule: SeedRule) -> pd.DataFrame:
    """Words that the rule lacks, by the summed score of their queries, which keeps small common words down."""
    words = queries.assign(word=queries["query"].astype(object).map(str.split)).explode("word")
    words = words.astype({"word": "str"}).drop_duplicates(["query", "word"])
    known = contains_any(words["word"], [term for group in rule.require for term in group.terms])
    totals = words[~known].groupby("word", as_index=False).agg(score=("score", "sum"), queries=("query", "size"))
    return totals.sort_values(["score", "queries"], ascending=False, kind="stable")[["word", "queries"]].head(SHOWN)
