"""PyTorch's side of the checks: seeded weights in the real layouts, their outputs, and the speeds to beat."""

import math
import mmap
import multiprocessing
import os
import string
import time
from collections.abc import Callable
from multiprocessing.queues import Queue
from pathlib import Path
from typing import Any

import classic
import cv2
import numpy as np
import timm
import torch
import transformers

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
FRAMES, WINDOW_SECONDS = 4, 2
# The shape of one item.
PICTURES = {"xclip-vision": (FRAMES, 224, 224, 3), "detr-576x320": (1, 320, 576, 3)}
# The same for the networks that only situ features runs. PyTorch takes fewer of their clips in a batch.
CHOSEN = {"vgg16": (1, 224, 224, 3), "c3d": (16, 112, 112, 3), "slowfast": (32, 256, 256, 3)}
MOST_FRAMES = 512

Network = Callable[..., list[torch.Tensor]]


def seeded() -> dict[str, Any]:
    """Returns the models by their repositories, the same on each call."""
    torch.manual_seed(0)
    t = transformers
    bert = t.BertConfig(hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536)
    models = {
        "microsoft/xclip-base-patch32": t.XCLIPModel(t.XCLIPConfig()),
        "facebook/detr-resnet-50": t.DetrForObjectDetection(t.DetrConfig(num_labels=91, use_pretrained_backbone=False)),
        "sentence-transformers/all-MiniLM-L6-v2": t.BertModel(bert),
        "vgg16": timm.create_model("vgg16", num_classes=0),
    }
    for model in models.values():
        model.eval().requires_grad_(False)
        # Fresh biases and norms are all 0 or 1, which would hide their being mixed up.
        for name, tensor in model.state_dict().items():
            if tensor.is_floating_point() and tensor.dim() > 1:
                tensor.normal_(std=tensor[0].numel() ** -0.5)
            elif tensor.is_floating_point():
                tensor.uniform_(-0.1, 0.1).add_(1 if name.endswith(("weight", "running_var")) else 0)
    for layer in models["microsoft/xclip-base-patch32"].vision_model.encoder.layers:
        layer.num_frames = FRAMES
    return models


def write(models: dict[str, Any], folder: Path) -> None:
    """Writes checkpoints, and tokenizers that know only single characters."""
    characters = string.ascii_lowercase + string.digits
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *("##" + c for c in characters)]
    folder.mkdir(parents=True, exist_ok=True)
    for name in "c3d", "slowfast":
        classic.save(name, folder / f"{name}.pth")
    for repo, model in models.items():
        if repo in CHOSEN:
            torch.save(model.state_dict(), folder / f"{repo}.pth")
            continue
        model.save_pretrained(folder / repo)
        (folder / repo / "merges.txt").write_text("#version: 0.2\n")
        (folder / repo / "vocab.txt").write_text("\n".join(words) + "\n")


def networks(models: dict[str, Any], dtype: torch.dtype) -> dict[str, Network]:
    """Returns the counterpart of each of situ's graphs, by its name."""
    xclip, detr, bert, vgg = (model.to(DEVICE, dtype) for model in models.values())
    c3d, slowfast = classic.C3D(), classic.SlowFast()
    for model in xclip, detr, vgg:
        model.to(memory_format=torch.channels_last)
    mean, std = (torch.tensor(values, device=DEVICE) * 255 for values in (MEAN, STD))

    def normalised(pictures: torch.Tensor) -> torch.Tensor:
        return ((pictures - mean) / std).to(dtype).permute(0, 3, 1, 2)

    def detect(pictures: torch.Tensor) -> list[torch.Tensor]:
        result = detr(normalised(pictures))
        return [result.logits, result.pred_boxes]

    def clips(name: str, pictures: torch.Tensor) -> torch.Tensor:
        return classic.normalised(name, pictures.view(-1, *CHOSEN[name]), dtype)

    return {
        "vgg16": lambda x: [vgg(normalised(x))],
        "c3d": lambda x: [c3d(clips("c3d", x))],
        # It picks the slow pathway's frames itself.
        "slowfast": lambda *pathways: [slowfast(clips("slowfast", pathways[-1]))],
        "xclip-vision": lambda x: [xclip.visual_projection(xclip.vision_model(normalised(x)).pooler_output)],
        "xclip-text": lambda ids: [xclip.text_projection(xclip.text_model(ids).last_hidden_state)],
        "detr-576x320": detect,
        "minilm": lambda ids, mask: [bert(ids, attention_mask=(mask == 0).long()).last_hidden_state],
    }


