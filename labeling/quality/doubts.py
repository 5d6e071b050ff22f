"""What an adjudicator should look at first."""

from django.db.models import Exists, F, OuterRef, QuerySet

from labeling.corpus.models import Item, Label, Task
from labeling.corpus.withholding import showable, showable_items
from labeling.desk.models import Flag
from labeling.studies.models import Study


def doubtful_labels(study: Study) -> QuerySet[Label]:
    """Labels that rest on votes and await no more, the likeliest to be wrong first."""
    waiting = Task.objects.filter(item=OuterRef("pk"), counted__lt=F("needed"))
    labels = Label.objects.of(study).filter(doubt__isnull=False)
    return labels.filter(~Exists(waiting), showable(study, "item"), item__gold=None).order_by("-doubt", "pk")


def flagged_items(study: Study) -> QuerySet[Item]:
    open_flags = Flag.objects.filter(annotator__study=study, resolved_at=None)
    return showable_items(study).filter(pk__in=open_flags.values("item")).order_by("pk")
