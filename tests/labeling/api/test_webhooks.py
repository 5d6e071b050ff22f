import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address

import pytest

from labeling.api.models import Delivery
from labeling.jobs.running import run_queued
from labeling.quality.refresh import refresh
from tests.fixtures import add_batch, vote


@pytest.fixture
def receiver():
    """It fails the first call and takes the rest."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(500 if len(calls) == 1 else 204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port, calls
        server.shutdown()


def complete_a_batch(study):
    [item] = add_batch(study, 1)
    for name in "abc":
        vote(item, name, "yes")
    refresh(study)
    run_queued()


def test_a_complete_batch_is_signed_and_sent_until_it_arrives(study, api, receiver, settings):
    port, calls = receiver
    settings.WEBHOOK_NETWORKS = ["127.0.0.1/32"]
    secret = api.send("post", "webhooks/", {"url": f"http://127.0.0.1:{port}/hook"}).json()["secret"]
    complete_a_batch(study)

    (_, first), (headers, body) = calls
    assert first == body and json.loads(body).items() >= {"event": "batch.complete", "batch": 1}.items()
    signed = headers["Tallyloop-Timestamp"].encode() + b"." + body
    assert headers["Tallyloop-Signature"] == hmac.new(secret.encode(), signed, "sha256").hexdigest()
    assert Delivery.objects.get().delivered_at
    assert secret not in api.send("get", "webhooks/").text


def test_a_private_address_is_refused_even_behind_a_name(study, api, receiver, monkeypatch):
    port, calls = receiver
    assert "not a public address" in api.send("post", "webhooks/", {"url": f"http://127.0.0.1:{port}/"}).text
    monkeypatch.setattr("models_ml.addresses.resolve", lambda host: [ip_address("127.0.0.1")])
    api.send("post", "webhooks/", {"url": f"http://hooks.example:{port}/"})
    complete_a_batch(study)
    assert calls == []
    assert "not a public address" in Delivery.objects.get().outcome
