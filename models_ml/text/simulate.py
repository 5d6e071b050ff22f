"""Simulated tweets with known truth, for the demo, tests and benchmarks."""

import random
import re
import tomllib
from typing import Any

import numpy as np
import pandas as pd
import us

from models_ml.bundled import FIXTURES

UNCLEAR_SHARE, FOREIGN_SHARE, RETWEET_SHARE, COPY_SHARE = 0.08, 0.01, 0.04, 0.04
LARGE_STATES = ["CA", "TX", "FL", "NY", "PA", "IL", "OH", "GA", "NC", "MI"]


def simulate_tweets(count: int = 6000, seed: int = 0, first_season: int = 2013, seasons: int = 4) -> pd.DataFrame:
    """Columns: id, text, time (UTC), user, state (postal code), gender, language, retweet, truth, when, chance.

    `truth` is the class; `when` is "received", "intends" or ""; `chance` is the planted probability of the positive
    class, which is higher at the season's peak, for women and in some states. Seasons start on 1 July.
    """
    grammar = tomllib.loads((FIXTURES / "simulated" / "tweets.toml").read_text(encoding="utf-8"))
    rng = np.random.default_rng(seed)
    tweets = _authors(count, rng)
    tweets["time"] = _times(count, first_season, seasons, grammar["peak_day"], rng)
    season = np.cos(2 * np.pi * (tweets["time"].dt.day_of_year - grammar["peak_day"]) / 365)
    log_odds = -1.3 + 0.7 * season + 0.3 * (tweets["gender"] == "female") + tweets.pop("state_effect")
    tweets["chance"] = 1 / (1 + np.exp(-log_odds))
    positive = rng.random(count) < tweets["chance"]
    tweets["truth"] = np.where(positive, grammar["positive"], grammar["negative"])
    tweets["when"] = np.where(positive, rng.choice(["received", "intends"], count, p=[0.65, 0.35]), "")
    writer = _Writer(grammar, seed)
    tweets[["text", "language"]] = [writer.tweet(when or "other") for when in tweets["when"]]
    tweets["retweet"] = tweets["text"].str.startswith("RT @")
    tweets = tweets.sort_values("time", ignore_index=True)
    tweets["id"] = (tweets.index + 400_000_000_000_000_000).astype(str)
    return tweets[["id", "text", "time", "user", "state", "gender", "language", "retweet", "truth", "when", "chance"]]


def _authors(count: int, rng: np.random.Generator) -> pd.DataFrame:
    states = np.array(LARGE_STATES + sorted({state.abbr for state in [*us.STATES, us.states.DC]} - set(LARGE_STATES)))
    sizes = 1 / (np.arange(len(states)) + 4)
    people = max(1, count * 2 // 3)
    home = rng.choice(len(states), people, p=sizes / sizes.sum())
    users = pd.DataFrame(
        {
            "user": [f"simulated{number}" for number in range(people)],
            "state": states[home],
            "gender": rng.choice(["female", "male"], people, p=[0.55, 0.45]),
            "state_effect": rng.normal(0, 0.35, len(states))[home],
        }
    )
    return users.iloc[rng.integers(people, size=count)].reset_index(drop=True)


def _times(count: int, first_season: int, seasons: int, peak_day: int, rng: np.random.Generator) -> pd.DatetimeIndex:
    days = pd.date_range(f"{first_season}-07-01", f"{first_season + seasons}-06-30", tz="UTC")
    volume = np.exp(1.5 * np.cos(2 * np.pi * (days.day_of_year.to_numpy() - peak_day - 15) / 365))
    chosen = days[rng.choice(len(days), count, p=volume / volume.sum())]
    return chosen + pd.to_timedelta(rng.integers(86_400, size=count), unit="s")


class _Writer:
    def __init__(self, grammar: dict[str, Any], seed: int) -> None:
        self.templates, self.words, self.foreign = grammar["templates"], grammar["words"], grammar["foreign"]
        self.random = random.Random(seed)
        self.written: dict[str, list[str]] = {kind: [] for kind in self.templates}

    def tweet(self, kind: str) -> tuple[str, str]:
        """A text of this kind, and its language code."""
        if kind == "other" and self._happens(FOREIGN_SHARE):
            language = self.random.choice(list(self.foreign))
            return self.foreign[language], language
        earlier = self.written[kind]
        if earlier and self._happens(RETWEET_SHARE):
            return f"RT {self._handle()}: {self.random.choice(earlier)}", "en"
        if earlier and self._happens(COPY_SHARE):
            return f"{self.random.choice(earlier)} {self._link()}", "en"
        earlier.append(self._compose("unclear" if self._happens(UNCLEAR_SHARE) else kind))
        return earlier[-1], "en"

    def _compose(self, kind: str) -> str:
        opening = "{opening} " if self._happens(0.45) else ""
        closing = " {closing}" if self._happens(0.6) else ""
        words = self._fill(opening + self.random.choice(self.templates[kind]) + closing).split()
        text = " ".join(self._misspell(word) if self._happens(0.03) else word for word in words)
        if self._happens(0.5):
            text = text[0].upper() + text[1:]
        if self._happens(0.15):
            text = f"{self._handle()} {text}"
        return f"{text} {self._link()}" if self._happens(0.2 if kind == "other" else 0.08) else text

    def _fill(self, template: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda slot: self._fill(self.random.choice(self.words[slot[1]])), template)

    def _misspell(self, word: str) -> str:
        at = self.random.randrange(len(word))
        return word[:at] + word[at] * self.random.choice([0, 2]) + word[at + 1 :] if len(word) > 3 else word

    def _handle(self) -> str:
        return f"@simulated{self.random.randrange(10_000)}"

    def _link(self) -> str:
        return f"https://example.org/{self.random.getrandbits(32):x}"

    def _happens(self, chance: float) -> bool:
        return self.random.random() < chance
