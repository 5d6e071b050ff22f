"""Fault drills on a real installation, on loopback. Each checks its own outcome and stops at the first fault."""

import argparse
import contextlib
import gzip
import os
import random
import resource
import signal
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.platforms.browser import Refused
from benchmarks.platforms.ours import Annotator, Tallyloop
from benchmarks.platforms.texts import items_csv, tweets
from tests.installation import wait_until

JOBS = """
import json
from labeling.jobs.models import Job
jobs = Job.objects.filter(quiet=False).order_by("pk")
print(json.dumps(list(jobs.values_list("name", "state", "attempts", "message"))))
"""
SOURCES = """
import json
from labeling.corpus.models import Source
print(json.dumps([[source.published, source.items.count()] for source in Source.objects.order_by("pk")]))
"""


def people(site: Tallyloop, count: int, items: int) -> list[Annotator]:
    site.import_items(tweets(items))
    site.open_all(items)
    return site.annotators([f"person{number}" for number in range(count)])


@contextlib.contextmanager
def labeling(annotators: list[Annotator], pause: float) -> Iterator[Counter]:
    """They answer while the block lasts, sending a failed answer again as the page does. Yields the failures."""
    stop, failures = threading.Event(), Counter[str]()

    def work(annotator: Annotator) -> None:
        failed = False
        while failed or not stop.wait(pause):
            try:
                annotator.answer()
                failed = False
            except Refused as error:
                failures[str(error).split()[0]] += 1
                failed = not stop.wait(0.5)

    with ThreadPoolExecutor(len(annotators)) as pool:
        work_done = pool.map(work, annotators)
        try:
            yield failures
        finally:
            stop.set()
        list(work_done)


def answered(annotators: list[Annotator]) -> int:
    return sum(len(annotator.confirmed) for annotator in annotators)


def answers_resume(annotators: list[Annotator]) -> None:
    before = [len(annotator.confirmed) for annotator in annotators]
    wait_until(lambda: all(len(one.confirmed) > count for one, count in zip(annotators, before, strict=True)))


def check_answers(site: Tallyloop, annotators: list[Annotator]) -> None:
    stored = site.stored()
    confirmed = sorted(lease for annotator in annotators for lease in annotator.confirmed)
    assert confirmed == sorted(lease for lease, _ in stored), "the stored answers are not the confirmed ones"
    assert max(Counter(item for _, item in stored).values()) <= 3, "an item has an extra answer"
    print(f"  {len(stored):,} answers confirmed and stored once each; no item has more than 3")


def finished_jobs(site: Tallyloop) -> list[list]:
    def settled() -> list[list] | None:
        time.sleep(2)
        jobs = site.shell(JOBS)
        return None if any(state in ("queued", "running") for _, state, *_ in jobs) else jobs

    return wait_until(settled, 1800)


