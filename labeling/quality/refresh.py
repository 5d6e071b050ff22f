"""Bring everything that is derived from a study's votes up to date. This module loads pandas: import it late."""

import time

import pandas as pd
from filelock import FileLock

from labeling.desk.batches import complete_batches
from labeling.desk.changes import revision_of
from labeling.quality.ballots import due_answers, read_answers, read_gold, read_tasks, without_excluded
from labeling.quality.figures import build_report
from labeling.quality.models import Report
from labeling.quality.routing import finished_unseen, route
from labeling.quality.standings import estimated_accuracy, exclude_by_rule, measure, save_standings
from labeling.quality.verdicts import fit_study, form_consensus, read_labels, save_consensus
from labeling.studies.models import Study
from models_ml.votes.table import encode


def refresh(study: Study) -> Report:
    """Exclusions, labels, extra votes, annotators' figures and the report. With nothing new, it is one look-up."""
    with FileLock(study.folder / "refresh.lock"):
        revision = revision_of(study)
        if report := Report.objects.filter(study=study, revision=revision).first():
            return report
        started = time.monotonic()
        # The revision counts changes to the study file too, so the file must be no older than the revision.
        study.refresh_from_db(fields=["document"])
        tasks, answers = read_tasks(study), read_answers(study)
        while exclude_by_rule(study, without_excluded(study, answers), tasks):
            revision = revision_of(study)
            tasks, answers = read_tasks(study), read_answers(study)
        figures = recompute(study, tasks, answers)
        if not finished_unseen(study, tasks):
            complete_batches(study)
        stored = {"revision": revision, "figures": figures, "seconds": time.monotonic() - started}
        return Report.objects.update_or_create(study=study, defaults=stored)[0]


def recompute(study: Study, tasks: pd.DataFrame, answers: pd.DataFrame) -> dict:
    valid, gold, stored = without_excluded(study, answers), read_gold(study), read_labels(study)
    votes = encode(valid, study.spec.classes)
    known = votes.known_classes(gold)
    fit = fit_study(study, votes, known)
    consensus = form_consensus(study, votes, fit, known, tasks)
    save_consensus(study, consensus, stored)
    route(study, votes, fit, tasks, settled=stored.index[stored["adjudicated"].notna() | stored["rule"].notna()])

    standings = measure(study, valid, tasks, gold).assign(accuracy=estimated_accuracy(votes, fit))
    if len(valid) < len(answers):
        standings = pd.concat([standings, measure(study, answers, tasks, gold).drop(standings.index)])
    save_standings(study, standings)

    labels = consensus.join(stored["adjudicated"].dropna(), how="outer")
    return build_report(study, due_answers(study, valid, tasks), tasks, labels)
