"""What is labeled, and the verdict on it. Columns have database defaults, since `insert_rows` bypasses Python's."""

from django.conf import settings
from django.db import models
from django.db.models import Case, F, Q, Value, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from labeling.corpus.doubt import DOUBT
from labeling.studies.models import Study


class Source(models.Model):
    """One import. Its rows are written while it is hidden, and appear all at once when `published` is set."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="sources")
    name = models.CharField(max_length=255)
    kind = models.CharField(max_length=20, help_text="items, votes or log")
    digest = models.CharField(max_length=64, blank=True)
    published = models.BooleanField(default=False)
    report = models.JSONField(default=dict, help_text="Counts of what was read, added and dropped.")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


def shown(study: Study, field: str = "source") -> Q:
    """Rows that no unfinished import holds. Published ids are listed, so an import that starts later is hidden too."""
    published = Source.objects.filter(study=study, published=True).values("pk")
    return Q(**{f"{field}__isnull": True}) | Q(**{f"{field}__in": published})


class ItemQuerySet(models.QuerySet["Item"]):
    def of(self, study: Study) -> "ItemQuerySet":
        """Always start here: it leaves out unfinished imports."""
        return self.filter(shown(study), study=study)

    def originals(self) -> "ItemQuerySet":
        return self.filter(duplicate_of=None)

    def unbatched(self) -> "ItemQuerySet":
        return self.originals().filter(task=None, gold=None)


class Item(models.Model):
    class Kind(models.TextChoices):
        TEXT = "text"
        URL = "url", "URL"
        QUERY = "query"
        CLUSTER = "cluster"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="+")
    source = models.ForeignKey(Source, null=True, on_delete=models.CASCADE, related_name="items")
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.TEXT, db_default=Kind.TEXT)
    external_id = models.TextField()
    text = models.TextField(help_text="Exactly as imported: the post, the query or the URL.")
    time = models.DateTimeField(null=True)
    place = models.TextField(default="", db_default="")
    extra = models.JSONField(null=True, help_text="The file's other columns.")
    fingerprint = models.BigIntegerField(null=True, help_text="Shared by duplicates and near-duplicates.")
    duplicate_of = models.ForeignKey("self", null=True, on_delete=models.CASCADE, related_name="+", db_index=False)
    in_population = models.BooleanField(default=True, db_default=True, help_text="The random share can draw it.")
    rank = models.IntegerField(null=True, help_text="Its best S-PPR rank in any region; 0 is the top.")
    gold = models.CharField(max_length=200, null=True, help_text="Its known class, if it tests annotators.")

    objects = ItemQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "external_id", "kind"], name="one_item_per_id")]
        indexes = [
            models.Index(fields=["study", "id"], condition=Q(gold__isnull=False), name="gold_items"),
            models.Index(fields=["duplicate_of"], condition=Q(duplicate_of__isnull=False), name="duplicate_items"),
        ]

    def __str__(self) -> str:
        return self.text[:80]


class Withheld(models.Model):
    """An item under the privacy floors. See `withholding`."""

    item = models.OneToOneField(Item, primary_key=True, on_delete=models.CASCADE, related_name="withheld")

    def __str__(self) -> str:
        return f"Withheld item {self.pk}"


class Screening(models.Model):
    """The privacy floors that a study's items were last held against. Only a study with a private log has one."""

    study = models.OneToOneField(Study, primary_key=True, on_delete=models.CASCADE, related_name="+")
    floors = models.JSONField()

    def __str__(self) -> str:
        return f"Screening of study {self.pk}"


class LabelQuerySet(models.QuerySet["Label"]):
    def of(self, study: Study) -> "LabelQuerySet":
        return self.filter(study=study)

    def by_people(self) -> "LabelQuerySet":
        return self.filter(source__in=["adjudicator", "consensus"])


