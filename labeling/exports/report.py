"""The study report: one HTML file on what was asked, who answered, and what came of it."""

from collections.abc import Iterator

from django.template.loader import render_to_string
from django.utils import timezone

from labeling.exports.facts import gather
from labeling.exports.methods import consensus_rule, methods_paragraph
from labeling.exports.scope import Scope
from labeling.search.library import floors


def report_page(scope: Scope) -> Iterator[bytes]:
    study, facts = scope.study, gather(scope)
    context = {
        "study": study,
        "spec": study.spec,
        "facts": facts,
        "exclusions": facts.exclusions.most_common(),
        "rule": consensus_rule(study.spec),
        "methods": methods_paragraph(study, facts),
        "floors": floors(study) if study.spec.kind == "search" else None,
        "now": timezone.now(),
    }
    yield render_to_string("exports/report.html", context).encode()
