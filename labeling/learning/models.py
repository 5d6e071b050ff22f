from pathlib import Path

from django.db import models
from django.utils import timezone

from labeling.corpus.models import Batch
from labeling.studies.models import Study


class RunQuerySet(models.QuerySet["Run"]):
    def finished(self) -> "RunQuerySet":
        return self.filter(finished_at__isnull=False).order_by("number")

    def in_use(self) -> "Run | None":
        return self.finished().filter(promoted_at__isnull=False).order_by("promoted_at").last()

    def behind_scores(self) -> "Run | None":
        """The run that gave every text its `Label.score`. Without one, those scores are missing or mixed."""
        return self.filter(labeled_corpus_at__isnull=False).first()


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
    promoted_at = models.DateTimeField(null=True, help_text="When it became the study's model. The latest is in use.")
    labeled_corpus_at = models.DateTimeField(null=True, help_text="Set while every text's score is this run's.")

    objects = RunQuerySet.as_manager()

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

    def model_path(self, distilled: bool = False) -> Path:
        return self.folder / ("distilled.npz" if distilled else "model.npz")

    def held_out_path(self, distilled: bool = False) -> Path:
        return self.folder / ("distilled-held-out.parquet" if distilled else "held-out.parquet")

    @property
    def batch(self) -> Batch | None:
        """The batch that it proposed, unless that was declined."""
        return self.study.batches.exclude(state=Batch.State.BUILDING).filter(run_number=self.number).first()
