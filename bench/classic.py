"""C3D and SlowFast R50 in plain PyTorch, for machines that lack their authors' code, and weights for them from a seed.

scripts/reference_features.py checks that both give what their authors' code does.
"""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch.nn import functional

Weights = Mapping[str, torch.Tensor]

SLOW_FRAMES = [0, 4, 8, 13, 17, 22, 26, 31]
# The shorter side, the middle square, and the mean and deviation of red, green and blue.
IMAGENET = [0.485 * 255, 0.456 * 255, 0.406 * 255], [0.229 * 255, 0.224 * 255, 0.225 * 255]
PIXELS = {
    "vgg16": (224, 224, *IMAGENET),
    "xclip": (224, 224, *IMAGENET),
    "c3d": (128, 112, [104.0, 117.0, 128.0], [1.0] * 3),
    "slowfast": (256, 256, [0.45 * 255] * 3, [0.225 * 255] * 3),
}


def spread_of(name: str, shape: tuple[int, ...]) -> tuple[float, float]:
    """Returns the centre and half the width of a tensor's values. They keep activations of one size from layer to layer."""
    if len(shape) > 1:
        return 0, round((6 / float(np.prod(shape[1:]))) ** 0.5, 5)
    if name.endswith(("norm_c.weight", "2c_bn_s")):
        return 0.3, 0.1
    return (1, 0.3) if name.endswith(("weight", "running_var", "_s", "_riv")) else (0, 0.2)


def seeded(name: str, shape: tuple[int, ...]) -> torch.Tensor:
    """Returns values that depend only on the name. features/internal/seeded makes the same ones."""
    x = np.arange(np.prod(shape), dtype=np.uint32) + np.uint32(zlib.crc32(name.encode()))
    for factor in 0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D:
        x *= np.uint32(factor)
        x ^= x >> 15
    centre, spread = spread_of(name, shape)
    return torch.from_numpy((x >> 8).astype(np.float32) / 2**23 - 1).mul_(spread).add_(centre).view(shape)


class Network:
    """A network whose tensors are asked for by name, and seeded unless they are given."""

    def __init__(self, weights: Weights | None = None) -> None:
        self.weights = dict(weights or {})

    def tensor(self, name: str, like: torch.Tensor, *shape: int) -> torch.Tensor:
        if name not in self.weights:
            self.weights[name] = seeded(name, shape)
        if (self.weights[name].dtype, self.weights[name].device) != (like.dtype, like.device):
            layout = torch.channels_last_3d if len(shape) == 5 else torch.contiguous_format
            self.weights[name] = self.weights[name].to(like.device, like.dtype, memory_format=layout)
        return self.weights[name]

    def conv(self, name: str, x: torch.Tensor, out: int, kernel: tuple[int, ...], **options: Any) -> torch.Tensor:  # noqa: ANN401
        filters = self.tensor(f"{name}.weight", x, out, x.shape[1], *kernel)
        return functional.conv3d(x, filters, padding=tuple(size // 2 for size in kernel), **options)


class C3D(Network):
    """Takes [clips, 3, 16, 112, 112] to fc6, with MMAction2's names."""

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        for group, (letters, out) in enumerate([("a", 64), ("a", 128), ("ab", 256), ("ab", 512), ("ab", 512)], 1):
            for name in (f"conv{group}{letter}.conv" for letter in letters):
                x = self.conv(name, x, out, (3, 3, 3), bias=self.tensor(f"{name}.bias", x, out)).relu_()
            x = functional.max_pool3d(x, (1, 2, 2) if group == 1 else 2, padding=(0, 1, 1) if group == 5 else 0)
        _ = self.tensor("fc7.weight", x, 4096, 4096), self.tensor("fc7.bias", x, 4096)  # A checkpoint has them too.
        weight, bias = self.tensor("fc6.weight", x, 4096, 8192), self.tensor("fc6.bias", x, 4096)
        return functional.linear(x.flatten(1), weight, bias).relu_()


class SlowFast(Network):
    """Takes [clips, 3, 32, 256, 256] to what the classifier sees, with PyTorchVideo's names."""

    def normed(
        self, conv: str, norm: str, x: torch.Tensor, out: int, kernel: tuple[int, ...], stride: tuple[int, ...] = (1,)
    ) -> torch.Tensor:
        stats = (self.tensor(f"{norm}.{part}", x, out) for part in ("running_mean", "running_var", "weight", "bias"))
        return functional.batch_norm(self.conv(conv, x, out, kernel, stride=stride), *stats)

    def stem(self, at: str, x: torch.Tensor, out: int, frames: int) -> torch.Tensor:
        x = self.normed(f"{at}.conv", f"{at}.norm", x, out, (frames, 7, 7), (1, 2, 2)).relu_()
        return functional.max_pool3d(x, (1, 3, 3), (1, 2, 2), (0, 1, 1))

    def stage(self, stage: int, pathway: int, x: torch.Tensor, inner: int, frames: int) -> torch.Tensor:
        for block in range([3, 4, 6, 3][stage]):
            at = f"blocks.{stage + 1}.multipathway_blocks.{pathway}.res_blocks.{block}.branch"
            stride, shortcut = (1, 2, 2) if block == 0 and stage > 0 else (1, 1, 1), x
            if block == 0:
                shortcut = self.normed(f"{at}1_conv", f"{at}1_norm", x, 4 * inner, (1, 1, 1), stride)
            x = self.normed(f"{at}2.conv_a", f"{at}2.norm_a", x, inner, (frames, 1, 1)).relu_()
            x = self.normed(f"{at}2.conv_b", f"{at}2.norm_b", x, inner, (1, 3, 3), stride).relu_()
            x = self.normed(f"{at}2.conv_c", f"{at}2.norm_c", x, 4 * inner, (1, 1, 1)).add_(shortcut).relu_()
        return x

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        slow = x[:, :, SLOW_FRAMES].contiguous(memory_format=torch.channels_last_3d)
        slow = self.stem("blocks.0.multipathway_blocks.0", slow, 64, 1)
        fast = self.stem("blocks.0.multipathway_blocks.1", x, 8, 5)
        for stage in range(4):
            at = f"blocks.{stage}.multipathway_fusion"
            lateral = self.normed(
                f"{at}.conv_fast_to_slow", f"{at}.norm", fast, 2 * fast.shape[1], (7, 1, 1), (4, 1, 1)
            )
            slow = self.stage(stage, 0, torch.cat([slow, lateral.relu_()], 1), 64 << stage, 1 if stage < 2 else 3)
            fast = self.stage(stage, 1, fast, 8 << stage, 3)
        return torch.cat([functional.avg_pool2d(y.float().mean(2), 7, 1).mean((2, 3)) for y in (slow, fast)], 1)


def normalised(name: str, pictures: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Takes bytes [N, ..., 3] to [N, 3, ...], with the channels last in memory."""
    mean, std = (torch.tensor(values, device=pictures.device) for values in PIXELS[name][2:])
    return ((pictures - mean) / std).to(dtype).movedim(-1, 1)


def save(name: str, path: Any) -> None:  # noqa: ANN401
    """Writes a seeded checkpoint of C3D or SlowFast."""
    network, frames = (C3D(), 16) if name == "c3d" else (SlowFast(), 32)
    network(torch.zeros(1, 3, frames, PIXELS[name][1], PIXELS[name][1]))
    torch.save(network.weights, path)