def compiled(models: dict[str, Any], batch: int) -> tuple[dict[str, Network], dict[str, float]]:
    """Returns the networks for pictures, compiled in half precision for a batch of items, and their items a second."""
    plain = networks(models, torch.half if DEVICE == "cuda" else torch.float)
    fast, rates = {}, {}
    torch.backends.cudnn.benchmark = True
    for name, (count, *shape) in (PICTURES | CHOSEN).items():
        items = min(batch, MOST_FRAMES // count) if name in CHOSEN else batch
        pictures = torch.randint(256, (items * count, *shape), dtype=torch.uint8, device=DEVICE)
        plain[name](pictures[:count])  # C3D and SlowFast make their weights on first use.
        fast[name] = torch.compile(plain[name], dynamic=False)
        for _ in range(2):  # The first round compiles.
            began, calls = time.perf_counter(), 0
            while calls == 0 or time.perf_counter() - began < 2:
                outputs, calls = fast[name](pictures), calls + 1
            outputs[0].cpu()
            rates[name] = calls * items / (time.perf_counter() - began)
    return fast, rates


def decode(clip: str, ring: list[torch.Tensor], free: "Queue[int]", filled: "Queue[int]") -> None:
    """Decodes the clip over and over. It converts only the sampled frames, into a free place in shared memory."""
    cv2.setNumThreads(1)
    crops, wholes = (pictures.numpy() for pictures in ring)
    while True:
        video = cv2.VideoCapture(clip, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        step = round(video.get(cv2.CAP_PROP_FPS) * WINDOW_SECONDS / FRAMES)
        for _ in range(int(video.get(cv2.CAP_PROP_FRAME_COUNT)) // (step * FRAMES)):
            place = free.get()
            for k in range(FRAMES):
                for _ in range(step):
                    video.grab()
                whole = cv2.resize(video.retrieve()[1], (576, 320), interpolation=cv2.INTER_AREA)
                cv2.cvtColor(whole, cv2.COLOR_BGR2RGB, dst=wholes[place, k])
                crops[place, k] = cv2.resize(wholes[place, k, :, 128:448], (224, 224), interpolation=cv2.INTER_AREA)
            filled.put(place)


def shared(*shape: int) -> torch.Tensor:
    """Returns bytes that forked processes share. They need no /dev/shm, which is small in containers."""
    return torch.frombuffer(mmap.mmap(-1, math.prod(shape)), dtype=torch.uint8).view(shape)


def pipeline(fast: dict[str, Network], clip: Path, batch: int, batches: int) -> float:
    """Returns the seconds of video that go from file to features in a second, with a decoding process on each core."""
    context = multiprocessing.get_context("fork")
    workers = len(os.sched_getaffinity(0))
    places = 2 * batch + workers
    ring = [shared(places, FRAMES, *shape[1:]) for shape in PICTURES.values()]
    staged = [torch.empty(batch, *part.shape[1:], dtype=torch.uint8, pin_memory=DEVICE == "cuda") for part in ring]
    free: Queue[int] = context.Queue()
    filled: Queue[int] = context.Queue()
    for place in range(places):
        free.put(place)
    processes = [context.Process(target=decode, args=(str(clip), ring, free, filled)) for _ in range(workers)]
    for process in processes:
        process.start()
    done = []
    try:
        for _ in range(batches + 2):
            for item in range(batch):
                place = filled.get(timeout=60)
                for to, part in zip(staged, ring, strict=True):
                    np.copyto(to[item].numpy(), part[place].numpy())
                free.put(place)
            crops, wholes = (part.to(DEVICE, non_blocking=True).flatten(0, 1) for part in staged)
            outputs = fast["xclip-vision"](crops) + [o for x in wholes.split(batch) for o in fast["detr-576x320"](x)]
            for output in outputs:
                output.cpu()
            done.append(time.perf_counter())
    finally:
        for process in processes:
            process.terminate()
    return batches * batch * WINDOW_SECONDS / (done[-1] - done[1])
