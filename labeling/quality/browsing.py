"""Finding items by their text, label, disagreement and score."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.db.models import F, Q, QuerySet

from labeling.corpus.models import Item
from labeling.corpus.withholding import showable_items
from labeling.desk.models import Answer
from labeling.studies.models import Study

ORDERS = {
    "": ("Import order", F("pk").asc()),
    "disagreement": ("Most disputed", F("label__disagreement").desc(nulls_last=True)),
    "confidence": ("Least confident", F("label__confidence").asc(nulls_last=True)),
    "-score": ("Highest score", F("label__score").desc(nulls_last=True)),
    "score": ("Lowest score", F("label__score").asc(nulls_last=True)),
    "rank": ("Best S-PPR rank", F("rank").asc(nulls_last=True)),
}
GROUPS = {
    "": ("All", Q()),
    "people": ("Labeled by people", Q(label__source__in=["adjudicator", "consensus"])),
    "adjudicator": ("Adjudicated", Q(label__source="adjudicator")),
    "rule": ("Labeled by a rule", Q(label__source="rule")),
    "model": ("Labeled by a model", Q(label__source="model")),
    "unlabeled": ("Unlabeled", Q(label__value=None)),
    "disputed": ("With votes that differ", Q(label__disagreement__gt=0)),
    "gold": ("Gold", Q(gold__isnull=False)),
}
LOOKUPS = {"label": "label__value", "min_score": "label__score__gte", "max_score": "label__score__lte"}


class ItemFilter(forms.Form):
    q = forms.CharField(label="Text or id", required=False, max_length=500)
    label = forms.ChoiceField(required=False)  # Its choices are the study's classes.
    show = forms.ChoiceField(required=False, choices=[(key, title) for key, (title, _) in GROUPS.items()])
    min_score = forms.FloatField(label="Score from", required=False, min_value=0, max_value=1)
    max_score = forms.FloatField(label="Score to", required=False, min_value=0, max_value=1)
    order = forms.ChoiceField(required=False, choices=[(key, title) for key, (title, _) in ORDERS.items()])
    annotator = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, study: Study, given: Mapping[str, Any]) -> None:
        super().__init__(given)
        self.study = study
        classes = [("", "Any"), *((name, name) for name in study.spec.classes)]
        self.fields["label"] = forms.ChoiceField(required=False, choices=classes)

    def items(self) -> QuerySet[Item]:
        """What a valid filter finds."""
        chosen = self.cleaned_data
        exact = {lookup: chosen[name] for name, lookup in LOOKUPS.items() if chosen[name] not in (None, "")}
        items = showable_items(self.study).filter(GROUPS[chosen["show"]][1], **exact)
        if chosen["q"]:
            items = items.filter(containing(chosen["q"]) | Q(external_id=chosen["q"]))
        if chosen["annotator"]:
            items = items.filter(
                pk__in=Answer.objects.of(self.study).filter(annotator=chosen["annotator"]).values("item")
            )
        return items.select_related("label").order_by(ORDERS[chosen["order"]][1], "pk")


def containing(words: str) -> Q:
    """SQLite's LIKE is fast, but ignores the case of ASCII letters only."""
    return Q(text__icontains=words) if words.isascii() else Q(text__iregex=re.escape(words))
