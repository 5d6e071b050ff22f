"""The places and people behind a simulated search log."""

import numpy as np
import pandas as pd

from models_ml.bundled import FIXTURES

DAYS = pd.date_range("2021-02-01", "2021-08-31")
MONTHS = 7
PEOPLE_PER_ZIP = 150
ZIPS_PER_COUNTY = 3
MOST_ZIPS_PER_STATE = 500


def choose_states(count: int) -> pd.DataFrame:
    """States spread evenly from the largest to the smallest."""
    states = pd.read_csv(FIXTURES / "simulated" / "states.csv", dtype={"fips": str, "counties": str})
    if not 1 <= count <= len(states):
        raise ValueError(f"A simulated log has 1 to {len(states)} regions, not {count}.")
    return states.iloc[np.linspace(0, len(states) - 1, count).round().astype(int)].reset_index(drop=True)


def draw_places(states: pd.DataFrame, people: int, rng: np.random.Generator) -> pd.DataFrame:
    # Real sizes differ 65-fold. Damped, the smallest state of a small log still passes the privacy floor.
    sizes = states["millions"] ** 0.75
    shares = sizes / sizes.sum()
    places = [_state_places(state, people * shares[number], rng) for number, state in states.iterrows()]
    return pd.concat(places, ignore_index=True)


def _state_places(state: pd.Series, people: float, rng: np.random.Generator) -> pd.DataFrame:
    count = int(np.clip(round(people / PEOPLE_PER_ZIP), 1, MOST_ZIPS_PER_STATE))
    counties = np.array([state["fips"] + code.zfill(3) for code in state["counties"].split()])
    county = np.arange(count) // ZIPS_PER_COUNTY % len(counties)
    log_odds = rng.normal(-0.6, 0.4) + rng.normal(0, 0.3, len(counties))[county] + rng.normal(0, 0.3, count)
    coverage = np.clip(0.06 * rng.lognormal(0, 0.3) * rng.lognormal(0, 0.35, count), 0.01, 0.5)
    weights = coverage * rng.lognormal(0, 0.3, count)
    users = np.maximum(1, np.round(people * weights / weights.sum())).astype(int)
    return pd.DataFrame(
        {
            "zip": [f"{state['first_zip'] + number:05d}" for number in range(count)],
            "county": counties[county],
            "region": state["state"],
            "state": state["abbr"],
            "population": np.round(users / coverage).astype(int),
            "users": users,
            "coverage": coverage,
            "intent_rate": 1 / (1 + np.exp(-log_odds)),
        }
    )


def draw_people(places: pd.DataFrame, monthly_queries: float, rng: np.random.Generator) -> pd.DataFrame:
    home = rng.permutation(np.repeat(places.index, places["users"]))
    count = len(home)
    people = places.loc[home, ["zip", "county", "region"]].reset_index(drop=True)
    people.insert(0, "user", "u" + pd.Series(np.arange(count)).astype(str))
    spread = 0.6
    people["monthly_queries"] = monthly_queries * rng.lognormal(-(spread**2) / 2, spread, count)
    has_intent = rng.random(count) < places["intent_rate"].to_numpy()[home]
    people["first_intent"] = pd.Series(DAYS[rng.choice(len(DAYS), count, p=_daily_shares(rng))]).where(has_intent)
    return people


def _daily_shares(rng: np.random.Generator) -> np.ndarray:
    """A spring wave and a smaller late-summer one, with quiet weekends and busy spells of a few days."""
    day = np.arange(len(DAYS))
    waves = 0.08 + np.exp(-(((day - 52) / 32) ** 2)) + 0.35 * np.exp(-(((day - 185) / 20) ** 2))
    spells = np.exp(np.convolve(rng.normal(0, 0.12, len(day)), np.ones(4), mode="same"))
    shares = waves * spells * np.where(DAYS.day_of_week >= 5, 0.75, 1)
    return shares / shares.sum()
