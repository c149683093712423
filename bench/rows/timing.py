"""What all groups share: a row, and the timing of a process, of a peer and of a Go benchmark."""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[2]
QUICK = bool(os.environ.get("BENCH_QUICK"))
CPU = Path("/proc/cpuinfo").read_text()
HAS = [flag for flag in ("avx2", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_bf16") if flag in CPU.split()]
PROCESSOR = f"{re.findall(r'model name.*: (.*)', CPU)[0]} ({', '.join(HAS)})"
# PyTorch would emulate bfloat16 on other processors, many times slower than float32.
PRECISION = "bf16" if {"avx512_bf16", "amx_bf16"} & set(HAS) else "f32"
HEADER = "| what | input | situ | beside | its time | ratio | target | situ's peak, MB |\n" + "|---" * 8 + "|"

SCRATCH = tempfile.TemporaryDirectory(prefix="situ-bench")


def scratch() -> Path:
    """Returns a new folder, which lasts until the table is done."""
    return Path(tempfile.mkdtemp(dir=SCRATCH.name))


def sizes(*values: T) -> tuple[T, ...]:
    return values[:1] if QUICK else values


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}" if value >= 1 else f"{value:#.2g}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(seconds * 1000)} ms"


@dataclass
class Process:
    seconds: float
    peak_mb: float
    # Each line of output and of errors, and when it came.
    lines: list[tuple[float, str]]

    def when(self, sign: str) -> list[float]:
        return [at for at, line in self.lines if sign in line]

    def records(self) -> list[Any]:
        return [json.loads(line) for _, line in self.lines if line.startswith("{")]


@dataclass
class Row:
    what: str
    input: str
    ours: float | Process
    beside: str
    theirs: float
    target: float | None = None

    def __str__(self) -> str:
        ours, peak = (self.ours.seconds, self.ours.peak_mb) if isinstance(self.ours, Process) else (self.ours, 0)
        cells = [self.what, self.input, duration(ours), self.beside, duration(self.theirs), figure(self.theirs / ours)]
        return f"| {' | '.join(cells)} | {self.target or ''} | {f'{peak:,.0f}' if peak else ''} |"


def measure(*command: object) -> Process:
    words = list(map(str, command))
    began = time.perf_counter()
    with subprocess.Popen(words, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as child:
        assert child.stdout
        lines = [(time.perf_counter() - began, line) for line in child.stdout]
        _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        raise RuntimeError(f"{' '.join(words[:20])} failed:\n{''.join(line for _, line in lines[-20:])}")
    return Process(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6, lines)


def typical(*command: object) -> Process:
    """Returns the middle one of five runs, for a command that is short and changes nothing."""
    return sorted((measure(*command) for _ in range(5)), key=lambda run: run.seconds)[2]


def situ(*args: object, store: Path | None = None) -> list[object]:
    """Returns a command line. The store is by default a new one."""
    return [ROOT / "bin/situ", *args, "--device", "cpu", "--data", store or scratch()]


@functools.cache
def start() -> tuple[str, float]:
    """Returns the limit of a command that has no peer."""
    return "starting `situ --version`", typical(ROOT / "bin/situ", "--version").seconds


@functools.cache
def peers() -> subprocess.Popen[str]:
    """Starts the one process of all peers. A child's peak memory would count PyTorch's, if that were loaded here."""
    command = [os.environ.get("PEER_PYTHON", sys.executable), "-m", "peers", PRECISION]
    return subprocess.Popen(command, cwd=ROOT / "bench", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def peer(function: str, *args: object) -> Any:  # noqa: ANN401
    """Calls a function of the package peers, such as "video.events"."""
    child = peers()
    assert child.stdout
    print(json.dumps([function, *args], default=str), file=child.stdin, flush=True)
    if answer := child.stdout.readline():
        return json.loads(answer)
    peers.cache_clear()
    raise RuntimeError(f"the peer {function} failed")


@functools.cache
def built(package: str) -> Path:
    """Builds a Go command of bench, or with "." its benchmarks."""
    path = scratch() / "program"
    measure("go", *(["test", "-c"] if package == "." else ["build"]), "-o", path, f"./bench/{package}")
    return path


def benchmark(name: str, *flags: object) -> list[Row]:
    """Runs a Go benchmark once, and returns the rows that it prints."""
    run = measure(built("."), "-test.run=^$", f"-test.bench=^Benchmark{name}$", "-test.benchtime=1x", *flags)
    return [Row(**row) for row in run.records()]
