"""Counts the alerts of "falls, then lies" on altered copies of the labelled clips. Run: python3 bench/falls.py"""

import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from altered import ALTERATIONS, ROOT, alter, one_persons_rows

LENGTHS = ("2s", "10s")
HOLD = "tpad=stop_mode=clone:stop_duration=12"


def main() -> None:
    rows = one_persons_rows()
    falls = {Path(r["file"]).name for r in rows if r["accept"].startswith("fall")}
    lying = {r["file"] for r in rows if r["accept"].startswith("lie")}
    steps = {"when": 'verb == "fall"'}
    rules = [steps | {"name": n, "then": {"when": 'verb == "lie"', "for": n}} for n in LENGTHS]
    for name, (shift, chain) in ALTERATIONS.items():
        with tempfile.TemporaryDirectory() as clips, tempfile.TemporaryDirectory() as data:
            small = "scale=-2:'min(480,ih)'"
            alter([r for r in rows if r["file"] in lying], shift, f"{small},{HOLD},{chain}", Path(clips))
            alter([r for r in rows if r["file"] not in lying], shift, f"{small},{chain}", Path(clips))
            settings = Path(data) / "situ.yaml"
            settings.write_text(json.dumps({"data": data, "log_level": "error", "alerts": rules}))
            situ = [str(ROOT / "bin/situ"), "--config", str(settings)]
            subprocess.run([*situ, "run", clips], stdout=subprocess.DEVNULL, check=True)
            alerts = [json.loads(line) for line in subprocess.check_output([*situ, "alerts", "list"]).splitlines()]
        for length in LENGTHS:
            counts = Counter(a["source"] for a in alerts if a["rule"] == length)
            found, false = len(falls & counts.keys()), len(counts.keys() - falls)
            repeats = counts.total() - len(counts)
            print(f"{name}, {length}: found={found}/{len(falls)} {false=} {repeats=}", flush=True)


if __name__ == "__main__":
    main()
