"""The least that a browser does: one kept-alive connection, cookies and redirects. Servers get the CPU."""

import http.client
import json
import uuid
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit


class Reply(NamedTuple):
    status: int
    body: bytes
    path: str

    @property
    def text(self) -> str:
        return self.body.decode()


class Refused(Exception):
    pass


class Browser:
    def __init__(self, port: int, cookies: dict[str, str] | None = None, **headers: str) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=600)
        self.cookies = dict(cookies or {})
        self.headers = headers

    def get(self, path: str) -> Reply:
        return self.send("GET", path, None, {})

    def post(self, path: str, **fields: Any) -> Reply:
        return self.send(
            "POST", path, urlencode(fields).encode(), {"Content-Type": "application/x-www-form-urlencoded"}
        )

    def post_json(self, path: str, document: Any) -> Reply:
        return self.send("POST", path, json.dumps(document).encode(), {"Content-Type": "application/json"})

    def upload(self, path: str, name: str, content: bytes) -> Reply:
        edge = uuid.uuid4().hex
        head = f'--{edge}\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
        body = head.encode() + content + f"\r\n--{edge}--\r\n".encode()
        return self.send("POST", path, body, {"Content-Type": f"multipart/form-data; boundary={edge}"})

    def send(self, method: str, path: str, body: bytes | None, headers: dict[str, str]) -> Reply:
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        own = {"Cookie": cookies, "X-CSRFToken": self.cookies.get("csrftoken", "")}
        try:
            self.connection.request(method, path, body, own | self.headers | headers)
            response = self.connection.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException) as error:
            self.connection.close()
            raise Refused(f"{type(error).__name__} from {path}") from error
        for cookie in response.headers.get_all("Set-Cookie", []):
            name, _, value = cookie.split(";")[0].partition("=")
            self.cookies[name.strip()] = value
        if response.status in (301, 302, 303):
            target = urlsplit(response.headers["Location"])
            return self.get(f"{target.path}?{target.query}".rstrip("?"))
        if response.status >= 400:
            raise Refused(f"{response.status} from {path}: {content[-600:]!r}")
        return Reply(response.status, content, path)
