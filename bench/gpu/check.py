"""Checks and times situ on a GPU machine that has PyTorch. docs/gpu.md describes the stages."""

import argparse
import base64
import functools
import json
import os
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import nvidia
import peer
import torch

HERE = Path(__file__).resolve().parent
Verdicts = Iterator[tuple[bool, str]]


class Check:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        # NVRTC, cuBLAS and cuDNN are PyTorch's own.
        wheels = [str(lib) for root in nvidia.__path__ for lib in Path(root).glob("*/lib")]
        folders = [str(HERE / "lib"), *filter(None, [os.environ.get("LD_LIBRARY_PATH")]), *wheels]
        self.environment = {**os.environ, "LD_LIBRARY_PATH": ":".join(folders)}
        print(f"LD_LIBRARY_PATH={self.environment['LD_LIBRARY_PATH']}", flush=True)

    @functools.cached_property
    def models(self) -> dict[str, Any]:
        models = peer.seeded()
        peer.write(models, self.options.work / "models")
        return models

    @functools.cached_property
    def compiled(self) -> tuple[dict[str, peer.Network], dict[str, float]]:
        return peer.compiled(peer.seeded(), self.options.batch)

    def situ(self, stage: str, sources: int = 1) -> dict[str, Any]:
        if stage not in ("pixels", "decode"):
            _ = self.models
        flags = {"work": self.options.work, "clip": self.options.clip, "detections": HERE / "detections.json"}
        command = [f"{HERE}/bench", *(f"-{name}={value}" for name, value in flags.items()), f"-sources={sources}"]
        output = subprocess.check_output([*command, stage], env=self.environment, text=True)
        print(f"situ's {stage}: {output.strip():.200}", flush=True)  # It is worth having even if PyTorch's side fails.
        return dict(json.loads(output))

    def operations(self) -> Verdicts:
        status = subprocess.call([HERE / "operations", "-test.v"], env=self.environment)
        yield status == 0, "each operation matches the CPU executor"

    def pixels(self) -> Verdicts:
        result = self.situ("pixels")
        yield result["nvdec"], f"NVDEC works, and its pictures match software's, on {result['cards']}"

    def match(self) -> Verdicts:
        samples = self.situ("outputs")
        torch.backends.cudnn.allow_tf32 = False
        networks = peer.networks(self.models, torch.float)
        for name, sample in samples.items():
            network = sample["Network"]
            types = ["uint8"] * 2 if network in peer.PICTURES | peer.CHOSEN else ["int32", "float32"]
            inputs = (
                torch.tensor(np.frombuffer(base64.b64decode(data), kind).reshape(shape), device=peer.DEVICE)
                for data, kind, shape in zip(sample["Inputs"], types, sample["Shapes"], strict=False)
            )
            want = sample["CPU"] or [output.flatten().tolist() for output in networks[network](*inputs)]
            least = [min(map(cosine, want, got)) for got in sample["Outputs"]]
            yield min(least) >= 0.999, f"{name}: cosine {' and, by NVDEC, '.join(f'{c:.5f}' for c in least)}"

    def networks(self) -> Verdicts:
        rates, peers = self.situ("networks", 4 * self.options.batch), self.compiled[1]
        for name, rate in peers.items():
            yield rates[name] >= rate, f"{name}: {rates[name]:.0f} items a second, and torch.compile {rate:.0f}"

    def features(self) -> Verdicts:
        ours = self.situ("features", min(32, self.options.streams))["real_time"]
        theirs = peer.pipeline(self.compiled[0], self.options.clip, self.options.batch, self.options.batches)
        yield ours >= 2 * theirs, f"file to features: {ours:.1f} times real time, and PyTorch {theirs:.1f}"

    def streams(self) -> Verdicts:
        ceiling = self.situ("decode", self.options.streams)["real_time"]
        job = self.situ("job", self.options.streams)
        load = ", ".join(f"{job[name]:.2f} {name}" for name in ("entities", "detections", "poses"))
        yield job["entities"] >= 2.95 and job["detections"] >= 0.99 * peer.FRAMES, f"the load is full: {load} an event"
        text = f"the whole job: {job['real_time']:.1f} streams; decoding alone: {ceiling:.1f}"
        yield job["real_time"] >= min(150, 0.9 * ceiling), text


def cosine(a: list[float], b: list[float]) -> float:
    return float(np.dot(a, b) / (np.linalg.norm(a) * np.linalg.norm(b)))


def main() -> None:
    stages = ["operations", "pixels", "match", "streams", "networks", "features"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", default=stages, help=f"any of {', '.join(stages)}; all by default")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "situ-gpu-check"))
    parser.add_argument("--clip", type=Path, default=HERE / "clip.mp4", help="a streamable 16:9 video of 6 s or more")
    parser.add_argument("--streams", type=int, default=150)
    parser.add_argument("--batch", type=int, default=64, help="PyTorch's items in a batch")
    parser.add_argument("--batches", type=int, default=16, help="how many PyTorch's pipeline is timed over")
    options = parser.parse_args()
    if unknown := set(options.stages) - set(stages):
        parser.error(f"there is no stage {unknown.pop()}")
    torch.set_grad_enabled(False)
    check, lines = Check(options), []

    def report(passed: bool, text: str) -> None:
        lines.append(f"{'PASS' if passed else 'FAIL'} {text}")
        print(lines[-1], flush=True)

    for stage in options.stages:
        try:
            for verdict in getattr(check, stage)():
                report(*verdict)
        except Exception as error:  # noqa: BLE001 - One run should tell as much as it can.
            traceback.print_exc()
            report(False, f"{stage}: {error}")
    print("\nSummary", *lines, sep="\n")
    sys.exit(any(line.startswith("FAIL") for line in lines))


if __name__ == "__main__":
    main()
