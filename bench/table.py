"""Prints one table of situ's speed on the CPU, each row beside a peer or a limit. Run: make bench CASES="GROUP ..."."""

import argparse
import inspect
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator

from rows import commands, compiled, features, moments, relations, run, search, verbs
from rows.timing import HEADER, PRECISION, PROCESSOR, Row

Group = Callable[[], Iterator[Row]]

USUAL: list[Group] = [
    *(run.busy, run.cameras, run.idle, run.length, run.sources, run.render, features.features, search.search),
    *(relations.relations, moments.moments, verbs.verbs, commands.commands, compiled.api, compiled.sinks),
]
OPTIONAL: list[Group] = [run.hour, features.classic, search.huge, relations.roberta, moments.published]

METHOD = f"""A command's time is that of its whole process, with its networks compiled. Peers run in {PRECISION}, \
and their start-up and warm-up are left out. The ratio is the other's time over situ's, so above 1 situ is the faster."""


def main() -> None:
    groups = {group.__name__: group for group in USUAL + OPTIONAL}
    usual, optional = ([group.__name__ for group in some] for some in (USUAL, OPTIONAL))
    parser = argparse.ArgumentParser(description=__doc__, epilog="BENCH_QUICK=1 only tries each group, on tiny inputs.")
    parser.add_argument("groups", nargs="*", default=usual, help=f"{' '.join(usual)}; if named, {' '.join(optional)}")
    names = parser.parse_args().groups
    if unknown := set(names) - set(groups):
        parser.error(f"no such group: {', '.join(unknown)}")

    notes = [
        f"{len(os.sched_getaffinity(0))} cores of {PROCESSOR}; load average {os.getloadavg()[0]:.1f} at the start."
    ]
    notes += [METHOD, ""]
    failed = []
    print(HEADER, flush=True)
    for name in names:
        began = time.perf_counter()
        try:
            for row in groups[name]():
                print(row, flush=True)
        except Exception:  # noqa: BLE001
            traceback.print_exc()
            failed.append(name)
        method = " ".join((inspect.getdoc(groups[name]) or "").split())
        notes.append(f"- `{name}` ({'FAILED after ' * (name in failed)}{time.perf_counter() - began:.0f} s): {method}")
    print("", *notes, sep="\n")
    sys.exit(f"failed: {' '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
