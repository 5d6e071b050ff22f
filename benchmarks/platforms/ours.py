"""Tallyloop as a user runs it, driven through its pages."""

import json
import re
from collections import Counter
from pathlib import Path

from benchmarks.platforms.browser import Browser
from benchmarks.platforms.texts import choice_for, items_csv
from tests.installation import Installation, wait_until

STUDY = """
name = "{name}"
positive = "yes"
[[questions]]
id = "q"
prompt = "Is it?"
options = ["yes", "no"]
[overlap]
adaptive = false
[text]
model = "ngrams"
"""
SIGN_IN = """
import json
from django.contrib.auth.models import User
from django.test import Client
sessions = []
for name in {names}:
    client = Client()
    user = User.objects.create_user(name, is_staff=name == "owner", is_superuser=name == "owner")
    if name != "owner":
        user.memberships.create(study_id=1, role="annotator")
    client.force_login(user)
    sessions.append(client.cookies["sessionid"].value)
print(json.dumps(sessions))
"""
STORED = """
import json
from labeling.desk.models import Answer
print(json.dumps(list(Answer.objects.filter(study_id=1).values_list("lease_id", "item_id"))))
"""


class Annotator:
    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        self.card = browser.get("/studies/main/label/").text
        browser.headers["HX-Request"] = "true"
        self.confirmed: list[int] = []

    def answer(self) -> None:
        """After a failure the card is unchanged, so calling this again sends the same answer, as the page does."""
        path, lease = re.findall(r'hx-post="([^"]*/(\d+)/answer/)"', self.card)[0]
        text = re.findall(r'class="verbatim"[^>]*>([^<]*)', self.card)[0]
        self.card = self.browser.post(path, **{"q-q": choice_for(text), "ms": 3000}).text
        self.confirmed.append(int(lease))


class Tallyloop(Installation):
    name = "Tallyloop"

    def start_empty(self, *arguments: str) -> None:
        self.add_study("main")
        self.server = self.serve(*arguments)
        [self.owner] = self.browsers(["owner"])
        self.owner.get("/")

    def add_study(self, name: str) -> None:
        path = Path(self.home).with_name(f"{name}.toml")
        path.write_text(STUDY.format(name=name))
        self.run("create_study", path)

    def shell(self, code: str) -> list:
        return json.loads(self.run("shell", "--no-imports", "-c", code))

    def browsers(self, names: list[str]) -> list[Browser]:
        return [Browser(self.port, {"sessionid": key}) for key in self.shell(SIGN_IN.format(names=names))]

    def annotators(self, names: list[str]) -> list[Annotator]:
        return [Annotator(browser) for browser in self.browsers(names)]

    def start_import(self, content: bytes, study: str = "main") -> str:
        page = self.owner.upload(f"/studies/{study}/import/", "file.csv", content)
        return self.owner.post(page.path, start="1").path

    def wait_for(self, path: str) -> str:
        return wait_until(lambda: (page := self.owner.get(path).text) and "progressbar" not in page and page, 3000)

    def import_items(self, texts: list[str], study: str = "main") -> None:
        assert "Imported" in self.wait_for(self.start_import(items_csv(texts, f"{len(texts)}-"), study))

    def open_all(self, count: int) -> None:
        self.run("batch", "main", "random", count)
        self.run("batch", "main", "open")

    def import_answered(self, texts: list[str]) -> None:
        self.add_study("answered")
        rows = (f"t{n},{text},w{worker},{choice_for(text)}\n" for n, text in enumerate(texts) for worker in range(3))
        self.wait_for(self.start_import(("item,text,worker,label\n" + "".join(rows)).encode(), "answered"))
        wait_until(lambda: "progressbar" not in self.owner.get("/studies/answered/").text)

    def export(self, study: str = "answered") -> bytes:
        return self.owner.get(f"/studies/{study}/export/answers.csv").body

    def stored(self) -> list[list[int]]:
        return self.shell(STORED)

    def answers_per_item(self) -> Counter:
        return Counter(item for _, item in self.stored())
