"""Gathers a project's evidence, files and decisions, and has its lessons derived and laid out."""

from pathlib import Path

from selfevod.config import Settings
from selfevod.learnings import as_lessons
from selfevod.learnings.entry import Entry
from selfevod.learnings.folder import FOLDER_NAME, Folder
from selfevod.ledger.decisions import Decision
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import derive, names, sharing
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.scope import Orders
from selfevod.skillgen import written as records
from selfevod.skillgen.known import Known
from selfevod.skillgen.observe import observe, surroundings
from selfevod.skillgen.project import PRIVATE, Project
from selfevod.skillgen.survey import Survey, want
from selfevod.skillgen.written import Sort, Written


def survey(
    project: Project,
    evidence: Evidence,
    state: Path,
    settings: Settings,
    decisions: list[Decision],
    imported: list[Lesson],
    elsewhere: Orders,
) -> Survey:
    written = records.load(state, project.root, project.path)
    with evidence.ledger.snapshot():
        evidence.refresh()
        lessons = derive.from_evidence(evidence, settings)
        keys = {lesson.key for lesson in lessons}
        seen = observe(project, written)
        # An entry under one of our keys is a copy of that lesson, as a teammate's commit is.
        entries = [*seen.others_entries, *_repositorys_own_entries(project)]
        notes = as_lessons.lessons_from(
            [e for e in entries if keys.isdisjoint(e.pattern_keys)], project.path
        )
        lessons += [lesson for lesson, _ in notes]
        lessons += sharing.not_known_here(imported, lessons, evidence)
        lessons, new_names = names.assign(evidence.ledger.names(), project.path, lessons)
        known = Known(project, _own_files(state, project, written))
        around = surroundings(written, seen)
        around.said_already = known.where_said
        lessons = derive.through_the_gate(lessons, evidence, settings, decisions, around, elsewhere)
        language = evidence.language if settings.language == "auto" else settings.language
        by_key = {lesson.key: entry for lesson, entry in notes}
        by_id = {lesson.id: by_key[lesson.key] for lesson in lessons if lesson.key in by_key}
        found = Survey(project, language, lessons, written, seen, known, evidence, by_id, new_names)
        want(found, settings)
    return found


def _own_files(state: Path, project: Project, written: Written) -> set[str]:
    """A repository that has just been made private still has those that were written into it."""
    kept = [written]
    if project.sharing == PRIVATE:
        kept.append(records.load(state, Path(project.path), project.path))
    return {str(Path(w.root, p.path)) for w in kept for p in w.pieces if p.sort is Sort.FILE}


def _repositorys_own_entries(project: Project) -> list[Entry]:
    """Without `init`, a repository's `.learnings` is read and never written."""
    folder = Path(project.path) / FOLDER_NAME
    is_elsewhere = folder.is_absolute() and folder.parent != project.root and folder.is_dir()
    return Folder(folder).entries() if is_elsewhere else []
