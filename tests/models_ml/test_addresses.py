from ipaddress import ip_address

import pytest

from models_ml.addresses import RefusedAddress, guarded_client, is_public
from tests.standins.sites import INSIDE, OUTSIDE, running_sites


@pytest.fixture
def sites():
    with running_sites() as sites:
        yield sites


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.0.7",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.9",
        "::1",
        "::",
        "fe80::7",
        "fec0::7",
        "fd12::7",
        "::ffff:10.1.2.3",
        "::10.1.2.3",
        "64:ff9b::10.1.2.3",
        "2002:a01:203::",
    ],
)
def test_an_address_off_the_public_internet_is_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", ["11.22.33.44", "2a00:1:2::3", "64:ff9b::11.22.33.44"])
def test_an_ordinary_address_is_public(address):
    assert is_public(ip_address(address))


def test_loopback_is_refused_by_default(sites):
    with pytest.raises(RefusedAddress):
        guarded_client(resolver=sites.resolve).get(sites.public)
    assert sites.outside.requests == []


def test_one_private_address_among_a_hosts_addresses_refuses_it(sites):
    sites.names["site.example"] = [OUTSIDE, INSIDE]
    with pytest.raises(RefusedAddress):
        sites.client().get(sites.public)


def test_the_request_goes_to_the_address_that_was_checked_under_its_own_name(sites):
    answers = iter([OUTSIDE, INSIDE])
    sites.client(lambda host: [ip_address(next(answers))]).get(f"{sites.public}/page")
    assert sites.outside.requests == [(sites.public.removeprefix("http://"), "/page")]
    assert next(answers) == INSIDE


def test_a_proxy_in_the_environment_is_not_used(sites, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://{INSIDE}:{sites.inside.server_port}")
    assert sites.client().get(sites.public).status_code == 200
    assert sites.inside.requests == []
