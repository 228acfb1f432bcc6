"""Changes a folder's entries, and asks what its project's reflections add up to."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from selfevod import files
from selfevod.app.learner import Learner
from selfevod.errors import UserError
from selfevod.learnings import logbook, upkeep
from selfevod.learnings.folder import FOLDER_NAME, Folder
from selfevod.learnings.reflecting import aggregate, insights, reflections
from selfevod.messages import msg
from selfevod.model.lesson import day_of
from selfevod.recall import lookup
from selfevod.skillgen import housekeeping
from selfevod.skillgen.housekeeping import aggregate_file
from selfevod.skillgen.project import Project


def folder_for(learner: Learner, cwd: Path, chosen: Path | None = None) -> Folder:
    """The one named, or the nearest that exists in the project, or that of the project's root."""
    if chosen:
        return Folder(chosen / FOLDER_NAME if (chosen / FOLDER_NAME).is_dir() else chosen)
    project = learner.project_at(cwd)
    bases = [cwd, Path(project.path)] if project.path else [cwd]
    existing = (base / FOLDER_NAME for base in bases if (base / FOLDER_NAME).is_dir())
    return Folder(next(existing, project.learnings.path))


@contextlib.contextmanager
def changing(learner: Learner, cwd: Path, chosen: Path | None) -> Iterator[Folder]:
    """A folder to change. What is changed in it is in reach of recall at once."""
    folder = folder_for(learner, cwd, chosen)
    with learner.writing():
        yield folder
        _index(learner, _project_of(learner, folder, cwd))


def log(learner: Learner, cwd: Path, note: logbook.NewEntry) -> tuple[str, bool]:
    """Gives the entry's id, and whether it is new."""
    with changing(learner, cwd, None) as folder:
        return logbook.add(folder, note, time.time())


def catch_up(state: Path, cwd: Path) -> None:
    """Index the entries here if they have changed since the last scan. Any fault is left for one."""
    with contextlib.suppress(OSError, sqlite3.Error, UserError):
        folder = folder_for(Learner.open(writing=False), cwd)
        index = state / lookup.FILE_NAME
        changed = max((path.stat().st_mtime for path in folder.path.glob("*.md")), default=0)
        if changed > (index.stat().st_mtime if index.exists() else 0):
            learner = Learner.open()
            with learner.writing():
                _index(learner, _project_of(learner, folder, cwd))


def tidy(learner: Learner, cwd: Path, chosen: Path | None, dry_run: bool) -> list[upkeep.Chore]:
    """Other people's entries. selfevod's own age in active days, and every scan tidies those."""
    today = day_of(time.time())

    def plan(folder: Folder) -> list[upkeep.Chore]:
        found = learner.survey(_project_of(learner, folder, cwd).path)
        return housekeeping.chores_for_others(folder.entries(), found, learner.settings, today)

    if dry_run:
        folder = folder_for(learner, cwd, chosen)
        chores = plan(folder)
    else:
        with changing(learner, cwd, chosen) as folder:
            chores = plan(folder)
            upkeep.carry_out(folder, chores, today)
    return chores + upkeep.suggestions(folder.entries())


def reflecting_project(learner: Learner, cwd: Path) -> Project:
    """The project here. From a folder that is none, the one workspace there is."""
    project = learner.project_at(cwd)
    if not project.is_loaded and (cwd / reflections.FOLDER).is_dir():
        return Project(project.path, cwd, seen_by=project.seen_by)
    workspaces = [p for p in map(learner.project, learner.projects()) if p.is_workspace]
    return workspaces[0] if not project.path and len(workspaces) == 1 else project


def reflect(learner: Learner, cwd: Path, paths: list[Path]) -> tuple[int, list[str], Path]:
    """Gives how many reflections were new, the faults, and the aggregate's path."""
    project = reflecting_project(learner, cwd)
    with learner.writing():
        found = learner.survey(project.path)
        found.project = project
        new, faults = housekeeping.reflect(found, paths)
    return new, faults, aggregate_file(project)


def insights_for(learner: Learner, project: Project) -> insights.Insights:
    found, path = learner.survey(project.path), aggregate_file(project)
    written_down = [document.whole.text for document in found.known.documents]
    written_down += [entry.summary for entry in project.learnings.entries()]
    with _naming(path):
        summed = reflections.read_json(path) if path.exists() else {}
        return insights.answer(summed, "\n".join(written_down))


def set_proposal(project: Project, words: str, status: str) -> str:
    """Gives the proposal's whole text."""
    path, changed = aggregate_file(project), []

    def with_status(raw: bytes | None) -> bytes:
        summed = reflections.decode(raw) if raw else {}
        changed.append(insights.set_proposal_status(summed, words, status))
        return aggregate.encode(summed)

    with _naming(path):
        files.edit(path, with_status)
    return changed[-1]


def _project_of(learner: Learner, folder: Folder, cwd: Path) -> Project:
    here = learner.project_at(cwd)
    is_here = here.learnings.path == folder.path.absolute()
    return here if is_here else learner.project_at(folder.path.absolute().parent)


def _index(learner: Learner, project: Project) -> None:
    if not learner.is_excluded(project.path):
        learner.ledger.touch(project.path)
        learner.update_index({project.path: learner.survey(project.path)})


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UserError(msg("{path}: {error}.", path=path, error=error)) from None
