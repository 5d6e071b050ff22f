import botocore.session
import pytest
from botocore.exceptions import UnknownServiceError

from labeling.crowd import remote
from labeling.crowd.mturk.client import connect
from labeling.crowd.remote import Refused, Throttled, Unanswered
from tests.standins.mturk import SCHEMAS


def question(page="<p>Hello</p>"):
    content = f"<HTMLContent><![CDATA[{page}]]></HTMLContent><FrameHeight>0</FrameHeight>"
    return f'<HTMLQuestion xmlns="{SCHEMAS}2011-11-11/HTMLQuestion.xsd">{content}</HTMLQuestion>'


def new_hit(token="token", page="<p>Hello</p>", assignments=3):
    client = connect(live=False)
    hit_type = client.create_hit_type(Title="T", Description="D", Reward="0.15", AssignmentDurationInSeconds=600)
    return client.create_hit(hit_type, question(page), assignments, 3600, token)


@pytest.fixture
def handed_in(mturk):
    assignment = mturk.accept(new_hit(), "AWORKER")
    mturk.submit(assignment, {"field": "value"})
    return assignment


def test_a_repeated_token_gives_the_first_hit(mturk):
    assert new_hit() == new_hit()
    assert len(mturk.hits) == 1


def test_a_lapsed_token_would_make_a_second_hit_so_the_first_is_found_by_its_annotation(mturk, clock):
    first = new_hit()
    clock.advance(hours=25)
    assert connect(live=False).hit_ids_by_token() == {"token": first}
    assert new_hit() != first


def test_every_page_is_read_even_when_one_is_throttled(mturk):
    hit = new_hit(assignments=230)
    for number in range(230):
        mturk.submit(mturk.accept(hit, f"A{number}"), {"field": "value"})
    mturk.fail("ListAssignmentsForHIT", None, "throttle", "throttle")
    assert len({work["WorkerId"] for work in connect(live=False).assignments(hit)}) == 230


def test_lasting_throttling_is_reported(mturk):
    mturk.fail("GetAccountBalance", *["throttle"] * 5)
    with pytest.raises(Throttled, match="Rate exceeded"):
        connect(live=False).balance()


@pytest.mark.parametrize("fault", ["late_error", "late_drop"])
def test_botocore_does_not_repeat_a_call_on_its_own(mturk, handed_in, fault):
    mturk.fail("SendBonus", fault)
    with pytest.raises(Unanswered):
        connect(live=False).send_bonus("AWORKER", handed_in, 50, "Thanks", "bonus")
    assert mturk.calls["SendBonus"] == 1


def test_a_time_out_is_an_unknown_outcome(mturk, monkeypatch):
    monkeypatch.setattr(remote, "TIMEOUT_SECONDS", 0.1)
    mturk.fail("GetAccountBalance", "hang")
    with pytest.raises(Unanswered, match="timeout"):
        connect(live=False).balance()


def test_repeated_approvals_and_bonuses_pay_once(mturk, handed_in):
    client = connect(live=False)
    for _ in range(2):
        assert client.approve(handed_in) == "Approved"
        client.send_bonus("AWORKER", handed_in, 50, "Thanks", "bonus")
    assert mturk.books == [("reward", handed_in, 15, 3), ("bonus", handed_in, 50, 10)]


def test_an_approval_without_funds_relays_the_real_cause(mturk, handed_in):
    mturk.funds = 0
    with pytest.raises(Refused, match="insufficient funds"):
        connect(live=False).approve(handed_in)


@pytest.mark.parametrize(("page", "cause"), [("😀", "Unsupported"), ("x" * 66_000, "65,535"), ("]]>", "parsing")])
def test_the_stand_in_enforces_the_limits_on_a_question(page, cause):
    with pytest.raises(Refused, match=cause):
        new_hit(page=page)


def test_a_qualification_is_made_once(mturk):
    client = connect(live=False)
    assert client.qualification("Name", "Why") == client.qualification("Name", "Why")


def test_a_refused_key_is_not_quoted(monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIDWRONG")
    with pytest.raises(Refused, match=r"The key \[hidden\] is invalid"):
        connect(live=False).balance()


def test_missing_credentials_are_named(monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(Refused, match="Set AWS_ACCESS_KEY_ID"):
        connect(live=False)


def test_a_botocore_without_the_service_gives_a_clear_message(monkeypatch):
    def gone(*arguments, **options):
        raise UnknownServiceError(service_name="mturk", known_service_names="")

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "makes-a-new-client")
    monkeypatch.setattr(botocore.session.Session, "create_client", gone)
    with pytest.raises(Refused, match="no Mechanical Turk client"):
        connect(live=False)
