"""Django's SQLite backend, with writers that queue.

A writer that finds SQLite busy sleeps and tries again, for up to 0.1 s at a time, so an import's back-to-back
transactions starve everybody else. Transactions here first take a file lock, which wakes a waiter at once.
"""

import fcntl
import os

from django.db.backends.sqlite3 import base


class DatabaseWrapper(base.DatabaseWrapper):
    turn: int | None = None
    had_to_wait = False

    def _start_transaction_under_autocommit(self) -> None:
        self.turn = os.open(f"{self.settings_dict['NAME']}-turn", os.O_CREAT | os.O_RDWR, 0o600)
        try:
            self._take_turn(self.turn)
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._end_turn()
            raise

    def _take_turn(self, lock: int) -> None:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.had_to_wait = False
        except BlockingIOError:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.had_to_wait = True

    def _end_turn(self) -> None:
        if self.turn is not None:
            fcntl.flock(self.turn, fcntl.LOCK_UN)
            os.close(self.turn)
            self.turn = None

    # A commit or rollback that fails is followed by a rollback or a close.
    def commit(self) -> None:
        super().commit()
        self._end_turn()

    def rollback(self) -> None:
        super().rollback()
        self._end_turn()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._end_turn()
