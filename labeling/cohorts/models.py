from django.db import models
from django.db.models import F, Q

from labeling.corpus.models import Item
from labeling.studies.models import Study

LONGEST_NAME = 100


class Subcategory(models.Model):
    """A category is only a name that subcategories share."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="subcategories")
    category = models.CharField(max_length=LONGEST_NAME)
    name = models.CharField(max_length=LONGEST_NAME)

    class Meta:
        verbose_name_plural = "subcategories"
        ordering = ["category", "name"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_subcategory_per_name")]

    def __str__(self) -> str:
        return self.name


class ClusterQuerySet(models.QuerySet["Cluster"]):
    def of(self, study: Study) -> "ClusterQuerySet":
        """Always start here: it leaves out the clusters that were split or replaced."""
        return self.filter(study=study, retired=False)

    def unfiled(self) -> "ClusterQuerySet":
        return self.filter(first=None, second=None)

    def filed(self) -> "ClusterQuerySet":
        return self.exclude(first=None, second=None)


class Cluster(models.Model):
    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="+")
    key = models.CharField(max_length=LONGEST_NAME, help_text="Its id in pages and files.")
    item = models.OneToOneField(
        Item, null=True, on_delete=models.SET_NULL, related_name="cluster",
        help_text="Its item in the companion study. An imported cluster has none.",
    )  # fmt: skip
    size = models.PositiveBigIntegerField(help_text="Its number of URLs. An import may list only some of them.")
    clicks = models.PositiveBigIntegerField()
    queries = models.JSONField(default=list, help_text="Its top queries, each with its number of users in the log.")
    description = models.TextField(blank=True)
    first = models.ForeignKey(Subcategory, null=True, on_delete=models.SET_NULL, related_name="+")
    second = models.ForeignKey(Subcategory, null=True, on_delete=models.SET_NULL, related_name="+")
    retired = models.BooleanField(default=False, help_text="Split or replaced, and kept for the answers about it.")

    objects = ClusterQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "key"], condition=Q(retired=False), name="one_cluster_per_key"),
            models.CheckConstraint(condition=~Q(first=F("second")), name="two_different_subcategories"),
        ]

    def __str__(self) -> str:
        return f"Cluster {self.key}"


class ClusterUrl(models.Model):
    cluster = models.ForeignKey(Cluster, on_delete=models.CASCADE, related_name="urls")
    url = models.TextField()
    clicks = models.PositiveBigIntegerField()
    users = models.PositiveBigIntegerField(null=True, help_text="Empty if an import did not say.")

    def __str__(self) -> str:
        return self.url
