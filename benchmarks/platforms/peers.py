"""Label Studio and Potato, each with its default storage, on loopback and with its calls home turned off."""

import json
import os
import re
import signal
import sqlite3
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any, Self

from benchmarks.common import peer_bin
from benchmarks.platforms.browser import Browser
from benchmarks.platforms.texts import choice_for, items_csv
from tests.installation import answers_at, free_port, wait_until

PASSWORD = "a long benchmark password"


class Peer:
    def __init__(self, home: Path) -> None:
        self.home, self.port = home, free_port()
        self.process: subprocess.Popen | None = None
        home.mkdir()

    def launch(self, command: list[Any], ready_at: str, **environment: str) -> None:
        with (self.home / "log").open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), cwd=self.home, env=os.environ | environment, stdout=log, stderr=log,
                start_new_session=True,
            )  # fmt: skip
        wait_until(lambda: answers_at(f"http://127.0.0.1:{self.port}{ready_at}"), 900)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self.process:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def choice_result(text: str) -> list[dict]:
    return [{"from_name": "q", "to_name": "text", "type": "choices", "value": {"choices": [choice_for(text)]}}]


class LabelStudioAnnotator:
    def __init__(self, port: int, name: str, project: int) -> None:
        self.browser, self.project = Browser(port), project
        self.browser.get("/user/signup/")
        self.browser.post("/user/signup/", email=f"{name}@example.org", password=PASSWORD, how_find_us="Other")
        self.task: dict | None = self.next_task()

    def next_task(self) -> dict:
        return json.loads(self.browser.post_json(f"/api/dm/actions?id=next_task&project={self.project}", {}).body)

    def answer(self) -> None:
        task, self.task = self.task or self.next_task(), None
        self.browser.post_json(f"/api/tasks/{task['id']}/annotations", {"result": choice_result(task["data"]["text"])})
        self.task = self.next_task()


class LabelStudio(Peer):
    name = "Label Studio"
    CONFIG = (
        '<View><Text name="text" value="$text"/>'
        '<Choices name="q" toName="text"><Choice value="yes"/><Choice value="no"/></Choices></View>'
    )

    def start_empty(self) -> None:
        program = peer_bin("label-studio", "label-studio") / "label-studio"
        account = ["--username", "admin@example.org", "--password", PASSWORD, "--user-token", "benchmark"]
        self.launch(
            [program, "start", "--no-browser", "--internal-host", "127.0.0.1", "--port", self.port, *account,
             "--enable-legacy-api-token"],
            "/health",
            COLLECT_ANALYTICS="false", LATEST_VERSION_CHECK="false", SENTRY_DSN="", FRONTEND_SENTRY_DSN="",
            FEATURE_FLAGS_OFFLINE="true", CONVERTER_DOWNLOAD_RESOURCES="false", AWS_EC2_METADATA_DISABLED="true",
            LABEL_STUDIO_BASE_DATA_DIR=str(self.home),
        )  # fmt: skip
        self.owner = Browser(self.port, Authorization="Token benchmark")
        self.project = self.add_project("main")

    def add_project(self, title: str) -> int:
        project = {"title": title, "label_config": self.CONFIG, "maximum_annotations": 3}
        return json.loads(self.owner.post_json("/api/projects/", project).body)["id"]

    def import_items(self, texts: list[str]) -> None:
        self.owner.upload(
            f"/api/projects/{self.project}/import", "file.csv", items_csv(texts).replace(b"id,", b"key,", 1)
        )

    def open_all(self, count: int) -> None:
        """Imported tasks are open already."""

    def annotators(self, names: list[str]) -> list[LabelStudioAnnotator]:
        return [LabelStudioAnnotator(self.port, name, self.project) for name in names]

    def import_answered(self, texts: list[str]) -> None:
        self.answered = self.add_project("answered")
        tasks = [{"data": {"text": text}, "annotations": [{"result": choice_result(text)}] * 3} for text in texts]
        self.owner.post_json(f"/api/projects/{self.answered}/import", tasks)

    def export(self) -> bytes:
        return self.owner.get(f"/api/projects/{self.answered}/export?exportType=CSV").body

    def answers_per_item(self) -> Counter:
        database = sqlite3.connect(self.home / "label_studio.sqlite3")
        return Counter(database.execute("SELECT task_id FROM task_completion WHERE project_id = ?", [self.project]))


class PotatoAnnotator:
    def __init__(self, port: int, name: str) -> None:
        self.browser = Browser(port)
        self.page = self.browser.post("/register", email=name, **{"pass": PASSWORD}).text

    def answer(self) -> None:
        item = re.findall(r'id="instance_id"[^>]*value="([^"]*)"', self.page)[0]
        self.browser.post_json("/updateinstance", {"instance_id": item, "annotations": {"q:yes": "yes"}})
        self.page = self.browser.post_json("/annotate", {"action": "next_instance", "instance_id": item}).text


class Potato(Peer):
    """It reads its items when it starts, so it has no import or export to time."""

    name = "Potato"

    def start_empty(self) -> None:
        self.program = peer_bin("potato", "potato-annotation") / "potato"

    def import_items(self, texts: list[str]) -> None:
        (self.home / "items.csv").write_bytes(items_csv(texts))

    def open_all(self, count: int) -> None:
        config = {
            "annotation_task_name": "main",
            "task_dir": ".",
            "output_annotation_dir": "out",
            "data_files": ["items.csv"],
            "item_properties": {"id_key": "id", "text_key": "text"},
            "num_annotators_per_item": 3,
            "max_annotations_per_user": 500,
            "annotation_schemes": [
                {"annotation_type": "radio", "name": "q", "description": "Is it?", "labels": ["yes", "no"]}
            ],
        }
        (self.home / "config.yaml").write_text(json.dumps(config))
        self.launch([self.program, "start", "config.yaml", "--host", "127.0.0.1", "-p", self.port], "/")

    def annotators(self, names: list[str]) -> list[PotatoAnnotator]:
        return [PotatoAnnotator(self.port, name) for name in names]

    def answers_per_item(self) -> Counter:
        states = [json.loads(path.read_text()) for path in self.home.glob("out/*/user_state.json")]
        return Counter(
            item for state in states for item, labels in state["instance_id_to_label_to_value"].items() if labels
        )
