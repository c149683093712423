"""Compares situ features with the authors' own code, from the video file to the vector. docs/features.md has the results.

C3D and SlowFast get seeded weights, which their authors' code saves in each published format. With no VIDEO, this writes
what that code gives for the sample clip, for the tests of features/extract.

Run from the repository's root, after make build, with bench/ and these on PYTHONPATH: DavideA/c3d-pytorch,
open-mmlab/mmaction2, facebookresearch/SlowFast. Needs: their requirements, and pip install av pytorchvideo timm transformers
"""

import argparse
import base64
import gzip
import json
import pickle
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import classic
import numpy as np
import timm
import torch
import torchvision
from C3D_model import C3D
from mmaction.models.backbones.c3d import C3D as MMActionC3D
from pytorchvideo.models.hub import slowfast_r50
from slowfast.config.defaults import get_cfg
from slowfast.models.video_model_builder import SlowFast
from slowfast.utils.checkpoint import load_checkpoint
from torchvision.transforms import functional
from transformers import XCLIPModel

Forward = Callable[[torch.Tensor], torch.Tensor]


@dataclass
class Case:
    """A checkpoint, with the code that takes a clip of RGB bytes [frames, side, side, 3] to its vector."""

    name: str
    network: str
    forward: Forward
    path: Path | None = None
    # The names and shapes of a seeded checkpoint.
    tensors: dict[str, tuple[int, ...]] | None = None


def seed(model: torch.nn.Module) -> dict[str, tuple[int, ...]]:
    tensors = {name: tuple(t.shape) for name, t in model.eval().state_dict().items() if t.is_floating_point()}
    model.load_state_dict({name: classic.seeded(name, shape) for name, shape in tensors.items()}, strict=False)
    return tensors


def tapped(model: Forward, layer: torch.nn.Module) -> Callable[[Any], torch.Tensor]:
    """Returns a function that runs the model, and gives what enters the layer."""
    seen: list[torch.Tensor] = []
    layer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))

    def run(x: Any) -> torch.Tensor:  # noqa: ANN401
        model(x)
        return seen.pop()

    return run


def clip_of(network: str, pictures: torch.Tensor) -> torch.Tensor:
    return classic.normalised(network, pictures[None], torch.float).contiguous()


def real_cases(folder: Path) -> Iterator[Case]:
    hub = timm.create_model("vgg16.tv_in1k", pretrained=True).eval()
    vgg = torchvision.models.vgg16().eval()
    pairs = zip(vgg.state_dict().items(), hub.state_dict().values(), strict=True)
    vgg.load_state_dict({name: theirs.view(ours.shape) for (name, ours), theirs in pairs})
    torch.save(vgg.state_dict(), folder / "vgg16.pth", _use_new_zipfile_serialization=False)
    fc7 = tapped(vgg, vgg.classifier[6])
    for name, path in ("vgg16 timm", None), ("vgg16 torchvision", folder / "vgg16.pth"):
        yield Case(name, "vgg16", lambda x: fc7(classic.normalised("vgg16", x, torch.float))[0], path)

    xclip = XCLIPModel.from_pretrained("microsoft/xclip-base-patch32")
    for layer in xclip.vision_model.encoder.layers:
        layer.num_frames = 4

    def embed(x: torch.Tensor) -> torch.Tensor:
        frames = xclip.visual_projection(xclip.vision_model(classic.normalised("xclip", x, torch.float)).pooler_output)
        return torch.nn.functional.normalize(torch.nn.functional.normalize(frames).mean(0), dim=0)

    yield Case("xclip", "xclip", embed)


def c3d_cases(folder: Path) -> Iterator[Case]:
    port, mean = C3D(), torch.tensor([90.25, 97.66, 101.41])
    tensors, port_fc6 = seed(port), tapped(port, port.fc7)
    torch.save(port.state_dict(), folder / "c3d.pickle", _use_new_zipfile_serialization=False)
    yield Case(
        "c3d pickle",
        "c3d",
        lambda x: port_fc6((x.flip(3) - mean).movedim(3, 0)[None])[0],
        folder / "c3d.pickle",
        tensors,
    )

    model = MMActionC3D()
    tensors, fc6 = seed(model), tapped(model, model.fc7)
    torch.save(model.state_dict(), folder / "c3d.pth")
    x = torch.randn(1, 3, 16, 112, 112)
    torch.testing.assert_close(classic.C3D()(x), fc6(x), atol=1e-3, rtol=1e-3)
    yield Case("c3d mmaction2", "c3d", lambda x: fc6(clip_of("c3d", x))[0], folder / "c3d.pth", tensors)


