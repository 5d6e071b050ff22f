from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone

from labeling.jobs.models import Job
from labeling.studies.models import Study

REPORT_NAME = "refused.csv"


class Upload(models.Model):
    """A file on its way in. It is kept only until it has been imported, since a raw log names its users."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    plan = models.JSONField(null=True, help_text="How it was last asked to be read.")
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    result = models.JSONField(null=True, help_text="Set once it has been imported: a message, and counts.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"{self.study.get_absolute_url()}import/{self.pk}/"

    @property
    def folder(self) -> Path:
        return self.study.folder / "uploads" / str(self.pk)

    @property
    def path(self) -> Path:
        return self.folder / "file"

    @property
    def report_path(self) -> Path:
        return self.folder / REPORT_NAME

    @property
    def is_running(self) -> bool:
        return self.job is not None and self.job.is_active
