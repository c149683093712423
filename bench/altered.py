"""Scores situ's verbs on altered copies of the labelled indoor and outdoor clips. Run: python3 bench/altered.py"""

import csv
import json
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared/data"
# name: (seconds by which everything comes later, FFmpeg filter)
ALTERATIONS = {
    "only compressed again": (0.0, "null"),
    "mirrored": (0.9, "hflip"),
    "tilted, 10 frames a second": (-0.6, "fps=10,scale=iw*0.8:-2,rotate=0.06"),
    "grey, dim and noisy": (0.37, "format=gray,eq=brightness=-0.08:contrast=0.7,noise=alls=7:allf=t,format=yuv420p"),
}


def alter(rows: list[dict[str, str]], shift: float, chain: str, folder: Path) -> Path:
    """Writes the clips, and returns their table of labels."""
    move = f"tpad=start_duration={shift}:start_mode=clone" if shift >= 0 else f"trim=start={-shift},setpts=PTS-STARTPTS"
    lines = ["file\tstart_s\tend_s\taccept"]
    for row in rows:
        clip = folder / Path(row["file"]).name
        if not clip.exists():
            ffmpeg = [str(ROOT / ".toolchain/test/bin/ffmpeg"), "-v", "error", "-i", str(DATA / row["file"]), "-an"]
            subprocess.run([*ffmpeg, "-vf", f"{move},{chain}", "-preset", "ultrafast", "-crf", "22", clip], check=True)
        start, end = max(float(row["start_s"]) + shift, 0), float(row["end_s"]) + shift
        if end > 0.3:
            lines.append(f"{clip.name}\t{start:.2f}\t{end:.2f}\t{row['accept']}")
    table = folder / "verbs.tsv"
    table.write_text("\n".join(lines) + "\n")
    return table


def one_persons_rows() -> list[dict[str, str]]:
    """Returns the labels of the clips that show one person's doings."""
    with (DATA / "truth/verbs.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [r for r in rows if "cctv" not in r["file"] and ("gmdcsa" in r["file"] or "cameras/" not in r["file"])]


def main() -> None:
    rows = one_persons_rows()
    for name, (shift, chain) in ALTERATIONS.items():
        with tempfile.TemporaryDirectory() as folder:
            table = alter(rows, shift, chain, Path(folder))
            command = [str(ROOT / "bin/situ"), "eval", "verbs", "--json", "--log-level", "warn", str(table)]
            report = json.loads(subprocess.check_output(command))
        print(name, *(f"{key}={report[key]}" for key in ("accuracy", "falls", "scored_0.8_or_more")), flush=True)


if __name__ == "__main__":
    main()
