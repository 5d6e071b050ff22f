from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request

from labeling.api import webhooks
from labeling.api.models import EVENTS, Delivery, Webhook
from labeling.api.routing import Input, route
from labeling.studies.access import Can
from labeling.studies.models import Study, audit


class WebhookSerializer(serializers.ModelSerializer):
    class Meta:
        model = Webhook
        fields = ["id", "url", "events"]


class NewWebhookSerializer(serializers.ModelSerializer):
    class Meta:
        model = Webhook
        fields = ["id", "url", "events", "secret"]


class Subscription(Input):
    url = serializers.URLField(max_length=500)
    events = serializers.ListField(child=serializers.ChoiceField(EVENTS), default=list(EVENTS), min_length=1)


class DeliverySerializer(serializers.ModelSerializer):
    class Meta:
        model = Delivery
        fields = ["uid", "payload", "attempts", "outcome", "delivered_at"]


@route("GET", "webhooks/", Can.MANAGE, returns=WebhookSerializer, paged=True)
def list_webhooks(request: Request, study: Study) -> QuerySet[Webhook]:
    return study.webhooks.all()


@route("POST", "webhooks/", Can.MANAGE, takes=Subscription, returns=NewWebhookSerializer, status=201)
def add_webhook(request: Request, study: Study, url: str, events: list[str]) -> Webhook:
    """Its signing secret is shown only in this reply."""
    return webhooks.subscribe(study, request.user, url, events)


@route("DELETE", "webhooks/<int:id>/", Can.MANAGE)
def remove_webhook(request: Request, study: Study, id: int) -> None:
    get_object_or_404(study.webhooks, pk=id).delete()
    audit(study, request.user, "Removed a webhook", f"Webhook {id}")


@route("GET", "webhooks/<int:id>/deliveries/", Can.MANAGE, returns=DeliverySerializer, paged=True)
def list_deliveries(request: Request, study: Study, id: int) -> QuerySet[Delivery]:
    return get_object_or_404(study.webhooks, pk=id).deliveries.all()
