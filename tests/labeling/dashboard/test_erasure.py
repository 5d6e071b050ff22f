import pytest
from django.conf import settings
from django.core.management import CommandError, call_command

from labeling.desk.annotators import team_annotator
from labeling.desk.answers import flag, submit_answer
from labeling.desk.leases import next_lease
from labeling.desk.models import Answer
from labeling.quality.refresh import refresh
from tests.fixtures import PLAIN, add_batch, add_member, vote


def test_an_erased_account_leaves_its_vote_and_no_trace_in_the_files(transactional_db, make_study):
    study = make_study(
        questions=[*PLAIN["questions"], {"id": "why", "type": "text", "prompt": "Why?", "required": False}]
    )
    [item] = add_batch(study, 1)
    annotator = team_annotator(study, add_member(study, "private-name"))
    lease = next_lease(annotator)
    flag(annotator, lease, "private-comment")
    submit_answer(annotator, lease, {"q": "yes", "why": "private-reason"})
    vote(item, "other", "yes")
    refresh(study)

    call_command("erase", "private-name")
    assert Answer.objects.valid().filter(annotator=annotator).get().values == {"q": "yes", "why": "(erased)"}
    assert not any(b"private-" in path.read_bytes() for path in settings.HOME.glob("tallyloop.sqlite3*"))


def test_a_studys_only_owner_cannot_be_erased(study):
    with pytest.raises(CommandError, match="needs an owner"):
        call_command("erase", "owner")
