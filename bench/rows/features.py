"""Vectors for research."""

from collections.abc import Iterator
from pathlib import Path

from . import inputs
from .run import peer_event
from .timing import PRECISION, Process, Row, built, measure, peer, scratch, situ, sizes

PEER = f"PyTorch, {PRECISION}"
CAMERAS = {"432p": "intel_car_detection", "720p": "dvrscan_traffic_720p", "1080p": "nvidia_retail_1080p_hevc"}


def extract(spec: str, video: Path) -> Process:
    return measure(*situ("features", "--log-level", "warn", "--model", spec, "--out", scratch(), video))


def features() -> Iterator[Row]:
    """The busy clip. The peer is timed on the first 8 s, and scaled."""
    for model, long in ("xclip", 240), ("vgg16", 80):
        extract(model, inputs.busy(360, 2))
        for seconds in sizes(8, long):
            video = inputs.busy(720, seconds)
            theirs = peer_event(inputs.busy(720, 8), model) * peer("video.events", video)
            yield Row(f"`features --model {model}`", f"720p, {seconds} s", extract(model, video), PEER, theirs)


def classic() -> Iterator[Row]:
    """All four networks, on looped clips of data/cameras. C3D and SlowFast have seeded weights, which do not change
    their speed. Alone, a network keeps all cores busy, and PyTorch's has the batch size that suits it best."""
    for model in "vgg16", "c3d", "slowfast", "xclip":
        spec, seeded = model, model in ("c3d", "slowfast")
        if seeded:
            spec += f":weights={inputs.kept(f'{model}.pth', lambda path: peer('clips.save', path.stem, path))}"
        extract(spec, inputs.busy(360, 2))
        item = float(measure(built("parts"), spec, inputs.busy(360, 2)).lines[-1][1])
        yield Row(f"{model}, the network alone", "one item", item, PEER, peer("clips.alone", model))
        for size, name in sizes(*CAMERAS.items()):
            video = inputs.joined(name, [inputs.DATA / f"cameras/{name}.mp4"], 40)
            run, what = extract(spec, video), (f"`features --model {model}`", f"{size}, 40 s")
            yield Row(*what, run, PEER, peer("clips.seconds" if seeded else "video.seconds", model, video))
            items = int(run.lines[0][1].split("\t")[2].split("x")[0])
            yield Row(*what, run, "decoding alone, and the network alone", inputs.decoding(video) + items * item)
