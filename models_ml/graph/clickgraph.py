"""One region's query-click graph, and its files."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from models_ml.errors import InputError
from models_ml.settings import Privacy

FORMAT = 1


@dataclass(frozen=True)
class ClickGraph:
    """Nodes are numbered from 0: the queries, then the URLs, each sorted by text.

    `nodes` has one row per node:
        text          the lower-cased query, or the URL
        is_url
        clicks        clicks from the query or on the URL, in this region
        users         distinct users who issued or clicked it in this region (0 in a log without users)
        total_users   the same over all regions, which is what the privacy floors count
        seed          whether the seed rule matches; never a URL
        score         S-PPR; sums to 1, or is all 0 where the region has no seed
    """

    region: str
    nodes: pd.DataFrame
    clicks: sparse.csr_array  # (queries, URLs): how often the query led to a click on the URL
    follows: sparse.csr_array  # (queries, queries): how often the column came straight after the row in a session
    users: int  # distinct users of the region in the whole log

    @property
    def query_count(self) -> int:
        return self.clicks.shape[0]

    @property
    def queries(self) -> pd.DataFrame:
        return self.nodes.iloc[: self.query_count]

    @property
    def urls(self) -> pd.DataFrame:
        return self.nodes.iloc[self.query_count :]

    @property
    def has_seeds(self) -> bool:
        return bool(self.nodes["seed"].any())

    def adjacency(self) -> sparse.csr_array:
        """(nodes, nodes) weights from row to column. A click joins both ways, a next query one way."""
        return sparse.block_array([[self.follows, self.clicks], [self.clicks.T, None]], format="csr")

    def visible(self, privacy: Privacy) -> np.ndarray:
        """Which nodes pass the privacy floors. None does in a region with too few users."""
        floors = np.where(self.nodes["is_url"], privacy.url_users, privacy.query_users)
        return (self.nodes["total_users"].to_numpy() >= floors) & (self.users >= privacy.region_users)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.nodes.to_parquet(folder / "nodes.parquet", index=False)
        sparse.save_npz(folder / "clicks.npz", self.clicks, compressed=False)
        sparse.save_npz(folder / "follows.npz", self.follows, compressed=False)
        (folder / "graph.json").write_text(json.dumps({"format": FORMAT, "region": self.region, "users": self.users}))

    @classmethod
    def load(cls, folder: Path) -> "ClickGraph":
        about = json.loads((folder / "graph.json").read_text())
        if about["format"] != FORMAT:
            raise InputError(f"{folder} holds a graph of format {about['format']}; this version reads {FORMAT}.")
        return cls(
            region=about["region"],
            nodes=pd.read_parquet(folder / "nodes.parquet"),
            clicks=sparse.load_npz(folder / "clicks.npz"),
            follows=sparse.load_npz(folder / "follows.npz"),
            users=about["users"],
        )


def best_first(nodes: pd.DataFrame) -> pd.DataFrame:
    """Some of a graph's nodes by falling score, with a column `rank` from 0. Ties keep their order by text."""
    order = np.argsort(-nodes["score"].to_numpy(), kind="stable")
    return nodes.iloc[order].assign(rank=np.arange(len(order)))
