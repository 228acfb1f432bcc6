"""`init`: lets a repository's agent load its skills, with the team or privately."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from selfevod import files, places
from selfevod.app import project_files
from selfevod.app.learner import Learner, Synced
from selfevod.connect import folder_links, git_exclude, links, record
from selfevod.errors import UserError
from selfevod.hosts import registry
from selfevod.learnings.folder import FOLDER_NAME
from selfevod.learnings.markup import newline_of
from selfevod.ledger import decisions
from selfevod.ledger.decisions import Action, Decision
from selfevod.messages import msg
from selfevod.skillgen import housekeeping, written
from selfevod.skillgen.project import PRIVATE, Project
from selfevod.skillgen.survey import Survey
from selfevod.text.encodings import Saved

GITIGNORE = {
    "local": [".learnings/"],
    "shared": [],
    "mixed": [".learnings/*.md", "!.learnings/.gitkeep"],
}
Edit = Callable[[bytes | None], bytes | None]
_KEEPER = Path(FOLDER_NAME, ".gitkeep")


class Plan(Struct):
    root: Path
    sharing: str  # a key of GITIGNORE, or PRIVATE
    files: dict[Path, str]  # each in the repository that changes: create, update, remove or link
    unconnected: list[str]  # the hosts that work here, and that would get no links


def plan(learner: Learner, folder: Path, sharing: str) -> Plan:
    path = places.project_of(str(folder.absolute()), list(learner.workspaces))
    if path == places.NO_PROJECT:
        raise UserError(
            msg(
                "{folder} is no project. Run `selfevod init` inside a repository.",
                folder=folder.absolute(),
            )
        )
    if sharing == PRIVATE and path in learner.workspaces:
        raise UserError(
            msg(
                "{path} is an agent's workspace, whose files are written without `init`.", path=path
            )
        )
    learner.planned_inits[path] = sharing
    with learner.ledger.snapshot():
        found = learner.survey(path)
        edits = _taking_back(learner, path) if sharing == PRIVATE else _sharing(learner, found)
    hosts = [connection.host for connection in record.connected(learner.state)]
    changes = dict(_changes(edits))
    changes |= _links(found, hosts)
    unconnected = [host for host in found.project.seen_by if host not in hosts]
    return Plan(Path(path), sharing, dict(sorted(changes.items())), unconnected)


def carry_out(learner: Learner, planned: Plan) -> Synced:
    root, sharing = planned.root, planned.sharing
    with learner.writing():
        learner.planned_inits.clear()
        if sharing != PRIVATE:
            files.edit(root / ".gitignore", lambda data: _with_lines(data, GITIGNORE[sharing]))
            files.make_folder(root / FOLDER_NAME)
        if sharing == "mixed":
            (root / _KEEPER).touch()
        if learner.repositories().get(str(root)) != sharing:
            decision = Decision(Action.INIT, time.time(), str(root), text=sharing)
            decisions.record(learner.state, decision)
        return learner.sync([str(root)])


def _sharing(learner: Learner, found: Survey) -> dict[Path, Edit]:
    root, sharing = found.project.root, found.project.sharing
    edits = {change.path: change.edit for change in learner.changes(found)}
    edits[root / ".gitignore"] = lambda data: _with_lines(data, GITIGNORE.get(sharing, []))
    if sharing == "mixed":
        edits[root / _KEEPER] = lambda data: data or b""
    if housekeeping.own_reflection(found).items:
        edits[housekeeping.aggregate_file(found.project)] = lambda data: data or b""
        if not found.written.has_aggregate:
            edits[housekeeping.gitignore_file(found.project)] = lambda data: data or b""
    return edits


def _taking_back(learner: Learner, path: str) -> dict[Path, Edit]:
    """What an earlier `init` wrote for the team."""
    project = Project(path, Path(path))
    own = written.load(learner.state, project.root, path)
    changes, _ = project_files.taking_back(project, own)
    edits = {change.path: change.edit for change in changes}
    if own.has_aggregate:
        edits[housekeeping.aggregate_file(project)] = housekeeping.without_our_reflection
        edits[housekeeping.gitignore_file(project)] = housekeeping.without_our_gitignore
    return edits


def _changes(edits: dict[Path, Edit]) -> Iterator[tuple[Path, str]]:
    for path, edit in edits.items():
        before = files.read(path)
        if (after := edit(before)) != before:
            yield path, "create" if before is None else "remove" if after is None else "update"


def _links(found: Survey, hosts: list[str]) -> dict[Path, str]:
    project = found.project
    skills = [(project.root / skill.path).parent for skill in found.skills if not skill.travels]
    new = {
        link: "link"
        for host in (hosts if project.has_links else ())
        for link, target in links.in_repository(registry.named(host), project, skills)
        if not os.path.lexists(link) or folder_links.points_elsewhere(link, target)
    }
    if new and project.sharing == PRIVATE and (file := git_exclude.file_of(Path(project.path))):
        new[file] = "update" if file.exists() else "create"
    return new


def _with_lines(data: bytes | None, lines: list[str]) -> bytes | None:
    saved = Saved(data or b"")
    text, newline = saved.view, newline_of(saved.view)
    missing = [line.encode() for line in lines if line not in saved.text.splitlines()]
    lead = newline if text and not text.endswith(b"\n") else b""
    return saved.with_view(text + lead + newline.join([*missing, b""])) if missing else data
