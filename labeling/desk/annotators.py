"""Becoming an annotator (consent, then the quiz), and being excluded."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from labeling import sql
from labeling.desk.changes import mark_changed
from labeling.desk.leases import release
from labeling.desk.models import Annotator, Channel, Consent, Lease
from labeling.desk.quotas import settle_answered
from labeling.studies.models import Study, audit
from models_ml.errors import InputError


def team_annotator(study: Study, user: Any) -> Annotator:
    annotator = sql.first(Annotator, "study_id = %s AND user_id = %s", study.pk, user.pk)
    if annotator is None:
        # A study that came from another installation may have their name already, with no account behind it.
        namesake = {"study": study, "channel": Channel.TEAM, "external_id": user.get_username()}
        annotator, _ = Annotator.objects.update_or_create(**namesake, defaults={"user_id": user.pk})
    annotator.study = study
    return annotator


def outside_annotator(study: Study, channel: str, external_id: str) -> Annotator:
    if channel == Channel.SIMULATED and not study.simulated:
        raise InputError("Simulated annotators work only in studies that are marked as simulated.")
    annotator, _ = Annotator.objects.get_or_create(study=study, channel=channel, external_id=external_id)
    annotator.study = study
    return annotator


def obstacle(annotator: Annotator) -> str | None:
    """What keeps them from their next item: "excluded", "consent", "quiz" or "failed"."""
    spec = annotator.study.spec
    if annotator.excluded_at:
        return "excluded"
    if spec.consent and annotator.consent_version != spec.consent_version:
        return "consent"
    if spec.quiz and annotator.quiz_score is None:
        return "quiz"
    if spec.quiz and (annotator.quiz_score or 0) < spec.desk.quiz_pass:
        return "failed"
    return None


@transaction.atomic
def give_consent(annotator: Annotator, version: str) -> None:
    spec = annotator.study.spec
    if version != spec.consent_version:
        raise InputError("The consent form has changed. Please read it again.")
    Consent.objects.get_or_create(annotator=annotator, version=version, defaults={"text": spec.consent})
    annotator.consent_version = version
    annotator.save(update_fields=["consent_version"])


def take_quiz(annotator: Annotator, choices: Sequence[str]) -> list[bool]:
    """Whether each choice votes for the right class. The feedback gives the answers away, so only one try counts."""
    spec = annotator.study.spec
    if not spec.quiz or len(choices) != len(spec.quiz) or not set(choices) <= set(spec.label_question.option_ids):
        raise InputError("Please answer every question of the quiz.")
    right = [
        spec.votes[choice] == spec.votes[example.answer] for choice, example in zip(choices, spec.quiz, strict=True)
    ]
    Annotator.objects.filter(pk=annotator.pk, quiz_score=None).update(quiz_score=sum(right) / len(right))
    annotator.refresh_from_db(fields=["quiz_score"])
    return right


@transaction.atomic
def reset_quiz(annotator: Annotator, user: Any) -> None:
    Annotator.objects.filter(pk=annotator.pk).update(quiz_score=None)
    audit(annotator.study, user, "Allowed another try at the quiz", f"Annotator {annotator.pk}")


@transaction.atomic
def set_excluded(annotator: Annotator, user: Any, excluded: bool, reason: str = "") -> None:
    """Stop or resume counting their votes. Their items reopen, or close again. `user` is None for a study's rule."""
    study = annotator.study
    annotator.excluded_at = timezone.now() if excluded else None
    annotator.excluded_reason, annotator.exempt = reason[:300] if excluded else "", not excluded
    annotator.save(update_fields=["excluded_at", "excluded_reason", "exempt"])
    if excluded:
        for lease in annotator.leases.filter(state=Lease.State.ACTIVE):
            release(study, lease)
    settle_answered(study, annotator.answers.all())
    action = "Excluded an annotator" if excluded else "Let an annotator back in"
    audit(study, user, action, f"Annotator {annotator.pk}. {reason}".strip())
    mark_changed(study)
