"""How much likelier one group's click is to fall in a class than another group's, with a 95% interval."""

import numpy as np
import pandas as pd
from scipy import sparse

from models_ml.cohorts.settings import Method
from models_ml.cohorts.tally import Tally
from models_ml.errors import InputError
from models_ml.settings import Privacy

SAMPLES = 1000
CELLS_AT_ONCE = 4_000_000


class SmallGroupError(InputError):
    """A group is under the privacy floor, so nothing can be said about it."""


def click_ratios(
    focus: Tally,
    baseline: Tally,
    weights: np.ndarray,
    privacy: Privacy,
    method: Method = "users",
    samples: int = SAMPLES,
    seed: int = 0,
) -> pd.DataFrame:
    """Rows of name, share, baseline_share, ratio, low, high and users for the classes above the privacy floors.

    `weights` holds one weight for each user. The two groups may share users, as when one cohort is compared with itself
    at another time.
    """
    if min(focus.users, baseline.users) < max(privacy.region_users, 1):
        raise SmallGroupError(
            f"One of the groups has fewer than {max(privacy.region_users, 1)} users with such clicks, which is the "
            "privacy floor. Widen the dates or the cohorts."
        )
    users = (focus.counts + baseline.counts).getnnz(axis=0)
    smaller_side = np.minimum(focus.users_by_class, baseline.users_by_class)
    shown = (users >= privacy.region_users) & (smaller_side >= max(privacy.url_users, 1))

    present = np.flatnonzero(focus.totals + baseline.totals)
    sides = [_narrowed(side, present, shown) for side in (focus, baseline)]
    if method == "per-user":
        sides = [_one_click_each(side) for side in sides]
    share, baseline_share = (side.shares(weights[present]) for side in sides)
    interval = _click_interval if method == "clicks" else _user_interval
    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = interval(sides, weights[present], samples, np.random.default_rng(seed))
    table = pd.DataFrame({"name": focus.classes.names[shown], "share": share, "baseline_share": baseline_share})
    table = table.assign(ratio=share / baseline_share, low=low, high=high, users=users[shown])
    return table.sort_values("ratio", ascending=False, kind="stable", ignore_index=True)


def _narrowed(side: Tally, users: np.ndarray, classes: np.ndarray) -> Tally:
    return Tally(side.clicks[users], side.classes.only(classes))


def _one_click_each(side: Tally) -> Tally:
    scale = 1 / np.where(side.totals > 0, side.totals, 1)
    return Tally(sparse.csr_matrix(sparse.diags(scale) @ side.clicks), side.classes)


def _blocks(samples: int, width: int) -> list[int]:
    """How many samples to draw at a time, so that memory stays flat however many users there are."""
    step = max(1, CELLS_AT_ONCE // width)
    return [min(step, samples - start) for start in range(0, samples, step)]


def _percentiles(ratios: np.ndarray) -> np.ndarray:
    # A sample without a click in the class on either side says nothing, so it widens the interval both ways.
    low = np.percentile(np.where(np.isnan(ratios), 0, ratios), 2.5, axis=0, method="nearest")
    high = np.percentile(np.where(np.isnan(ratios), np.inf, ratios), 97.5, axis=0, method="nearest")
    return np.array([low, high])


def _click_interval(sides: list[Tally], weights: np.ndarray, samples: int, random: np.random.Generator) -> np.ndarray:
    """The paper's bootstrap: each group's clicks are drawn again as if they were independent."""
    shares = []
    for side in sides:
        cells = side.clicks.tocoo()
        membership = side.classes.membership[cells.col]
        total = cells.data.sum()
        drawn = (
            random.multinomial(int(total), cells.data / total, size) * weights[cells.row]
            for size in _blocks(samples, cells.nnz)
        )
        shares.append(np.vstack([block @ membership / block.sum(axis=1, keepdims=True) for block in drawn]))
    return _percentiles(shares[0] / shares[1])


def _user_interval(sides: list[Tally], weights: np.ndarray, samples: int, random: np.random.Generator) -> np.ndarray:
    """Percentiles over resampled users, stretched where the jackknife finds more spread.

    When a few people make most of the clicks, plain percentiles cover only about 92% of the time.
    """
    focus, baseline = sides
    users = len(weights)
    ratios = []
    for size in _blocks(samples, users):
        copies = np.array([np.bincount(random.integers(users, size=users), minlength=users) for _ in range(size)])
        drawn = np.asfortranarray(copies * weights)
        ratios.append(focus.shares(drawn) / baseline.shares(drawn))
    bounds = _percentiles(np.vstack(ratios))
    stretch = np.fmax(1, 2 * 1.96 * _jackknife_error(sides, weights) / np.log(bounds[1] / bounds[0]))
    ratio = focus.shares(weights) / baseline.shares(weights)
    return ratio * (bounds / ratio) ** stretch


def _jackknife_error(sides: list[Tally], weights: np.ndarray) -> np.ndarray:
    """The standard error of each log ratio, from leaving out one user at a time.

    Leaving a user out moves the classes that they clicked on (sparse) and the total behind every class (one number).
    """
    (focus_classes, focus_total), (baseline_classes, baseline_total) = (_left_out(side, weights) for side in sides)
    classes, total = focus_classes - baseline_classes, baseline_total - focus_total
    ones = np.ones(len(weights))
    squares = ones @ classes.power(2) + 2 * total @ classes + total @ total
    return np.sqrt(squares - (ones @ classes + total.sum()) ** 2 / len(weights))


def _left_out(side: Tally, weights: np.ndarray) -> tuple[sparse.csr_matrix, np.ndarray]:
    """The change in the log of each class's weighted clicks, and of all of them, without each user."""
    parts = sparse.diags(weights) @ side.counts @ sparse.diags(1 / (weights @ side.counts))
    return sparse.csr_matrix(-parts).log1p(), np.log1p(-weights * side.totals / (weights @ side.totals))