def blob_name(name: str) -> str:
    """Returns Caffe2's name for one of PySlowFast's tensors. PySlowFast's own loader checks it."""
    stage, pathway, *rest, ending = name.split(".")
    if stage == "head":
        return f"pred_{ending[0]}"
    is_norm, prefix = "bn" in name, "t_" if "pathway1" in pathway else ""
    if stage.endswith("fuse"):
        source = {"1": "pool1", "2": "res2_2_branch2c_bn", "3": "res3_3_branch2c_bn", "4": "res4_5_branch2c_bn"}
        layer = f"t_{source[stage[1]]}_subsample" + "_bn" * is_norm
    elif pathway.endswith("stem"):
        layer = prefix + ("res_conv1_bn" if is_norm else "conv1")
    else:
        layer = f"{prefix}res{stage[1]}_{pathway.partition('_res')[2]}_{''.join(rest)}"
    endings = {"weight": "s" if is_norm else "w", "bias": "b", "running_mean": "rm", "running_var": "riv"}
    return f"{layer}_{endings[ending]}"


def slowfast_cases(folder: Path) -> Iterator[Case]:
    def pooled(model: torch.nn.Module, projection: torch.nn.Module) -> Forward:
        run = tapped(model, projection)
        slow = torch.linspace(0, 31, 8).long()
        return lambda x: run([x[:, :, slow], x]).mean((0, 1, 2, 3))

    model = slowfast_r50()
    tensors, forward = seed(model), pooled(model, model.blocks[6].proj)
    torch.save({"model_state": model.state_dict()}, folder / "slowfast.pyth")
    x = torch.randn(1, 3, 32, 256, 256)
    torch.testing.assert_close(classic.SlowFast()(x)[0], forward(x), atol=1e-3, rtol=1e-3)
    path = folder / "slowfast.pyth"
    yield Case("slowfast pytorchvideo", "slowfast", lambda x: forward(clip_of("slowfast", x)), path, tensors)

    config = get_cfg()
    config.merge_from_list(["DATA.NUM_FRAMES", 32, "SLOWFAST.ALPHA", 4, "SLOWFAST.FUSION_KERNEL_SZ", 7])
    config.RESNET.NUM_BLOCK_TEMP_KERNEL = [[depth] * 2 for depth in (3, 4, 6, 3)]
    config.RESNET.SPATIAL_STRIDES, config.RESNET.SPATIAL_DILATIONS = [[1, 1]] + [[2, 2]] * 3, [[1, 1]] * 4
    config.NONLOCAL.LOCATION, config.NONLOCAL.GROUP = [[[], []]] * 4, [[1, 1]] * 4
    original = SlowFast(config).eval()
    names = {name: blob_name(name) for name, t in original.state_dict().items() if t.is_floating_point()}
    tensors = {blob: tuple(original.state_dict()[name].shape) for name, blob in names.items()}
    blobs = {blob: classic.seeded(blob, shape).numpy() for blob, shape in tensors.items()}
    path = folder / "slowfast.pkl"
    path.write_bytes(pickle.dumps({"blobs": blobs | {"conv1_w_momentum": blobs["conv1_w"] * 0, "lr": 0.1}}, 4))
    load_checkpoint(str(path), original, data_parallel=False, convert_from_caffe2=True)
    assert all(np.array_equal(original.state_dict()[name], blobs[blob]) for name, blob in names.items())
    converted = pooled(original, original.head.projection)
    yield Case("slowfast caffe2", "slowfast", lambda x: converted(clip_of("slowfast", x)), path, tensors)


def decoded(video: Path) -> tuple[list[float], list[torch.Tensor]]:
    """Returns the times and pictures of the first events. Untagged HD video is taken for BT.709, as players do."""
    times, pictures = [], []
    with av.open(video) as container:
        for frame in container.decode(video=0):
            untagged = frame.colorspace == 2 and (frame.width >= 1280 or frame.height > 576)
            pictures.append(
                torch.from_numpy(frame.to_ndarray(format="rgb24", src_colorspace="ITU709" if untagged else None))
            )
            times.append(frame.pts * frame.time_base)
            if times[-1] - times[0] >= 6:
                break
    return [float(time - times[0]) for time in times], pictures


