"""Training and using 2D-TAN."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .timing import PRECISION, Row, benchmark, measure, peer, scratch, situ, sizes


def train(folder: Path, queries: int, epochs: int, size: str) -> Iterator[Row]:
    batch, precision = (8, PRECISION) if size == "published" else (32, "f32")
    peer("moments.make", folder, queries)
    flags = f"--feature-rate 1 --clip-space --patience 0 --epochs {epochs} --batch {batch} --size {size}"
    files = [folder / "queries.txt", "--features", folder, "--out", folder / "model"]
    run = measure(*situ("train", "moments", *files, *flags.split(), "--precision", precision))
    steps, name = queries // batch, f"PyTorch's steps, {precision}"
    step = peer("moments.step", size == "published", batch, min(100, (epochs - 1) * steps))
    yield Row(f"`train moments`, {size}", f"{queries:,} queries, {epochs} epochs", run, name, step * steps * epochs)
    first, *_, last = run.when(", epoch ")
    yield Row("a step after its first epoch", f"{batch} queries", (last - first) / (epochs - 1) / steps, name, step)


def moments() -> Iterator[Row]:
    """The reduced 2D-TAN, on made-up features of 512 values a second. situ's times include cutting the windows and
    suppressing overlaps, and its commands' also reading the files and encoding the sentences. PyTorch does none of that."""
    for queries in sizes(128, 1280):
        yield from train(folder := scratch(), queries, 10, "reduced")
        files = [folder / "queries.txt", "--features", folder, "--model", folder / "model"]
        run = measure(*situ("eval", "moments", *files, "--feature-rate", 1))
        yield Row("`eval moments`", f"{queries:,} queries", run, "PyTorch, f32", queries * peer("moments.locate", 32))
    for row in benchmark("Locate"):
        yield replace(row, beside="PyTorch, f32", theirs=peer("moments.locate", int(row.input.split()[0])))


def published() -> Iterator[Row]:
    """As moments, at the size that its authors give."""
    yield from train(scratch(), 8, 2, "published")
