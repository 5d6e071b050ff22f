"""What an adjudicator should look at first."""

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce, Least

from labeling.corpus.models import Item, Label, Task
from labeling.corpus.withholding import showable, showable_items
from labeling.desk.models import Flag
from labeling.studies.models import Study

WORTH_A_LOOK = 0.05
UNDECIDED_DOUBT = 0.5
# Neither side is ever treated as certain, so that each can still cast doubt on the other.
MOST_CERTAIN = 0.99

MODEL_DISAGREES = Q(model__isnull=False, consensus__isnull=False) & ~Q(model=F("consensus"))


def doubtful_labels(study: Study) -> QuerySet[Label]:
    """Labels that rest on votes and await no more, by `doubt`: the chance that they are wrong.

    Where a model gives another class, its odds are multiplied with the votes'.
    """
    votes = Least("consensus_confidence", Value(MOST_CERTAIN))
    model = Least(Coalesce("model_confidence", Value(0.5)), Value(MOST_CERTAIN))
    doubt = Case(
        When(consensus=None, then=Value(UNDECIDED_DOUBT)),
        When(MODEL_DISAGREES, then=(1 - votes) * model / ((1 - votes) * model + votes * (1 - model))),
        default=1 - F("consensus_confidence"),
    )
    waiting = Task.objects.filter(item=OuterRef("pk"), counted__lt=F("needed"))
    labels = Label.objects.of(study).filter(votes__gt=0, adjudicated=None, rule=None).annotate(doubt=doubt)
    labels = labels.filter(Q(doubt__gte=WORTH_A_LOOK) | Q(disagreement__gt=0) | MODEL_DISAGREES)
    return labels.filter(~Exists(waiting), showable(study, "item"), item__gold=None).order_by("-doubt", "pk")


def flagged_items(study: Study) -> QuerySet[Item]:
    open_flags = Flag.objects.filter(annotator__study=study, resolved_at=None)
    return showable_items(study).filter(pk__in=open_flags.values("item")).order_by("pk")
