"""Cutting a batch's open places into HITs. Nothing here calls the service."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet, Sum

from labeling.corpus.models import Batch, Item
from labeling.crowd.budget import reserve
from labeling.crowd.channel import Offer, gold_items, tasks_by_room, tasks_with_room
from labeling.crowd.models import Hit, Launch, Place
from labeling.crowd.money import Price
from labeling.crowd.mturk.fees import with_fee
from labeling.crowd.terms import Terms
from labeling.desk.leases import hold
from labeling.rows import chunks
from labeling.studies.models import Study


def gold_per_hit(study: Study, terms: Terms) -> int:
    """For a full HIT. A short one gets none, since that could double its price."""
    return min(math.ceil(round(study.spec.desk.gold_share * terms.items, 6)), gold_items(study).count())


def offer(batch: Batch, terms: Terms) -> Offer:
    full_reward = terms.pay * (terms.items + gold_per_hit(batch.study, terms))
    lots: list[tuple[int, Price]] = []
    for room, tasks in tasks_by_room(batch).items():
        full_hits, rest = divmod(tasks, terms.items)
        lots += [(full_hits * room, with_fee(full_reward, room)), (bool(rest) * room, with_fee(terms.pay * rest, room))]
    cost = Price(sum(count * price.amount for count, price in lots), sum(count * price.fee for count, price in lots))
    return Offer(sum(count for count, _ in lots), with_fee(full_reward), cost)


def plan_hits(launch: Launch) -> Iterator[Hit]:
    """Plan HITs for every free place, one at a time. Raises OverBudget at the first that does not fit."""
    gold_ids = list(gold_items(launch.study).values_list("pk", flat=True))
    gold_count = min(gold_per_hit(launch.study, launch.terms), len(gold_ids))
    by_room = defaultdict(list)
    for task_id, room in free_tasks(launch).order_by("pk").values_list("pk", "room"):
        by_room[room].append(task_id)
    for room, task_ids in sorted(by_room.items(), reverse=True):
        for chunk in chunks(task_ids, launch.terms.items):
            draw = random.Random(f"{launch.spec.seed}:{chunk}")
            gold = draw.sample(gold_ids, gold_count * (len(chunk) == launch.terms.items))
            if hit := plan_hit(launch, chunk, room, gold, draw):
                yield hit


def free_tasks(launch: Launch) -> QuerySet[Any]:
    """An item waits while a HIT of it is out, so that all its earlier workers are known and can be kept out."""
    return tasks_with_room(launch.batch).exclude(leases__place__hit__finished=False)


@transaction.atomic
def plan_hit(launch: Launch, task_ids: list[int], room: int, gold_ids: list[int], draw: random.Random) -> Hit | None:
    launch.lock()
    still_free = free_tasks(launch).filter(pk__in=task_ids, room__gte=room).order_by("pk")
    item_ids = list(still_free.select_for_update(no_key=True, of=["self"]).values_list("item_id", flat=True))
    if not item_ids or not launch.is_recruiting:
        return None
    items = list(Item.objects.filter(pk__in=item_ids + gold_ids).order_by("pk"))
    price = with_fee(launch.terms.pay * len(items), room)
    needed = liability(launch) + price.total * room
    if needed > launch.reserved:
        if not launch.terms.extra_votes:
            return None
        reserve(launch, needed)
    draw.shuffle(items)
    hit = launch.hits.create(assignments=room, reward=price.amount, fee=price.fee)
    places = [
        Place(hit=hit, position=position, lease=hold(item)) for position, item in enumerate(items) for _ in range(room)
    ]
    Place.objects.bulk_create(places)
    return hit


def liability(launch: Launch) -> int:
    """The most that the launch's HITs can cost."""
    return launch.hits.aggregate(total=Sum(F("assignments") * (F("reward") + F("fee")), default=0))["total"]
