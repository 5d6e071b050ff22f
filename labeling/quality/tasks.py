from labeling.jobs.progress import Progress
from labeling.jobs.registry import job
from labeling.studies.models import Study


@job("quality.refresh", "Update labels and agreement", quiet=True)
def refresh_labels(progress: Progress, study_id: int) -> None:
    from labeling.quality.refresh import refresh

    refresh(Study.objects.get(pk=study_id))
