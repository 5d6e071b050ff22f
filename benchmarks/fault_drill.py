"""The fault drill for paid crowds: `python -m benchmarks.fault_drill [--seeds FIRST LAST]`.

It uses a scratch database and the tests' loopback stand-ins, and exits non-zero if any run breaks a rule.
"""

import argparse
import os
import sys
from collections import Counter

import django
import pytest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs=2, type=int, metavar=("FIRST", "LAST"))
    arguments = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.core.management import call_command

    from tests.drill.run import AIMS

    call_command("migrate", verbosity=0)
    first, last = arguments.seeds or (0, len(AIMS) - 1)
    with pytest.MonkeyPatch.context() as patch:
        failed = drill(range(first, last + 1), patch)
    sys.exit(bool(failed))


def drill(seeds: range, patch: pytest.MonkeyPatch) -> int:
    from tests.drill.run import Run, prepare
    from tests.standins.fixtures import point_clients_at
    from tests.standins.mturk import MTurkStandIn
    from tests.standins.prolific import ProlificStandIn

    standins = {"mturk": MTurkStandIn(), "prolific": ProlificStandIn()}
    clock = point_clients_at(standins.values(), patch)
    prepare(patch)
    faults: Counter[tuple[str, str]] = Counter()
    totals: Counter[str] = Counter()
    aims = set()
    for seed in seeds:
        run = Run(seed, standins, clock)
        if failures := run.play():
            print(f"Seed {seed} ({run.aim.fault} on {run.aim.operation}): {'; '.join(failures)}", flush=True)
        faults += run.faults
        aims.add(run.aim[1:])
        books = run.standin.books
        totals.update(runs=1, calls=run.standin.calls.total(), answers=len(run.market.said), payments=len(books))
        totals.update(failed=int(bool(failures)))
        if totals["runs"] % 10 == 0:
            print(f"{totals['runs']} of {len(seeds)} runs, {totals['failed']} failed", file=sys.stderr)
    report(totals, faults, aims)
    return totals["failed"]


def report(totals: Counter[str], faults: Counter[tuple[str, str]], aims: set[tuple[str, str]]) -> None:
    print(", ".join(f"{name}: {count:,}" for name, count in totals.items()))
    by_kind = Counter(fault for _, fault in faults.elements())
    print(f"{faults.total():,} faults:", ", ".join(f"{fault} {count}" for fault, count in sorted(by_kind.items())))
    missed = sorted(aims - set(faults))
    print(f"{len(aims) - len(missed)} of {len(aims)} pairs of call and fault were met. Not met: {missed or 'none'}")


if __name__ == "__main__":
    main()
