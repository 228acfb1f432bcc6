"""Prepares what a session is told at its start: all that holds there and that no file tells it."""

import itertools
import json
from pathlib import Path

from selfevod.hosts import registry
from selfevod.hosts.base import Host
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.table import Place
from selfevod.lessons.wording import advice
from selfevod.recall.lookup import Json
from selfevod.skillgen.survey import Survey
from selfevod.skillgen.travelling import CLAIMS_OFFERED, Traveller
from selfevod.skillgen.written import Presence, Sort


class Loaded:
    """What each host finds in a project's own files."""

    def __init__(self, found: Survey) -> None:
        self._project = project = found.project
        self._skills = {x.id: skill for skill in found.skills for x in skill.lessons}
        self._skill_paths = found.skill_paths
        self.rule_readers: dict[str, set[str]] = {}
        for piece in found.written.of_sort(Sort.RULE) if project.is_loaded else ():
            if piece.settled and found.presence(piece) is not Presence.REMOVED:
                readers = project.readers_of(project.root / piece.path)
                self.rule_readers.setdefault(piece.name, set()).update(h.name for h in readers)

    def is_in_the_prompt(self, lesson: Lesson, host: Host) -> bool:
        """As a rule, or whole in a skill's description."""
        skill = self._skills.get(lesson.id)
        needed = skill.described.get(lesson.id, 0) if skill else 0
        is_described = 0 < needed <= host.description_limit and self.has_its_skill(lesson, host)
        return is_described or host.name in self.rule_readers.get(lesson.id, ())

    def has_its_skill(self, lesson: Lesson, host: Host) -> bool:
        project, path = self._project, self._skill_paths.get(lesson.id)
        if path is None or not (project.root / path).is_file():
            return False
        if project.is_workspace:
            return host.name in project.hosts
        folder = host.skill_folder(Path(project.path)) if project.has_links else None
        return folder is not None and (folder / Path(path).parent.name).exists()


class ProjectOpening:
    def __init__(self) -> None:
        self._encoded: dict[str, tuple[Lesson, bytes]] = {}  # of those that no file has

    def encoded(self, found: Survey) -> bytes:
        loaded, table, known = Loaded(found), found.table, self._encoded
        filed = {*found.skill_paths, *loaded.rule_readers}
        claims = itertools.islice(table.ranked(_by_weight, False), CLAIMS_OFFERED + len(filed))
        self._encoded, parts = {}, []
        orders = (
            x for x in table.ranked(_by_weight, True) if x.is_preference or x.id in found.rules
        )
        for lesson in (*orders, *claims):
            if lesson.id in filed:
                hosts = (h for h in registry.every_host() if loaded.is_in_the_prompt(lesson, h))
                parts.append(_encoded(lesson, found, [host.name for host in hosts]))
                continue
            last = known.get(lesson.id)
            last = last if last and last[0] is lesson else (lesson, _encoded(lesson, found, []))
            self._encoded[lesson.id] = last
            parts.append(last[1])
        is_listed = found.project.is_workspace or found.project.has_links
        spent = sum(skill.tokens for skill in found.skills) if is_listed else 0
        return b'{"lessons": [%b], "spent": %d}' % (b", ".join(parts), spent)


def _by_weight(x: Lesson) -> Place | None:
    if not (x.is_written_out and (x.fix or x.is_preference or x.earns_a_rule)):
        return None
    return (not x.fix, not x.standing, -x.sessions, -x.occurrences, -x.last_seen, *x.order())


def _encoded(lesson: Lesson, found: Survey, in_files: list[str]) -> bytes:
    entry = _entry(lesson.id, advice(lesson, found.language), not lesson.fix, lesson.sessions)
    return json.dumps(entry | {"hosts": lesson.hosts, "in_files": in_files}).encode()


def of_traveller(traveller: Traveller, is_in_a_file: bool) -> Json:
    best = traveller.best
    return _entry(best.id, best.text, bool(best.order), traveller.sessions) | {
        "same": [card.id for card in traveller.cards],
        "not_in": traveller.not_in,
        "learned_in": [card.project for card in traveller.cards],
        "in_file": is_in_a_file,
    }


def _entry(id_: str, text: str, is_order: bool, sessions: int) -> Json:
    return {"id": id_, "text": text, "is_order": is_order, "rank": sessions}
