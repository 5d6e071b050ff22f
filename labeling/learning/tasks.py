from typing import Any

from labeling.jobs.progress import Progress
from labeling.jobs.registry import job
from labeling.learning import runs
from labeling.studies.models import Study


@job("learning.retrain", "Retrain and propose next batch", heavy=True, lane="corpus")
def retrain(progress: Progress, study_id: int) -> dict[str, Any]:
    run = runs.retrain(Study.objects.get(pk=study_id), progress)
    return {"message": f"{run} has finished.", "url": run.get_absolute_url(), "run": run.number}
