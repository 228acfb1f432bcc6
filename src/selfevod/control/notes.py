"""Logging an entry, and asking what the reflections add up to, in a folder's project."""

import contextlib
import sqlite3
import time
from pathlib import Path

from selfevod import files
from selfevod.daemon.learner import Learner
from selfevod.errors import UserError
from selfevod.learnings import aggregate, insights, logbook, reflections, upkeep
from selfevod.learnings.folder import FOLDER_NAME, Folder
from selfevod.ledger.wording import summary
from selfevod.model.lesson import State, day_of
from selfevod.proof.facts import needs_the_owner
from selfevod.recall import lookup
from selfevod.skillgen import housekeeping, written
from selfevod.skillgen.housekeeping import aggregate_file
from selfevod.skillgen.project import Project


def folder_for(learner: Learner, cwd: Path, chosen: Path | None = None) -> Folder:
    """The one named, or the nearest that exists in the project, or that of the project's root."""
    if chosen:
        return Folder(chosen / FOLDER_NAME if (chosen / FOLDER_NAME).is_dir() else chosen)
    project = learner.project_at(cwd)
    bases = [cwd, *([Path(project.path)] if project.path else [])]
    return next(
        (Folder(b / FOLDER_NAME) for b in bases if (b / FOLDER_NAME).is_dir()), project.learnings
    )


def refresh(learner: Learner, folder: Folder, cwd: Path) -> None:
    """Bring a changed entry into reach of recall at once."""
    project = learner.project_at(cwd)
    if project.learnings.path != folder.path:
        project = learner.project_at(folder.path.absolute().parent)
    if not learner.is_excluded(project.path):
        with learner.writing():
            learner.ledger.touch(project.path)
            learner.update_index({project.path: learner.survey(project.path)})


def log(
    learner: Learner, cwd: Path, note: logbook.Note, chosen: Path | None = None
) -> tuple[str, bool]:
    folder = folder_for(learner, cwd, chosen)
    with learner.writing():
        logged = logbook.add(folder, note, time.time())
        refresh(learner, folder, cwd)
    return logged


def reflecting_project(learner: Learner, cwd: Path) -> Project:
    """The project here. From a folder that is none, the one workspace there is."""
    project = learner.project_at(cwd)
    workspaces = [path for path in learner.projects() if learner.project(path).is_workspace]
    if not project.is_loaded and (cwd / reflections.FOLDER).is_dir():
        return Project(project.path, cwd, seen_by=project.seen_by)
    return learner.project(workspaces[0]) if not project.path and len(workspaces) == 1 else project


def insights_for(learner: Learner, project: Project) -> insights.Insights:
    found, path = learner.survey(project.path), aggregate_file(project)
    for_owner = [
        {
            "id": x.id,
            "pattern_key": x.key,
            "pattern": summary(x, found.language),
            "occurrences": x.occurrences,
        }
        for x in sorted(found.lessons, key=lambda x: -x.occurrences)
        if needs_the_owner(x) and x.state is not State.REJECTED
    ]
    written_down = [d.whole.text for d in found.known.documents] + [
        e.summary for e in project.learnings.entries()
    ]
    try:
        return insights.answer(
            reflections.read_json(path) if path.exists() else {}, for_owner, "\n".join(written_down)
        )
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None


def set_proposal(project: Project, words: str, status: str) -> str:
    path = aggregate_file(project)
    try:
        summed = reflections.read_json(path)
        proposal = insights.set_proposal_status(summed, words, status)
    except ValueError as error:
        raise UserError(str(error)) from None
    files.edit(path, lambda _: aggregate.encode(summed))
    return proposal


def catch_up(state: Path, cwd: Path) -> None:
    """Index the entries here if they have changed since the last scan. Any fault is left for one."""
    with contextlib.suppress(OSError, sqlite3.Error, UserError):
        folder = folder_for(Learner.open(writing=False), cwd)
        index = state / lookup.FILE_NAME
        changed = max((path.stat().st_mtime for path in folder.path.glob("*.md")), default=0)
        if changed > (index.stat().st_mtime if index.exists() else 0):
            refresh(Learner.open(), folder, cwd)


def tidy(learner: Learner, cwd: Path, chosen: Path | None, dry_run: bool) -> list[upkeep.Chore]:
    folder, today = folder_for(learner, cwd, chosen), day_of(time.time())
    with contextlib.nullcontext() if dry_run else learner.writing():
        # selfevod's own entries age in active days, and every scan tidies those.
        own = {piece.name for record in written.load_all(learner.state) for piece in record.pieces}
        entries = [entry for entry in folder.entries() if entry.id not in own]
        chores = upkeep.plan(entries, upkeep.calendar_age(today), learner.settings.upkeep)
        if not dry_run:
            upkeep.carry_out(folder, chores, today)
            refresh(learner, folder, cwd)
    return chores + upkeep.suggestions(entries)


def reflect(learner: Learner, cwd: Path, paths: list[Path]) -> tuple[int, list[str], Path]:
    """Gives how many reflections were new, the faults, and the aggregate's path."""
    project = reflecting_project(learner, cwd)
    with learner.writing():
        found = learner.survey(project.path)
        found.project = project
        return *housekeeping.reflect(found, paths), aggregate_file(project)
