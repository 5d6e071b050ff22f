from pathlib import Path

from django.db import models
from django.utils import timezone

from labeling.corpus.models import Batch
from labeling.studies.models import Study


class Run(models.Model):
    """One training of a model. It is shown only once it has finished."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="runs")
    number = models.PositiveIntegerField()
    model = models.CharField(max_length=60, blank=True)
    seed = models.PositiveIntegerField()
    labels = models.PositiveIntegerField(default=0, help_text="How many labels it had.")
    scores = models.JSONField(default=dict, help_text='The headline held-out scores, such as {"AUC": 0.91}.')
    details = models.JSONField(default=dict, help_text="Whatever else its page shows.")
    notes = models.JSONField(default=list, help_text="Sentences that the user should read.")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_run_per_number")]

    def __str__(self) -> str:
        return f"Run {self.number}"

    def get_absolute_url(self) -> str:
        return f"{self.study.get_absolute_url()}runs/{self.number}/"

    @property
    def folder(self) -> Path:
        folder = self.study.folder / "runs" / str(self.number)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @property
    def batch(self) -> Batch | None:
        """The batch that it proposed, unless that was declined."""
        return self.study.batches.exclude(state=Batch.State.BUILDING).filter(run_number=self.number).first()
