from datetime import timedelta

from django.utils import timezone

from labeling.jobs.progress import Progress
from labeling.jobs.queue import enqueue
from labeling.jobs.registry import job
from labeling.quality.models import Report
from labeling.studies.models import Study

# A large study's refresh waits this many times its own length, to leave the processor to those who are answering.
REST = 4
QUICK_SECONDS = 0.3


@job("quality.refresh", "Update labels and agreement", quiet=True)
def refresh_labels(progress: Progress, study_id: int) -> None:
    from labeling.quality.refresh import refresh

    if wait := seconds_to_rest(study_id):
        enqueue("quality.refresh", study_id, delay=wait)
    else:
        refresh(Study.objects.get(pk=study_id))


def seconds_to_rest(study_id: int) -> float:
    last = Report.objects.filter(study_id=study_id, seconds__gt=QUICK_SECONDS).defer("figures").first()
    if last is None:
        return 0
    return max(0, (last.updated_at + timedelta(seconds=REST * last.seconds) - timezone.now()).total_seconds())
