"""Part a file of moment annotations by subject, room, action or anything else.

Each video belongs to a group: a column of a table, such as Charades's "subject" or "scene". Each OUT=RULE, in order,
takes what the earlier ones left:

    OUT=Kitchen,Pantry   the groups whose names start so, in any letter case
    OUT=1::4,2::8        the groups at those places in their sorted list, as Python's slices
    OUT=/open|clos/      the queries whose sentences match, in any letter case; this needs no table
    OUT=                 the rest

The output has the form of the input: lines of VIDEO START END##SENTENCE, or JSON with timestamps and sentences.
"""

import argparse
import csv
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Query(NamedTuple):
    video: str
    sentence: str
    kept: Any  # The line, or the timestamps.


def read_groups(table: Path, column: str) -> dict[str, str]:
    """Return each video's group. The first column names the video."""
    with table.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file, delimiter="\t" if table.suffix == ".tsv" else ",")
    names = [name.strip().lower() for name in header]
    if column.lower() not in names:
        sys.exit(f"{table} has no column {column!r}, only {names}")
    at = names.index(column.lower())
    return {row[0].strip().lower(): row[at].strip().lower() for row in rows if len(row) > at}


def chooser(rule: str, queries: list[Query], groups: dict[str, str]) -> Callable[[Query], bool]:
    if not rule:
        return lambda _: True
    if rule.startswith("/") and rule.endswith("/"):
        return lambda q: re.search(rule[1:-1], q.sentence, re.IGNORECASE) is not None
    if lost := [q.video for q in queries if q.video.lower() not in groups]:
        sys.exit(f"the rule {rule!r} needs a --table with a row for {lost[0]!r}")
    names = sorted({groups[q.video.lower()] for q in queries})
    chosen: set[str] = set()
    for term in rule.split(","):
        if re.fullmatch(r"\d*:\d*(:\d*)?", term):
            found = names[slice(*(int(n) if n else None for n in term.split(":")))]
        else:
            found = [name for name in names if name.startswith(term.strip().lower())]
        if not found:
            sys.exit(f"{term!r} is none of {names}")
        chosen.update(found)
    return lambda q: groups[q.video.lower()] in chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("parts", nargs="+", metavar="OUT=RULE")
    parser.add_argument("--table", type=Path, help="CSV or TSV whose first column names the videos")
    parser.add_argument("--by", default="subject", help="its column of groups (default: subject)")
    args = parser.parse_args()

    text = args.annotations.read_text(encoding="utf-8-sig")
    videos = json.loads(text) if text.lstrip().startswith("{") else None
    if videos is None:
        lines = [line for line in text.splitlines() if line.strip()]
        queries = [
            Query(line.partition("##")[0].rsplit(None, 2)[0].strip(), line.partition("##")[2], line) for line in lines
        ]
    else:
        queries = [
            Query(name, s, t)
            for name, v in videos.items()
            for s, t in zip(v["sentences"], v["timestamps"], strict=True)
        ]
    groups = read_groups(args.table, args.by) if args.table else {}
    parts = [
        (Path(out), chooser(rule, queries, groups)) for out, _, rule in (part.partition("=") for part in args.parts)
    ]
    if taken := [out for out, _ in parts if out.exists()]:
        sys.exit(f"{taken[0]} is there already")

    for out, chooses in parts:
        chosen, queries = [q for q in queries if chooses(q)], [q for q in queries if not chooses(q)]
        if videos is None:
            out.write_text("".join(q.kept + "\n" for q in chosen), encoding="utf-8")
        else:
            entries = {q.video: {**videos[q.video], "timestamps": [], "sentences": []} for q in chosen}
            for q in chosen:
                entries[q.video]["timestamps"].append(q.kept)
                entries[q.video]["sentences"].append(q.sentence)
            out.write_text(json.dumps(entries), encoding="utf-8")
        print(f"{out}: {len(chosen)} queries of {len({q.video for q in chosen})} videos")


if __name__ == "__main__":
    main()
