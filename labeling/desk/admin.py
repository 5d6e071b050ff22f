from functools import partial
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from labeling.corpus.admin import BatchAdmin
from labeling.corpus.models import Batch
from labeling.corpus.withholding import showable_in_any_study
from labeling.desk.batches import change_batch
from labeling.desk.models import Annotator, Answer
from labeling.studies.admin import StudyRowsAdmin, as_owner


@admin.register(Annotator)
class AnnotatorAdmin(StudyRowsAdmin):
    list_display = ["name", "study", "channel", "answered", "excluded_at"]
    exclude = ["external_id"]


@admin.register(Answer)
class AnswerAdmin(StudyRowsAdmin):
    list_display = ["item", "annotator", "choice", "counted", "study", "created_at"]
    exclude = ["key"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(showable_in_any_study("item")).exclude(source__published=False)


@admin.action(description="Open for labeling")
def open_batches(model_admin: Any, request: HttpRequest, batches: QuerySet[Batch]) -> None:
    for batch in batches:
        as_owner(request, batch.study, partial(change_batch, batch, request.user, "open"))


@admin.action(description="Pause")
def pause_batches(model_admin: Any, request: HttpRequest, batches: QuerySet[Batch]) -> None:
    for batch in batches:
        as_owner(request, batch.study, partial(change_batch, batch, request.user, "pause"))


BatchAdmin.actions += [open_batches, pause_batches]
