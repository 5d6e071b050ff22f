from django.conf import settings
from django.http import HttpRequest


def full_url(request: HttpRequest, path: str) -> str:
    """An address to give to someone else: the public one if there is one, even when the owner is on localhost."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def command_url(path: str, port: int = 8000) -> str:
    """The same, where there is no request to learn the address from."""
    return (settings.PUBLIC_URL or f"http://127.0.0.1:{port}") + path
