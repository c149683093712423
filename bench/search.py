"""Measures how well "situ search" finds the moments of the evaluation data, asking each query alone."""

import argparse
import csv
import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared" / "data"


def table(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def search(situ: Path, store: Path, text: str) -> list[dict[str, Any]]:
    done = subprocess.run([situ, "search", "--json", "--data", store, "--", text], check=True, capture_output=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def found(row: dict[str, str], hit: dict[str, Any]) -> bool:
    start, end = float(row["start_s"]), float(row["end_s"])
    shared = min(end, hit["end"]) - max(start, hit["start"])
    return bool(hit["source"] == row["file"] and shared >= 0.3 * (max(end, hit["end"]) - min(start, hit["start"])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", type=Path, help="folder for the two stores, which are made if they are missing")
    parser.add_argument("--situ", type=Path, default=ROOT / "bin" / "situ")
    args = parser.parse_args()
    clips, cameras = args.stores / "msrvtt", args.stores / "cameras"
    for store in clips, cameras:
        if not store.exists():
            subprocess.run(
                [args.situ, "run", "--data", store, DATA / store.name], check=True, stdout=subprocess.DEVNULL
            )

    captions = table(DATA / "msrvtt" / "captions.tsv")
    hits = [search(args.situ, clips, row["caption"]) for row in captions]
    first = sum(bool(h) and h[0]["source"] == row["file"] for row, h in zip(captions, hits, strict=True))
    print(f"MSR-VTT: the right clip is first for {first} of {len(captions)} captions; nothing fits {hits.count([])}")

    rows = table(DATA / "cameras" / "events.tsv")
    hits = [search(args.situ, cameras, row["description"]) for row in rows]
    right = sum(any(found(row, hit) for hit in h[:3]) for row, h in zip(rows, hits, strict=True))
    print(f"cameras: a top-three hit has an IoU of 0.3 for {right} of {len(rows)} rows; nothing fits {hits.count([])}")

    hits = [search(args.situ, cameras, row["caption"]) for row in captions]
    print(f"MSR-VTT's captions, asked of the cameras: nothing fits {hits.count([])} of {len(captions)}")


if __name__ == "__main__":
    main()
