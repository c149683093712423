"""Compares situ run with and without its shortcuts. Run: python3 bench/shortcuts.py [SET...]"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from altered import ALTERATIONS, DATA, ROOT, alter, one_persons_rows

# Every fourth labelled clip is shown in a corner of an empty office, which is filmed with noise.
OFFICE = "[0]trim=end_frame=1,scale=640:360,loop=-1:1,setpts=N/25/TB,fps=25[office]"
INSETS = {
    "small": "scale=-2:100",
    "slow": "setpts=6*PTS,scale=-2:240",
    "small and slow": "setpts=6*PTS,scale=-2:100",
}
SETS = ["labelled", *ALTERATIONS, *INSETS]


def clips_of(table: Path, folder: Path) -> list[Path]:
    with table.open(newline="") as file:
        return sorted({folder / row["file"] for row in csv.DictReader(file, delimiter="\t")})


def make(name: str, folder: Path) -> tuple[list[Path], Path | None]:
    """Returns a set's clips, and its table of labels if it has one."""
    truth = DATA / "truth/verbs.tsv"
    if name in ALTERATIONS:
        table = alter(one_persons_rows(), *ALTERATIONS[name], folder)
        return clips_of(table, folder), table
    if name not in INSETS:
        return clips_of(truth, DATA), truth
    for clip in clips_of(truth, DATA)[::4]:
        inset = f"[1]{INSETS[name]},tpad=start_duration=4:start_mode=clone[inset]"
        chain = f"{OFFICE};{inset};[office][inset]overlay=20:20:shortest=1,noise=alls=3:allf=t"
        inputs = ["-i", str(DATA / "cameras/intel_one_by_one_person.mp4"), "-i", str(clip), "-filter_complex", chain]
        output = ["-t", "16", "-an", "-preset", "veryfast", "-g", "50", "-bf", "0", f"{folder / clip.stem}.mp4"]
        subprocess.run([ROOT / ".toolchain/test/bin/ffmpeg", "-v", "error", *inputs, *output], check=True)
    return sorted(folder.iterdir()), None


def run(clips: list[Path], table: Path | None, *flags: str) -> tuple[dict[str, str | None], str]:
    """Returns each event's first verb, and a summary of the scores."""
    with tempfile.TemporaryDirectory() as data:
        lines = subprocess.check_output(
            [ROOT / "bin/situ", "run", "--data", data, "--log-level", "warn", *flags, *clips]
        )
    verbs = {r["id"]: r["ssrs"][0]["verb"] if r["ssrs"] else None for r in map(json.loads, lines.splitlines())}
    if table is None:
        return verbs, ""
    score = json.loads(subprocess.check_output([sys.executable, DATA.parent / "tools/score-verbs", table], input=lines))
    return verbs, f"{score['right']}; {score['falls_found']} falls, {score['false_falls']} false"


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(SETS):
        sys.exit(f"no such set: {', '.join(unknown)}. There are: {'; '.join(SETS)}")
    print(
        "| clips | events | right without, % | with | active without | still active | other verb |\n" + "|---" * 7 + "|"
    )
    for name in sys.argv[1:] or SETS:
        with tempfile.TemporaryDirectory() as folder:
            clips, table = make(name, Path(folder))
            (full, full_score), (short, short_score) = run(clips, table, "--no-shortcuts"), run(clips, table)
        active = [event for event, verb in full.items() if verb]
        kept, other = sum(bool(short[event]) for event in active), sum(full[event] != short[event] for event in full)
        print(f"| {name} | {len(full)} | {full_score} | {short_score} | {len(active)} | {kept} | {other} |", flush=True)


if __name__ == "__main__":
    main()
