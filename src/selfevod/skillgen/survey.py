"""A project's lessons, and where each of them is told."""

from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct

from selfevod.learnings.entry import Entry
from selfevod.ledger.evidence import Evidence
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.table import Table
from selfevod.skillgen.known import Known
from selfevod.skillgen.observe import Observed
from selfevod.skillgen.project import Project
from selfevod.skillgen.skills import Skill
from selfevod.skillgen.written import Piece, Presence, Written

Keeper = TypeVar("Keeper")


class Survey(Struct):
    """The project's next survey brings `table`, `written` and `seen` up to date in place."""

    project: Project
    language: str
    written: Written
    seen: Observed
    known: Known
    evidence: Evidence
    notes: dict[str, Entry]  # by lesson id, the entry that someone else wrote
    table: Table[Lesson]  # by id
    lessons: list[Lesson] = []  # the same, oldest first
    skills: list[Skill] = []
    wanted: list[tuple[Piece, str]] = []  # the files and rule lines, each with its text
    skill_paths: dict[str, str] = {}  # by lesson id
    rules: set[str] = set()  # the ids of those that earn a rule, less any that found no room
    rule_files: dict[str, str] = {}
    kept_out: dict[str, str] = {}  # why a file may not have the lesson, which the hook then tells

    def presence(self, piece: Piece) -> Presence:
        return self.seen.presence(piece)

    def keeper(self, kind: Callable[[], Keeper]) -> Keeper:
        """The one of its kind that follows this table from one survey to the next."""
        return self.evidence.remember(kind, self.table, kind)
