"""The peer of situ run and situ features that comes with the evaluation data."""

import functools
from typing import Any

import av
import torch

from . import DTYPE, ROOT

SOURCE = (ROOT.parent / "shared/tools/peer").read_text()
PEER: dict[str, Any] = {"__name__": "peer"}
exec(SOURCE if DTYPE == torch.bfloat16 else SOURCE.replace("bfloat16", "float"), PEER)  # noqa: S102

warmed: set[tuple[str, int, int]] = set()


@functools.cache
def model(name: str) -> Any:  # noqa: ANN401
    return PEER["MODELS"][name][0]()


def events(path: str) -> int:
    """Counts the events that the peer reads: those whose last sample, at 1.75 s, is in the clip."""
    with av.open(path) as container:
        stream = container.streams.video[0]
        frames = sum(packet.size > 0 and not packet.is_discard for packet in container.demux(stream))
        return int((frames / stream.guessed_rate + 0.25) // 2)


def warm(name: str, path: str) -> None:
    """Runs a network once on each shape of picture."""
    with av.open(path) as container:
        height, width, _ = PEER["resize"](next(container.decode(video=0)), *PEER["MODELS"][name][1:]).shape
    if (name, height, width) not in warmed:
        warmed.add((name, height, width))
        model(name)(torch.zeros(PEER["FRAMES_PER_EVENT"], height, width, 3, dtype=DTYPE).permute(0, 3, 1, 2))


def seconds(models: str, path: str) -> float:
    names = models.split("+")
    loaded = [model(name) for name in names]
    for name in names:
        warm(name, path)
    return float(PEER["run"]([path], names, loaded)[1])
