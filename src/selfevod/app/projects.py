"""Removes what selfevod has written, and takes in what another machine has learned."""

import contextlib
import os
import shutil
import time
from pathlib import Path

from selfevod.app import receipt
from selfevod.app.learner import Learner, Synced
from selfevod.connect import wiring
from selfevod.errors import UserError
from selfevod.hosts import registry
from selfevod.ledger import database, decisions
from selfevod.lessons import imports, sharing
from selfevod.messages import msg
from selfevod.skillgen import written
from selfevod.skillgen.project import Project

# SELFEVOD_HOME may be a folder with other things in it, so only these are removed.
_OWN_FILES = (
    "ledger.sqlite*", "*.lock", "daemon.json", "digest.key", "decisions.jsonl*", "deliveries.jsonl", "imported.jsonl",
    "journal.jsonl", "last-scan.json", "machine", "recall.index", "travelling.json", ".*.selfevod-*.tmp",
)  # fmt: skip
_OWN_FOLDERS = ("connections", "hook-calls", "logs", "model", "projects", "sessions", "written")


def purge_project(learner: Learner, path: str) -> Synced:
    with learner.writing():
        if path not in learner.projects() and not any(
            w.project == path for w in written.load_all(learner.state)
        ):
            raise UserError(
                msg(
                    "Nothing was learned in {path}. `selfevod list` shows each lesson's project.",
                    path=path,
                )
            )
        records = [own for own in written.load_all(learner.state) if own.project == path]
        # With no record of it, what was written there can still be named.
        done = _take_back(
            learner, records or [written.Written(str(learner.project(path).root), path)]
        )
        learner.ledger.forget_project(path)
        for copy in database.old_copies(learner.state):  # each has this project in it
            copy.unlink()
            done.writes.append(written.JournalLine(time.time(), path, str(copy), "removed", []))
        decisions.forget_project(learner.state, path)
        imports.forget_project(learner.state, path)
        receipt.forget(learner.state)
        before = learner.travelling()
        if before.is_whole:
            learner.tell_the_others({path: None})
        learner.update_index({path: None})
        learner.sync(learner.travelling().affected_since(before))  # drops the links to its skills
    return done


def purge_everything(learner: Learner) -> Synced:
    """The daemon must have stopped. The config is the user's own, and stays."""
    state = learner.state
    with learner.writing():
        for host in registry.every_host():  # one whose connection did not finish has files too
            wiring.disconnect(state, host)
        done = _take_back(learner, written.load_all(state))
    if not done.all_faults:
        learner.ledger.close()
        for path in (path for pattern in _OWN_FILES for path in state.glob(pattern)):
            path.unlink(missing_ok=True)
        for name in _OWN_FOLDERS:
            shutil.rmtree(state / name, ignore_errors=True)
        with contextlib.suppress(OSError):
            os.rmdir(state)
        done.left = [path for path in done.left if path.exists()]
    return done


def _take_back(learner: Learner, records: list[written.Written]) -> Synced:
    done = Synced()
    for own in records:
        taken = learner.take_back(Project(own.project, Path(own.root)))
        done.writes += taken.writes
        done.faults[own.root] = taken.all_faults
        done.left += taken.left
    return done


def import_lessons(learner: Learner, file: Path, cwd: Path) -> int:
    """Each goes to the one project here whose folder has its project's name, or else to this one."""
    shared, here = sharing.read_export(file), learner.project_at(cwd).path
    known = {*learner.projects(), here}

    def project_for(lesson: sharing.Shared) -> str:
        same_name = list(filter(lesson.is_named_after, known))
        return same_name[0] if len(same_name) == 1 else here

    with learner.writing():
        new = imports.take_in(learner.state, [(project_for(lesson), lesson) for lesson in shared])
        learner.sync()
    return new
