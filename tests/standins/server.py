"""What the stand-in marketplaces share: a loopback server, a clock, books, and faults on demand."""

import json
import threading
from collections import Counter
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


class Entry(NamedTuple):
    """One movement of money, in cents."""

    kind: str
    work: str
    amount: int
    fee: int


class Rejection(Exception):
    def __init__(self, status, body):
        self.status, self.body = status, body


class Clock:
    def __init__(self):
        self.ahead = timedelta()

    def now(self):
        return datetime.now(UTC) + self.ahead

    def advance(self, **span):
        self.ahead += timedelta(**span)


class StandIn:
    """Subclasses give `route(request) -> (operation, call)`, `THROTTLED` and `BROKEN`.

    `fault_for(operation)` may name a fault for each call:
      throttle     refused as too fast, and not done
      error        a 500, and not done
      late_error   done, but answered with a 500
      drop         not done, and the connection is closed
      late_drop    done, and the connection is closed
      hang         done, and nothing is said until the client gives up
      repeat       a listing gives each of its rows twice
    """

    def __init__(self, clock=None):
        self.clock = clock or Clock()
        self.lock = threading.RLock()
        self.reset()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.standin = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def reset(self):
        self.books = []
        self.calls = Counter()
        self.planned = {}
        self.funds = 1_000_000
        self.largest_page = 100

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def fail(self, operation, *faults):
        """Plans a fault for each of the operation's next calls; None lets one through."""
        self.planned[operation] = list(faults)

    def fault_for(self, operation):
        planned = self.planned.get(operation)
        return planned.pop(0) if planned else None

    def around(self, operation, call):
        """A drill overrides this to kill the caller just before or after the work is done."""
        with self.lock:
            return call()

    def answer(self, request):
        """A status and a body, or the name of the way in which to say nothing."""
        try:
            operation, call = self.route(request)
            self.calls[operation] += 1
            fault = self.fault_for(operation)
            early = {"throttle": self.THROTTLED, "error": self.BROKEN, "drop": "drop"}
            if fault in early:
                return early[fault]
            status, body = self.around(operation, call)
        except Rejection as rejection:
            return rejection.status, rejection.body
        if fault == "repeat":
            body = {key: value * 2 if isinstance(value, list) else value for key, value in body.items()}
        return {"late_error": self.BROKEN, "late_drop": "drop", "hang": "hang"}.get(fault, (status, body))


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            return
        reply = self.server.standin.answer(Request(self.command, self.path, self.headers, body))
        if reply == "hang":
            self.rfile.read()
        elif reply != "drop":
            self.reply(*reply)

    do_GET = do_POST = do_PATCH = serve

    def reply(self, status, body):
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", self.server.standin.CONTENT_TYPE)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # The caller was killed, which is what a drill does.

    def log_message(self, *arguments):
        pass
