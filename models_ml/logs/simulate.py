"""A simulated search log with known truth, for the demo, tests and benchmarks. Nobody in it is real."""

from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from models_ml.logs.simulated_people import DAYS, MONTHS, choose_states, draw_people, draw_places
from models_ml.logs.simulated_texts import Slots, Themes, add_typos

COLUMNS = ["user", "time", "query", "url", "region", "zip", "county"]
CHUNK_ROWS = 500_000
QUERIES_PER_SESSION = 2.0
INTENT_SESSIONS = 2.5
CLICK_COUNT_SHARES = (0.22, 0.62, 0.16)  # of queries with no, one and two clicks
ROWS_PER_QUERY = 1 + CLICK_COUNT_SHARES[2]
AWAY_SHARE = 0.07  # of sessions, placed in another ZIP of the home state
STRAY_QUERY_SHARE = 0.12
STRAY_CLICK_SHARE = 0.18
CURIOUS_CLICK_SHARE = 0.0002  # of clicks, landing on an intent page whatever the person wants
JUNK_SHARE = 0.004  # of rows with a click that is no URL, and of rows with an overlong query


class SimulatedLog:
    """About `rows` rows from February to August 2021, in `regions` US states of very different size.

    People average `monthly_queries`, so a higher figure means fewer, more active people. The truth:
        places    zip, county (real FIPS), region, state, population, users, coverage, intent_rate (as planted)
        people    user, zip, county, region, monthly_queries, first_intent (a day, or NaT for never)
        urls      url, intent, theme, clicks
        queries   query (lower case), intent (whether most who issued it had the intent)
    """

    def __init__(self, rows: int = 200_000, regions: int = 6, monthly_queries: float = 4.0, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        self.seed = seed
        self._themes = Themes()
        self._states = choose_states(regions)
        intent_queries = 0.36 * INTENT_SESSIONS * QUERIES_PER_SESSION
        self._rows_per_person = (monthly_queries * MONTHS + intent_queries) * ROWS_PER_QUERY
        self.places = draw_places(self._states, round(rows / self._rows_per_person), rng)
        self.people = draw_people(self.places, monthly_queries, rng)

    def chunks(self) -> Iterator[pd.DataFrame]:
        """The log as a file would hold it, every cell a string. A chunk has all rows of its people, by time."""
        for chunk in self._chunks_with_truth():
            yield chunk.select(COLUMNS).to_pandas()

    def log(self) -> pd.DataFrame:
        return pd.concat(self.chunks(), ignore_index=True)

    def write(self, path: Path) -> Path:
        """Writes the log as .parquet, or else as CSV."""
        schema = pa.schema({name: pa.string() for name in COLUMNS})
        unquoted = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
        as_csv = partial(pyarrow.csv.CSVWriter, write_options=unquoted)
        writer = pyarrow.parquet.ParquetWriter if path.suffix == ".parquet" else as_csv
        with writer(path, schema) as file:
            for chunk in self._chunks_with_truth():
                file.write_table(chunk.select(COLUMNS).cast(schema))
        return path

    @cached_property
    def urls(self) -> pd.DataFrame:
        counts = self._count("url", "url_theme")
        counts = counts[counts["url"].str.startswith("http")].reset_index(drop=True)
        theme = counts["url_theme"].to_numpy()
        intent, names = self._themes.intent[theme], np.array(self._themes.names)[theme]
        return pd.DataFrame({"url": counts["url"], "intent": intent, "theme": names, "clicks": counts["rows"]})

    @cached_property
    def queries(self) -> pd.DataFrame:
        counts = self._count("query", "intent")
        balance = counts["rows"].where(counts["intent"], -counts["rows"])
        return (balance.groupby(counts["query"].str.lower().str.strip()).sum() > 0).reset_index(name="intent")

    def _count(self, *keys: str) -> pd.DataFrame:
        counts = [chunk.group_by(keys).aggregate([([], "count_all")]) for chunk in self._chunks_with_truth()]
        return pa.concat_tables(counts).to_pandas().groupby(list(keys))["count_all"].sum().reset_index(name="rows")

    def _chunks_with_truth(self) -> Iterator[pa.Table]:
        step = max(1, int(CHUNK_ROWS / self._rows_per_person))
        for start in range(0, len(self.people), step):
            rng = np.random.default_rng([self.seed, start])
            people = self.people.iloc[start : start + step]
            sessions = self._draw_sessions(people, rng)
            rows = self._draw_rows(sessions, rng)
            session = rows["session"].to_numpy()
            where = pa.Table.from_pandas(self.places[["region", "zip", "county"]], preserve_index=False)
            where = where.take(sessions["place"].to_numpy()[session])
            user = pa.array(people["user"]).take(sessions["person"].to_numpy()[session])
            columns = {name: table[name] for table in (rows, where) for name in table.column_names}
            chunk = pa.table({"user": user, **columns}).sort_by("time")
            yield chunk.set_column(chunk.column_names.index("time"), "time", chunk["time"].cast(pa.string()))

    def _draw_sessions(self, people: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        counts = rng.poisson(people["monthly_queries"] * MONTHS / QUERIES_PER_SESSION)
        person = np.repeat(np.arange(len(people)), counts)
        day = rng.integers(len(DAYS), size=len(person))
        ordinary = pd.DataFrame({"person": person, "day": day, "theme": self._themes.draw(len(person), False, rng)})
        sessions = pd.concat([ordinary, self._draw_intent_sessions(people, rng)], ignore_index=True)
        home = pd.Index(self.places["zip"]).get_indexer(people["zip"])[sessions["person"]]
        place_state = pd.Index(self._states["state"]).get_indexer(self.places["region"])
        state = place_state[home]
        elsewhere = rng.integers(np.searchsorted(place_state, state), np.searchsorted(place_state, state, "right"))
        return sessions.assign(state=state, place=np.where(rng.random(len(home)) < AWAY_SHARE, elsewhere, home))

    def _draw_intent_sessions(self, people: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """One on the day of first intent, and some in the weeks after."""
        seekers = np.flatnonzero(people["first_intent"].notna())
        returning = np.repeat(seekers, rng.poisson(INTENT_SESSIONS - 1, len(seekers)))
        person = np.concatenate([seekers, returning])
        delay = np.concatenate([np.zeros(len(seekers)), rng.exponential(8, len(returning))]).astype(int)
        day = DAYS.get_indexer(people["first_intent"].iloc[person]) + delay
        sessions = pd.DataFrame({"person": person, "day": day, "theme": self._themes.draw(len(person), True, rng)})
        return sessions[sessions["day"] < len(DAYS)]

    def _draw_rows(self, sessions: pd.DataFrame, rng: np.random.Generator) -> pa.Table:
        themes = self._themes
        slots = themes.draw_slots(self._states, sessions["state"].to_numpy(), rng)
        lengths = rng.geometric(1 / QUERIES_PER_SESSION, len(sessions))
        session = np.repeat(np.arange(len(sessions)), lengths)
        theme = themes.stray(sessions["theme"].to_numpy()[session], STRAY_QUERY_SHARE, rng)
        query = add_typos(themes.write("queries", theme, _take(slots, session), rng), rng)
        query = pc.if_else(rng.random(len(query)) < JUNK_SHARE, pc.binary_repeat(query, 30), query)
        time = _query_times(sessions["day"].to_numpy(), lengths, rng)

        clicks = rng.choice(len(CLICK_COUNT_SHARES), len(session), p=CLICK_COUNT_SHARES)
        search = np.repeat(np.arange(len(session)), np.maximum(clicks, 1))
        url_theme = themes.stray(theme[search], STRAY_CLICK_SHARE, rng)
        curious = rng.random(len(search)) < CURIOUS_CLICK_SHARE
        url_theme[curious] = themes.draw(curious.sum(), True, rng)
        url = themes.write("urls", url_theme, _take(slots, session[search]), rng)
        url = pc.if_else(rng.random(len(url)) < JUNK_SHARE, "javascript:void(0)", url)
        return pa.table(
            {
                "session": session[search],
                "time": time[search],
                "query": query.take(search),
                "url": pc.if_else(clicks[search] > 0, url, ""),
                "url_theme": url_theme,
                "intent": themes.intent[theme[search]],
            }
        )


def _take(slots: Slots, rows: np.ndarray) -> Slots:
    return {name: values.take(rows) for name, values in slots.items()}


def _query_times(days: np.ndarray, lengths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sessions start between 07:00 and 22:00, and their queries come up to two minutes apart."""
    starts = days * 86_400 + rng.integers(7 * 3600, 22 * 3600, len(days))
    elapsed = np.cumsum(rng.integers(10, 120, lengths.sum()))
    seconds = elapsed + np.repeat(starts - elapsed[np.cumsum(lengths) - lengths], lengths)
    return np.datetime64(DAYS[0], "s") + seconds
