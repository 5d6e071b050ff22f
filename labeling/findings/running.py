"""Starting an analysis, and running it."""

from typing import Any

from labeling.findings.forms import AnalysisForm
from labeling.findings.models import Finding
from labeling.findings.registry import Analysis, analysis_named
from labeling.findings.results import store_finding
from labeling.jobs.models import Job
from labeling.jobs.progress import Progress
from labeling.jobs.queue import enqueue
from labeling.jobs.running import Echo, run_here
from labeling.studies.access import require
from labeling.studies.models import Study
from models_ml.errors import InputError

JOB = "findings.analyse"


def start_analysis(study: Study, name: str, parameters: dict[str, Any], user: Any = None) -> Job:
    """Checks the parameters and queues the job, whose result names the `finding`."""
    _check_request(study, name, parameters, user)
    return enqueue(JOB, study.pk, user=user, analysis=name, parameters=parameters)


def analyse_here(
    study: Study, name: str, parameters: dict[str, Any], user: Any = None, echo: Echo | None = None
) -> Finding:
    """The same in this process, for commands and the demo."""
    _check_request(study, name, parameters, user)
    job = run_here(JOB, study.pk, user=user, echo=echo, analysis=name, parameters=parameters)
    return study.findings.get(pk=job.result["finding"])


def run_analysis(study: Study, name: str, parameters: dict[str, Any], progress: Progress) -> Finding:
    analysis = analysis_named(study, name)
    form = checked_form(study, analysis, parameters)
    progress(0.05, analysis.title)
    report = analysis.function(study, form.opened(), progress)
    progress(0.9, "Drawing")
    used = {key: form.data[key] for key in form.fields if form.data[key] not in (None, "", [])}
    return store_finding(study, name, analysis.title, report, used, progress.job.user)


def _check_request(study: Study, name: str, parameters: dict[str, Any], user: Any) -> None:
    analysis = analysis_named(study, name)
    if user:
        require(study, user, analysis.ability)
    checked_form(study, analysis, parameters)


def checked_form(study: Study, analysis: Analysis, parameters: dict[str, Any]) -> AnalysisForm:
    form = analysis.form(study, parameters)
    if unknown := parameters.keys() - form.fields.keys():
        raise InputError(f"{analysis.name} has no parameter {min(unknown)}. It has {', '.join(form.fields) or 'none'}.")
    if not form.is_valid():
        raise InputError(" ".join(f"{name}: {error}" for name, errors in form.errors.items() for error in errors))
    return form
