"""Takes a project's lessons along when a workspace is moved, or a folder joins a repository."""

import json
import os
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from selfevod import places
from selfevod.app import project_files
from selfevod.app.learner import Learner
from selfevod.ledger import decisions
from selfevod.lessons import imports
from selfevod.skillgen import written
from selfevod.skillgen.observe import observe
from selfevod.skillgen.project import Project, private_root
from selfevod.skillgen.written import Presence

_NOTE = "workspaces"  # each agent's, which stays on record for as long as its folder is there


def follow(learner: Learner) -> None:
    if learner.only_project:
        return
    before = dict(json.loads(learner.ledger.note(_NOTE) or "{}"))
    now = {" ".join(agent): p for p, agent in learner.workspaces.items() if os.path.isdir(p)}
    # A folder that is still there may be another agent's project too, or be gone back to.
    moved = {
        old: now[agent] for agent, old in before.items() if agent in now and not os.path.exists(old)
    }
    staying = {*learner.workspaces, *learner.repositories()}
    movable = [
        p for p in learner.ledger.revisions() if not (p in staying or learner.is_excluded(p))
    ]
    moved |= _into_repositories([path for path in movable if path not in before.values()])
    for old in filter(moved.__contains__, movable):
        with learner.writing():
            _move(learner, old, moved[old])
    left_behind = {agent: old for agent, old in before.items() if os.path.exists(old)}
    learner.ledger.set_note(_NOTE, json.dumps(before | now | left_behind, sort_keys=True))


def _into_repositories(paths: list[str]) -> dict[str, str]:
    """One that takes in several projects may be a slip, and they could not be parted again."""
    holders = {p: places.project_of(p) for p in paths if os.path.isabs(p) and os.path.isdir(p)}
    joined = {old: new for old, new in holders.items() if Path(new) in Path(old).parents}
    count = Counter(joined.values())
    return {old: new for old, new in joined.items() if count[new] == 1}


def _move(learner: Learner, old: str, new: str) -> None:
    """The ledger comes last, so that a move that is cut short is made again."""
    project_files.take_back(learner.state, Project(old, private_root(learner.state, old)))
    if new in learner.workspaces:
        _move_the_record(learner.state, Project(old, Path(old)), learner.project(new))
    decisions.move_project(learner.state, old, new)
    imports.move_project(learner.state, old, new)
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
        written.forget(state, record)
