"""The files that an owner can take away: the ledger, a payment sheet, and Mechanical Turk's template and input."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from labeling.crowd import ledger
from labeling.crowd.link.sheet import payment_sheet
from labeling.crowd.models import Launch
from labeling.crowd.mturk import files
from labeling.studies.access import Can, study_view
from labeling.studies.models import Study


@study_view(Can.MANAGE)
def ledger_file(request: HttpRequest, study: Study) -> HttpResponse:
    rows = [ledger.ledger_row(payment) for payment in ledger.ledger(study).reverse()]
    return as_csv(rows, f"{study.slug}-ledger.csv", ledger.COLUMNS)


@require_POST
@study_view(Can.MANAGE)
def sheet(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    return sheet_file(get_object_or_404(study.launches, pk=pk), request.user)


def sheet_file(launch: Launch, user: Any) -> HttpResponse:
    return as_csv(payment_sheet(launch, user), f"{launch.study.slug}-payments-{launch.pk}.csv")


@study_view(Can.MANAGE)
def mturk_template(request: HttpRequest, study: Study) -> HttpResponse:
    return template_file(study)


def template_file(study: Study) -> HttpResponse:
    return attachment(files.template(study.spec).encode(), "text/html", f"{study.slug}-template.html")


@study_view(Can.MANAGE)
def mturk_input(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    return input_file(study, number)


def input_file(study: Study, number: int) -> HttpResponse:
    rows = files.input_rows(get_object_or_404(study.batches, number=number))
    return as_csv(rows, f"{study.slug}-batch-{number}-input.csv")


def as_csv(rows: list[dict[str, Any]], name: str, columns: Sequence[str] | None = None) -> HttpResponse:
    import pandas as pd

    from models_ml.files.writing import stream_table

    return attachment(b"".join(stream_table([pd.DataFrame(rows, columns=columns)], "csv")), "text/csv", name)


def attachment(content: bytes, media_type: str, name: str) -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=name)
    return HttpResponse(content, f"{media_type}; charset=utf-8", headers={"Content-Disposition": disposition})
