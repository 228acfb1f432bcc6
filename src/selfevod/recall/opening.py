"""Prepares what a session is told at its start: all that holds there and that no file tells it."""

from pathlib import Path

from selfevod.hosts import registry
from selfevod.hosts.base import Host
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.wording import advice
from selfevod.recall.lookup import Json
from selfevod.skillgen.survey import Survey
from selfevod.skillgen.travelling import Traveller
from selfevod.skillgen.written import Presence, Sort


class Loaded:
    """What each host finds in a project's own files."""

    def __init__(self, found: Survey) -> None:
        self._project = project = found.project
        self._skills = {x.id: skill for skill in found.skills for x in skill.lessons}
        self._skill_paths = found.skill_paths
        self._rule_readers: dict[str, set[str]] = {}
        for piece in found.written.pieces if project.is_loaded else ():
            is_there = piece.settled and found.presence(piece) is not Presence.REMOVED
            if piece.sort is Sort.RULE and is_there:
                readers = project.readers_of(project.root / piece.path)
                self._rule_readers.setdefault(piece.name, set()).update(h.name for h in readers)

    def is_in_the_prompt(self, lesson: Lesson, host: Host) -> bool:
        """As a rule, or whole in a skill's description."""
        skill = self._skills.get(lesson.id)
        needed = skill.described.get(lesson.id, 0) if skill else 0
        is_described = 0 < needed <= host.description_limit and self.has_its_skill(lesson, host)
        return is_described or host.name in self._rule_readers.get(lesson.id, ())

    def has_its_skill(self, lesson: Lesson, host: Host) -> bool:
        project, path = self._project, self._skill_paths.get(lesson.id)
        if path is None or not (project.root / path).is_file():
            return False
        if project.is_workspace:
            return host.name in project.hosts
        folder = host.skill_folder(Path(project.path)) if project.has_links else None
        return folder is not None and (folder / Path(path).parent.name).exists()


def of_project(found: Survey) -> Json:
    loaded = Loaded(found)
    due = [x for x in found.lessons if x.is_written_out and (x.fix or x.is_preference or x.is_rule)]
    due.sort(key=lambda x: (not x.standing, -x.sessions, -x.occurrences, -x.last_seen))
    lessons = [
        _entry(x.id, advice(x, found.language), not x.fix, x.sessions)
        | {
            "hosts": x.hosts,
            "in_files": [h.name for h in registry.every_host() if loaded.is_in_the_prompt(x, h)],
        }
        for x in due
    ]
    is_listed = found.project.is_workspace or found.project.has_links
    return {"lessons": lessons, "spent": sum(s.tokens for s in found.skills) if is_listed else 0}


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
