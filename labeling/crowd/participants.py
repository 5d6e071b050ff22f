"""Seating people who label in our own pages: the signed way in, and their set of items."""

from datetime import timedelta
from urllib.parse import urlsplit

from django.core import signing
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from labeling.crowd.models import Launch, Submission
from labeling.desk.annotators import obstacle
from labeling.desk.leases import next_lease
from labeling.desk.models import Channel, Visit
from labeling.desk.visits import open_visit
from labeling.studies.links import full_url
from models_ml.errors import InputError

SALT = "crowd.entry"
DEAD_ENDS = ("excluded", "failed")


def site_of(request: HttpRequest) -> str:
    return full_url(request, "/").rstrip("/")


def entry_url(launch: Launch, site: str) -> str:
    return site + reverse("crowd:enter", args=[signing.Signer(salt=SALT).sign(launch.entry_key)])


def is_local(site: str) -> bool:
    return urlsplit(site).hostname in ("localhost", "127.0.0.1", "::1")


def launch_behind(signed_key: str) -> Launch:
    try:
        key = signing.Signer(salt=SALT).unsign(signed_key)
        return Launch.objects.exclude(channel=Channel.MTURK).get(entry_key=key, study__deleted_at=None)
    except (signing.BadSignature, Launch.DoesNotExist):
        raise InputError("This link is incomplete, or has been withdrawn. Ask the researcher for a new one.") from None


def seat(submission: Submission) -> None:
    """Lease their whole set, for as long as the launch allows them. Call it with the launch locked."""
    launch = submission.launch
    finish_url = reverse("crowd:finish", args=[submission.pk])
    submission.visit = open_visit(submission.annotator, launch.batch, launch.terms.items, finish_url)
    submission.visit.leases.update(expires_at=timezone.now() + timedelta(minutes=launch.terms.minutes_allowed))
    submission.save(update_fields=["visit"])


def has_work_left(visit: Visit) -> bool:
    """Someone who failed the quiz or was excluded can go no further, and may finish."""
    if obstacle(visit.annotator) in DEAD_ENDS:
        return False
    return next_lease(visit.annotator, visit) is not None
