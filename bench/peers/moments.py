"""2D-TAN in PyTorch."""

import sys

import numpy as np
import torch
from torch.nn import functional

from . import DTYPE, ROOT, timed

sys.path.append(str(ROOT / "scripts"))
from reference_moments import CLIP_DIM, Network

WINDOW = 32


def network(published: bool) -> Network:
    samples, hidden, layers = (16, 512, 8) if published else (1, 16, 3)
    return Network("2d-tan", published, 16, samples, hidden, "pool", 5, layers)


def make(folder: str, queries: int) -> None:
    """Writes a video's features for each query."""
    with open(f"{folder}/queries.txt", "w") as file:
        for i in range(queries):
            np.save(f"{folder}/{i}.npy", np.random.randn(WINDOW, CLIP_DIM).astype("f4"))
            print(f"{i} 9 17##action {i % 4}", file=file)


def step(published: bool, batch: int, count: int) -> float:
    tan = network(published)
    tan.training = True
    video, sentence = torch.randn(batch, 16 * tan.samples, CLIP_DIM), torch.randn(batch, CLIP_DIM)
    with torch.no_grad():
        tan.loss(video[:1], video, sentence[:1])
    optimiser = torch.optim.AdamW(tan.weights.values(), lr=1e-4, fused=True)

    def learn() -> None:
        with torch.autocast("cpu", torch.bfloat16, enabled=published and DTYPE == torch.bfloat16):
            loss, _ = tan.loss(video, video, sentence)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tan.weights.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()

    learn()
    return timed(learn, count)


def locate(seconds: int) -> float:
    """Times the scoring of a video's windows, and the choice of the best candidates."""
    tan, video, sentence = network(False), torch.randn(seconds, CLIP_DIM), torch.randn(1, CLIP_DIM)

    def search() -> None:
        windows = functional.normalize(video, dim=-1).view(-1, 2, CLIP_DIM).mean(1).unfold(0, 16, 8).transpose(1, 2)
        torch.cat([tan.tan(part, sentence) for part in windows.split(64)]).flatten().topk(100)

    search()
    return timed(search, max(2, int(0.5 / timed(search))))
