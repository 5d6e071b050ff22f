import copy
import csv
import io

import pytest
from django.test import Client

from labeling.crowd import launches, reviews
from labeling.crowd.budget import spending
from labeling.crowd.link.channel import enter, hand_in
from labeling.crowd.link.sheet import mark_sheet_paid, payment_sheet
from labeling.crowd.participants import entry_url
from labeling.desk.models import Answer
from tests.fixtures import add_batch
from tests.standins.people import label_visit, launch, synced


@pytest.fixture
def launched(study):
    return launch(add_batch(study, 4), "link", items=2, places=2)


def start(launched, name, browser=None):
    browser = browser or Client()
    return browser, browser.post(entry_url(launched, ""), {"participant": name})


def refusal(launched, name="ann"):
    response = start(launched, name)[1]
    assert response.status_code == 403
    return response.text


def finished(launched, name):
    submission = enter(launched, name, "browser")
    label_visit(submission)
    hand_in(submission)
    return submission


def test_looking_at_the_link_takes_no_place(launched, client):
    assert 'value="ann"' in client.get(entry_url(launched, "") + "?participantId=ann").text
    assert not launched.submissions.exists()


def test_a_double_click_on_start_seats_them_once(launched):
    first, second = Client(), Client()
    first.get(entry_url(launched, ""))
    second.cookies = copy.deepcopy(first.cookies)
    assert start(launched, "ann", first)[1].url == start(launched, "ann", second)[1].url


def test_the_cap_holds_until_someone_times_out(launched, clock):
    start(launched, "ann")
    start(launched, "bob")
    assert "All the places" in refusal(launched, "cat")
    clock.advance(minutes=31)
    assert start(synced(launched), "cat")[1].status_code == 302


def test_an_altered_replaced_or_expired_link_is_refused(launched, owner, client, clock):
    link = entry_url(launched, "")
    assert client.get(link[:-3] + "/").status_code == 403
    launches.replace_link(launched, owner)
    assert "withdrawn" in client.get(link).text
    clock.advance(days=7)
    assert "has expired" in refusal(launched)


def test_stop_turns_newcomers_away_and_lets_the_others_finish(launched, owner):
    browser, _ = start(launched, "ann")
    launches.stop(launched, owner)
    assert "not taking new" in refusal(launched, "bob")
    submission = launched.submissions.get()
    assert start(launched, "ann", browser)[1].url == submission.visit.get_absolute_url()
    label_visit(submission)
    assert submission.remote_id in browser.get(submission.visit.finish_url).text
    assert (synced(launched).state, launched.reserved) == ("closed", 30)


def test_a_participant_reaches_only_their_own_leased_items(launched):
    ann, bob = start(launched, "ann")[0], start(launched, "bob")[0]
    hers, his = (submission.visit for submission in launched.submissions.order_by("pk"))
    his_lease, answer = his.leases.first().pk, {"q-q": "yes"}
    assert ann.get(his.get_absolute_url()).status_code == 403
    assert ann.post(f"{his.get_absolute_url()}{his_lease}/answer/", answer).status_code == 403
    assert ann.post(f"{hers.get_absolute_url()}{his_lease}/answer/", answer).status_code == 404
    assert ann.get(his.finish_url).status_code == 404
    for path in (
        launched.get_absolute_url(),
        launched.batch.get_absolute_url(),
        f"/studies/{launched.study.slug}/label/",
    ):
        assert "/accounts/sign-in/" in ann.get(path).url
    assert not Answer.objects.exists()
    assert bob.post(f"{his.get_absolute_url()}{his_lease}/answer/", answer).status_code == 200


def test_an_id_works_in_one_browser_until_the_owner_allows_another(launched, owner):
    start(launched, "ann")
    assert "another browser" in refusal(launched, " ANN ")
    launches.let_back_in(launched.submissions.get(), owner)
    assert start(launched, "ann")[1].status_code == 302
    assert "another browser" in refusal(launched)


def test_there_is_no_code_before_the_work_is_done(launched):
    browser, _ = start(launched, "ann")
    visit = launched.submissions.get().visit
    assert browser.get(visit.finish_url).url == visit.get_absolute_url()
    assert not launched.payments.exists()


def test_someone_who_times_out_is_owed_for_what_they_answered(launched, clock):
    label_visit(enter(launched, "ann", "hers"), most=1)
    idle = enter(launched, "bob", "his")
    clock.advance(minutes=31)
    synced(launched)
    hand_in(idle)
    assert list(launched.payments.values_list("submission__annotator__external_id", "amount")) == [("ann", 15)]


def test_nobody_takes_a_place_when_no_item_is_left(make_study):
    launched = launch(add_batch(make_study(overlap={"votes": 1}), 1), "link", places=5)
    start(launched, "ann")
    assert "no items for you" in refusal(launched, "bob")
    assert launched.submissions.count() == 1


def test_volunteers_need_no_budget(study):
    launched = launch(add_batch(study, 2), "link", pay="0", budget=None)
    assert finished(launched, "ann").remote_id != finished(launched, "bob").remote_id


def test_only_those_on_the_downloaded_sheet_are_marked_as_paid(launched, owner, owner_client):
    first = finished(launched, "=1+1")
    reviews.give_bonus(first, owner, 50, "Thanks", token="a-form-token")
    rows = list(csv.DictReader(io.StringIO(owner_client.post(launched.get_absolute_url() + "sheet/").text)))
    assert [(row["completion_code"], row["amount"]) for row in rows] == [
        (first.remote_id, "0.30"),
        (first.remote_id, "0.50"),
    ]
    assert "'=1+1" in rows[0].values()
    assert not rows[0]["check"] and "earlier sheet" in payment_sheet(launched, owner)[0]["check"]
    finished(launched, "bob")
    assert mark_sheet_paid(launched, owner) == 2
    assert [row["participant"] for row in payment_sheet(launched, owner)] == ["bob"]
    assert (spending(launched.study)["paid"], spending(launched.study)["owed"]) == (80, 30)
