from typing import Any

from labeling.imports.models import Upload
from labeling.imports.uploads import clear_old_uploads, run_import
from labeling.jobs.progress import Progress
from labeling.jobs.registry import job


@job("imports.import_file", "Import a file", heavy=True, lane="corpus")
def import_file(progress: Progress, study_id: int, upload_id: int) -> dict[str, Any]:
    return run_import(Upload.objects.get(pk=upload_id), progress)


@job("imports.clear_uploads", "Clear old uploads", quiet=True, every=3600)
def clear_uploads(progress: Progress, study_id: None) -> None:
    clear_old_uploads()
