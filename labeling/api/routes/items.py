from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request

from labeling.api.routing import Input, route
from labeling.corpus.models import Item, Label
from labeling.corpus.withholding import showable, showable_items
from labeling.desk.models import Answer, Flag
from labeling.quality import corrections
from labeling.quality.browsing import GROUPS, ItemFilter
from labeling.quality.doubts import doubtful_labels
from labeling.studies.access import Can
from labeling.studies.models import Study
from models_ml.errors import InputError


class VerdictSerializer(serializers.ModelSerializer):
    value = serializers.CharField(allow_null=True)
    source = serializers.CharField(allow_null=True, help_text="adjudicator, rule, consensus or model")
    confidence = serializers.FloatField(allow_null=True)

    class Meta:
        model = Label
        fields = ["value", "source", "confidence", "votes", "disagreement", "model", "model_confidence", "score"]


class ItemSerializer(serializers.ModelSerializer):
    item = serializers.CharField(source="external_id", help_text="Its id in your files.")
    label = VerdictSerializer(allow_null=True)

    class Meta:
        model = Item
        fields = ["id", "item", "kind", "text", "time", "place", "extra", "duplicate_of", "rank", "gold", "label"]


class ItemQuery(Input):
    q = serializers.CharField(required=False, help_text="Words of the text, or a whole id.")
    label = serializers.CharField(required=False)
    show = serializers.ChoiceField(list(filter(None, GROUPS)), required=False)
    min_score = serializers.FloatField(required=False, min_value=0, max_value=1)
    max_score = serializers.FloatField(required=False, min_value=0, max_value=1)
    annotator = serializers.IntegerField(required=False)
    batch = serializers.IntegerField(required=False)


def open_items(study: Study) -> QuerySet[Item]:
    """What exports would show: the privacy floors apply."""
    return showable_items(study).select_related("label")


@route("GET", "items/", Can.READ, takes=ItemQuery, returns=ItemSerializer, paged=True)
def list_items(request: Request, study: Study, batch: int | None = None, **given: Any) -> QuerySet[Item]:
    """With their labels and model scores, which follow new answers within seconds. Exports are always current."""
    chosen = ItemFilter(study, given)
    if not chosen.is_valid():
        raise InputError(" ".join(f"{name}: {errors[0]}" for name, errors in chosen.errors.items()))
    items = chosen.items() & open_items(study)
    return items if batch is None else items.filter(task__batch__number=batch)


@route("GET", "items/<int:id>/", Can.READ, returns=ItemSerializer)
def get_item(request: Request, study: Study, id: int) -> Item:
    return get_object_or_404(open_items(study), pk=id)


@route("GET", "labels/", Can.READ, returns=ItemSerializer, paged=True)
def list_labels(request: Request, study: Study) -> QuerySet[Item]:
    """The items that have a label, from any source."""
    return open_items(study).filter(label__value__isnull=False)


class Verdict(Input):
    value = serializers.CharField(allow_null=True, help_text="A class, or null to withdraw it.")


@route("PUT", "items/<int:id>/label/", Can.ADJUDICATE, takes=Verdict, returns=ItemSerializer)
def adjudicate(request: Request, study: Study, id: int, value: str | None) -> Item:
    """A person's decision, which outranks the votes. A model's belongs in predictions."""
    corrections.adjudicate(get_item(request, study, id), request.user, value)
    return get_item(request, study, id)


@route("PUT", "items/<int:id>/gold/", Can.ADJUDICATE, takes=Verdict, returns=ItemSerializer)
def set_gold(request: Request, study: Study, id: int, value: str | None) -> Item:
    corrections.set_gold(get_item(request, study, id), request.user, value)
    return get_item(request, study, id)


class DoubtsSerializer(serializers.Serializer):
    results = ItemSerializer(many=True)


@route("GET", "doubts/", Can.ADJUDICATE, returns=DoubtsSerializer)
def list_doubts(request: Request, study: Study) -> dict[str, list[Item]]:
    """The head of the adjudication queue: the 100 labels likeliest to be wrong."""
    labels = doubtful_labels(study).select_related("item")
    return {"results": [label.item for label in labels[:100]]}


class FlagSerializer(serializers.ModelSerializer):
    annotator = serializers.CharField()

    class Meta:
        model = Flag
        fields = ["id", "item", "annotator", "comment", "created_at"]


@route("GET", "flags/", Can.ADJUDICATE, returns=FlagSerializer, paged=True)
def list_flags(request: Request, study: Study) -> QuerySet[Flag]:
    """Those not yet resolved."""
    return Flag.objects.filter(showable(study, "item"), annotator__study=study, resolved_at=None).select_related(
        "annotator"
    )


@route("DELETE", "items/<int:id>/flags/", Can.ADJUDICATE)
def resolve_flags(request: Request, study: Study, id: int) -> None:
    corrections.resolve_flags(get_item(request, study, id), request.user)


class AnswerSerializer(serializers.ModelSerializer):
    item = serializers.CharField(source="item.external_id")
    annotator = serializers.CharField()
    channel = serializers.CharField(source="annotator.channel", help_text='"machine" marks a model\'s answer.')

    class Meta:
        model = Answer
        fields = [
            "id",
            "item",
            "annotator",
            "channel",
            "choice",
            "values",
            "counted",
            "superseded",
            "seconds",
            "created_at",
        ]


@route("GET", "answers/", Can.READ, returns=AnswerSerializer, paged=True)
def list_answers(request: Request, study: Study) -> QuerySet[Answer]:
    return Answer.objects.of(study).filter(showable(study, "item")).select_related("item", "annotator")
