"""Follows the links of an installation, as its administrator. It needs nothing else from the tests."""

import html
import re
from collections import Counter
from urllib.parse import urljoin

from django.contrib.auth.models import User
from django.test import Client

SAME_SHAPE = 1


def crawl(client, start="/"):
    """Each page reached and its response. Of pages that differ only in a number, the first will do."""
    waiting, seen, shapes = [start], {start}, Counter()
    while waiting:
        path = waiting.pop(0)
        response = client.get(path, follow=True)
        yield path, response
        if response.streaming or "html" not in response["Content-Type"]:
            continue
        for link in re.findall(r'href="([/?][^"#]*)', response.text):
            link = urljoin(path, html.unescape(link))
            shape = re.sub(r"(?<!findings/)\b\d+\b|=[^&]*", "", link)
            if link not in seen and shapes[shape] < SAME_SHAPE and not re.search(r"^/static/|\.(png|xlsx|svg)$", link):
                seen.add(link)
                shapes[shape] += 1
                waiting.append(link)


def report():
    client = Client(SERVER_NAME="localhost", raise_request_exception=False)
    client.force_login(User.objects.get(is_superuser=True))
    for path, response in crawl(client):
        is_page = not response.streaming and "html" in response["Content-Type"]
        unmarked = is_page and re.match(r"/studies/(?!new/)", path) and "simulated" not in response.text.lower()
        print(response.status_code if response.status_code != 200 else "unmarked" if unmarked else "ok", path)
