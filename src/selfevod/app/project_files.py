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
from selfevod.skillgen.written import JournalLine, Written


def write(
    state: Path, found: Survey, changes: list[reconcile.Change]
) -> tuple[list[JournalLine], list[str]]:
    """Gives what was written, and a message for each file that could not be."""
    found.written.skills |= {skill.group: skill.name for skill in found.skills}
    if not changes:
        return [], []
    return reconcile.apply(state, found.project, found.written, changes)


def leave_former_root(state: Path, project: Project) -> None:
    path = project.path
    if project.root == Path(path):  # it has a root of its own now
        take_back(state, Project(path, private_root(state, path)))
    elif project.sharing == PRIVATE:  # it may have had one
        take_back(state, Project(path, Path(path)))


def keep_house(state: Path, found: Survey, settings: Settings) -> list[str]:
    """Gives a message for each file that was not understood."""
    if found.notes:
        housekeeping.write_back(found, settings)
    housekeeping.tidy(found, settings)
    _, unread = housekeeping.reflect(found, [])
    written.save(state, found.written)
    return unread


def taking_back(project: Project, own: Written) -> tuple[list[reconcile.Change], list[str]]:
    """The changes that would remove all that is still ours, and the faults that stand in the way."""
    seen = observe(project, own)
    return reconcile.plan(project, own, seen, [], "en"), seen.faults


def take_back(state: Path, project: Project) -> tuple[list[JournalLine], list[str]]:
    own = written.load(state, project.root, project.path)
    if own == Written(own.root, own.project):
        return [], []
    changes, unread = taking_back(project, own)
    writes, faults = reconcile.apply(state, project, own, changes)
    housekeeping.withdraw_from_archive(project, own)
    if own.has_aggregate:
        housekeeping.withdraw_from_aggregate(project)
    if not faults and not unread:
        written.forget(state, own)
    files.remove_empty_folders(project.root, state)
    return writes, unread + faults


def describe_fault(error: Exception, project: str) -> str:
    if isinstance(error, OSError):
        return msg("{path}: {error}", path=error.filename or project, error=cause_of(error))
    if isinstance(error, UserError):
        return message_of(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{project}: {type(error).__name__} in {Path(place.filename).name}:{place.lineno}"
