"""Finds text of selfevod's that tells a retired or rejected lesson, and that it has lost track of.

A checkout brings back an earlier version of a file, and a block of rules can be moved to another.
Such text is left alone while it is still true, so that switching branches changes no file.
"""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from selfevod import files
from selfevod.hosts import registry
from selfevod.lessons.lesson import Lesson
from selfevod.model.lesson import State
from selfevod.skillgen.observe import Observed
from selfevod.skillgen.project import Project
from selfevod.skillgen.rules_block import lines_if_whole, mark_of_line
from selfevod.skillgen.written import Piece, Presence, Sort, Written
from selfevod.text.encodings import Saved


def as_former(piece: Piece) -> Piece:
    """A rule's mark is its very line, which may have been taken back for a secret in it."""
    is_a_rule = piece.sort is Sort.RULE
    return replace(piece, marks=tuple(map(mark_of_line, piece.marks))) if is_a_rule else piece


def reclaim(
    project: Project, record: Written, seen: Observed, lessons: Mapping[str, Lesson]
) -> None:
    """Puts each in the record again, so that the reconciler brings it up to date."""

    def is_over(id_: str) -> bool:
        return id_ in lessons and lessons[id_].state in (State.RETIRED, State.REJECTED)

    lost = (as_former(piece) for piece in seen.pieces if seen.presence(piece) is Presence.REMOVED)
    outdated = [piece for piece in (*record.former, *lost) if any(map(is_over, piece.lessons))]
    on_disk = (*_skills_on_disk(project, outdated), *_rules_on_disk(project, outdated))
    strays = {piece.key: piece for piece in on_disk if seen.presence(piece) is not Presence.OURS}
    if strays:
        kept = [piece for piece in record.pieces if piece.key not in strays]
        record.pieces = [*kept, *strays.values()]
        seen.update(record)


def _skills_on_disk(project: Project, pieces: list[Piece]) -> Iterator[Piece]:
    skills = [piece for piece in pieces if piece.sort is Sort.FILE]
    texts = {path: files.read(project.root / path) for path in {skill.path for skill in skills}}
    return (skill for skill in skills if skill.presence_in(texts[skill.path]) is Presence.OURS)


def _rules_on_disk(project: Project, pieces: list[Piece]) -> Iterator[Piece]:
    rules = [piece for piece in pieces if piece.sort is Sort.RULE]
    # Of several names for one file, the one that rules are written under is to be left.
    names = [*registry.INSTRUCTION_FILES, *(rule.path for rule in rules)] if rules else []
    for name in {(project.root / name).resolve(): name for name in names}.values():
        for line in lines_if_whole(Saved(files.read(project.root / name) or b"").view):
            mark = mark_of_line(line)
            yield from (replace(r, path=name, marks=(line,)) for r in rules if mark in r.marks)
