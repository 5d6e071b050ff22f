"""Requests to addresses that users supply, kept away from the server's own network."""

import socket
from collections.abc import Callable, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

import httpx

Address = IPv4Address | IPv6Address
Networks = Sequence[IPv4Network | IPv6Network]
Resolver = Callable[[str], list[Address]]

NAT64 = IPv6Network("64:ff9b::/96")


class RefusedAddress(httpx.TransportError):
    """The host is private, loopback, link-local or otherwise not on the public internet."""


def resolve(host: str) -> list[Address]:
    return [ip_address(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        # These forms carry an IPv4 address, which is where the packets end up.
        inner = address.ipv4_mapped or address.sixtofour
        if address in NAT64:
            inner = IPv4Address(address.packed[-4:])
        if inner:
            return is_public(inner)
        if address.is_site_local:
            return False
    return address.is_global and not address.is_multicast and not address.is_reserved


def checked_addresses(host: str, allowed: Networks = (), resolver: Resolver | None = None) -> list[Address]:
    """The host's addresses, provided that every one is public or in an `allowed` network."""
    try:
        addresses = (resolver or resolve)(host)
    except (OSError, UnicodeError) as error:
        raise httpx.ConnectError(f"The host {host} was not found.") from error
    for address in addresses:
        if not is_public(address) and not any(address in network for network in allowed):
            raise RefusedAddress(f"{host} is not a public address.")
    return addresses


class GuardedTransport(httpx.HTTPTransport):
    """Connects to the very address that it checked, so a name cannot resolve one way and then another."""

    def __init__(self, allowed: Networks = (), resolver: Resolver | None = None) -> None:
        # Connections are pooled by address, and one verified for one name must not serve another.
        super().__init__(limits=httpx.Limits(max_keepalive_connections=0))
        self.allowed, self.resolver = allowed, resolver

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if request.url.scheme not in ("http", "https"):
            raise httpx.UnsupportedProtocol("Only http and https addresses are followed.")
        host = request.url.raw_host.decode("ascii")
        failure = httpx.ConnectError(f"The host {host} was not found.")
        for address in checked_addresses(host, self.allowed, self.resolver):
            pinned = httpx.Request(
                request.method,
                request.url.copy_with(host=str(address)),
                headers=request.headers,
                stream=request.stream,
                extensions={**request.extensions, "sni_hostname": host},
            )
            try:
                return super().handle_request(pinned)
            except httpx.ConnectError as error:
                failure = error
        raise failure


def guarded_client(allowed: Networks = (), resolver: Resolver | None = None, timeout: float = 10) -> httpx.Client:
    """Every request and redirect is checked. Proxies are ignored, since they resolve names themselves."""
    transport = GuardedTransport(allowed, resolver)
    return httpx.Client(transport=transport, trust_env=False, timeout=timeout, headers={"User-Agent": "Tallyloop"})
