"""The kinds of analysis. Each subject registers its own in its `analyses.py`, which must be quick to import."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from labeling.findings.forms import AnalysisForm
from labeling.jobs.progress import Progress
from labeling.studies.access import Can
from labeling.studies.models import Study
from models_ml.errors import InputError

if TYPE_CHECKING:
    from models_ml.estimates.report import Report

Options = dict[str, Any]
Function = Callable[[Study, Options, Progress], "Report"]


@dataclass(frozen=True)
class Analysis:
    name: str
    title: str
    description: str
    form: type[AnalysisForm]
    function: Function
    kind: str | None
    section: str
    ability: Can


ANALYSES: dict[str, Analysis] = {}


def analysis(
    name: str,
    title: str,
    form: type[AnalysisForm],
    *,
    kind: str | None = None,
    section: str = "Estimate",
    ability: Can = Can.READ,
) -> Callable[[Function], Function]:
    """Register `function(study, options, progress)`, whose docstring tells users what it does.

    It runs in a heavy job. `options` is the form's cleaned data, with each chosen table opened as a Sheet.
    `kind` limits it to text or search studies, and `section` is its heading on the page. One that changes
    the study needs a higher `ability`.
    """

    def register(function: Function) -> Function:
        description = " ".join((function.__doc__ or "").split())
        ANALYSES[name] = Analysis(name, title, description, form, function, kind, section, ability)
        return function

    return register


def analyses_of(study: Study) -> list[Analysis]:
    return [entry for entry in ANALYSES.values() if entry.kind in (None, study.spec.kind)]


def analysis_named(study: Study, name: str) -> Analysis:
    known = {entry.name: entry for entry in analyses_of(study)}
    if name not in known:
        raise InputError(f"This study has no analysis “{name}”. Choose from {', '.join(known)}.")
    return known[name]
