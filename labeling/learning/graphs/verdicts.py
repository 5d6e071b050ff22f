"""The labels that a run learns from, and those that it gives."""

import pandas as pd

from labeling.corpus.labels import write_labels
from labeling.corpus.models import Item, Label
from labeling.desk.changes import mark_changed
from labeling.rows import read_frame
from labeling.search.items import add_items, apply_url_rules, items_of
from labeling.studies.models import Study


def known_labels(study: Study) -> pd.DataFrame:
    """By URL: item, positive and by_rule. A model's labels are never learned from."""
    rows = Label.objects.of(study).filter(item__kind=Item.Kind.URL, source__in=["adjudicator", "rule", "consensus"])
    labels = read_frame(rows, "value", "source", url="item__text", item="pk").astype({"url": "str"})
    labels = labels.assign(positive=labels["value"] == study.spec.positive, by_rule=labels["source"] == "rule")
    return labels.sort_values("item").drop_duplicates("url").set_index("url")[["item", "positive", "by_rule"]]


def item_ids(study: Study, wanted: pd.Index) -> pd.Series:
    """The ids of all the study's URLs, by URL, after making items of any of `wanted` that are not yet."""
    add_items(study, Item.Kind.URL, wanted.to_series())
    apply_url_rules(study)
    return items_of(study, Item.Kind.URL).drop_duplicates("text").set_index("text")["item"]


def write_model_labels(study: Study, pooled: pd.DataFrame, ids: pd.Series) -> None:
    """Replaces the last run's scores and discoveries. Only a discovery gets a class: a low score rules nothing out."""
    scored = pooled.join(ids, how="inner")
    rows = {
        item: (study.spec.positive, score, score) if is_discovered else (None, None, score)
        for item, score, is_discovered in scored[["item", "score", "discovered"]].itertuples(False, None)
    }
    earlier = Label.objects.of(study).filter(score__isnull=False).values_list("pk", flat=True)
    changes = dict.fromkeys(earlier, (None, None, None)) | rows
    write_labels(study, ["model", "model_confidence", "score"], ((item, *values) for item, values in changes.items()))
    mark_changed(study)
