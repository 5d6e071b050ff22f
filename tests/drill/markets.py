"""The simulated crowd of each marketplace in a drill, and what its stand-in can say about duplicates."""

import contextlib
from collections import Counter

from labeling.crowd.prolific.arrivals import arrive
from models_ml.errors import InputError
from tests.standins import people
from tests.standins.prolific import ROUTES


class Market:
    """`said` holds every answer that was handed in, as (person, text, choice)."""

    def __init__(self, standin, random):
        self.standin, self.random = standin, random
        self.said, self.at_work, self.handed_in = [], [], []

    def choose(self, text):
        return self.random.choice(["yes", "no"])

    def work(self, launch):
        """Those who began last time hand in or give up, and others begin."""
        for work in self.at_work:
            if self.handed_in and self.random.random() < 0.2:
                self.standin.give_back(work)
            else:
                self.hand_in(launch, work)
        self.at_work = list(self.begin(launch))


class MTurkMarket(Market):
    channel = "mturk"
    terms = {"live": True}
    operations = [
        *("GetAccountBalance", "CreateQualificationType", "ListQualificationTypes", "CreateHITType"),
        *("CreateHITWithHITType", "ListHITs", "ListAssignmentsForHIT", "AssociateQualificationWithWorker"),
        *("ListWorkersWithQualificationType", "DisassociateQualificationFromWorker", "ApproveAssignment"),
        *("RejectAssignment", "GetAssignment", "SendBonus", "ListBonusPayments", "UpdateExpirationForHIT"),
    ]
    # Some calls are made only to recover, so the call before them has to lose its reply.
    made_after_losing = {
        "ListQualificationTypes": "CreateQualificationType",
        "GetAssignment": "ApproveAssignment",
        "ListBonusPayments": "SendBonus",
    }

    def begin(self, launch):
        for hit_id in list(self.standin.hits):
            workers = [f"AWORKER{number}" for number in self.random.sample(range(6), 6)]
            for worker in [worker for worker in workers if self.standin.may_accept(hit_id, worker)][:2]:
                if self.standin.may_accept(hit_id, worker):
                    yield self.standin.accept(hit_id, worker)

    def hand_in(self, launch, assignment):
        worker = self.standin.assignments[assignment]["WorkerId"]
        self.said += [(worker, *answer) for answer in people.hand_in(self.standin, assignment, self.choose).items()]
        self.handed_in.append(assignment)

    def is_reviewed(self, assignment):
        return self.standin.assignments[assignment]["AssignmentStatus"] != "Submitted"

    def duplicates(self, launch):
        """Each HIT on the service must be the one HIT that a row of ours names."""
        remote = Counter((hit["RequesterAnnotation"], hit_id) for hit_id, hit in self.standin.hits.items())
        return list(remote - Counter(launch.hits.values_list("token", "remote_id")))


class ProlificMarket(Market):
    channel = "prolific"
    terms = {}
    operations = list(ROUTES.values())
    made_after_losing = {"list_studies": "create_study", "get_submission": "pay_bonus"}

    def begin(self, launch):
        while launch.remote_id and self.standin.has_room(launch.remote_id):
            yield self.standin.start(launch.remote_id, f"person{len(self.standin.submissions)}")[0]

    def hand_in(self, launch, submission_id):
        work = self.standin.submissions[submission_id]
        for _ in range(3):  # They reload the page when it fails.
            with contextlib.suppress(InputError):
                submission = arrive(launch, work["participant"], launch.remote_id, submission_id)
                answers = people.label_visit(submission, self.choose).items()
                self.said += [(work["participant"], *answer) for answer in answers]
                self.standin.complete(submission_id, launch.completion_code)
                self.handed_in.append(submission_id)
                return

    def is_reviewed(self, submission_id):
        return self.standin.submissions[submission_id]["status"] != "AWAITING REVIEW"

    def duplicates(self, launch):
        return [study_id for study_id in self.standin.studies if study_id != launch.remote_id]
