"""Signed calls to an owner's server when a batch completes or a run finishes."""

import hmac
import json
import time
from ipaddress import ip_address, ip_network
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from labeling.api.models import Delivery, Webhook
from labeling.jobs.queue import enqueue
from labeling.studies.models import Study, audit
from models_ml.errors import InputError

MOST_WEBHOOKS = 10
RETRY_AFTER_SECONDS = (10, 60, 300, 1800, 7200, 43200)


def allowed_networks() -> list[Any]:
    return [ip_network(network) for network in settings.WEBHOOK_NETWORKS]


def subscribe(study: Study, user: Any, url: str, events: list[str]) -> Webhook:
    check_address(url)
    if study.webhooks.count() >= MOST_WEBHOOKS:
        raise InputError(f"A study can have {MOST_WEBHOOKS} webhooks.")
    webhook = study.webhooks.create(url=url, events=sorted(set(events)))
    audit(study, user, "Added a webhook", str(webhook))
    return webhook


def check_address(url: str) -> None:
    """What can be told without a look-up. A name is checked at each delivery, since its address can change."""
    import httpx

    from models_ml.addresses import RefusedAddress, checked_addresses

    try:
        address = httpx.URL(url)
        if address.scheme not in ("http", "https"):
            raise InputError("A webhook's address starts with http or https.")
        literal = ip_address("127.0.0.1" if address.host == "localhost" else address.host)
        checked_addresses(address.host, allowed_networks(), lambda host: [literal])
    except httpx.InvalidURL as error:
        raise InputError(f"That is not a web address: {error}") from error
    except RefusedAddress as error:
        raise InputError(f"{error} The operator can allow it with TALLYLOOP_WEBHOOK_NETWORKS.") from error
    except ValueError:
        return


@transaction.atomic
def notify(study: Study, event: str, **facts: Any) -> None:
    payload = {"event": event, "study": study.slug, "simulated": study.simulated, **facts}
    for webhook in study.webhooks.all():
        if event in webhook.events:
            enqueue("api.deliver", study.pk, delivery_id=webhook.deliveries.create(payload=payload).pk)


def signature(secret: str, sent_at: str, body: bytes) -> str:
    return hmac.new(secret.encode(), f"{sent_at}.".encode() + body, "sha256").hexdigest()


def deliver(delivery: Delivery) -> None:
    arrived, outcome = attempt(delivery)
    with transaction.atomic():
        changes = {"attempts": delivery.attempts + 1, "outcome": outcome[:300]}
        Delivery.objects.filter(pk=delivery.pk).update(**changes, delivered_at=timezone.now() if arrived else None)
        if not arrived and delivery.attempts < len(RETRY_AFTER_SECONDS):
            delay = RETRY_AFTER_SECONDS[delivery.attempts]
            enqueue("api.deliver", delivery.webhook.study_id, delay=delay, delivery_id=delivery.pk)


def attempt(delivery: Delivery) -> tuple[bool, str]:
    import httpx

    from models_ml.addresses import guarded_client

    body, sent_at = json.dumps({"id": str(delivery.uid), **delivery.payload}).encode(), str(int(time.time()))
    headers = {
        "Content-Type": "application/json",
        "Tallyloop-Timestamp": sent_at,
        "Tallyloop-Signature": signature(delivery.webhook.secret, sent_at, body),
    }
    try:
        with (
            guarded_client(allowed_networks()) as client,
            client.stream("POST", delivery.webhook.url, content=body, headers=headers) as reply,
        ):
            return reply.is_success, f"HTTP {reply.status_code}"
    except httpx.HTTPError as error:
        return False, str(error) or type(error).__name__
