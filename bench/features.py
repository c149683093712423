"""Times situ features on the CPU beside its two halves, and beside PyTorch. docs/features.md has the results.

Run it after make build: toolchain/run python bench/features.py --peer-python PYTHON
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from job import CAMERAS, CLIPS, ROOT, SHARED, SHOP, Process, ffmpeg, measure

MODELS = ["vgg16", "c3d", "slowfast", "xclip"]
SEEDED = ["c3d", "slowfast"]
VIDEOS = {"432p": CAMERAS / "intel_car_detection.mp4", "720p": CAMERAS / "dvrscan_traffic_720p.mp4", "1080p": SHOP}
PARTS = ROOT / "bin/parts"
QUIET = {"CUDA_VISIBLE_DEVICES": "", "TRANSFORMERS_VERBOSITY": "error", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}


def spec_of(model: str, peer_python: str) -> str:
    """The values of a network's weights do not change its speed."""
    if model not in SEEDED:
        return model
    path = CLIPS / f"{model}.pth"
    if not path.exists():
        save = "import classic, sys; classic.save(*sys.argv[1:])"
        subprocess.run([peer_python, "-c", save, model, path], cwd=ROOT / "bench", check=True)
    return f"{model}:weights={path}"


def situ(spec: str, video: Path) -> Process:
    with tempfile.TemporaryDirectory() as out:
        flags = ["--device", "cpu", "--log-level", "warn", "--model", spec, "--out", out]
        return measure([ROOT / "bin/situ", "features", *flags, video], {})


def part(name: str, video: Path) -> float:
    return float(subprocess.check_output([PARTS, name, video]))


def peer(python: str, model: str, *videos: Path) -> dict[str, float]:
    script = SHARED / "tools/peer" if videos and model not in SEEDED else ROOT / "bench/clips_peer.py"
    return dict(json.loads(measure([python, script, model, *videos], QUIET).lines[-1][1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", default=sys.executable, help="an interpreter with the peer's packages")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--seconds", type=int, default=40, help="how long each clip is, once it is looped")
    parser.add_argument("models", nargs="*", default=MODELS)
    args = parser.parse_args()
    subprocess.run(["go", "build", "-o", PARTS, "./bench/parts"], cwd=ROOT, check=True)
    looped = ["-t", str(args.seconds), "-c", "copy"]
    videos = {
        size: ffmpeg(f"{size}-{args.seconds}s.mp4", "-stream_loop", "-1", "-i", path, *looped)
        for size, path in VIDEOS.items()
    }
    frame = ffmpeg("frame.mp4", "-i", VIDEOS["432p"], "-frames:v", "1")

    print("| model | video | decoding, s | network, s | situ, s | ratio | less start-up | peak, MB | PyTorch, s |")
    print("|---" * 9 + "|")
    notes = []
    for model in args.models:
        spec = spec_of(model, args.peer_python)
        situ(spec, frame)  # It compiles and calibrates.
        item = part(spec, VIDEOS["432p"])
        start_up = situ(spec, frame).seconds - item
        notes.append(f"{model}: {item * 1000:.1f} ms an item, and {start_up:.2f} s of start-up")
        if not args.no_peer:
            theirs = peer(args.peer_python, model)["item_s"]
            notes[-1] += f"; PyTorch takes {theirs * 1000:.1f} ms, or {theirs / item:.2f} times as long"
        for size, video in videos.items():
            decoding, own = part("decode", video), situ(spec, video)
            network = item * int(own.lines[0][1].split("\t")[2].split("x")[0])
            ratios = (f"{(own.seconds - less) / (decoding + network):.2f}" for less in (0, start_up))
            cells = [f"{decoding:.2f}", f"{network:.2f}", f"{own.seconds:.2f}", *ratios, f"{own.peak_mb:.0f}"]
            cells.append("" if args.no_peer else f"{peer(args.peer_python, model, video)['wall_s']:.2f}")
            print(f"| {model} | {size} | {' | '.join(cells)} |", flush=True)
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
