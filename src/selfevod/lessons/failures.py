"""Keeps the lessons from failures up to date, one family of pattern keys at a time.

A claim can answer several pattern keys, and what is derived for one of them depends on the others.
Keys that no claim has joined have no bearing on each other.
"""

import sys

from msgspec.structs import replace

from selfevod.claims.fix import Fix
from selfevod.config import Settings
from selfevod.ledger import v1
from selfevod.ledger.evidence import Evidence, News
from selfevod.lessons import fixes, unexplained
from selfevod.lessons.case import Explained
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.table import Table
from selfevod.model.episode import program_in
from selfevod.model.signal import Kind
from selfevod.model.verdict import Topic, Verdict


class Failures:
    def __init__(self, evidence: Evidence, settings: Settings, lessons: Table[Lesson]) -> None:
        self._evidence, self._settings, self._lessons = evidence, settings, lessons
        self._families: dict[str, set[str]] = {}  # by pattern key or lesson's key, if not alone
        self._checked_against: dict[str, tuple[str, ...]] = {}  # by program, a key of each family
        self._given: tuple[dict[str, Verdict], dict[str, v1.Recovery]] | None = None

    def update(self, said: dict[str, Verdict], news: News) -> list[str]:
        """Gives the pattern keys that it has looked at again."""
        evidence = self._evidence
        verdicts = {name: v for name, v in said.items() if name.startswith(Topic.FAILURE)}
        kept, due = evidence.ledger.kept(evidence.project), news.failures
        programs = map(program_in, news.programs)
        due.update(key for name in programs for key in self._checked_against.pop(name, ()))
        if (verdicts, kept) != self._given:
            self._given = verdicts, kept
            due.update(evidence.by_kind[Kind.FAILURE])
        by_key = fixes.explained(evidence, self._settings, due)
        for key, failures in by_key.items():
            self._join(key, {f.claim.key for f in failures if isinstance(f.claim, Fix)})
        keys = sorted(due)
        for key in keys:
            if key in due:
                family = sorted(self._families.get(key, [key]))
                due.difference_update(family)
                own = {name: by_key.pop(name) for name in family if name in by_key}
                own |= fixes.explained(evidence, self._settings, set(family) - own.keys())
                self._derive(family, dict(sorted(own.items())), verdicts, kept)
        return keys

    def _derive(
        self,
        family: list[str],
        by_key: dict[str, list[Explained]],
        verdicts: dict[str, Verdict],
        kept: dict[str, v1.Recovery],
    ) -> None:
        evidence, settings = self._evidence, self._settings
        evidence.programs_read.clear()
        lessons = fixes.derive(by_key, evidence, settings, kept)
        if verdicts:
            lessons = unexplained.with_models_claims(lessons, by_key, evidence, settings, verdicts)
        own = (family[0],)
        for program in map(program_in, evidence.programs_read):
            if family[0] not in (keys := self._checked_against.get(program, ())):
                self._checked_against[sys.intern(program)] = keys + own
        by_its_key = {lesson.key: _with_its_keys_failures(lesson, evidence) for lesson in lessons}
        self._join(family[0], set(by_its_key))
        for key in (*family, *by_its_key):
            self._lessons.put(key, by_its_key.get(key))

    def _join(self, key: str, others: set[str]) -> None:
        """For good: a family that is too large costs time, and gives the same lessons."""
        for other in others - self._families.get(key, {key}):
            family = self._families.setdefault(key, {key})
            joining = self._families.get(other, {other})
            family |= joining
            self._families |= dict.fromkeys(joining, family)


def _with_its_keys_failures(lesson: Lesson, evidence: Evidence) -> Lesson:
    every = evidence.by_kind[Kind.FAILURE].get(lesson.key, lesson.evidence)
    return lesson if tuple(every) == lesson.evidence else replace(lesson, with_its_key=every)
