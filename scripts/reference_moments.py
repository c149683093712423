"""2D-TAN and MCN in PyTorch, and the goldens from them that the Go tests of training compare with.

Needs torch. Run it from anywhere: python scripts/reference_moments.py
"""

import json
import math
import zlib
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

GOLDENS = Path(__file__).resolve().parent.parent / "internal" / "train" / "grounding" / "testdata" / "pytorch.json"
CLIP_DIM, SPREAD, TRUTH = 512, 0.01, (0.3, 0.72)


def made_up(name: str, *shape: int) -> Tensor:
    """Return values that the Go tests can make too."""
    index = torch.arange(math.prod(shape), dtype=torch.float64)
    return torch.sin(0.37 * index * index + zlib.crc32(name.encode()) % 100).float().view(shape)


@dataclass
class Network:
    """One tower. Its weights are made as they are first used, under the names that situ saves."""

    model: str
    published: bool
    clips: int
    samples: int
    hidden: int
    map: str = ""
    kernel: int = 0
    layers: int = 0
    weights: dict[str, Tensor] = field(default_factory=dict)
    training: bool = False

    def layer(self, name: str, *shape: int) -> tuple[Tensor, Tensor]:
        weight, bias = f"streams.0.{name}.weight", f"streams.0.{name}.bias"
        if weight not in self.weights:
            self.weights[weight] = (made_up(weight, *shape) * 2 / math.sqrt(math.prod(shape[1:]))).requires_grad_()
            self.weights[bias] = (made_up(bias, shape[0]) / 10).requires_grad_()
        return self.weights[weight], self.weights[bias]

    def linear(self, name: str, x: Tensor, out: int) -> Tensor:
        return functional.linear(x, *self.layer(name, out, x.shape[-1]))

    @cached_property
    def cells(self) -> tuple[Tensor, Tensor]:
        """Return the first and last clip of each candidate, by the paper's rule for sparse sampling."""
        found = []
        for length in range(1, self.clips + 1):
            step = 2 ** max(0, math.ceil(math.log2(length / 16)))
            if length % step == 0:
                found += [(first, first + length - 1) for first in range(0, self.clips - length + 1, step)]
        first, last = torch.tensor(found).T
        return first, last

    def first_layers(self, video: Tensor, sentence: Tensor, width: int) -> tuple[Tensor, Tensor]:
        """Take rows of length 1, as [items, samples, dim], and sentences less their centre."""
        dim = video.shape[-1]
        sentence = functional.normalize(sentence, dim=-1)[:, None] * math.sqrt(sentence.shape[-1])
        if self.published:
            return self.linear("video", video, self.hidden), self.linear("text", sentence, width)
        mean = video.mean(1, keepdim=True)
        video = video - mean
        video = video / ((video.square().mean((1, 2), keepdim=True) + SPREAD) / 2).sqrt()
        steps = video.diff(dim=1).square().mean(-1).sqrt()
        change = (torch.cat([steps[:, :1], steps], 1) + torch.cat([steps, steps[:, -1:]], 1)) / 2
        whole = torch.ones_like(change)
        cues, gains = [whole, 3 * (change - change.mean(1, keepdim=True))], (0.3, 0.5)
        if dim == CLIP_DIM:
            cues += [(video * sentence).sum(-1) / math.sqrt(dim), (mean * sentence).sum(-1).expand_as(change)]
            gains = (0.01, 0.1)
        video, sentence = (functional.dropout(x, 0.3, self.training) for x in (video, sentence))
        samples = gains[0] * self.linear("video", video, self.hidden)
        samples = samples + self.linear("cues", torch.stack(cues, -1), self.hidden)
        return samples, gains[1] * self.linear("text", sentence, width)

    def tan(self, video: Tensor, sentence: Tensor) -> Tensor:
        first, last = self.cells
        samples, text = self.first_layers(video, sentence, self.hidden)
        x = functional.avg_pool1d(samples.relu().transpose(1, 2), self.samples)
        diagonals, before = [], 0
        for i, length in enumerate((last - first + 1).unique().tolist()):
            kernel, stride = (1, 1) if i == 0 else (3, 2) if before in (16, 32, 64) else (2, 1)
            if self.map == "conv":
                weight, bias = self.layer(f"stack.{i}", self.hidden, self.hidden, 1, kernel)
                x = functional.conv1d(x, weight[:, :, 0], bias, stride)
            else:
                x = functional.max_pool1d(x, kernel, stride)
            diagonals.append(x)
            before = length
        moments = self.linear("moment", torch.cat(diagonals, 2).transpose(1, 2), self.hidden)
        if self.published:
            fused = functional.normalize(moments * text, dim=-1)
        else:
            fused = functional.normalize(moments * (text + 1), dim=-1) * math.sqrt(self.hidden)

        grid, valid = (
            fused.new_zeros(len(fused), self.clips, self.clips, self.hidden),
            torch.zeros(1, 1, *[self.clips] * 2),
        )
        grid[:, first, last], valid[..., first, last] = fused, 1
        grid, held, k = grid.permute(0, 3, 1, 2), valid, self.kernel
        for i in range(self.layers):
            pad = k // 2 * (1 if not self.published else self.layers if i == 0 else 0)
            counts = functional.conv2d(held, torch.ones(1, 1, k, k), padding=pad).round()
            held = (counts > 0).float() if self.published else valid
            grid = functional.conv2d(grid, *self.layer(f"context.{i}", self.hidden, self.hidden, k, k), padding=pad)
            grid = grid.relu() * (held / counts.clamp(min=1) * (1 if self.published else k * k)).to(grid.dtype)
        return self.linear("score", grid.permute(0, 2, 3, 1), 1)[:, first, last, 0]

    def mcn(self, video: Tensor, sentence: Tensor) -> Tensor:
        first, last = self.cells
        samples, text = self.first_layers(video, sentence, self.hidden // 5)
        sums = functional.pad(samples.cumsum(1), (0, 0, 1, 0))
        local = (sums[:, last + 1] - sums[:, first]) / (last + 1 - first)[:, None]
        whole = self.linear("global", video.mean(1, keepdim=True), self.hidden)
        endpoints = self.linear("endpoints", torch.stack([first, last + 1], 1) / self.clips, self.hidden)
        moments = self.linear("moment", (local + whole + endpoints).relu(), self.hidden // 5)
        return -(moments - text).square().sum(-1)

    def loss(self, video: Tensor, other: Tensor, sentence: Tensor) -> tuple[Tensor, Tensor]:
        """Return the loss and the scores, where every moment covers the shares TRUTH of its video."""
        first, last = self.cells
        start, end = first / self.clips, (last + 1) / self.clips
        shared = (end.clamp(max=TRUTH[1]) - start.clamp(min=TRUTH[0])).clamp(min=0)
        ious = shared / (end - start + TRUTH[1] - TRUTH[0] - shared)
        if self.model == "2d-tan":
            scores = self.tan(video, sentence).float()
            targets = ((ious - 0.5) / 0.5).clamp(0, 1).expand_as(scores)
            return functional.binary_cross_entropy_with_logits(scores, targets), scores
        scores, best = self.mcn(video, sentence), int(ious.argmax())
        intra = (0.1 + scores[:, ious < 0.5] - scores[:, best, None]).relu().mean()
        inter = (0.1 + self.mcn(other, sentence)[:, best] - scores[:, best]).relu().mean()
        return 0.8 * intra + 0.2 * inter, scores


def golden(dim: int, network: Network) -> dict[str, Any]:
    layout = {name: value for name, value in asdict(network).items() if name not in ("weights", "training")}
    rows = network.clips * network.samples
    video, other = (functional.normalize(made_up(name, 1, rows, dim), dim=-1) for name in ("video", "other"))
    loss, scores = network.loss(video, other, made_up("sentence", 1, dim))
    loss.backward()
    found = {**layout, "dim": dim, "loss": loss.item(), "scores": [round(s, 6) for s in scores[0].tolist()]}
    if network.published and network.model == "2d-tan":  # The others have dropout.
        found["slopes"] = {n: float((w.grad * made_up("along", *w.shape)).sum()) for n, w in network.weights.items()}
    return found


def main() -> None:
    goldens = [
        golden(CLIP_DIM, Network("2d-tan", False, clips=8, samples=1, hidden=6, map="pool", kernel=3, layers=2)),
        golden(7, Network("2d-tan", False, clips=8, samples=1, hidden=6, map="conv", kernel=3, layers=2)),
        golden(7, Network("2d-tan", True, clips=32, samples=1, hidden=6, map="pool", kernel=3, layers=2)),
        golden(7, Network("2d-tan", True, clips=8, samples=2, hidden=6, map="conv", kernel=3, layers=2)),
        golden(7, Network("mcn", True, clips=8, samples=1, hidden=20)),
        golden(CLIP_DIM, Network("mcn", False, clips=8, samples=1, hidden=20)),
    ]
    GOLDENS.write_text("[\n" + ",\n".join(json.dumps(g, separators=(",", ":")) for g in goldens) + "\n]\n")


if __name__ == "__main__":
    main()
