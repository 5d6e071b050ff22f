"""The wording of a simulated search log: templates from a data file, filled in bulk."""

import tomllib
from string import Formatter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from models_ml.bundled import FIXTURES

TYPO_SHARE = 0.06
EXTRA_WORD_SHARE = 0.25
TRACKED_LINK_SHARE = 0.08
LONGEST_TAIL = 200_000

Slots = dict[str, pa.Array]


class Themes:
    """The themes of fixtures/simulated/searches.toml, numbered in the file's order."""

    def __init__(self) -> None:
        source = tomllib.loads((FIXTURES / "simulated" / "searches.toml").read_text(encoding="utf-8"))
        self.themes = list(source["themes"].values())
        self.names = list(source["themes"])
        self.intent = np.array([theme.get("intent", False) for theme in self.themes])
        self.words = {slot: pa.array(words) for slot, words in source["slots"].items()}
        self.tails = {name: pa.array(words) for name, words in source["tails"].items()}
        self.towns = pa.array([start + end for end in source["towns"]["ends"] for start in source["towns"]["starts"]])

    def draw(self, count: int, intent: bool, rng: np.random.Generator) -> np.ndarray:
        weights = np.array([theme["weight"] for theme in self.themes]) * (self.intent == intent)
        return rng.choice(len(weights), count, p=weights / weights.sum())

    def stray(self, themes: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
        """The themes, with a share of them swapped for one that they are easily confused with."""
        strayed = themes.copy()
        strays = rng.random(len(themes)) < share
        for number, theme in enumerate(self.themes):
            rows = np.flatnonzero(strays & (themes == number))
            strayed[rows] = rng.choice([self.names.index(name) for name in theme["strays"]], len(rows))
        return strayed

    def draw_slots(self, states: pd.DataFrame, state: np.ndarray, rng: np.random.Generator) -> Slots:
        """One value of each slot for each session, given the number of the session's state."""
        count = len(state)
        slots = {name: words.take(_zipf(len(words), count, rng)) for name, words in self.words.items()}
        slots["state"] = pa.array(states["state"].str.lower().tolist()).take(state)
        slots["abbr"] = pa.array(states["abbr"].str.lower().tolist()).take(state)
        town_counts = np.clip(states["millions"].to_numpy() * 10, 12, len(self.towns))
        slots["town"] = self.towns.take((_zipf(town_counts[state], count, rng) + 37 * state) % len(self.towns))
        slots["n"] = pa.array(_zipf(LONGEST_TAIL, count, rng))
        return slots

    def write(self, kind: str, themes: np.ndarray, slots: Slots, rng: np.random.Generator) -> pa.Array:
        """A query or a URL (`kind` is "queries" or "urls") for each row of `themes` and `slots`."""
        templates = [template for theme in self.themes for template in theme[kind]]
        counts = np.array([len(theme[kind]) for theme in self.themes])
        chosen = (np.cumsum(counts) - counts)[themes] + _zipf(counts[themes], len(themes), rng)
        slots = {**slots, "n": self._theme_numbers(slots["n"].to_numpy(), themes)}
        if kind == "urls":
            slots = {name: pc.replace_substring(values, " ", "-") for name, values in slots.items()}
        groups = [np.flatnonzero(chosen == number) for number in range(len(templates))]
        texts = [_fill(template, slots, rows) for template, rows in zip(templates, groups, strict=True)]
        add_tail = self._add_tracking if kind == "urls" else self._add_words
        return add_tail(_in_row_order(texts, groups), rng)

    def _add_words(self, queries: pa.Array, rng: np.random.Generator) -> pa.Array:
        extra = np.where(rng.random(len(queries)) < EXTRA_WORD_SHARE, rng.integers(1, 4, len(queries)), 0)
        picks = (pa.array(rng.integers(len(self.tails["words"]), size=len(extra)), mask=extra <= n) for n in range(3))
        return pc.binary_join_element_wise(queries, *map(self.tails["words"].take, picks), " ", null_handling="skip")

    def _add_tracking(self, urls: pa.Array, rng: np.random.Generator) -> pa.Array:
        names = self.tails["parameters"].take(_zipf(len(self.tails["parameters"]), len(urls), rng))
        values = pa.array(rng.integers(10**6, size=len(urls))).cast(pa.string())
        mark = pc.if_else(pc.match_substring(urls, "?"), "&", "?")
        tracked = pc.binary_join_element_wise(urls, mark, names, "=", values, "")
        return pc.if_else(rng.random(len(urls)) < TRACKED_LINK_SHARE, tracked, urls)

    def _theme_numbers(self, numbers: np.ndarray, themes: np.ndarray) -> pa.Array:
        # Multiplying modulo a prime is one-to-one, so themes share no number, yet the digits give no theme away.
        return pa.array((numbers * len(self.themes) + themes + 1) * 3_141_593 % 9_999_991).cast(pa.string())


def add_typos(queries: pa.Array, rng: np.random.Generator) -> pa.Array:
    """Some queries lose a letter, gain a wrong one or are capitalised."""
    edits = [(position, letter) for position in range(1, 16) for letter in ("", "e", "n")]
    chosen = np.where(rng.random(len(queries)) < TYPO_SHARE, rng.integers(len(edits), size=len(queries)), -1)
    chosen[rng.random(len(queries)) < TYPO_SHARE] = -2
    groups = [np.flatnonzero(chosen == number) for number in range(-2, len(edits))]
    texts = [pc.utf8_capitalize(queries.take(groups[0])), queries.take(groups[1])]
    for (position, letter), rows in zip(edits, groups[2:], strict=True):
        texts.append(pc.utf8_replace_slice(queries.take(rows), position, position + 1, letter))
    return _in_row_order(texts, groups)


def _zipf(size: float | np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Whole numbers under `size`, where k is about 1 / (k + 1) times as likely as 0."""
    return ((np.floor(size) + 1) ** rng.random(count)).astype(np.int64) - 1


def _fill(template: str, slots: Slots, rows: np.ndarray) -> pa.Array:
    pieces = [pa.repeat("", len(rows))]
    for literal, slot, _, _ in Formatter().parse(template):
        pieces += [literal, slots[slot].take(rows)] if slot else [literal]
    return pc.binary_join_element_wise(*pieces, "")


def _in_row_order(texts: list[pa.Array], groups: list[np.ndarray]) -> pa.Array:
    return pa.concat_arrays(texts).take(np.argsort(np.concatenate(groups)))
