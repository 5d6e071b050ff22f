"""Prolific on loopback: its REST API, with the documented limits, errors and paging."""

import json
import re
from datetime import timedelta
from decimal import Decimal
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from tests.standins.server import Entry, Rejection, StandIn

TOKEN, WORKSPACE, PROJECT = "standin-token", "workspace1", "project1"
ROUTES = {
    ("GET", r"workspaces/(\w+)/balance/"): "balance",
    ("GET", r"studies/"): "list_studies",
    ("POST", r"studies/"): "create_study",
    ("GET", r"studies/(\w+)/"): "get_study",
    ("PATCH", r"studies/(\w+)/"): "change_study",
    ("POST", r"studies/(\w+)/transition/"): "move_study",
    ("GET", r"submissions/"): "list_submissions",
    ("POST", r"submissions/bonus-payments/"): "prepare_bonus",
    ("GET", r"submissions/(\w+)/"): "get_submission",
    ("POST", r"submissions/(\w+)/transition/"): "review",
    ("POST", r"bulk-bonus-payments/(\w+)/pay/"): "pay_bonus",
}
MOVES = {
    "PUBLISH": ({"UNPUBLISHED"}, "ACTIVE"),
    "PAUSE": ({"ACTIVE"}, "PAUSED"),
    "START": ({"PAUSED"}, "ACTIVE"),
    "STOP": ({"ACTIVE", "PAUSED"}, "AWAITING REVIEW"),
}
REQUIRED = {
    *("name", "description", "external_study_url", "prolific_id_option", "completion_codes"),
    *("total_available_places", "estimated_completion_time", "reward"),
}
CATEGORIES = {"LOW_EFFORT", "FAILED_CHECK", "FAILED_INSTRUCTIONS", "TOO_QUICKLY", "NO_DATA", "OTHER"}
HOURLY_FLOOR = {"USD": 800, "GBP": 600}
HOLDS_A_PLACE = {"ACTIVE", "AWAITING REVIEW", "APPROVED"}


def require(condition, detail, status=400):
    if not condition:
        raise Rejection(status, {"error": {"status": status, "title": "Request failed", "detail": detail}})


