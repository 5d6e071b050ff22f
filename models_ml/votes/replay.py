"""The router, run on recorded votes: it asks for a vote on an item, and gets a random one that it has not had yet."""

import math

import numpy as np
import pandas as pd

from models_ml.errors import InputError
from models_ml.votes.consensus import decide, model_for
from models_ml.votes.router import next_items, round_size
from models_ml.votes.settings import ConsensusSettings, OverlapSettings
from models_ml.votes.table import Votes


def replay(recorded: Votes, overlap: OverlapSettings, texts: pd.Series | None = None, seed: int = 0) -> pd.DataFrame:
    """Columns label, confidence and votes, by item, for at most `overlap.votes_per_item` votes an item in all."""
    random = np.random.default_rng(seed)
    turn = random_turns(recorded, random)
    budget = math.floor(round(overlap.votes_per_item * len(recorded.items), 6))
    bought = first_votes(recorded, overlap, random)
    if bought.sum() > budget:
        raise InputError("The budget does not cover the random share at full overlap. Raise it, or lower the share.")
    model, size = model_for(texts), round_size(budget - len(recorded.items))
    most = np.minimum(recorded.per_item, overlap.max_votes)
    while True:
        votes = recorded.take(turn < bought[recorded.item])
        fit = model(votes)
        chosen = next_items(fit, votes, bought < most, min(size, budget - bought.sum()), seed)
        if not len(chosen):
            return decide(votes, fit, ConsensusSettings()).assign(votes=bought)
        bought[chosen] += 1


def first_votes(recorded: Votes, overlap: OverlapSettings, random: np.random.Generator) -> np.ndarray:
    """One for each item, and full overlap for the random share."""
    items = len(recorded.items)
    is_drawn = random.permutation(items) < overlap.random_share * items
    return np.minimum(np.where(is_drawn, overlap.votes, 1), recorded.per_item)


def random_turns(recorded: Votes, random: np.random.Generator) -> np.ndarray:
    """Each vote's place, from 0, in a random order of its item's votes."""
    return pd.Series(random.random(len(recorded))).groupby(recorded.item).rank(method="first").to_numpy() - 1
