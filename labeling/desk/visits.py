"""Participants with no account. A channel opens a visit and admits the browser; the labeling page does the rest."""

from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from labeling.corpus.models import Batch
from labeling.desk.leases import lock, new_lease, release
from labeling.desk.models import Annotator, Lease, Visit

SESSION_KEY = "visits"


@transaction.atomic
def open_visit(annotator: Annotator, batch: Batch, size: int, finish_url: str) -> Visit:
    """Lease up to `size` items at once, so that nobody is cut short halfway. There may be fewer, or none."""
    lock(annotator)
    visit = Visit.objects.create(annotator=annotator, batch=batch, size=size, finish_url=finish_url)
    after = 0
    for place in range(size):
        lease = new_lease(annotator, visit, after, place)
        if lease is None:
            break
        after = lease.task_id or after
    return visit


def admit(request: HttpRequest, visit: Visit) -> None:
    """Let this browser use the visit. Then send it to `visit.get_absolute_url()`."""
    request.session[SESSION_KEY] = [*request.session.get(SESSION_KEY, [])[-50:], visit.pk]


def is_admitted(request: HttpRequest, visit_id: int) -> bool:
    return visit_id in request.session.get(SESSION_KEY, [])


@transaction.atomic
def close_visit(visit: Visit) -> None:
    """Free the items that are left. An answer that is already on its way is still kept."""
    Visit.objects.filter(pk=visit.pk, closed_at=None).update(closed_at=timezone.now())
    visit.refresh_from_db(fields=["closed_at"])
    for lease in visit.leases.filter(state=Lease.State.ACTIVE).order_by("task_id"):
        release(visit.annotator.study, lease)
