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
from selfevod.skillgen import rules_block
from selfevod.skillgen.observe import Observed
from selfevod.skillgen.project import Project
from selfevod.skillgen.written import Piece, Presence, Sort, Written
from selfevod.text.encodings import Saved


def reclaim(
    project: Project, record: Written, seen: Observed, lessons: Mapping[str, Lesson]
) -> None:
    """Puts each in the record again, so that the reconciler brings it up to date."""

    def is_over(id_: str) -> bool:
        return id_ in lessons and lessons[id_].state in (State.RETIRED, State.REJECTED)

    lost = (piece for piece in seen.pieces if seen.presence(piece) is Presence.REMOVED)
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
        path = project.root / name
        lines = rules_block.lines_if_whole(Saved(files.read(path) or b"").view)
        for rule in rules if lines else ():
            if any(rules_block.is_one_of(line, rule.marks) for line in lines):
                yield replace(rule, path=name)
