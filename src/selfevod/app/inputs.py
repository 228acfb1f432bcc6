"""Tells cheaply whether anything has changed that a pass over the projects would read."""

import os
import secrets
import time
from collections.abc import Iterator
from pathlib import Path

import selfevod
from selfevod import files
from selfevod.app.learner import Learner
from selfevod.connect import record
from selfevod.hosts import registry
from selfevod.learnings.folder import ARCHIVE, FOLDER_NAME
from selfevod.learnings.reflecting import reflections
from selfevod.ledger import decisions, stamps
from selfevod.lessons import imports
from selfevod.model.lesson import day_of
from selfevod.recall import lookup
from selfevod.skillgen import recent, travelling, written
from selfevod.skillgen.known import Known
from selfevod.skillgen.project import SKILLS, Project, private_root

_READ = (
    f"{FOLDER_NAME}/*.md",
    f"{FOLDER_NAME}/{ARCHIVE}/*.md",
    f"{reflections.FOLDER.as_posix()}/*.json",
    f"{SKILLS.parent.as_posix()}/*/SKILL.md",
    f"{SKILLS.as_posix()}/*/SKILL.md",
)


def shared(learner: Learner) -> str:
    """What bears on every project. The day does, as upkeep goes by the calendar."""
    state, hosts = learner.state, registry.every_host()
    return _digest(
        [files.stamp(path) for path in _the_programs_files()],
        day_of(time.time()),
        os.path.expanduser("~"),
        learner.settings,
        stamps.of_its_evidence(learner.ledger),
        [files.full_stamp(state / name) for name in (decisions.FILE_NAME, imports.FILE_NAME)],
        sorted(learner.workspaces.items()),
        learner.only_project,
        [(host.home(), host.home().exists()) for host in hosts],
        [connection.host for connection in record.connected(state)],
    )


def by_project(learner: Learner) -> dict[str, str]:
    found = {}
    for path in learner.projects():
        try:
            found[path] = _of_project(learner.state, learner.project(path))
        except (OSError, RuntimeError, ValueError):  # its pass will say what is wrong with it
            found[path] = secrets.token_hex()
    return found


def outputs(state: Path) -> str:
    """What only a pass over every project can make again."""
    return _digest([files.full_stamp(state / x) for x in (lookup.FILE_NAME, travelling.FILE_NAME)])


def _of_project(state: Path, project: Project) -> str:
    root, own, rule_files = project.root, Path(project.path), project.rule_files
    paths = [
        *(path for path, _ in Known(project, set()).sources()),
        *rule_files,
        root / recent.PATH,
        *(written.path_of(state, str(r)) for r in (own, private_root(state, project.path))),
        *(path for pattern in _READ for path in sorted(root.glob(pattern))),
        *(sorted(own.glob(_READ[0])) if own.is_absolute() else ()),
    ]
    for host in registry.every_host() if project.has_links else ():
        paths += filter(None, [host.skill_folder(own)])
    is_shared = [project.is_shared(path) for path in (root / SKILLS, *rule_files)]
    stamped = [(str(path), files.full_stamp(path)) for path in paths]
    return _digest(project, rule_files, is_shared, stamped)


def _the_programs_files() -> Iterator[str]:
    """An install from git can change them and keep its version."""
    for folder, below, names in os.walk(Path(selfevod.__file__).parent):
        below[:] = sorted(name for name in below if name != "__pycache__")
        yield from (os.path.join(folder, name) for name in sorted(names))


def _digest(*values: object) -> str:
    return files.digest(ascii(values).encode())
