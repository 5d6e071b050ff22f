"""The real program as a user starts it: `serve` with its worker, on a loopback port and a scratch folder."""

import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx

ROOT = Path(__file__).parent.parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(check, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.1)
    return result


def is_running(pid):
    status = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(status) and not status.startswith("Z")


def answers_at(url):
    try:
        return httpx.get(url, trust_env=False).status_code < 500
    except httpx.TransportError:
        return False


class Installation:
    def __init__(self, home, **environment):
        self.home = Path(home)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.home.with_name(f"{self.home.name}.log")
        self.environment = {
            **os.environ,
            "DJANGO_SETTINGS_MODULE": "annotator.settings",
            "TALLYLOOP_HOME": str(home),
            "DATABASE_URL": "",
            "REDIS_URL": "",
            **environment,
        }
        self.processes = []

    def command(self, *arguments):
        return [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]

    def run(self, *arguments):
        done = subprocess.run(self.command(*arguments), env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def start(self, *arguments):
        with self.log.open("a") as log:
            process = subprocess.Popen(self.command(*arguments), env=self.environment, stdout=log, stderr=log)
        self.processes.append(process)
        return process

    def serve(self, *arguments):
        server = self.start("serve", "--port", self.port, *arguments)
        wait_until(lambda: answers_at(f"{self.url}/health/") or server.poll() is not None)
        assert server.poll() is None, self.log.read_text()
        return server

    @property
    def setup_link(self):
        return re.findall(r"http\S+/join/\S+", self.log.read_text())[-1]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            process.wait()
