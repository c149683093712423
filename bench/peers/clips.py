"""What a PyTorch user would run for C3D or SlowFast, tuned as the peer for VGG16 and X-CLIP is.

That is threaded PyAV decoding overlapped with inference, each sampled frame converted once, channels last, and batches.
"""

import functools
import itertools
import queue
import threading
import time
from collections.abc import Callable, Iterator

import av
import classic
import numpy as np
import torch

from . import DTYPE

Network = Callable[[torch.Tensor], torch.Tensor]

# The frames of one item, and the items of a batch from a video.
FRAMES = {"vgg16": 1, "xclip": 4, "c3d": 16, "slowfast": 32}
BATCH = {"c3d": 2, "slowfast": 1}

save = classic.save


@functools.cache
def load(name: str) -> Network:
    """Returns a function of bytes [items, frames, side, side, 3]."""
    if name in BATCH:
        network = classic.C3D() if name == "c3d" else classic.SlowFast()
        return lambda x: network(classic.normalised(name, x, DTYPE))
    if name == "vgg16":
        import timm

        model = timm.create_model("vgg16.tv_in1k", pretrained=True, num_classes=0)
    else:
        import transformers

        model = transformers.XCLIPModel.from_pretrained("microsoft/xclip-base-patch32").vision_model
        for layer in model.encoder.layers:
            layer.num_frames = FRAMES[name]
    model.eval().to(DTYPE).to(memory_format=torch.channels_last)
    return lambda x: model(classic.normalised(name, x.flatten(0, 1), DTYPE))


def alone(name: str) -> float:
    """Times an item of any of the four networks, in the batch size that suits it best."""
    network, side, best = load(name), classic.PIXELS[name][1], float("inf")
    for batch in (4, 16) if name == "vgg16" else (1, 2, 4):
        pictures = torch.randint(256, (batch, FRAMES[name], side, side, 3), dtype=torch.uint8)
        network(pictures)
        began, items = time.perf_counter(), 0
        while time.perf_counter() - began < 1:
            network(pictures)
            items += batch
        best = min(best, (time.perf_counter() - began) / items)
    return best


def clips(name: str, path: str) -> Iterator[np.ndarray]:
    """Takes every frame for C3D, whose clips overlap by half, and for SlowFast 32 frames of each 2 s."""
    short, side = classic.PIXELS[name][:2]
    pending: list[np.ndarray] = []
    with av.open(path) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        rate, taken = float(stream.guessed_rate), 0
        for count, frame in enumerate(container.decode(stream), 1):
            if repeats := 1 if name == "c3d" else int(16 * count / rate) - taken:
                scale, taken = short / min(frame.width, frame.height), taken + repeats
                width, height = round(frame.width * scale), round(frame.height * scale)
                image = frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")
                top, left = (height - side) // 2, (width - side) // 2
                pending += [image[top : top + side, left : left + side]] * repeats
            if len(pending) >= FRAMES[name]:
                yield np.stack(pending[: FRAMES[name]])
                del pending[: 8 if name == "c3d" else 32]


def seconds(name: str, path: str) -> float:
    network, side = load(name), classic.PIXELS[name][1]
    network(torch.zeros(BATCH[name], FRAMES[name], side, side, 3, dtype=torch.uint8))
    ready: queue.Queue[np.ndarray | None] = queue.Queue(8)

    def decode() -> None:
        all_clips = clips(name, path)
        while batch := list(itertools.islice(all_clips, BATCH[name])):
            ready.put(np.stack(batch))
        ready.put(None)

    began = time.perf_counter()
    threading.Thread(target=decode, daemon=True).start()
    while (batch := ready.get()) is not None:
        network(torch.from_numpy(batch))
    return time.perf_counter() - began
