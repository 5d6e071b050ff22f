import secrets
import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from labeling.studies.models import Study

EVENTS = ("batch.complete", "run.finished")


class Token(models.Model):
    """It acts as its user, with their roles. Only its hash is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)
    hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    used_on = models.DateField(null=True)

    def __str__(self) -> str:
        return self.name


class Webhook(models.Model):
    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="webhooks")
    url = models.CharField(max_length=500)
    events = models.JSONField()
    secret = models.CharField(max_length=64, default=secrets.token_hex)

    def __str__(self) -> str:
        return f"Webhook {self.pk}"


class Delivery(models.Model):
    webhook = models.ForeignKey(Webhook, on_delete=models.CASCADE, related_name="deliveries")
    uid = models.UUIDField(default=uuid.uuid4, help_text="The same on every attempt, so a receiver can drop repeats.")
    payload = models.JSONField()
    attempts = models.PositiveSmallIntegerField(default=0)
    outcome = models.CharField(max_length=300, blank=True)
    delivered_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"Delivery {self.uid}"
