"""What an owner does with a launch. Each is recorded at once; `sync` then tells the marketplace."""

import re
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from labeling.corpus.models import Batch
from labeling.crowd.budget import reserve
from labeling.crowd.channels import CHANNELS
from labeling.crowd.models import RECRUITING, RUNNING, Launch, Submission, new_token
from labeling.crowd.money import as_money
from labeling.crowd.quotes import Quote, quote
from labeling.crowd.terms import Terms
from labeling.desk.models import Channel
from labeling.jobs.queue import enqueue
from labeling.studies.models import Study, audit
from models_ml.errors import InputError

MOST_PLACES = 100_000


def launch_batch(
    batch: Batch, channel: str, terms: Terms, user: Any, *, site: str, token: str, confirmed: int
) -> Launch:
    """Reserve the cost, if it is no more than the `confirmed` cents. The same `token` again gives the same launch."""
    check_token(token)
    earlier = batch.launches.filter(token=token)
    try:
        return earlier.first() or record_launch(batch, channel, terms, user, site, token, confirmed)
    except (IntegrityError, InputError) as error:
        # The first of two clicks may have won meanwhile.
        if winner := earlier.first():
            return winner
        if isinstance(error, InputError):
            raise
        raise InputError(f"{batch} has just been launched. Look at its launches before trying again.") from error


def record_launch(batch: Batch, channel: str, terms: Terms, user: Any, site: str, token: str, confirmed: int) -> Launch:
    quoted = confirmed_quote(batch, channel, terms, site, confirmed)
    offer, study = quoted.offer, batch.study
    with transaction.atomic():
        launch = batch.launches.create(
            study=study, channel=channel, token=token, agreed=asdict(terms), document=study.document, site=site,
            currency=quoted.budget.currency, places=offer.places, reward=offer.price.amount, fee=offer.price.fee,
            user=user, expires_at=timezone.now() + timedelta(days=terms.days),
        )  # fmt: skip
        reserve(launch, offer.cost.total)
        record(launch, user, "Launched a batch", f"{as_money(offer.cost.total, launch.currency)} reserved")
    return launch


def confirmed_quote(batch: Batch, channel: str, terms: Terms, site: str, confirmed: int) -> Quote:
    quoted = quote(batch, channel, terms, site)
    if quoted.obstacles:
        raise InputError(" ".join(quoted.obstacles))
    if quoted.offer.cost.total > confirmed:
        cost = as_money(quoted.offer.cost.total, quoted.budget.currency)
        raise InputError(f"The cost is now {cost}, more than was confirmed. Nothing was launched.")
    return quoted


def check_token(token: str) -> None:
    if not re.fullmatch(r"[\w-]{8,64}", token, re.ASCII):
        raise InputError("A token of 8 to 64 letters and digits is needed, so that a repeated request pays once.")


@transaction.atomic
def stop(launch: Launch, user: Any, why: str = "") -> None:
    """Nobody new gets in. Those at work can finish, and are paid."""
    if launch.move(RUNNING, Launch.State.STOPPING):
        record(launch, user, "Stopped a launch", why)


@transaction.atomic
def pause(launch: Launch, user: Any) -> None:
    if not CHANNELS[launch.channel].can_pause:
        raise InputError("HITs cannot be paused. Stop the launch, and launch the batch again later.")
    if launch.move(RECRUITING, Launch.State.PAUSED):
        record(launch, user, "Paused a launch")


@transaction.atomic
def resume(launch: Launch, user: Any) -> None:
    if launch.batch.state != Batch.State.OPEN:
        raise InputError(f"Resume {launch.batch} first.")
    if launch.move((Launch.State.PAUSED,), Launch.State.STARTING):
        record(launch, user, "Resumed a launch")


@transaction.atomic
def set_places(launch: Launch, user: Any, places: int) -> None:
    """Takes the new total, not an increase, so that a repeated request adds nothing."""
    launch.lock()
    if launch.channel == Channel.MTURK or not launch.is_running:
        raise InputError("Only a running launch on Prolific or a link can be enlarged.")
    if not launch.places <= places <= MOST_PLACES:
        raise InputError(f"Places can only be added: give a number from {launch.places:,} to {MOST_PLACES:,}.")
    launch.places = places
    launch.save(update_fields=["places"])
    reserve(launch, places * launch.price.total)
    record(launch, user, "Enlarged a launch", f"{places} places")


@transaction.atomic
def replace_link(launch: Launch, user: Any) -> None:
    """The old link stops working. People who are in can finish."""
    if launch.channel != Channel.LINK:
        raise InputError("Only a link can be replaced.")
    launch.entry_key = new_token()
    launch.save(update_fields=["entry_key"])
    record(launch, user, "Replaced a link")


@transaction.atomic
def let_back_in(submission: Submission, user: Any) -> None:
    """The next browser that gives this participant's id takes over their visit."""
    Submission.objects.filter(pk=submission.pk).update(browser="")
    record(submission.launch, user, "Let a participant change browser", submission.annotator.name)


def record(launch: Launch, user: Any, action: str, detail: str = "") -> None:
    audit(launch.study, user, action, f"{launch}. {detail}".strip())
    sync_soon(launch.study)


def sync_soon(study: Study) -> None:
    enqueue("crowd.sync", study.pk)
