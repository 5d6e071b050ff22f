"""Admitting a participant. The ids in their address are unsigned, so Prolific is asked to confirm them."""

import re

from django.db import transaction

from labeling.crowd.models import Launch, Submission
from labeling.crowd.participants import seat
from labeling.crowd.prolific.client import connect
from labeling.crowd.remote import Refused, RemoteError
from labeling.desk.annotators import outside_annotator
from labeling.desk.models import Channel
from models_ml.errors import InputError

STATES: dict[str, str] = {
    "RESERVED": Submission.State.WORKING,
    "ACTIVE": Submission.State.WORKING,
    "TIMED-OUT": Submission.State.TIMED_OUT,
    "RETURNED": Submission.State.RETURNED,
    "SCREENED OUT": Submission.State.RETURNED,
    "AWAITING REVIEW": Submission.State.SUBMITTED,
    "APPROVED": Submission.State.APPROVED,
    "PARTIALLY APPROVED": Submission.State.APPROVED,
    "REJECTED": Submission.State.REJECTED,
}
UNCONFIRMED = "Prolific does not list you for this study. Please open the study from Prolific again."


def arrive(launch: Launch, participant: str, study_id: str, submission_id: str) -> Submission:
    """Someone who has a place gets in even after Stop."""
    if study_id != launch.remote_id or not re.fullmatch(r"[0-9A-Za-z]{1,64}", submission_id):
        raise InputError(UNCONFIRMED)
    work = look_up(submission_id)
    if (work.get("participant"), work.get("study_id")) != (participant, launch.remote_id):
        raise InputError(UNCONFIRMED)
    if STATES.get(work["status"]) != Submission.State.WORKING:
        raise InputError("Your submission on Prolific has ended, so there is nothing more to do here.")
    with transaction.atomic():
        launch.lock()
        submission = submission_for(launch, submission_id, participant)
        if submission.visit is None:
            seat(submission)
    return submission


def look_up(submission_id: str) -> dict:
    try:
        return connect().submission(submission_id)
    except RemoteError as error:
        # Prolific's own words are for the owner, who sees them on the launch's page.
        is_unknown = isinstance(error, Refused) and error.code in ("403", "404")
        raise InputError(
            UNCONFIRMED if is_unknown else "We could not reach Prolific. Please reload this page."
        ) from None


def submission_for(launch: Launch, submission_id: str, participant: str) -> Submission:
    annotator = outside_annotator(launch.study, Channel.PROLIFIC, participant)
    return launch.submissions.get_or_create(remote_id=submission_id, annotator=annotator)[0]
