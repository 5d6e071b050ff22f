"""The three ways in which a call to a marketplace fails. They differ in what may be done next."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

from models_ml.errors import InputError

SECRET_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "PROLIFIC_API_TOKEN")
TIMEOUT_SECONDS = 30.0
BACKOFF_SECONDS = (0.5, 1.0, 2.0, 4.0)

Reply = TypeVar("Reply")


class RemoteError(InputError):
    def __init__(self, message: str, code: str = "") -> None:
        # These messages reach pages and logs, and a service may quote the credentials that it refuses.
        for secret in filter(None, map(os.environ.get, SECRET_VARIABLES)):
            message = message.replace(secret, "[hidden]")
        super().__init__(message)
        self.code = code


class Refused(RemoteError):
    """The marketplace said no, and did nothing."""


class Throttled(RemoteError):
    """The marketplace did nothing, and the same call may work later."""


class Unanswered(RemoteError):
    """No usable reply came. The call may or may not have taken effect."""


def required_variable(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise Refused(f"Set {name} in the environment of the server and its workers, then restart them.")


def with_backoff(call: Callable[[], Reply]) -> Reply:
    for pause in BACKOFF_SECONDS:
        try:
            return call()
        except Throttled:
            time.sleep(pause)
    return call()
