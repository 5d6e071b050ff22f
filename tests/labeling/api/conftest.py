import pytest
from django.core.cache import cache

from tests.installation import free_port
from tests.labeling.api.clients import api_client


@pytest.fixture(autouse=True)
def no_marketplace(monkeypatch):
    """A quote asks for a balance. It finds a closed port on this machine."""
    for name in ("TALLYLOOP_MTURK_ENDPOINT", "TALLYLOOP_PROLIFIC_ENDPOINT"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    cache.clear()


@pytest.fixture
def api(owner):
    return api_client(owner)
