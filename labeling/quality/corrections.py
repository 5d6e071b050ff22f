"""An adjudicator's decisions. They sit beside the answers and the consensus, and change neither."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from labeling.corpus.models import Item, Label
from labeling.desk.changes import mark_changed
from labeling.studies.models import audit
from models_ml.errors import InputError


@transaction.atomic
def adjudicate(item: Item, user: Any, verdict: str | None) -> None:
    """Give the item a label that outranks all others, or with None withdraw it. A gold item's class follows."""
    check_verdict(item, verdict)
    label, _ = Label.objects.get_or_create(item=item, defaults={"study": item.study})
    Label.objects.filter(item=item).update(adjudicated=verdict)
    if verdict:
        resolve_flags(item, user)
        Item.objects.filter(pk=item.pk).exclude(gold=None).update(gold=verdict)
    action = "Adjudicated a label" if verdict else "Withdrew an adjudication"
    audit(item.study, user, action, f"Item {item.pk}: {verdict or 'none'} (was {label.value or 'unlabeled'})")
    mark_changed(item.study)


@transaction.atomic
def set_gold(item: Item, user: Any, verdict: str | None) -> None:
    """Test annotators with this item, whose class is `verdict`; or with None stop. Its adjudicated label stays."""
    if verdict:
        adjudicate(item, user, verdict)
    Item.objects.filter(pk=item.pk).update(gold=verdict)
    audit(item.study, user, "Made an item gold" if verdict else "Stopped using an item as gold", f"Item {item.pk}")
    mark_changed(item.study)


@transaction.atomic
def resolve_flags(item: Item, user: Any) -> None:
    if item.flags.filter(resolved_at=None).update(resolved_at=timezone.now()):
        audit(item.study, user, "Resolved an item's flags", f"Item {item.pk}")


def check_verdict(item: Item, verdict: str | None) -> None:
    classes = item.study.spec.classes
    if verdict is not None and verdict not in classes:
        raise InputError(f"“{verdict[:60]}” is not a class of this study: use {', '.join(classes)}.")
    if item.duplicate_of_id:
        raise InputError("This item is a duplicate. Label its original instead.")
