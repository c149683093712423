"""Training and using models of relations."""

import json
from collections.abc import Iterator
from pathlib import Path

from . import inputs
from .timing import PRECISION, Row, measure, peer, scratch, situ, sizes, start

PEER = f"transformers, {PRECISION}"


def annotations(clips: int) -> Path:
    path = scratch() / "clips.json"
    path.write_text(json.dumps(json.loads((inputs.DATA / "vidsitu/vsann_evrel_subset.json").read_text())[-clips:]))
    return path


def sequence(encoder: str, counts: tuple[int, ...]) -> Iterator[Row]:
    for clips in counts:
        file, model, size = annotations(clips), scratch(), f"{clips} clips"
        flags = f"--model sequence --pool events --rate 1e-4 --encoder {encoder} --epochs 2 --patience 0"
        run = measure(*situ("train", "relations", file, *flags.split(), "--precision", PRECISION, "--out", model))
        epoch, steps = peer("relations.epoch", file, encoder)
        yield Row(f"`train relations`, {encoder}", f"{size}, 2 epochs", run, PEER, 2 * epoch)
        first, second = run.when(", epoch ")
        yield Row("a step of its second epoch", "16 pairs", (second - first) / steps, PEER, epoch / steps)
    flags = f"--relations {model} --precision {PRECISION}"
    measure(*situ("relate", annotations(1), *flags.split()))
    for clips in counts:
        file = annotations(2 * clips)
        theirs = peer("relations.labelling", file, model)
        for command in "relate", "eval relations":
            run = measure(*situ(*command.split(), file, *flags.split()))
            yield Row(f"`{command}`, {encoder}", f"{2 * clips} clips", run, PEER, theirs)


def relations() -> Iterator[Row]:
    """VidSitu's clips of five events. The built-in head has no peer. With an encoder, both sides run the Event-Sequence
    model in the same arithmetic; PyTorch has batches of like length and fused AdamW, and its one epoch is counted twice."""
    measure(*situ("relate", annotations(1)))
    for clips in sizes(40, 400):
        file = annotations(clips)
        for command, *flags in ["relate"], ["eval relations"], ["train relations", "--out", str(scratch())]:
            run = measure(*situ(*command.split(), file, *flags))
            yield Row(f"`{command}`, the head", f"{clips} clips", run, *start())
    yield from sequence("minilm", sizes(4, 40))


def roberta() -> Iterator[Row]:
    """As relations, with the paper's encoder."""
    yield from sequence("roberta", sizes(4, 12))
