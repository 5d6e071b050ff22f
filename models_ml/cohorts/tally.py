"""Clicks counted by user and class, where a class is a category, a subcategory, a news domain or a trust band."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse


@dataclass(frozen=True)
class Classes:
    """Which classes each page belongs to, as a (pages, classes) matrix of ones."""

    names: pd.Index
    membership: sparse.csr_matrix

    @classmethod
    def of(cls, pages: pd.Index, assignments: pd.Series) -> "Classes":
        """From a series of class names indexed by page, in which a page may repeat."""
        columns, names = pd.factorize(assignments, sort=True)
        rows = pages.get_indexer(assignments.index)
        known = rows >= 0
        entries = (np.ones(known.sum()), (rows[known], columns[known]))
        # A cluster filed under two subcategories of one category still counts once for that category.
        return cls(pd.Index(names), sparse.csr_matrix(entries, shape=(len(pages), len(names))).sign())

    def only(self, wanted: np.ndarray) -> "Classes":
        return Classes(self.names[wanted], self.membership[:, wanted])


@dataclass(frozen=True)
class Tally:
    """One group's clicks as a (users, pages) matrix. Tallies that are compared number their users alike."""

    clicks: sparse.csr_matrix
    classes: Classes

    @classmethod
    def of(cls, clicks: pd.DataFrame, users: int, classes: Classes) -> "Tally":
        """From rows of `user` and `page`, both as positions, and `clicks`."""
        entries = (clicks["clicks"].to_numpy(float), (clicks["user"].to_numpy(), clicks["page"].to_numpy()))
        return cls(sparse.csr_matrix(entries, shape=(users, classes.membership.shape[0])), classes)

    @cached_property
    def counts(self) -> sparse.csr_matrix:
        """Clicks by user and class."""
        return self.clicks @ self.classes.membership

    @cached_property
    def totals(self) -> np.ndarray:
        """Clicks by user. A page may be in two classes or in none, so this is not the sum of a row of `counts`."""
        return np.asarray(self.clicks.sum(axis=1)).ravel()

    @property
    def users(self) -> int:
        return int(np.count_nonzero(self.totals))

    @property
    def users_by_class(self) -> np.ndarray:
        return self.counts.getnnz(axis=0)

    def telltales(self, shown: np.ndarray, floor: int, totals: Classes | None = None) -> np.ndarray:
        """Which of the `shown` classes must lose their share, or subtraction would give that of under `floor` users.

        Shares can be subtracted from one, or from the share of a class in `totals`. Where that leaves the clicks of
        too few users, the least clicked class inside the total is marked.
        """
        membership = self.classes.membership
        is_left_over = membership[:, shown].getnnz(axis=1) == 0
        page_clicks = np.asarray(self.clicks.sum(axis=0)).ravel()
        marked = np.zeros(len(shown), bool)
        for pages in [np.ones(len(page_clicks)), *(totals.membership.T.toarray() if totals else [])]:
            inside = (pages * page_clicks) @ membership * shown
            if inside.any() and 0 < np.count_nonzero(self.clicks @ (pages * is_left_over)) < floor:
                marked[np.where(inside > 0, inside, np.inf).argmin()] = True
        return marked

    def shares(self, weights: np.ndarray) -> np.ndarray:
        """Each class's share of the clicks (the search paper's Eq. 6), for each row of weights by user."""
        with np.errstate(invalid="ignore"):
            return weights @ self.counts / (weights @ self.totals)[..., None]
