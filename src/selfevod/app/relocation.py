"""Takes a project's lessons along when a workspace is moved, or a folder joins a repository."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from selfevod import places
from selfevod.app import project_files
from selfevod.app.learner import Learner
from selfevod.ledger import decisions
from selfevod.skillgen import written
from selfevod.skillgen.observe import observe
from selfevod.skillgen.project import Project, private_root
from selfevod.skillgen.written import Presence

_NOTE = "workspaces"  # each agent's, as it was when it was last there


def follow(learner: Learner) -> None:
    if learner.only_project:
        return
    before = dict(json.loads(learner.ledger.note(_NOTE) or "{}"))
    now = {" ".join(agent): p for p, agent in learner.workspaces.items() if os.path.isdir(p)}
    moved = {before[agent]: path for agent, path in now.items() if agent in before}
    for old, new in _moves(learner, moved):
        with learner.writing():
            _move(learner, old, new)
    learner.ledger.set_note(_NOTE, json.dumps(before | now, sort_keys=True))


def _moves(learner: Learner, workspaces: dict[str, str]) -> Iterator[tuple[str, str]]:
    """A folder that the owner has run `init` in stays a project."""
    staying = {*learner.workspaces, *learner.repositories()}
    for old in sorted(learner.ledger.revisions().keys() - staying):
        if learner.is_excluded(old):
            continue
        if old in workspaces:
            yield old, workspaces[old]
        elif os.path.isabs(old) and os.path.isdir(old):
            new = places.project_of(old)
            if new not in (places.NO_PROJECT, old) and places.is_within(old, new):
                yield old, new


def _move(learner: Learner, old: str, new: str) -> None:
    """The ledger comes last, so that a move that is cut short is made again."""
    project_files.take_back(learner.state, Project(old, private_root(learner.state, old)))
    _move_the_record(learner.state, Project(old, Path(old)), learner.project(new))
    decisions.move_project(learner.state, old, new)
    learner.ledger.move_project(old, new)
    for path in (old, new):
        learner.forget_what_was_derived(path)


def _move_the_record(state: Path, old: Project, new: Project) -> None:
    """Only if the files have come along. In a fresh folder, all of them would count as deleted."""
    record = written.load(state, old.root, old.path)
    seen = observe(new, record)
    have_come = any(seen.presence(piece) is Presence.OURS for piece in record.pieces)
    if have_come and not written.load(state, new.root, new.path).pieces:
        written.save(state, replace(record, root=str(new.root), project=new.path))
        if not old.root.exists():  # a copy is left for `purge --all` to take back
            written.forget(state, record)
