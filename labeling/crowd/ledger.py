"""The ledger as people read it. Workers appear under their pseudonyms."""

from typing import Any

from django.db.models import QuerySet

from labeling.crowd.models import Payment
from labeling.studies.models import Study

COLUMNS = ["payment", "time", "launch", "annotator", "kind", "state", "amount_cents", "fee_cents", "currency", "note"]


def ledger(study: Study) -> QuerySet[Payment]:
    payments = Payment.objects.filter(launch__study=study).order_by("-pk")
    return payments.select_related("launch__batch", "submission__annotator").defer(
        "launch__document", "submission__raw"
    )


def ledger_row(payment: Payment) -> dict[str, Any]:
    launch = payment.launch
    what = (payment.pk, payment.created_at, str(launch), payment.submission.annotator.name, payment.kind, payment.state)
    return dict(zip(COLUMNS, (*what, payment.amount, payment.fee, launch.currency, payment.note), strict=True))
