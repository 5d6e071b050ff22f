"""Two web sites on loopback, one standing for the public internet and one for a private network, and their names."""

import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address, ip_network

from models_ml.addresses import guarded_client

OUTSIDE, INSIDE = "127.0.0.1", "127.0.0.2"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.headers["Host"], self.path))
        target = self.server.moves.get(self.path, "")
        self.send_response(302 if target else 200)
        self.send_header("Location", target)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Sites:
    def __init__(self):
        self.outside, self.inside = (ThreadingHTTPServer((host, 0), Handler) for host in (OUTSIDE, INSIDE))
        for server in (self.outside, self.inside):
            server.requests, server.moves = [], {}
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.public = f"http://site.example:{self.outside.server_port}"
        self.private = f"http://intranet.example:{self.inside.server_port}"
        self.names = {"site.example": [OUTSIDE], "intranet.example": [INSIDE], OUTSIDE: [OUTSIDE], INSIDE: [INSIDE]}

    def resolve(self, host):
        if host not in self.names:
            raise socket.gaierror("unknown host")
        return [ip_address(address) for address in self.names[host]]

    def client(self, resolver=None):
        return guarded_client([ip_network(OUTSIDE)], resolver or self.resolve)


@contextmanager
def running_sites():
    sites = Sites()
    try:
        yield sites
    finally:
        for server in (sites.outside, sites.inside):
            server.shutdown()
            server.server_close()
