"""What a run reports: its headline scores, and the sentences that go with them."""

import math
from statistics import fmean
from typing import Any

import pandas as pd

from labeling.corpus.sampling import random_share
from labeling.studies.models import Study
from models_ml.graph.models.discovery import auc
from models_ml.graph.models.region import PRETRAINED
from models_ml.graph.settings import GraphSettings

Summary = dict[str, Any]


def trained(regions: list[Summary]) -> list[Summary]:
    return [region for region in regions if region["model"] not in (None, PRETRAINED)]


def mean_scores(regions: list[Summary]) -> dict[str, float]:
    """Each region counts once, whatever its size."""
    defined = {
        name.upper(): [region[name] for region in trained(regions) if region[name] is not None]
        for name in ("auc", "tpr", "fpr")
    }
    return {name: fmean(values) for name, values in defined.items() if values}


def random_share_figures(study: Study, labels: pd.DataFrame, pooled: pd.DataFrame) -> dict[str, Any]:
    """The AUC of held-out scores on the draws that people have labeled, weighted by their inclusion probability."""
    by_people = labels[~labels["by_rule"]].join(pooled[pooled["is_trained"]], how="inner")
    draws = by_people.merge(random_share(study).astype({"item": "int64"}), on="item")
    weights = 1 / draws["probability"].to_numpy(dtype=float)
    value = auc(draws["score"].to_numpy(), draws["positive"].to_numpy(), weights)
    return {
        "labels": len(draws),
        "positives": int(draws["positive"].sum()),
        "auc": None if math.isnan(value) else value,
    }


def notes_on(regions: list[Summary], withheld: int, settings: GraphSettings) -> list[str]:
    fell_back = [region["region"] for region in regions if region["model"] == PRETRAINED]
    skipped = [region["region"] for region in regions if region["model"] is None]
    untested = [region["region"] for region in trained(regions) if region["auc"] is None]
    imprecise = [region["region"] for region in trained(regions) if region["lacks_precision"]]
    notes = []
    if fell_back:
        notes.append(
            f"Too few labels (under {settings.min_labels} of a class) in {_listed(fell_back)}. Scores there come from "
            "pre-training on S-PPR alone: they put URLs in order, are not probabilities, and discover nothing."
        )
    if skipped:
        notes.append(
            f"No model for {_listed(skipped)}: no URL passes the privacy floor, or there is no seed query and too few "
            "labels."
        )
    if untested:
        notes.append(f"Nothing is discovered in {_listed(untested)} until people have labeled both classes there.")
    if imprecise:
        notes.append(
            f"In {_listed(imprecise)}, under half of the held-out positives pass at a precision of "
            f"{settings.precision:g}, so the TPR is low and few URLs are discovered. Wrong negative labels can cause "
            "this: on the Items page, adjudicate the negatives with the highest scores, then retrain."
        )
    if withheld:
        notes.append(f"Regions left out because they have too few users for the privacy floor: {withheld}.")
    return notes


def _listed(names: list[str]) -> str:
    return ", ".join(name or "the log" for name in names)
