"""How much one project may hold. Past a limit selfevod refuses, and changes nothing."""

from pathlib import Path

from selfevod.errors import UserError
from selfevod.messages import msg

# 47 public repositories have 759 entries between them. An entry takes under 1 KB.
LESSONS = 50_000  # in a project
ENTRIES = 50_000  # in a file
MEGABYTES = 64  # of a file


def check_size(path: Path, size: int) -> None:
    if size > MEGABYTES * 2**20:
        raise UserError(
            msg(
                "{path} has reached the limit of {limit} MB for one file. Move its older entries to a new file in .learnings/archive/. Nothing was changed.",
                path=path,
                limit=MEGABYTES,
            )
        )


def check_entries(path: Path, count: int) -> None:
    if count > ENTRIES:
        raise UserError(
            msg(
                "{path} has reached the limit of {limit} entries for one file. Move its older entries to a new file in .learnings/archive/. Nothing was changed.",
                path=path,
                limit=ENTRIES,
            )
        )


def check_lessons(project: str, count: int) -> None:
    if count > LESSONS:
        raise UserError(
            msg(
                "{project} has {count} lessons, and the limit is {limit}. Its files were left as they are, and its evidence is kept. Move older entries to .learnings/archive/, or start afresh with `selfevod purge`.",
                project=project,
                count=count,
                limit=LESSONS,
            )
        )
