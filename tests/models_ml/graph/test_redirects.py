import pytest

from models_ml.graph.redirects import check_redirect
from tests.standins.sites import INSIDE, running_sites


@pytest.fixture
def sites():
    with running_sites() as sites:
        yield sites


def check(sites, url):
    return check_redirect(url, sites.client(), max_distance=0.2)


def test_a_small_change_of_address_is_kept(sites):
    sites.outside.moves["/vaccine"] = "/vaccine/"
    url = f"{sites.public}/vaccine"
    assert check(sites, url) == ("kept", f"{url}/", 1 / len(url))


def test_a_page_that_now_leads_elsewhere_has_moved(sites):
    sites.outside.moves |= {"/vaccine/appointments": "/gone", "/gone": "/"}
    assert check(sites, f"{sites.public}/vaccine/appointments")[:2] == ("moved", f"{sites.public}/")


def test_a_private_target_is_refused_on_any_hop(sites):
    sites.outside.moves |= {"/a": "/b", "/b": sites.private, "/c": f"http://{INSIDE}:{sites.inside.server_port}/"}
    for url in (sites.private, f"{sites.public}/a", f"{sites.public}/c"):
        assert check(sites, url).outcome == "refused"
    assert sites.inside.requests == []


def test_loops_unknown_hosts_and_odd_addresses_are_unreachable(sites):
    sites.outside.moves |= {"/loop": "/loop", "/ftp": "ftp://site.example/", "/odd": "http://[broken/"}
    odd = ["http://unknown.example/", "http://site.example:port/", "http://\x07/"]
    for url in [*(sites.public + path for path in sites.outside.moves), *odd]:
        assert check(sites, url).outcome == "unreachable", url
