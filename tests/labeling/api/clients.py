from django.test import Client

from labeling.api.tokens import create_token


class JSONClient(Client):
    def send(self, method, path, body=None):
        address = path if path.startswith(("/", "http")) else f"/api/studies/plain/{path}"
        return getattr(self, method)(address, body or {}, content_type="application/json")


def api_client(user):
    return JSONClient(enforce_csrf_checks=True, headers={"Authorization": f"Token {create_token(user, 'test')}"})
