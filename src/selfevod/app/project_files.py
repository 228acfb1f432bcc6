"""Brings one project's files in line with its survey, or takes them all back."""

import traceback
from pathlib import Path

from selfevod import files
from selfevod.config import Settings
from selfevod.errors import UserError
from selfevod.messages import cause_of, message_of, msg
from selfevod.skillgen import housekeeping, reconcile, written
from selfevod.skillgen.observe import observe
from selfevod.skillgen.project import PRIVATE, Project, private_root
from selfevod.skillgen.survey import Survey
from selfevod.skillgen.written import JournalLine


def write(
    state: Path, found: Survey, changes: list[reconcile.Change]
) -> tuple[list[JournalLine], list[str]]:
    """Gives what was written, and a message for each file that could not be."""
    found.written.skills |= {skill.group: skill.name for skill in found.skills}
    if not changes:
        return [], []
    return reconcile.apply(state, found.project, found.written, changes)


def keep_house(state: Path, found: Survey, settings: Settings) -> list[str]:
    """What no agent is waiting for. Gives a message for each file that was not understood."""
    path = found.project.path
    if found.project.root == Path(path):  # it has a root of its own now
        take_back(state, Project(path, private_root(state, path)))
    elif found.project.sharing == PRIVATE:  # it may have had one
        take_back(state, Project(path, Path(path)))
    housekeeping.write_back(found, settings)
    housekeeping.tidy(found, settings)
    _, unread = housekeeping.reflect(found, [])
    written.save(state, found.written)
    return unread


def take_back(state: Path, project: Project) -> tuple[list[JournalLine], list[str]]:
    own = written.load(state, project.root, project.path)
    if own == written.Written(own.root, own.project):
        return [], []
    seen = observe(project, own)
    changes = reconcile.plan(project, own, seen, [], "en")
    writes, faults = reconcile.apply(state, project, own, changes)
    housekeeping.withdraw_from_archive(project, own)
    if own.has_aggregate:
        housekeeping.withdraw_from_aggregate(project)
    if not faults and not seen.faults:
        written.forget(state, own)
    files.remove_empty_folders(project.root, state)
    return writes, seen.faults + faults


def describe_fault(error: Exception, project: str) -> str:
    if isinstance(error, OSError):
        return msg("{path}: {error}", path=error.filename or project, error=cause_of(error))
    if isinstance(error, UserError):
        return message_of(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{project}: {type(error).__name__} in {Path(place.filename).name}:{place.lineno}"
