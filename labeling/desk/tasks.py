from typing import Any

from labeling.corpus.batches import create_random_batch
from labeling.desk.leases import expire_leases
from labeling.desk.models import Answer
from labeling.desk.quotas import settle_answered
from labeling.jobs.progress import Progress
from labeling.jobs.registry import job
from labeling.studies.models import Study


@job("desk.expire_leases", "Free expired leases", quiet=True, every=15)
def expire(progress: Progress, study_id: None) -> None:
    expire_leases()


@job("desk.random_batch", "Draw a random batch", lane="corpus")
def random_batch(progress: Progress, study_id: int, size: int) -> dict[str, Any]:
    batch = create_random_batch(Study.objects.get(pk=study_id), size)
    return {"message": f"{batch} has {batch.size:,} items and is ready to open.", "url": batch.get_absolute_url()}


@job("desk.resettle", "Apply the changed study to open items", quiet=True, on="study.changed")
def resettle(progress: Progress, study_id: int, changed: list[str]) -> None:
    if {"questions", "consensus", "overlap", "positive"} & set(changed):
        study = Study.objects.get(pk=study_id)
        settle_answered(study, Answer.objects.of(study))