def clips(network: str, times: list[float], pictures: list[torch.Tensor]) -> dict[int, torch.Tensor]:
    """Samples and crops as docs/features.md says. It returns up to six clips, by the numbers of their vectors."""
    short, side = classic.PIXELS[network][:2]
    if network in ("vgg16", "c3d"):
        length = 1 if network == "vgg16" else 16
        picks = [list(range(first, first + length)) for first in range(0, len(times) - length + 1, 8)]
    else:
        count, cell = (32, 2 / 32) if network == "slowfast" else (4, 0.25)
        sampled = [i for i, time in enumerate(times) if i == 0 or time // cell > times[i - 1] // cell]
        ends = [[2 * (event + (k + 1) / count) for k in range(count)] for event in range(int(times[-1] // 2))]
        picks = [[max(i for i in sampled if times[i] < end) for end in event] for event in ends]

    def crop(i: int) -> torch.Tensor:
        return functional.center_crop(functional.resize(pictures[i].movedim(2, 0), short), side).movedim(0, 2)

    return {row: torch.stack([crop(i) for i in picks[row]]) for row in range(0, len(picks), -(len(picks) // -6))}


def extracted(case: Case, precision: str, videos: list[Path]) -> list[torch.Tensor]:
    spec = case.network + (f":weights={case.path}" if case.path else "")
    with tempfile.TemporaryDirectory() as out:
        flags = ["--device", "cpu", "--precision", precision, "--model", spec, "--out", out]
        subprocess.run(["bin/situ", "features", *flags, *videos], check=True, stdout=subprocess.DEVNULL)
        return [torch.from_numpy(np.load(Path(out, video.stem + ".npz"))["features"]) for video in videos]


def compare(case: Case, videos: list[Path], wanted: list[dict[int, torch.Tensor]]) -> str:
    """Returns a row of the table. Seeded networks give much the same vector for any clip, so it also takes their mean off."""
    want, cells = torch.stack([vector for rows in wanted for vector in rows.values()]), []
    for precision in "f32", "int8":
        pairs = zip(extracted(case, precision, videos), wanted, strict=True)
        got = torch.cat([features[list(rows)] for features, rows in pairs])
        cosines, centred = (torch.cosine_similarity(want - mean, got - mean) for mean in (0, want.mean(0)))
        cells += [f"{cosines.mean():.4f}, {cosines.min():.4f}", f"{centred.mean():.4f}"]
    return f"| {case.name} | {len(want)} | {' | '.join(cells)} |"


def write(case: Case, rows: dict[int, torch.Tensor]) -> None:
    tensors = [[name, shape, *classic.spread_of(name, shape)] for name, shape in (case.tensors or {}).items()]
    content = {
        "tensors": [dict(zip(("name", "shape", "centre", "spread"), tensor, strict=True)) for tensor in tensors],
        "rows": {row: base64.b64encode(v.half().numpy().tobytes()).decode() for row, v in list(rows.items())[:3]},
    }
    path = Path("features/internal/seeded/testdata", case.name.replace(" ", "-") + ".json.gz")
    path.write_bytes(gzip.compress(json.dumps(content).encode(), mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, required=True, help="folder for the checkpoints")
    parser.add_argument("videos", metavar="VIDEO", nargs="*", type=Path)
    args = parser.parse_args()
    args.keep.mkdir(exist_ok=True)
    cut: dict[str, list[dict[int, torch.Tensor]]] = {network: [] for network in classic.PIXELS}
    for video in args.videos or [Path(".toolchain/bikes.mp4")]:
        frames = decoded(video)
        for network, each in cut.items():
            each.append(clips(network, *frames))
    if args.videos:
        print(
            "| checkpoint | vectors | f32: mean, least | centred | int8: mean, least | centred |\n" + "|---" * 6 + "|"
        )
    for cases in real_cases, c3d_cases, slowfast_cases:
        for case in cases(args.keep):
            wanted = [{row: case.forward(clip) for row, clip in video.items()} for video in cut[case.network]]
            if args.videos:
                print(compare(case, args.videos, wanted), flush=True)
            elif case.name != "vgg16 torchvision":
                write(case, wanted[0])


if __name__ == "__main__":
    with torch.no_grad():
        main()
