"""Creating, publishing, pausing, enlarging and stopping a launch's study on Prolific."""

import math

from django.db import transaction
from django.utils import timezone

from labeling.corpus.models import Batch
from labeling.crowd.budget import reserve
from labeling.crowd.channel import places_needed
from labeling.crowd.models import RECRUITING, Launch, Submission, in_flight
from labeling.crowd.participants import entry_url
from labeling.crowd.prolific.client import Record, connect
from labeling.crowd.remote import Refused, Throttled, required_variable

RUNNING = ("ACTIVE", "PAUSED", "PUBLISHING", "SCHEDULED")
ARRIVAL_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
DONE = (Submission.State.SUBMITTED, Submission.State.APPROVED)


def steer(launch: Launch) -> None:
    if not launch.remote_id and (launch.is_recruiting or launch.attempted_at):
        create_draft(launch)
    if not launch.remote_id:
        return
    study = connect().study(launch.remote_id)
    launch.refresh_from_db()
    if launch.batch.state == Batch.State.PAUSED:
        launch.move(RECRUITING, Launch.State.PAUSED)
    if launch.is_recruiting:
        recruit(launch, study)
    elif launch.state == Launch.State.PAUSED and study["status"] == "ACTIVE":
        connect().move_study(launch.remote_id, "PAUSE")
    elif not launch.is_running and study["status"] in RUNNING:
        connect().move_study(launch.remote_id, "STOP")


def create_draft(launch: Launch) -> None:
    """Creation takes no token. So one worker at a time tries, and only after an earlier try can no longer land."""
    name = f"tallyloop-{launch.token}"
    may_try = launch.is_recruiting and not in_flight(launch.attempted_at)
    study_id = connect().find_study(name) if launch.attempted_at else None
    untried = launch.row().filter(remote_id="", attempted_at=launch.attempted_at)
    if not study_id and may_try and untried.update(attempted_at=timezone.now()):
        try:
            study_id = connect().create_study(draft(launch, name))
        except (Refused, Throttled):
            launch.row().update(attempted_at=None)
            raise
    launch.row().filter(remote_id="").update(remote_id=study_id or "")
    launch.refresh_from_db()


def draft(launch: Launch, internal_name: str) -> Record:
    terms, spec = launch.terms, launch.spec
    same_items = launch.batch.launches.filter(channel=launch.channel).exclude(remote_id="")
    earlier = list(same_items.values_list("remote_id", flat=True))
    return {
        "name": spec.name,
        "internal_name": internal_name,
        "description": f"You will answer questions about {terms.items} short items. {spec.description}".strip(),
        "project": required_variable("PROLIFIC_PROJECT_ID"),
        "external_study_url": entry_url(launch, launch.site) + ARRIVAL_QUERY,
        "prolific_id_option": "url_parameters",
        "completion_codes": [
            {"code": launch.completion_code, "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]}
        ],
        "total_available_places": launch.places,
        "estimated_completion_time": terms.minutes,
        "maximum_allowed_time": terms.minutes_allowed,
        "reward": launch.reward,
        "device_compatibility": ["desktop", "tablet", "mobile"],
        "filters": [{"filter_id": "previous_studies_blocklist", "selected_values": earlier}] if earlier else [],
    }


def recruit(launch: Launch, study: Record) -> None:
    is_starting = launch.state == Launch.State.STARTING
    if study["status"] == "UNPUBLISHED":
        adopt_fee(launch, study)
    if is_starting and (action := {"UNPUBLISHED": "PUBLISH", "PAUSED": "START"}.get(study["status"])):
        if note_attempt(launch):
            connect().move_study(launch.remote_id, action)
    elif study["status"] == "PAUSED":
        follow_pause(launch)
        return
    launch.move((Launch.State.STARTING,), Launch.State.OPEN)
    if study["total_available_places"] > launch.places:
        adopt_places(launch, study["total_available_places"])
    if launch.terms.extra_votes:
        add_missing_places(launch)
    if launch.places > study["total_available_places"] and note_attempt(launch):
        connect().set_places(launch.remote_id, launch.places)


def follow_pause(launch: Launch) -> None:
    """Paused on Prolific's side, by a person or by Prolific. That is not ours to undo."""
    if not in_flight(launch.attempted_at):
        launch.move((Launch.State.OPEN,), Launch.State.PAUSED)


def note_attempt(launch: Launch) -> bool:
    """A stopped launch keeps its money reserved until this call can no longer open places."""
    return bool(launch.row().filter(state__in=RECRUITING).update(attempted_at=timezone.now()))


@transaction.atomic
def adopt_fee(launch: Launch, study: Record) -> None:
    """The owner's fee rate is an estimate. The draft's price, with any VAT, must fit the budget before it goes out."""
    launch.lock()
    if study.get("total_cost") and launch.is_running:
        launch.fee = max(0, math.ceil(study["total_cost"] / study["total_available_places"]) - launch.reward)
        launch.save(update_fields=["fee"])
        reserve(launch, launch.places * launch.price.total)


@transaction.atomic
def adopt_places(launch: Launch, places: int) -> None:
    """Places that were added on Prolific's website, or since a restored backup was made, count against the budget."""
    launch.lock()
    if launch.is_running and places > launch.places:
        launch.places = places
        launch.save(update_fields=["places"])
        reserve(launch, places * launch.price.total)


@transaction.atomic
def add_missing_places(launch: Launch) -> None:
    """Once every place is done, buy what the batch still needs: tie-breaks, replacements and skipped items."""
    launch.lock()
    if launch.is_recruiting and launch.submissions.filter(state__in=DONE).count() >= launch.places:
        launch.places += places_needed(launch.batch, launch.terms)
        launch.save(update_fields=["places"])
        reserve(launch, launch.places * launch.price.total)