class Label(models.Model):
    """Each source writes only its own columns. The database ranks them into `value`, `source` and `confidence`."""

    item = models.OneToOneField(Item, primary_key=True, on_delete=models.CASCADE, related_name="label")
    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="+")
    adjudicated = models.CharField(max_length=200, null=True)
    rule = models.CharField(max_length=200, null=True)
    consensus = models.CharField(max_length=200, null=True)
    consensus_confidence = models.FloatField(null=True)
    votes = models.IntegerField(default=0, db_default=0)
    disagreement = models.FloatField(null=True, help_text="The share of its pairs of votes that differ.")
    model = models.CharField(max_length=200, null=True, help_text="The class that a model gives it.")
    model_confidence = models.FloatField(null=True)
    score = models.FloatField(null=True, help_text="A model's probability of the positive class.")
    value = models.GeneratedField(
        expression=Coalesce("adjudicated", "rule", "consensus", "model"),
        output_field=models.CharField(max_length=200, null=True),
        db_persist=True,
    )
    source = models.GeneratedField(
        expression=Case(
            When(adjudicated__isnull=False, then=Value("adjudicator")),
            When(rule__isnull=False, then=Value("rule")),
            When(consensus__isnull=False, then=Value("consensus")),
            When(model__isnull=False, then=Value("model")),
        ),
        output_field=models.CharField(max_length=12, null=True),
        db_persist=True,
    )
    confidence = models.GeneratedField(
        expression=Case(
            When(Q(adjudicated__isnull=False) | Q(rule__isnull=False), then=Value(1.0)),
            When(consensus__isnull=False, then=F("consensus_confidence")),
            When(model__isnull=False, then=F("model_confidence")),
        ),
        output_field=models.FloatField(null=True),
        db_persist=True,
    )
    doubt = models.GeneratedField(expression=DOUBT, output_field=models.FloatField(null=True), db_persist=True)

    objects = LabelQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["study", "-doubt", "item"], condition=Q(doubt__isnull=False), name="in_doubt")]

    def __str__(self) -> str:
        return f"Label of item {self.pk}"


class Batch(models.Model):
    class State(models.TextChoices):
        BUILDING = "building"
        PROPOSED = "proposed"
        OPEN = "open"
        PAUSED = "paused"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="batches")
    number = models.PositiveIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.BUILDING)
    note = models.CharField(max_length=300, blank=True, help_text="How its items were chosen.")
    reasons = models.JSONField(default=dict, help_text="How many items each reason gave it.")
    run_number = models.PositiveIntegerField(null=True, help_text="The run that proposed it.")
    created_at = models.DateTimeField(default=timezone.now)
    completed_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "batches"
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_batch_per_number")]

    def __str__(self) -> str:
        return f"Batch {self.number}"

    def get_absolute_url(self) -> str:
        return f"{self.study.get_absolute_url()}batches/{self.number}/"

    @property
    def size(self) -> int:
        return sum(self.reasons.values())


class Reason(models.TextChoices):
    RANKED = "ranked"
    UNCERTAIN = "uncertain"
    RANDOM = "random"
    GOLD = "gold"
    CHECK = "check"  # To measure a seed rule's or a model's precision.


class Task(models.Model):
    """An item's place in a batch, with its quota. Annotators meet a batch's tasks in the order of their ids."""

    batch = models.ForeignKey(Batch, on_delete=models.CASCADE, related_name="tasks")
    item = models.OneToOneField(Item, on_delete=models.CASCADE, related_name="task")
    reason = models.CharField(max_length=10, choices=Reason)
    full_overlap = models.BooleanField(help_text="It is due all of the study's votes, whatever the first ones say.")
    wanted = models.PositiveSmallIntegerField(help_text="Votes to get. Change it with `desk.quotas.want_votes`.")
    needed = models.PositiveSmallIntegerField(help_text="Answers to ask for, with replacements and tie-breaks.")
    taken = models.PositiveSmallIntegerField(default=0, db_default=0, help_text="Counted answers and live leases.")
    counted = models.PositiveSmallIntegerField(default=0, db_default=0)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(counted__lte=F("taken"), taken__lte=F("needed")), name="never_more_answers_than_needed"
            )
        ]
        indexes = [
            models.Index(fields=["batch", "id"], condition=Q(taken__lt=F("needed")), name="tasks_with_room"),
            models.Index(fields=["batch"], condition=Q(counted__lt=F("needed")), name="unfinished_tasks"),
        ]

    def __str__(self) -> str:
        return f"Task {self.pk}"


class Draw(models.Model):
    """An item of the random share. It may have been labeled before it was drawn; it belongs to the sample even so."""

    item = models.OneToOneField(Item, primary_key=True, on_delete=models.CASCADE, related_name="draw")
    batch = models.ForeignKey(Batch, on_delete=models.CASCADE, related_name="draws")
    population = models.PositiveIntegerField(help_text="The size of its stratum: the drawable items of its import.")
    probability = models.FloatField(help_text="Its inclusion probability, when it was drawn.")

    def __str__(self) -> str:
        return f"Draw of item {self.pk}"
