"""Fixtures that point every marketplace client at a stand-in on loopback, with dummy keys."""

import pytest
from django.utils import timezone

from labeling.crowd import remote
from tests.standins.mturk import MTurkStandIn
from tests.standins.prolific import ProlificStandIn
from tests.standins.server import Clock


@pytest.fixture(scope="session")
def standins():
    servers = MTurkStandIn(), ProlificStandIn()
    yield servers
    for server in servers:
        server.close()


@pytest.fixture(autouse=True)
def clock(standins, monkeypatch):
    """Being automatic, it leaves no test a way to a real service."""
    return point_clients_at(standins, monkeypatch)


def point_clients_at(standins, monkeypatch):
    """Returns the one clock that Tallyloop and the stand-ins then share."""
    clock = Clock()
    monkeypatch.setattr(timezone, "now", clock.now)
    monkeypatch.setattr(remote, "BACKOFF_SECONDS", (0, 0, 0, 0))
    monkeypatch.delenv("AWS_SESSION_TOKEN", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for server in standins:
        server.reset()
        server.clock = clock
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
    return clock


@pytest.fixture
def mturk(standins):
    return standins[0]


@pytest.fixture
def prolific(standins):
    return standins[1]