def load(site: Tallyloop, options: argparse.Namespace) -> None:
    """200 annotators answer with no pause, while an import, a retraining and an export run."""
    site.start_empty()
    annotators = people(site, 200, options.answers // 2)
    started = time.monotonic()
    with labeling(annotators, pause=0) as failures:
        wait_until(lambda: answered(annotators) > options.answers // 10, 3600)
        site.start_import(items_csv(tweets(100_000, seed=1), "more"))
        site.owner.post("/studies/main/runs/retrain/")
        exported = len(site.export("main").splitlines()) - 1
        wait_until(lambda: answered(annotators) >= options.answers, 3600)
    print(f"  {answered(annotators) / (time.monotonic() - started):.0f} answers a second; {exported:,} rows exported")
    assert not failures, failures
    assert {state for _, state, *_ in finished_jobs(site)} == {"done"}
    check_answers(site, annotators)


def kills(site: Tallyloop, options: argparse.Namespace) -> None:
    """The web server or the worker gets SIGKILL at random moments, while people answer and files are imported."""
    site.start_empty("--no-worker")
    worker, chance, size = site.start("worker"), random.Random(0), 20_000
    annotators = people(site, 8, 50_000)
    with labeling(annotators, pause=0.1) as failures:
        for kill in range(options.kills):
            if kill % 5 == 0:
                site.owner.connection.close()
                site.start_import(items_csv(tweets(size, seed=kill + 1), f"{kill}-"))
            time.sleep(chance.uniform(0.5, 7))
            if chance.random() < 0.5:
                site.server.kill()
                site.server.wait()
                site.server = site.serve("--no-worker")
            else:
                worker.kill()
                worker = site.start("worker")
        answers_resume(annotators)
    jobs = finished_jobs(site)
    assert all(state == "done" or message for _, state, _, message in jobs)
    shown = [count for published, count in site.shell(SOURCES)[1:] if published]
    assert set(shown) == {size}, "an import is half done"
    print(f"  {failures.total()} requests failed and were sent again; {len(shown)} imports show, each whole")
    print(f"  jobs by state and attempts: {dict(Counter((state, attempts) for _, state, attempts, _ in jobs))}")
    check_answers(site, annotators)


def outage(site: Tallyloop, trouble: Callable[[], object]) -> None:
    """People answer and an import runs through `trouble`. Afterwards everything works, with no repair."""
    site.start_empty()
    annotators = people(site, 4, 20_000)
    with labeling(annotators, pause=0.05) as failures:
        site.start_import(items_csv(tweets(100_000, seed=1), "during"))
        wait_until(lambda: site.shell(SOURCES)[-1][0] is False)
        trouble()
        answers_resume(annotators)
    print(f"  replies meanwhile: {dict(failures)}; the import: {finished_jobs(site)[-1][1:]}")
    assert set(failures) <= {"503"}
    site.owner.connection.close()
    site.import_items(tweets(1000, seed=2))
    assert all(published and count in (20_000, 100_000, 1000) for published, count in site.shell(SOURCES))
    check_answers(site, annotators)


def disk(site: Tallyloop, options: argparse.Namespace) -> None:
    """Fills the file system that --folder is on, for 15 seconds. Give it a small one of its own, such as a tmpfs."""
    assert options.folder and os.statvfs(options.folder).f_blocks * os.statvfs(options.folder).f_frsize < 2**31

    def fill() -> None:
        with tempfile.TemporaryFile(dir=options.folder, buffering=0) as filler:
            for _ in range(150):
                with contextlib.suppress(OSError):
                    while filler.write(bytes(2**16)):
                        pass
                time.sleep(0.1)

    outage(site, fill)


def restart(site: Tallyloop, options: argparse.Namespace) -> None:
    """Runs --restart, a command that stops your scratch PostgreSQL or Redis and starts it again."""
    outage(site, lambda: subprocess.run(options.restart, shell=True, check=True))


def job_process(site: Tallyloop) -> int:
    [worker] = subprocess.check_output(["pgrep", "-P", str(site.server.pid)]).split()
    return int(subprocess.check_output(["pgrep", "-P", worker]))


def memory(site: Tallyloop, options: argparse.Namespace) -> None:
    """The job's process is killed, as the kernel kills one that has run out of memory."""
    outage(site, lambda: os.kill(job_process(site), signal.SIGKILL))


def limits(site: Tallyloop, options: argparse.Namespace) -> None:
    """Over-limit files and requests, against a server that may use 1 GB of memory."""
    site.start_empty()
    resource.prlimit(site.server.pid, resource.RLIMIT_DATA, (2**30, 2**30))
    bomb = gzip.compress(b"text\n" + b"a" * 2**26) + gzip.compress(b"a" * 2**26) * 100
    owner, upload = site.owner, "/studies/main/import/"
    owner.headers["Referer"] = site.url + upload
    attempts = {
        "a 6 GB cell, gzipped": lambda: owner.upload(upload, "a.csv.gz", bomb),
        "JSON nested 100,000 deep": lambda: owner.upload(upload, "a.json", b"[" * 100_000),
        "a 20 MB study file": lambda: owner.upload("/studies/new/", "a.toml", b"#" * 20_000_000),
        "a 20 MB form": lambda: owner.post("/studies/main/settings/file/", file="a" * 20_000_000),
        "a body declared as 100 GB": lambda: owner.send("POST", upload, b"", {"Content-Length": str(10**11)}),
    }
    for name, attempt in attempts.items():
        started = time.monotonic()
        try:
            outcome = attempt().text.split("alert-danger")[1].split(">")[1].split("<")[0]
        except Refused as error:
            outcome = str(error)[:3]
            assert outcome in ("400", "413"), error
        print(f"  {name}: refused in {time.monotonic() - started:.1f} s ({outcome})")
    assert owner.get("/health/").status == 200


DRILLS = {drill.__name__: drill for drill in (load, kills, disk, restart, memory, limits)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drill", choices=DRILLS)
    parser.add_argument("--database", default="", help="the URL of an empty scratch database; by default SQLite")
    parser.add_argument("--redis", default="")
    parser.add_argument("--folder", help="where the data folder goes")
    parser.add_argument("--restart")
    parser.add_argument("--answers", type=int, default=100_000)
    parser.add_argument("--kills", type=int, default=50)
    options = parser.parse_args()
    print(f"{options.drill} on {'PostgreSQL' if options.database else 'SQLite'}")
    with (
        tempfile.TemporaryDirectory(dir=options.folder) as folder,
        Tallyloop(Path(folder) / "home", DATABASE_URL=options.database, REDIS_URL=options.redis) as site,
    ):
        try:
            DRILLS[options.drill](site, options)
        except BaseException:
            print(site.log.read_text()[-5000:])
            raise


if __name__ == "__main__":
    main()
