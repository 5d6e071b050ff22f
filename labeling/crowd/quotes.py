"""What a launch would cost and pay, and whether it could go ahead."""

from dataclasses import dataclass
from statistics import median

from labeling.corpus.models import Batch
from labeling.crowd.budget import budget_of, over_budget
from labeling.crowd.channel import Offer, tasks_by_room
from labeling.crowd.channels import CHANNELS
from labeling.crowd.models import RUNNING, Budget
from labeling.crowd.money import as_money, hourly_pay
from labeling.crowd.terms import Terms
from labeling.desk.models import Answer, Channel
from labeling.studies.models import Study
from models_ml.errors import InputError

SMALLEST_PILOT, LARGEST_PILOT = 10, 2000
LARGEST_REWARD = 1_000_000


@dataclass(frozen=True)
class Quote:
    offer: Offer
    answers: int
    hourly: int
    pilot_seconds: float | None
    budget: Budget
    balance: int | None
    obstacles: list[str]


def quote(batch: Batch, channel: str, terms: Terms, site: str) -> Quote:
    """Asks the marketplace for the balance, and changes nothing."""
    if terms.pay * terms.items > LARGEST_REWARD:
        raise InputError("That would pay over 10,000 for one set. The pay is for one item, such as 0.15.")
    offer = CHANNELS[channel].offer(batch, terms)
    budget, pilot = budget_of(batch.study), pilot_seconds(batch.study)
    hourly = hourly_pay(terms.pay, pilot or terms.seconds)
    answers = sum(room * tasks for room, tasks in tasks_by_room(batch).items())
    obstacles = local_obstacles(batch, channel, answers)
    if offer.cost.total > budget.left:
        obstacles.append(str(over_budget(budget, offer.cost.total)))
    try:
        balance = CHANNELS[channel].check(batch, terms, budget.currency, hourly, site)
    except InputError as error:
        balance = None
        obstacles.append(str(error))
    if balance is not None and balance < offer.cost.total:
        held = as_money(balance, budget.currency)
        obstacles.append(f"The {CHANNELS[channel].title} account holds only {held}. Add funds there first.")
    return Quote(offer, answers, hourly, pilot, budget, balance, obstacles)


def local_obstacles(batch: Batch, channel: str, answers: int) -> list[str]:
    checks = {
        f"{batch} is not open. Accept or resume it first.": batch.state != Batch.State.OPEN,
        f"{batch} needs no more answers than it has been promised.": not answers,
        f"{batch} is running on this channel already.": batch.launches.filter(
            channel=channel, state__in=RUNNING
        ).exists(),
    }
    return [message for message, applies in checks.items() if applies]


def pilot_seconds(study: Study) -> float | None:
    """The median time that people have taken over an item lately."""
    timed = Answer.objects.of(study).filter(seconds__gt=0)
    by_people = timed.exclude(annotator__channel__in=[Channel.MACHINE, Channel.SIMULATED])
    seconds = [float(one or 0) for one in by_people.order_by("-pk").values_list("seconds", flat=True)[:LARGEST_PILOT]]
    return median(seconds) if len(seconds) >= SMALLEST_PILOT else None
