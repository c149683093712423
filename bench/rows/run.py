"""The main job."""

import functools
from collections.abc import Iterator
from pathlib import Path

from . import inputs
from .timing import PRECISION, QUICK, Process, Row, measure, peer, scratch, situ, sizes

PEER = f"PyTorch's X-CLIP and DETR, {PRECISION}"


def job(*args: object) -> Process:
    inputs.warm()
    return measure(*situ("run", "--log-level", "warn", *args))


def told(name: str, run: Process) -> str:
    records = run.records()
    seconds = sum(record["end"] - record["start"] for record in records)
    return (
        f"{name}, {seconds:,.0f} s, {sum(record['state'] == 'active' for record in records) / len(records):.0%} active"
    )


@functools.cache
def peer_event(video: Path, models: str = "xclip+detr") -> float:
    """Times the peer for each event of a clip."""
    return float(peer("video.seconds", models, video) / peer("video.events", video))


def peer_time(video: Path, like: Path) -> float:
    """Scales the peer's time on a short clip to a longer one: it does the same work for each event, whatever it sees."""
    return peer_event(like) * int(peer("video.events", video))


def on_busy(height: int, seconds: int, what: str = "`run`", target: float | None = None) -> tuple[Row, Process]:
    video = inputs.busy(height, seconds)
    run = job(video)
    return Row(what, told(f"busy, {height}p", run), run, PEER, peer_time(video, inputs.busy(height, 8)), target), run


def busy() -> Iterator[Row]:
    """Three takes of two people from UT-Interaction, each 4 s forwards and then back, enlarged to 16:9 and repeated.
    Made clips are H.264 at 25 frames a second and 0.6 to 12 Mbit/s, with a key frame each 2 s and no B-frames.
    The peer does the same work for each event, so it is timed on the first 8 s, and scaled.
    Decoding alone is FFmpeg's, of every frame on all cores."""
    for height in sizes(360, 720):
        yield on_busy(height, 48, target=2.5)[0]
    for height in sizes(1080, 2160):
        row, run = on_busy(height, 48)
        yield row
        less = inputs.decoding(inputs.busy(height, 48))
        yield Row("`run`, less decoding alone", row.input, run.seconds - less, "the same", row.theirs - less, 2.5)


def cameras() -> Iterator[Row]:
    """All the clips of data/cameras and data/truth, on which situ was tuned, in one job.
    The peer is timed on the first eighth of each clip, or at least 2 s, and scaled by the events that it would read."""
    folders = (sorted((inputs.DATA / folder).iterdir()) for folder in ("truth", "cameras"))
    videos = [path for folder in folders for path in folder if path.suffix not in (".tsv", ".txt")]
    videos = videos[1:2] if QUICK else videos
    theirs = sum(peer_time(video, inputs.lead(video, 2 * max(1, peer("video.events", video) // 8))) for video in videos)
    for flags, target in ([], 4), (["--no-shortcuts"], None):
        run = job(*flags, *videos)
        yield Row(f"`{' '.join(['run', *flags])}`", told(f"{len(videos)} camera clips", run), run, PEER, theirs, target)


def idle() -> Iterator[Row]:
    """A room from data/cameras, on which situ was tuned. Its real empty footage is repeated, with one visit in each 146 s,
    and is enlarged and given fresh noise in each frame. The bit rate is constant, or variable (x264's CRF 23). In neither
    are the packets quiet, since the footage pulses with its own key frames; they are where one still picture takes its place.
    The peer is timed on the first 8 s, and scaled."""
    for height, kind in sizes((720, "variable"), (1080, "variable"), (720, "constant"), (1080, "still")):
        run = job(video := inputs.idle(height, 292, kind))
        theirs = peer_time(video, inputs.idle(height, 8, kind))
        yield Row("`run`", told(f"idle, {height}p, {kind}", run), run, PEER, theirs, 12)


def length() -> Iterator[Row]:
    """The busy clip, cut or repeated. A record is printed two events after its own, so the first needs 6 s of video."""
    for seconds in sizes(8, 80):
        row, run = on_busy(360, seconds)
        yield row
    yield Row("`run`, until its first record", row.input, run.when("{")[0], PEER, 3 * peer_event(inputs.busy(360, 8)))
    (config := scratch() / "situ.yaml").write_text("cache: empty")
    cold = job("--config", config, video := inputs.busy(360, 8))
    yield Row("`run`, with no compiled networks", told("busy, 360p", cold), cold, "with them", job(video).seconds)


def hour() -> Iterator[Row]:
    """The busy clip, repeated."""
    yield on_busy(360, 3600)[0]


def sources() -> Iterator[Row]:
    """Copies of the busy clip's first 2 s, named in one command. situ reads files a few at a time."""
    video = inputs.busy(360, 2)
    for count in sizes(1, 8, 64):
        folder = scratch()
        for number in range(count):
            (folder / f"{number}.mp4").write_bytes(video.read_bytes())
        run = job(*folder.iterdir())
        theirs = count * peer_time(video, inputs.busy(360, 8))
        yield Row(f"`run`, sources: {count}", told("busy, 360p", run), run, PEER, theirs)


def render() -> Iterator[Row]:
    """The limit draws nothing, and encodes with situ's encoder, OpenH264."""
    for seconds in sizes(4, 24):
        video = inputs.busy(360, seconds)
        run = job("--render", scratch() / "seen.mp4", video)
        limit = job(video).seconds + inputs.ffmpeg("-i", video, "-c:v", "libopenh264", scratch() / "copy.mp4")
        yield Row("`run --render`", told("busy, 360p", run), run, "`run`, then a copy by FFmpeg", limit)
