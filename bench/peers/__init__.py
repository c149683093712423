"""What a Python user would run in place of situ. Each function leaves loading and warm-up out of its time."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

ROOT = Path(__file__).resolve().parents[2]
DTYPE = {"bf16": torch.bfloat16, "f32": torch.float32}[sys.argv[1]]


def timed(work: Callable[[], object], count: int = 1) -> float:
    began = time.perf_counter()
    for _ in range(count):
        work()
    return (time.perf_counter() - began) / count