def fee(amount):
    return -(-amount * 428 // 1000)


class ProlificStandIn(StandIn):
    CONTENT_TYPE = "application/json"
    THROTTLED = 429, {"error": {"status": 429, "detail": "Request was throttled."}}
    BROKEN = 502, {"error": {"status": 502, "detail": "Bad gateway"}}
    serials = count(1)

    def reset(self):
        super().reset()
        self.currency = "USD"
        self.studies, self.submissions, self.bonuses = {}, {}, {}

    def environment(self):
        return {
            "TALLYLOOP_PROLIFIC_ENDPOINT": f"{self.url}/api/v1/",
            "TALLYLOOP_PROLIFIC_COMPLETION_URL": f"{self.url}/submissions/complete",
            "PROLIFIC_API_TOKEN": TOKEN,
            "PROLIFIC_WORKSPACE_ID": WORKSPACE,
            "PROLIFIC_PROJECT_ID": PROJECT,
        }

    def route(self, request):
        address = urlsplit(request.path)
        query = dict(parse_qsl(address.query))
        if address.path == "/submissions/complete":
            return "completion_page", lambda: (200, query)
        require(request.headers["Authorization"] == f"Token {TOKEN}", f"Bad {request.headers['Authorization']}", 401)
        parameters = {**query, **json.loads(request.body or "{}")}
        for (method, pattern), operation in ROUTES.items():
            if method == request.method and (match := re.fullmatch(f"/api/v1/{pattern}", address.path)):
                return operation, lambda: self.perform(operation, match.groups(), parameters)  # noqa: B023
        return require(False, "Not found.", 404)

    def perform(self, operation, ids, parameters):
        self.pass_time()
        status = {"create_study": 201, "prepare_bonus": 201, "pay_bonus": 202}.get(operation, 200)
        return status, getattr(self, operation)(*ids, **parameters)

    # What participants do.

    def has_room(self, study_id):
        study = self.studies[study_id]
        taken = sum(work["status"] in HOLDS_A_PLACE for work in self.work_on(study_id))
        return study["status"] == "ACTIVE" and taken < study["total_available_places"]

    def start(self, study_id, participant):
        """Takes a place, and gives the submission's id and the address that the participant is sent to."""
        assert self.has_room(study_id)
        assert all(work["participant"] != participant for work in self.work_on(study_id))
        work = {"id": self.new_id(), "participant": participant, "study_id": study_id, "status": "ACTIVE"}
        self.submissions[work["id"]] = {**work, "started": self.clock.now(), "bonus_payments": []}
        address = self.studies[study_id]["external_study_url"]
        for name, value in {"PROLIFIC_PID": participant, "STUDY_ID": study_id, "SESSION_ID": work["id"]}.items():
            address = address.replace(f"{{{{%{name}%}}}}", value)
        return work["id"], address

    def complete(self, submission_id, code):
        assert self.submissions[submission_id]["status"] == "ACTIVE"
        self.submissions[submission_id].update(status="AWAITING REVIEW", entered_code=code)

    def give_back(self, submission_id):
        self.submissions[submission_id]["status"] = "RETURNED"

    # The researcher's operations.

    def balance(self, workspace):
        require(workspace == WORKSPACE, "Not found.", 404)
        return {"currency_code": self.currency, "total_balance": self.funds, "available_balance": self.available()}

    def list_studies(self, search="", page=1):
        found = [study for study in self.studies.values() if search in study["name"] + study["internal_name"]]
        return self.page(found, page, 20)

    def create_study(self, **draft):
        require(draft.keys() >= REQUIRED, f"Missing: {REQUIRED - draft.keys()}")
        require(isinstance(draft["reward"], int), "The reward is in cents.")
        hourly = draft["reward"] * 60 / draft["estimated_completion_time"]
        require(hourly >= HOURLY_FLOOR[self.currency], "The reward is under the minimum hourly rate.")
        require(draft["estimated_completion_time"] < draft["maximum_allowed_time"] < 24 * 60, "Invalid time limit.")
        study = {"internal_name": "", **draft, "id": self.new_id(), "status": "UNPUBLISHED"}
        self.studies[study["id"]] = study
        return dict(study)

    def get_study(self, study_id):
        study = self.find(self.studies, study_id)
        return {**study, "total_cost": study["total_available_places"] * self.unit_cost(study)}

    def change_study(self, study_id, total_available_places):
        study = self.find(self.studies, study_id)
        if study["status"] != "UNPUBLISHED":
            added = total_available_places - study["total_available_places"]
            require(added >= 0, "Places can only be increased.")
            require(added * self.unit_cost(study) <= self.available(), "Insufficient funds.")
        study["total_available_places"] = total_available_places
        return dict(study)

    def move_study(self, study_id, action):
        study = self.find(self.studies, study_id)
        allowed, after = MOVES[action]
        require(study["status"] in allowed, f"Cannot {action} a study that is {study['status']}.")
        if action == "PUBLISH":
            require(study["total_available_places"] * self.unit_cost(study) <= self.available(), "Insufficient funds.")
        study["status"] = after
        return dict(study)

    def list_submissions(self, study, page=1, page_size=20):
        rows = [self.get_submission(work["id"]) for work in self.work_on(study)]
        for row in rows:
            row["participant_id"] = row.pop("participant")
        return self.page(rows, page, page_size)

    def get_submission(self, submission_id):
        work = dict(self.find(self.submissions, submission_id))
        work["started_at"] = work.pop("started").isoformat()
        return work

    def review(self, submission_id, action, message="", rejection_category=None):
        work = self.find(self.submissions, submission_id)
        after = {"APPROVE": "APPROVED", "REJECT": "REJECTED"}[action]
        if work["status"] != after:
            require(work["status"] == "AWAITING REVIEW", f"Cannot {action} a submission that is {work['status']}.")
            if action == "APPROVE":
                self.pay(work)
            else:
                require(len(message) >= 100 and rejection_category in CATEGORIES, "Give a message and a category.")
                work["status"] = after
        return self.get_submission(submission_id)

    def prepare_bonus(self, study_id, csv_bonuses):
        lines = [line.split(",") for line in csv_bonuses.splitlines()]
        require(len(lines) <= 200, "At most 200 bonuses a call.")
        require(all(self.find(self.submissions, work)["study_id"] == study_id for work, _ in lines), "Wrong study.")
        amounts = [(work, int(Decimal(amount) * 100)) for work, amount in lines]
        bonus_id = self.new_id()
        self.bonuses[bonus_id] = amounts
        amount, fees = sum(cents for _, cents in amounts), sum(fee(cents) for _, cents in amounts)
        return {"id": bonus_id, "amount": amount, "fees": fees, "vat": 0, "total_amount": amount + fees}

    def pay_bonus(self, bonus_id):
        """Pays again on every call, as the real one does."""
        amounts = self.find(self.bonuses, bonus_id)
        require(sum(cents + fee(cents) for _, cents in amounts) <= self.available(), "Insufficient funds.")
        for work, cents in amounts:
            self.submissions[work]["bonus_payments"].append(cents)
            self.spend(Entry("bonus", work, cents, fee(cents)))
        return {}

    # The service's own workings.

    def new_id(self):
        return f"{next(self.serials):024x}"

    def find(self, records, record_id):
        require(record_id in records, "Not found.", 404)
        return records[record_id]

    def page(self, rows, page, size):
        page, size = int(page), min(int(size), self.largest_page)
        require(page == 1 or (page - 1) * size < len(rows), "Invalid page.", 404)
        following = f"{self.url}?page={page + 1}" if page * size < len(rows) else None
        results = [dict(row) for row in rows[(page - 1) * size : page * size]]
        return {"results": results, "_links": {"next": {"href": following}}, "meta": {"count": len(rows)}}

    def work_on(self, study_id):
        return [work for work in self.submissions.values() if work["study_id"] == study_id]

    def unit_cost(self, study):
        return study["reward"] + fee(study["reward"])

    def available(self):
        """Funds, less what the places of running studies may yet cost."""
        held = 0
        for study in self.studies.values():
            states = [work["status"] for work in self.work_on(study["id"])]
            running = study["status"] in {"ACTIVE", "PAUSED"}
            places = study["total_available_places"] if running else sum(state in HOLDS_A_PLACE for state in states)
            held += (places - states.count("APPROVED")) * self.unit_cost(study)
        return self.funds - held

    def pay(self, work):
        reward = self.studies[work["study_id"]]["reward"]
        work["status"] = "APPROVED"
        self.spend(Entry("reward", work["id"], reward, fee(reward)))

    def spend(self, entry):
        self.funds -= entry.amount + entry.fee
        self.books.append(entry)

    def pass_time(self):
        for work in self.submissions.values():
            age = self.clock.now() - work["started"]
            allowed = timedelta(minutes=self.studies[work["study_id"]]["maximum_allowed_time"])
            if work["status"] == "ACTIVE" and age > allowed:
                work["status"] = "TIMED-OUT"
            elif work["status"] == "AWAITING REVIEW" and age > timedelta(days=21):
                self.pay(work)
