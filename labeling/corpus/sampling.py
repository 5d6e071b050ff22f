"""The random share: the part of the labels that can speak for the whole corpus.

The population is put in one seeded order, and each batch takes the first items not drawn yet. The order comes from a
hash of each outside id, so it does not depend on row order, and a later import slots into it. Until the draws catch up
with a later import its items are sampled more thinly, so each import is a stratum with its own inclusion probability.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from labeling.corpus.models import Batch, Draw
from labeling.corpus.withholding import showable_items
from labeling.rows import read_frame
from labeling.studies.models import Study

if TYPE_CHECKING:
    import pandas as pd


def shuffled(items: pd.DataFrame, seed: int, purpose: str) -> pd.DataFrame:
    """Rows in an order that only their `external_id`, the seed and the purpose decide."""
    import pandas as pd

    ids = items["external_id"].to_numpy(dtype=object)
    keys = pd.util.hash_array(ids, hash_key=f"{purpose:6.6}{seed:010d}", categorize=False)
    return items.iloc[keys.argsort(kind="stable")]


def share_of(study: Study, batch_size: int) -> int:
    return math.ceil(round(study.spec.overlap.random_share * batch_size, 6))


def draw_random(study: Study, count: int) -> pd.DataFrame:
    """The next stretch of the order, as columns item, population and probability. `create_batch` stores it.

    Draw before choosing a batch's other items. The stretch may hold items that already have labels.
    """
    population = showable_items(study).originals().filter(in_population=True)
    items = read_frame(population, "external_id", item="pk", stratum="source_id", earlier="draw__batch_id")
    items["stratum"] = items["stratum"].fillna(0)
    items["drawn"] = items["earlier"].notna()
    stretch = shuffled(items[~items["drawn"]], study.spec.seed, "sample").index[:count]
    items.loc[stretch, "drawn"] = True
    strata = items.groupby("stratum")["drawn"]
    items["population"], items["probability"] = strata.transform("size"), strata.transform("mean")
    return items.loc[stretch, ["item", "population", "probability"]].reset_index(drop=True)


def random_share(study: Study) -> pd.DataFrame:
    """The draws of all accepted batches: item, batch, stratum, population, and the probability as it stands now."""
    accepted = Draw.objects.filter(batch__study=study, batch__state__in=[Batch.State.OPEN, Batch.State.PAUSED])
    draws = read_frame(accepted, "population", item="item_id", batch="batch__number", stratum="item__source_id")
    draws["stratum"] = draws["stratum"].fillna(0).astype(int)
    strata = draws.sort_values("batch").groupby("stratum")["population"]
    draws["population"] = strata.transform("last")
    draws["probability"] = strata.transform("size") / draws["population"]
    return draws
