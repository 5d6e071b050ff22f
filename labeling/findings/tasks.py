from typing import Any

from django.utils.module_loading import autodiscover_modules

from labeling.findings.running import JOB, run_analysis
from labeling.jobs.progress import Progress
from labeling.jobs.registry import job
from labeling.studies.models import Study

autodiscover_modules("analyses")


@job(JOB, "Run an analysis", heavy=True)
def analyse(progress: Progress, study_id: int, analysis: str, parameters: dict[str, Any]) -> dict[str, Any]:
    finding = run_analysis(Study.objects.get(pk=study_id), analysis, parameters, progress)
    return {"message": " ".join(finding.notes[:1]), "url": finding.get_absolute_url(), "finding": finding.pk}
