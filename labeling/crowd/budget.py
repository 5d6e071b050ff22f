"""A study's hard budget. Money is committed here before anything that could spend it is sent."""

from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet, Sum

from labeling.crowd.models import Budget, Launch, Payment
from labeling.crowd.money import SYMBOLS, as_money
from labeling.studies.models import Study, audit
from models_ml.errors import InputError


class OverBudget(InputError):
    pass


def budget_of(study: Study) -> Budget:
    """Until an owner sets one, nothing can be spent."""
    return Budget.objects.filter(study=study).first() or Budget(study_id=study.pk)


@transaction.atomic
def set_budget(study: Study, user: Any, limit: int, currency: str = "USD") -> Budget:
    if currency not in SYMBOLS:
        raise InputError(f"The currency is one of {', '.join(SYMBOLS)}.")
    budget, _ = Budget.objects.select_for_update().get_or_create(study=study)
    if currency != budget.currency and study.launches.exclude(reward=0, payments=None).exists():
        raise InputError(f"This study has launched in {budget.currency}, so its currency cannot change.")
    if limit < budget.committed:
        raise InputError(
            f"{as_money(budget.committed, currency)} is paid or reserved already. Stop a launch to free its share."
        )
    budget.limit, budget.currency = limit, currency
    budget.save(update_fields=["limit", "currency"])
    study.launches.update(currency=currency)
    audit(study, user, "Set the budget", as_money(limit, currency))
    return budget


def commit(study: Study, cents: int) -> None:
    """Take from the budget, or give back if negative. Call it in the transaction that records what for."""
    room = Budget.objects.filter(study=study, committed__lte=F("limit") - cents)
    if cents and not room.update(committed=F("committed") + cents):
        raise over_budget(budget_of(study), cents)


def over_budget(budget: Budget, cents: int) -> OverBudget:
    needed, left = as_money(cents, budget.currency), as_money(budget.left, budget.currency)
    return OverBudget(f"This needs {needed}, and the study's budget has {left} left. An owner can raise it.")


@transaction.atomic
def reserve(launch: Launch, cents: int) -> None:
    """Make this the launch's share of the budget."""
    launch.lock()
    commit(launch.study, cents - launch.reserved)
    launch.reserved = cents
    launch.save(update_fields=["reserved"])


def reserve_only_rewards(launch: Launch) -> None:
    """Once no more work can arrive, the rest of a launch's share goes back."""
    reserve(launch, total_of(launch.payments.filter(kind=Payment.Kind.REWARD).exclude(state=Payment.State.VOID)))


def total_of(payments: QuerySet[Payment]) -> int:
    return payments.aggregate(total=Sum(F("amount") + F("fee"), default=0))["total"]


def spending(study: Study) -> dict[str, int]:
    """The budget in four parts that add up to its limit, and how much of `paid` was a sandbox's play money."""
    budget = budget_of(study)
    payments = Payment.objects.filter(launch__study=study).exclude(state=Payment.State.VOID)
    paid = payments.filter(state=Payment.State.PAID)
    parts = {"paid": total_of(paid), "owed": total_of(payments.exclude(state=Payment.State.PAID))}
    sandbox = total_of(paid.filter(launch__agreed__live=False))
    return {**parts, "reserved": budget.committed - sum(parts.values()), "left": budget.left, "sandbox": sandbox}
