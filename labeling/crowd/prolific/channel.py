"""Prolific recruits and pays; its participants label in our pages."""

import os
from functools import partial
from urllib.parse import urlencode

from labeling.corpus.models import Batch
from labeling.crowd.channel import Bonus, CrowdChannel, Trace
from labeling.crowd.models import Launch, Payment, Submission, in_flight
from labeling.crowd.money import as_money
from labeling.crowd.participants import is_local
from labeling.crowd.prolific import steering
from labeling.crowd.prolific.arrivals import STATES, submission_for
from labeling.crowd.prolific.client import connect
from labeling.crowd.remote import required_variable
from labeling.crowd.submissions import record_state
from labeling.crowd.terms import Terms
from models_ml.errors import InputError

COMPLETION_URL = "https://app.prolific.com/submissions/complete"
HOURLY_FLOOR = {"USD": 800, "GBP": 600}


class ProlificChannel(CrowdChannel):
    title = "Prolific"
    notice = "Prolific recruits and pays. This channel has been tested against a stand-in, never the live service."
    feedback_length = range(100, 1025)
    rejection_categories = ("LOW_EFFORT", "FAILED_CHECK", "FAILED_INSTRUCTIONS", "TOO_QUICKLY", "NO_DATA", "OTHER")

    def check(self, batch: Batch, terms: Terms, currency: str, hourly: int, site: str) -> int:
        balance, held_in = connect().balance(required_variable("PROLIFIC_WORKSPACE_ID"))
        required_variable("PROLIFIC_PROJECT_ID")
        if held_in != currency:
            raise InputError(f"The Prolific workspace holds {held_in}, but the study's budget is in {currency}.")
        # Prolific checks the advertised time now, and the real time later.
        lowest = min(hourly, terms.pay * terms.items * 60 // terms.minutes)
        if lowest < (floor := HOURLY_FLOOR.get(currency, 0)):
            raise InputError(
                f"This pays {as_money(lowest, currency)} an hour, and Prolific's floor is {as_money(floor, currency)}."
            )
        if is_local(site) and not os.environ.get("TALLYLOOP_PROLIFIC_ENDPOINT"):
            raise InputError(f"Participants cannot reach {site}. Set TALLYLOOP_URL to this server's public address.")
        return balance

    def collect(self, launch: Launch) -> bool:
        if not launch.remote_id:
            return not in_flight(launch.attempted_at)
        # Read first: once the study has stopped, the listing that follows is complete.
        stopped = connect().study(launch.remote_id)["status"] not in steering.RUNNING
        known = dict(launch.submissions.values_list("remote_id", "state"))
        for work in connect().submissions(launch.remote_id):
            state = STATES.get(work["status"], Submission.State.WORKING)
            if known.get(work["id"]) != state:
                record_state(submission_for(launch, work["id"], work["participant_id"]), state)
        working = launch.submissions.filter(state=Submission.State.WORKING)
        return stopped and not working.exists() and not in_flight(launch.attempted_at)

    def steer(self, launch: Launch) -> None:
        steering.steer(launch)

    def approve(self, submission: Submission) -> str:
        return STATES.get(connect().approve(submission.remote_id), submission.state)

    def reject(self, payment: Payment) -> str:
        status = connect().reject(payment.submission.remote_id, payment.reason, payment.category)
        return STATES.get(status, payment.submission.state)

    def prepare_bonus(self, payment: Payment) -> Bonus:
        priced = connect().prepare_bonus(payment.launch.remote_id, payment.submission.remote_id, payment.amount)
        if round(priced["amount"]) != payment.amount:
            raise InputError(f"Prolific read this bonus as {priced['amount']} cents, so it was not sent.")
        return Bonus(round(priced["total_amount"]) - payment.amount, partial(connect().pay_bonus, priced["id"]))

    def trace_bonus(self, payment: Payment) -> Trace:
        """Prolific lists bare amounts, which prove nothing about one payment. A person has to judge."""
        amounts = connect().submission(payment.submission.remote_id).get("bonus_payments") or []
        listed = ", ".join(as_money(round(cents), payment.launch.currency) for cents in amounts) or "none"
        return Trace(False, f"Bonuses that Prolific lists for this submission: {listed}.")


def completion_url(launch: Launch) -> str:
    address = os.environ.get("TALLYLOOP_PROLIFIC_COMPLETION_URL") or COMPLETION_URL
    return f"{address}?{urlencode({'cc': launch.completion_code})}"
