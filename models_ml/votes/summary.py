"""One question's agreement as plain data, which the command prints and a study stores."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from models_ml.votes.agreement import Figure, agreement, agreement_by_class, confusion

TITLES = {
    "observed": "Observed agreement",
    "randolph": "Randolph's kappa",
    "fleiss": "Fleiss' kappa",
    "krippendorff": "Krippendorff's alpha",
    "krippendorff_ordinal": "Ordinal alpha",
}


def summarise(counts: np.ndarray, classes: Sequence[str], ordinal: bool = False, seed: int = 0) -> dict[str, Any]:
    """`counts` is (items, classes)."""
    by_class = zip(classes, counts.sum(axis=0).tolist(), agreement_by_class(counts, seed), strict=True)
    return {
        **headline(counts, ordinal, seed),
        "classes": [{"name": name, "votes": votes, "figures": plain(figures)} for name, votes, figures in by_class],
        "confusion": confusion(counts).tolist(),
    }


def headline(counts: np.ndarray, ordinal: bool = False, seed: int = 0) -> dict[str, Any]:
    per_item = counts.sum(axis=1)
    return {
        "items": int((per_item > 0).sum()),
        "paired_items": int((per_item > 1).sum()),
        "votes": int(per_item.sum()),
        "figures": plain(agreement(counts, ordinal, seed)),
    }


def plain(figures: dict[str, Figure]) -> list[dict[str, Any]]:
    return [{"name": name, "title": TITLES[name], **asdict(figure)} for name, figure in figures.items()]


def figure_lines(figures: list[dict[str, Any]]) -> list[str]:
    return [f"{figure['title']:<22}{in_words(figure)}" for figure in figures]


def in_words(figure: dict[str, Any]) -> str:
    if figure["value"] is None:
        return f"undefined. {figure['reason']}"
    interval = "" if figure["low"] is None else f"  (95% interval {figure['low']:.4f} to {figure['high']:.4f})"
    return f"{figure['value']:.4f}{interval}"
