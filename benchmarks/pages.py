"""Every page, API route and command of a text study, at a usual size and at ten times it. python -m benchmarks.pages

The study is simulated: a tenth of its posts have three votes, and a model has labeled the rest.
"""

import json
import os
import resource
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.common import timed
from benchmarks.platforms.ours import STUDY
from benchmarks.platforms.texts import choice_for, items_csv, tweets
from tests.installation import Installation

SIZES = (20_000, 200_000)
WORST = 12


def write_inputs(folder: Path, items: int) -> None:
    texts = tweets(items)
    (folder / "main.toml").write_text(STUDY.format(name="main"))
    (folder / "posts.csv").write_bytes(items_csv(texts))
    votes = [
        (f"t{number}", f"w{(number + turn) % 20}", choice_for(text[turn * 5 :]))
        for number, text in enumerate(texts[: items // 10])
        for turn in range(3)
    ]
    pd.DataFrame(votes, columns=["item", "worker", "label"]).to_csv(folder / "votes.csv", index=False)


def time_commands(site: Installation, folder: Path) -> dict[str, float]:
    commands = {
        "create_study": [folder / "main.toml"],
        "import_file (posts)": ["main", folder / "posts.csv"],
        "import_file (votes)": ["main", folder / "votes.csv"],
        "status": ["main"],
        "batch": ["main", "random", 100],
        "retrain": ["main"],
        "predict": ["main"],
        "analyse": ["main", "prevalence"],
        "export": ["main", "labels", "-o", folder / "labels.csv"],
        "archive_study": ["main", "-o", folder / "main.zip"],
        "backup": [folder / "backup.zip"],
    }
    seconds = {}
    for name, arguments in commands.items():
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        site.run(name.split()[0], *arguments)
        seconds[name] = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return seconds


def print_request_times() -> None:
    """Runs inside the installation. Each request is timed on its second go."""
    from django.contrib.auth.models import User
    from django.test import Client

    from labeling.api.routing import ROUTES
    from tests.crawling import crawl

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create_superuser("owner"))
    paths = [path for path, response in crawl(client) if response.getvalue()]
    routes = ["/" + route.path.replace("<slug:slug>", "main") for route in ROUTES if route.method == "GET"]
    paths += [route for route in routes if "<" not in route]

    def fetch(path: str) -> None:
        client.get(path).getvalue()

    print(json.dumps({path: min(timed(partial(fetch, path)).cpu for _ in range(2)) for path in paths}))


def measure(items: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, site = Path(scratch), Installation(Path(scratch) / "home")
        write_inputs(folder, items)
        seconds = time_commands(site, folder)
        code = "from benchmarks.pages import print_request_times; print_request_times()"
        return seconds | json.loads(site.run("shell", "--no-imports", "-c", code))


def kind_of(name: str) -> str:
    if not name.startswith("/"):
        return "Commands"
    if "/export/" in name.removesuffix("/export/") or name.endswith("/model/"):
        return "Downloads"
    return {"api": "API routes", "admin": "Admin pages"}.get(name.split("/")[1], "Pages")


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    table = 1000 * pd.DataFrame({size: measure(size) for size in SIZES}).dropna()
    for kind, rows in table.groupby(kind_of):
        print(f"\n{kind}: {len(rows)}, in CPU milliseconds; medians {rows.median().round().tolist()}")
        print(rows.nlargest(WORST, SIZES[1]).round().to_string())
