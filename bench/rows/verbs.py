"""Teaching and scoring verbs."""

from collections.abc import Iterator

from . import inputs
from .run import job
from .timing import Row, measure, scratch, situ, sizes

VERBS = ["clap", "golf", "pour", "pullup"]


def verbs() -> Iterator[Row]:
    """JHMDB's clips of about a second, in a folder for each verb. Neither command can do less than watch them."""
    for names, each in sizes((VERBS[:2], 3), (VERBS, 10)):
        folder = scratch()
        for name in names:
            (folder / name).mkdir()
            for clip in sorted((inputs.DATA / "actions/jhmdb" / name).iterdir())[:each]:
                (folder / name / clip.name).write_bytes(clip.read_bytes())
        watching, taught = job(folder).seconds, scratch() / "verbs.yaml"
        for command, flag in ("train", "--out"), ("eval", "--verbs"):
            run = measure(*situ(command, "verbs", folder, flag, taught))
            yield Row(f"`{command} verbs`", f"{len(names) * each} clips", run, "`run` on the same clips", watching)
