"""What the votes say of each annotator, and of each pair of them."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import sparse

from models_ml.votes.agreement import beyond_chance
from models_ml.votes.table import Votes, cross_count

# Someone answers constantly when nearly all of their votes are for one class, and the others who saw the same
# items chose it far less often. The second test spares careful people on a question with a rare class.
CONSTANT_VOTES = 10
CONSTANT_SHARE = 0.95
CONSTANT_GAP = 0.2


def worker_statistics(votes: Votes, gold: np.ndarray | None = None) -> pd.DataFrame:
    """A row for each worker. `gold` is each item's known class code, or -1.

    `agreement` is the share of the other votes on the same item that match the worker's, averaged over the
    `compared` items that have any. Their own vote is never on both sides.
    """
    others = votes.per_item[votes.item] - 1
    is_compared = others > 0
    by_class = cross_count(votes.worker, votes.label, (len(votes.workers), len(votes.classes)))
    favourite = by_class.argmax(axis=1)

    def mean(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        means = pd.Series(values[rows], dtype=float).groupby(votes.worker[rows]).mean()
        return means.reindex(range(len(votes.workers))).to_numpy()

    def share_of_others(label: np.ndarray) -> np.ndarray:
        matching = votes.counts[votes.item, label] - (label == votes.label)
        return mean(matching / np.maximum(others, 1), is_compared)

    truth = np.full(len(votes), -1) if gold is None else gold[votes.item]
    favourite_share = by_class.max(axis=1) / np.maximum(votes.per_worker, 1)
    is_unusual = ~(favourite_share - share_of_others(favourite[votes.worker]) < CONSTANT_GAP)
    columns = {
        "votes": votes.per_worker,
        "compared": np.bincount(votes.worker[is_compared], minlength=len(votes.workers)),
        "agreement": share_of_others(votes.label),
        "gold_votes": np.bincount(votes.worker[truth >= 0], minlength=len(votes.workers)),
        "gold_accuracy": mean(votes.label == truth, truth >= 0),
        "favourite": votes.classes[favourite],
        "favourite_share": favourite_share,
        "is_constant": (votes.per_worker >= CONSTANT_VOTES) & (favourite_share >= CONSTANT_SHARE) & is_unusual,
    }
    return pd.DataFrame(columns, index=votes.workers)


def low_agreers(votes: Votes, threshold: float, minimum: int, exempt: Collection = ()) -> list:
    """Workers at or below `threshold` agreement over at least `minimum` compared items.

    They go worst first, and the rest are measured again each time: a careless worker also lowers the agreement of
    the careful ones who shared their items. Two always remain, since nothing says which of two is the wrong one.
    """
    dropped: list = []
    while len(votes):
        table = worker_statistics(votes)
        low = table[(table["compared"] >= minimum) & (table["agreement"].round(9) <= threshold)]
        low = low[~low.index.isin(exempt)]
        worst = low.index[low["agreement"] == low["agreement"].min()]
        if worst.empty or (table["compared"] > 0).sum() - len(worst) < 2:
            break
        dropped += worst.tolist()
        votes = votes.take(~votes.workers.isin(worst)[votes.worker])
    return dropped


def pairwise_cohen(votes: Votes, minimum: int = 1) -> pd.DataFrame:
    """Cohen's kappa for each two workers who share `minimum` items; NaN if both always chose the same class."""
    shape = (len(votes.items), len(votes.workers))

    def marks(rows: np.ndarray | slice) -> sparse.csc_array:
        return sparse.csc_array((np.ones(len(votes))[rows], (votes.item[rows], votes.worker[rows])), shape=shape)

    voted = marks(slice(None))
    shared = sparse.triu(voted.T @ voted, k=1).tocoo()
    first, second, items = (array[shared.data >= minimum] for array in (shared.row, shared.col, shared.data))
    observed, chance = np.zeros((2, len(items)))
    for label in range(len(votes.classes) if len(items) else 0):
        chose = marks(votes.label == label)
        chose_on_shared = (chose.T @ voted).tocsr()
        observed += (chose.T @ chose).tocsr()[first, second] / items
        chance += chose_on_shared[first, second] * chose_on_shared[second, first] / items**2
    with np.errstate(invalid="ignore"):
        kappa = beyond_chance(observed, chance)
    pairs = {"first": votes.workers[first], "second": votes.workers[second], "items": items.astype(int)}
    table = pd.DataFrame({**pairs, "observed": observed, "kappa": kappa})
    return table.sort_values(["items", "first", "second"], ascending=[False, True, True], ignore_index=True)
