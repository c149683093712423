"""Times 2D-TAN's training step and its search of a video, beside the same network in PyTorch, on made-up features.

Run it with an interpreter that has the packages of toolchain/peer.txt, after make build:

    python bench/moments.py step [--published]
    toolchain/run python bench/moments.py locate
"""

import argparse
import functools
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "scripts"))
from reference_moments import CLIP_DIM, Network

WINDOW = 32


def network(published: bool) -> Network:
    samples, hidden, layers = (16, 512, 8) if published else (1, 16, 3)
    return Network("2d-tan", published, 16, samples, hidden, "pool", 5, layers)


def timed(work: Callable[[], object], count: int) -> float:
    work()
    began = time.perf_counter()
    for _ in range(count):
        work()
    return (time.perf_counter() - began) / count


def step(situ: Path, published: bool) -> None:
    """Time the epochs after the first, which compiles. situ also cuts each window; PyTorch is given them ready."""
    batch, steps, epochs = (8, 1, 2) if published else (32, 20, 11)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for i in range(batch * steps):
            np.save(folder / f"{i}.npy", np.random.randn(WINDOW, CLIP_DIM).astype("f4"))
        (folder / "train.txt").write_text("".join(f"{i} 9 17##action {i % 4}\n" for i in range(batch * steps)))
        command = f"train moments train.txt --features . --feature-rate 1 --clip-space --patience 0 --epochs {epochs}"
        command += f" --batch {batch} --size {'published' if published else 'reduced'}"
        with subprocess.Popen(
            [situ, *command.split()], cwd=folder, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
        ) as child:
            assert child.stderr
            first, *_, last = (time.perf_counter() for line in child.stderr if ", epoch " in line)
    ours = (last - first) / (epochs - 1) / steps

    tan = network(published)
    tan.training = True
    video, sentence = torch.randn(batch, 16 * tan.samples, CLIP_DIM), torch.randn(batch, CLIP_DIM)
    with torch.no_grad():
        tan.loss(video[:1], video, sentence[:1])
    optimiser = torch.optim.AdamW(tan.weights.values(), lr=1e-4, fused=True)

    def learn() -> None:
        with torch.autocast("cpu", torch.bfloat16, enabled=published):
            loss, _ = tan.loss(video, video, sentence)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tan.weights.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()

    theirs = timed(learn, (epochs - 1) * steps)
    print(f"a step of {batch}: situ {1e3 * ours:.1f} ms, PyTorch {1e3 * theirs:.1f} ms: {theirs / ours:.2f} times")


def search(tan: Network, video: torch.Tensor, sentence: torch.Tensor) -> torch.Tensor:
    """Score the windows, and take the best candidates. situ also suppresses those that overlap."""
    windows = functional.normalize(video, dim=-1).view(-1, 2, CLIP_DIM).mean(1).unfold(0, 16, 8).transpose(1, 2)
    return torch.cat([tan.tan(part, sentence) for part in windows.split(64)]).flatten().topk(100).indices


def locate(built: Path | None) -> None:
    torch.set_grad_enabled(False)
    command = [*([str(built)] if built else ["go", "test"]), "-test.run=^$", "-test.bench=Locate"]
    report = subprocess.run(command, cwd=ROOT / "bench", check=True, capture_output=True, text=True).stdout
    for seconds, count, nanoseconds in re.findall(r"Locate/(\d+)s\S*\s+(\d+)\s+(\d+) ns", report):
        video, sentence = torch.randn(int(seconds), CLIP_DIM), torch.randn(1, CLIP_DIM)
        theirs = 1e3 * timed(functools.partial(search, network(False), video, sentence), min(int(count), 500))
        ours = int(nanoseconds) / 1e6
        print(f"{seconds} s of video: situ {ours:.2f} ms, PyTorch {theirs:.2f} ms: {theirs / ours:.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["step", "locate"])
    parser.add_argument("--published", action="store_true")
    parser.add_argument("--situ", type=Path, default=ROOT / "bin" / "situ")
    parser.add_argument("--built", type=Path, help="the benchmarks, from go test -c")
    args = parser.parse_args()
    if args.job == "step":
        step(args.situ.resolve(), args.published)
    else:
        locate(args.built)


if __name__ == "__main__":
    main()
