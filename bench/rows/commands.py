"""Small commands."""

from collections.abc import Iterator

from . import inputs
from .timing import Row, measure, situ, sizes, start, typical


def commands() -> Iterator[Row]:
    """The models are already downloaded. Each time is the middle one of five, except the doctor's."""
    inputs.warm()
    for command in "models", "models fetch":
        yield Row(f"`{command}`", "", typical(*situ(*command.split())), *start())
    for count in sizes(1, 10):
        videos = sorted((inputs.DATA / "msrvtt").glob("*.mp4"))[:count]
        yield Row("`doctor`", f"files: {count}", measure(*situ("doctor", *videos)), *start())
