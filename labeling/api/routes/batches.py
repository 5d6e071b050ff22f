from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request

from labeling.api.routes.jobs import STARTS_JOB
from labeling.api.routing import Input, route
from labeling.corpus.models import Batch
from labeling.desk.batches import change_batch, listed_batches
from labeling.jobs.models import Job
from labeling.jobs.queue import enqueue
from labeling.studies.access import Can
from labeling.studies.models import Study


class BatchSerializer(serializers.ModelSerializer):
    size = serializers.IntegerField()
    left = serializers.IntegerField(help_text="Items that need more answers.")

    class Meta:
        model = Batch
        fields = ["number", "state", "size", "left", "reasons", "note", "run_number", "created_at", "completed_at"]


class RandomBatch(Input):
    size = serializers.IntegerField(min_value=1, max_value=10_000_000)


class BatchChange(Input):
    action = serializers.ChoiceField(["open", "pause", "decline"], help_text="open accepts or resumes it.")


@route("GET", "batches/", Can.READ, returns=BatchSerializer, paged=True)
def list_batches(request: Request, study: Study) -> QuerySet[Batch]:
    return listed_batches(study)


@route("POST", "batches/", Can.MANAGE, takes=RandomBatch, **STARTS_JOB)
def propose_random_batch(request: Request, study: Study, size: int) -> Job:
    return enqueue("desk.random_batch", study.pk, user=request.user, size=size)


@route("GET", "batches/<int:number>/", Can.READ, returns=BatchSerializer)
def get_batch(request: Request, study: Study, number: int) -> Batch:
    return get_object_or_404(listed_batches(study), number=number)


@route("POST", "batches/<int:number>/", Can.MANAGE, takes=BatchChange)
def act_on_batch(request: Request, study: Study, number: int, action: str) -> None:
    change_batch(get_batch(request, study, number), request.user, action)
