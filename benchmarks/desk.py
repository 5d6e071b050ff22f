"""The labeling desk, imports and exports beside Label Studio and Potato, over HTTP on loopback."""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.common import timed
from benchmarks.platforms.browser import Refused
from benchmarks.platforms.ours import Tallyloop
from benchmarks.platforms.peers import LabelStudio, Potato
from benchmarks.platforms.texts import items_csv, tweets

PLATFORMS = {"tallyloop": Tallyloop, "label-studio": LabelStudio, "potato": Potato}
AT_ONCE = 16


def median_milliseconds(annotator: Any, answers: int = 100) -> float:
    for _ in range(10):
        annotator.answer()
    return 1000 * statistics.median(timed(annotator.answer).wall for _ in range(answers))


def all_at_once(annotators: list[Any], seconds: float) -> tuple[int, int, float]:
    """Answers confirmed, errors, and the seconds that it took. Nobody stops to think."""
    started = time.monotonic()

    def work(annotator: Any) -> tuple[int, int]:
        confirmed = errors = 0
        while time.monotonic() < started + seconds:
            try:
                annotator.answer()
                confirmed += 1
            except (Refused, LookupError):
                errors += 1
        return confirmed, errors

    with ThreadPoolExecutor(len(annotators)) as pool:
        confirmed, errors = map(sum, zip(*pool.map(work, annotators), strict=True))
    return confirmed, errors, time.monotonic() - started


def measure(platform: Any, items: int, seconds: float, latency_only: bool) -> None:
    texts = tweets(items)
    print(f"{platform.name}, {items:,} items")
    platform.start_empty()
    print(f"  import: {timed(lambda: platform.import_items(texts)).wall:.2f} s")
    platform.open_all(items)
    alone, *crowd = platform.annotators([f"person{number}" for number in range(1 if latency_only else AT_ONCE + 1)])
    print(f"  answer and get the next, p50: {median_milliseconds(alone):.1f} ms")
    if latency_only:
        return
    if hasattr(platform, "export"):
        platform.import_answered(texts[:10_000])
        first, again = timed(platform.export), timed(platform.export)
        print(f"  export {len(first.result.splitlines()) - 1:,} answers: {first.wall:.2f} s, again {again.wall:.2f} s")

    before = platform.answers_per_item().total()
    # Only Tallyloop carries this extra load: an import into the same study, which outlasts the measurement.
    importing = isinstance(platform, Tallyloop) and platform.start_import(items_csv(tweets(2_000_000, seed=1), "more"))
    confirmed, errors, took = all_at_once(crowd, seconds)
    if importing:
        print(f"  the import was still running at the end: {'progressbar' in platform.owner.get(importing).text}")
    stored = platform.answers_per_item()
    print(f"  {AT_ONCE} at once: {confirmed / took:.1f} answers a second; {errors} errors;", end=" ")
    print(f"{confirmed} confirmed, {stored.total() - before} stored; at most {max(stored.values())} on an item")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platforms", nargs="+", choices=PLATFORMS, default=list(PLATFORMS))
    parser.add_argument("--items", type=int, nargs="+", default=[100_000])
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--latency-only", action="store_true")
    options = parser.parse_args()
    for items in options.items:
        for name in options.platforms:
            with tempfile.TemporaryDirectory() as folder, PLATFORMS[name](Path(folder) / "home") as platform:
                measure(platform, items, options.seconds, options.latency_only)


if __name__ == "__main__":
    main()
