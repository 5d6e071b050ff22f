"""Child processes that end when their parent does, however it ends."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import labeling


def start_child(*arguments: str) -> subprocess.Popen[bytes]:
    """Run one of our commands. It holds the far end of a pipe, which closes when this process dies."""
    search_path = [str(Path(labeling.__file__).parent.parent), os.environ.get("PYTHONPATH", "")]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, search_path))}
    command = [sys.executable, "-P", "-m", "annotator", *arguments]
    # A session of its own keeps Ctrl-C for the parent, which then stops the child in order.
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, start_new_session=True)


class Spare:
    """A child that is started before it is needed, since loading Django and pandas takes most of a second."""

    def __init__(self, *arguments: str) -> None:
        self.arguments = arguments
        self.child: subprocess.Popen[bytes] | None = None
        self.lock = threading.Lock()

    def refill(self) -> None:
        with self.lock:
            self.child = self.child or start_child(*self.arguments)

    def take(self) -> subprocess.Popen[bytes]:
        with self.lock:
            child, self.child = self.child, None
        return child if child and child.poll() is None else start_child(*self.arguments)


def when_parent_ends(stop: Callable[[], object]) -> None:
    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop()

    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def kept_running(*arguments: str) -> Iterator[None]:
    """Run a command for as long as the block lasts, and start it again whenever it dies."""
    stop = threading.Event()

    def keep() -> None:
        while not stop.is_set():
            # Leaving this block closes the child's pipe and waits for it.
            with start_child(*arguments) as child:
                while not stop.wait(1) and child.poll() is None:
                    pass

    keeper = threading.Thread(target=keep)
    keeper.start()
    try:
        yield
    finally:
        stop.set()
        keeper.join()
