"""The clips and stores that rows are timed on. Each is made once, in .toolchain/bench."""

import functools
import shutil
from collections.abc import Callable
from pathlib import Path

from .timing import QUICK, ROOT, built, measure, scratch, situ

DATA = ROOT.parent / "shared/data"
SAMPLE = ROOT / ".toolchain/bikes.mp4"
KEPT = ROOT / ".toolchain/bench"

# A camera's kilobits a second, for each height.
BIT_RATES = {360: 600, 720: 2000, 1080: 4000, 2160: 12000}
TAKES = ["hug/14_3_1.avi", "shake_hands/37_17_0.avi", "push/16_3_5.avi"]
ROOM = DATA / "cameras/intel_one_by_one_person.mp4"
THERE_AND_BACK = "trim=end=4,fps=25,split[a][b];[b]reverse[c];[a][c]concat"


def kept(name: str, make: Callable[[Path], object]) -> Path:
    path = KEPT / name
    if not path.exists():
        KEPT.mkdir(exist_ok=True)
        make(partial := scratch() / name)
        shutil.move(partial, path)
    return path


def ffmpeg(*args: object) -> float:
    return measure("ffmpeg", "-nostdin", "-v", "error", *args).seconds


def clip(name: str, *args: object) -> Path:
    return kept(name, lambda path: ffmpeg(*args, "-an", path))


def decoding(video: Path) -> float:
    """Times the decoding of every frame, on all cores."""
    return ffmpeg("-i", video, "-an", "-f", "null", "-")


def lead(video: Path, seconds: int) -> Path:
    return clip(f"{video.stem}-{seconds}s{video.suffix}", "-i", video, "-t", seconds, "-c", "copy")


def joined(name: str, pieces: list[Path], seconds: int) -> Path:
    """Repeats the pieces for so long."""
    listing = scratch() / "pieces"
    listing.write_text("".join(f"file '{piece}'\n" for piece in pieces) * seconds)
    seconds = 4 if QUICK else seconds
    return clip(f"{name}-{seconds}s.mp4", "-f", "concat", "-safe", 0, "-i", listing, "-t", seconds, "-c", "copy")


def filmed(name: str, source: Path, height: int, chain: str, noise: str = "null", constant: bool = True) -> Path:
    """Encodes as a camera would, at a constant bit rate or a constant quality."""
    picture = ["-filter_complex", f"{chain},scale={height * 16 // 9}:{height},setsar=1,{noise}", "-r", 25]
    codec = "-c:v libx264 -bf 0 -g 50 -sc_threshold 0 -preset "
    rate = f"{BIT_RATES[height]}k"
    codec += f"superfast -b:v {rate} -maxrate {rate} -bufsize {rate}" if constant else "veryfast -crf 23"
    return clip(f"{name}-{height}p.mp4", "-i", source, *picture, *codec.split())


def busy(height: int, seconds: int) -> Path:
    takes = [filmed(f"take{i}", DATA / "actions/ut" / take, height, THERE_AND_BACK) for i, take in enumerate(TAKES)]
    return joined(f"busy-{height}p", takes, seconds)


def idle(height: int, seconds: int, kind: str) -> Path:
    """Each 146 s have one visit. The kind is of the bit rate, constant or variable; or still, which is variable too."""

    def piece(name: str, chain: str) -> Path:
        """Leaves out the first 2 s, since an encoder's first group of pictures is unlike the rest."""
        chain += ",setpts=N/25/TB"
        whole = filmed(f"{name}-{kind}", ROOM, height, chain, "noise=alls=4:allf=t", kind == "constant")
        return clip(f"{whole.stem}-cut.mp4", "-ss", 2, "-i", whole, "-c", "copy")

    footage = f"{THERE_AND_BACK},loop=1:200,trim=start_frame=150"
    empty = piece("empty", "fps=25,trim=end_frame=1,loop=249:1" if kind == "still" else footage)
    visit = piece("visit", "trim=2:22,fps=25")
    return joined(f"idle-{kind}-{height}p", [empty] * 8 + [visit] + [empty] * 8, seconds)


@functools.cache
def warm() -> None:
    """Has situ compile the networks of the main job, for each shape of picture."""
    shapes = ["840x360", "640x360", "480x360", "360x480", "360x640"]
    measure(*situ("run", *(clip(f"{shape}.mp4", "-i", busy(360, 4), "-t", 1, "-s", shape) for shape in shapes)))


def real_store() -> Path:
    videos = [SAMPLE, busy(360, 4), *sorted((DATA / "msrvtt").glob("*.mp4"))[:4]]
    return kept("real", lambda path: measure(*situ("run", *videos, store=path)))


def filled_store(events: int) -> Path:
    def fill(path: Path) -> None:
        measure(built("fill"), "-events", events, path, real_store())
        measure(*situ("search", "a first search makes the index", store=path))

    return kept(f"store-{events}", fill)
