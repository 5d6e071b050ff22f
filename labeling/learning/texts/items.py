"""The texts of a study that a round works on."""

from functools import reduce
from operator import or_
from pathlib import Path

import pandas as pd
from django.db.models import Q, QuerySet

from labeling.corpus.models import Item
from labeling.corpus.sampling import random_share
from labeling.rows import read_frame
from labeling.studies.models import Study

TRUSTED_SOURCES = ["adjudicator", "rule", "consensus"]


def embeddings_folder(study: Study) -> Path:
    return study.folder / "cache" / "embeddings"


def labeled_texts(study: Study) -> pd.DataFrame:
    """item, external_id, text, label, source, label_confidence, its task's reason, and its draw's probability."""
    items = Item.objects.of(study).originals()
    labeled = read_frame(
        items.filter(label__source__in=TRUSTED_SOURCES, label__value__in=study.spec.classes).order_by("pk"),
        "external_id",
        "text",
        item="pk",
        label="label__value",
        source="label__source",
        label_confidence="label__confidence",
        reason="task__reason",
    )
    drawn = random_share(study).set_index("item")["probability"]
    return labeled.assign(probability=labeled["item"].map(drawn).astype(float))


def open_items(study: Study) -> QuerySet[Item]:
    return Item.objects.of(study).unbatched().exclude(label__source__in=TRUSTED_SOURCES)


def fair_texts(items: QuerySet[Item], count: int) -> pd.DataFrame:
    """item and text of at most `count`. Fingerprints are hashes, so this is a fair sample, and the same each round."""
    return read_frame(items.order_by("fingerprint", "pk")[:count], "text", item="pk")


def with_keywords(items: QuerySet[Item], keywords: tuple[str, ...]) -> QuerySet[Item]:
    return items.filter(reduce(or_, (Q(text__icontains=keyword) for keyword in keywords), Q(pk=None)))
