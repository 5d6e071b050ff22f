"""Telling trouble with storage, which passes, from a fault in the code."""

import errno

from django.db import InterfaceError, OperationalError

DISK_FULL = "The server's disk is full, so this was not saved. It will work again as soon as there is room."
DATABASE_AWAY = "The database is not answering, so this was not saved. It will work again as soon as it is back."


def storage_trouble(error: BaseException) -> str | None:
    text = str(error).lower()
    no_room = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    if no_room or "disk is full" in text or "no space left on device" in text:
        return DISK_FULL
    # SQLite reports mistakes in a query as operational errors too; those have its generic code.
    is_mistake = getattr(error.__cause__, "sqlite_errorname", "") == "SQLITE_ERROR"
    if isinstance(error, OperationalError | InterfaceError) and not is_mistake:
        return DATABASE_AWAY
    return None
