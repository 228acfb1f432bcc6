"""Looks for each known fault, and gives the command that mends it."""

import os
import shlex
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from selfevod.connect import record
from selfevod.daemon.learner import Learner
from selfevod.hosts import registry
from selfevod.learnings import upkeep
from selfevod.model.lesson import State, day_of
from selfevod.service.status import HostStatus, gather
from selfevod.skillgen.survey import Survey


class Finding(Struct):
    fault: str
    mend: str
    is_serious: bool = True  # otherwise it is advice


def examine(learner: Learner) -> list[Finding]:
    surveys = learner.surveys()
    status = gather(learner, surveys)
    findings = [Finding(problem, _mend_for(problem)) for problem in status.problems]
    if not any(host.transcripts for host in status.hosts):
        looked = ", ".join(folder for host in status.hosts for folder in host.looked_in)
        findings.append(
            Finding(
                f"No transcripts found. Looked in: {looked}",
                "selfevod scan PATH   # or set the host's own variable",
            )
        )
    if not status.running:
        findings.append(
            Finding(
                "The daemon is not running.",
                "selfevod start   # or: selfevod service install",
                False,
            )
        )
    if status.model and status.model.fault:
        findings.append(
            Finding(
                f"The model is failing: {status.model.fault}.",
                "selfevod model --dry-run   # and check [model]",
            )
        )
    for host in status.hosts:
        findings += _of_host(learner, host)
    for found in surveys:
        findings += _of_project(learner, found)
    return findings


def _mend_for(problem: str) -> str:
    if problem.startswith("blind"):
        return "selfevod inspect FILE   # if the host is newer than selfevod, upgrade selfevod"
    return "selfevod restart" if "stuck" in problem else "selfevod scan   # once the file is mended"


def _of_host(learner: Learner, status: HostStatus) -> Iterator[Finding]:
    host, connect = registry.named(status.host), f"selfevod connect {status.host}"
    connection = record.load(learner.state, host.name)
    if connection is None:
        if status.transcripts:
            yield Finding(
                f"{host.title} is not connected, so its failures get no answer.", connect, False
            )
        return
    if not connection.is_complete:
        yield Finding(f"Connecting {host.title} did not finish.", connect)
    elif not os.access(connection.hook[0], os.X_OK):
        yield Finding(f"{host.title}'s hook runs {connection.hook[0]}, which is gone.", connect)
    elif missing := [path for path in connection.own_files if not os.path.exists(path)]:
        yield Finding(f"{host.title} lacks {missing[0]}.", connect)
    elif any("selfevod" not in _text(Path(path)) for path in connection.configs):
        yield Finding(f"{host.title}'s settings no longer mention selfevod.", connect)
    elif fault := host.hook_fault():
        problem, _, mend = fault.partition(": ")
        yield Finding(f"{host.title}: {problem}.", mend)
    elif status.last_hook_call is None:
        yield Finding(
            f"{host.title} has not called the hook yet.",
            f"restart {host.title}, then: selfevod status",
            False,
        )


def _of_project(learner: Learner, found: Survey) -> Iterator[Finding]:
    project, here = found.project, f"cd {shlex.quote(found.project.path)} && "
    if project.root.exists() and not os.access(project.root, os.W_OK):
        yield Finding(
            f"{project.root} cannot be written.", f"chmod u+w {shlex.quote(str(project.root))}"
        )
    if project.path in learner.workspaces and not project.is_workspace:
        yield Finding(
            f"The workspace {project.path} does not exist, so its skills are not loaded.",
            f"mkdir -p {shlex.quote(project.path)}",
        )
    elif (
        not project.is_loaded and os.path.isdir(project.path) and project.root != Path(project.path)
    ):
        for skill in [s for s in found.skills if not all(x.travels for x in s.lessons)][:1]:
            hosts = " or ".join(registry.named(host).title for host in project.seen_by)
            yield Finding(
                f"The skill {skill.name.name} is not loaded by {hosts}: only the hook tells it.",
                f"{here}selfevod init",
                False,
            )
    if held := sum(lesson.state in (State.HELD, State.REVIEW) for lesson in found.lessons):
        yield Finding(
            f"{held} lesson(s) in {project.title} wait for your approval.", "selfevod review", False
        )
    yield from _of_entries(learner, found, f"--dir {shlex.quote(str(project.learnings.path))}")


def _of_entries(learner: Learner, found: Survey, where: str) -> Iterator[Finding]:
    folder = found.project.learnings
    entries = folder.entries()
    for id_, count in Counter(entry.id for entry in entries if entry.id).items():
        if count > 1:
            places = ", ".join(entry.where for entry in entries if entry.id == id_)
            yield Finding(
                f"{id_} is the id of {count} entries ({places}).",
                f"selfevod learnings set FILE:LINE {where}",
                False,
            )
    if nameless := [entry.where for entry in entries if not entry.id]:
        yield Finding(
            f"{len(nameless)} entries have no TYPE-YYYYMMDD-XXX id, so grep misses them.",
            f"selfevod learnings list {where}",
            False,
        )
    if any(
        set(c.entry.pattern_keys) and c.other and c.other.pattern_keys
        for c in upkeep.suggestions(found.seen.others_entries)
    ):
        yield Finding(
            "Similar entries have different Pattern-Keys, so they are not counted as one.",
            f"selfevod learnings tidy --dry-run {where}",
            False,
        )
    for lesson in found.lessons:
        entry = found.notes.get(lesson.id)
        if entry and entry.id and entry.status == "pending" and lesson.state is State.KNOWN:
            yield Finding(
                f"{entry.id} is still pending, though {lesson.why}.",
                f"selfevod learnings set {entry.id} --status promoted {where}",
                False,
            )
    for reason in upkeep.reasons_to_tidy(
        entries, upkeep.calendar_age(day_of(time.time())), learner.settings.upkeep
    ):
        yield Finding(f"{folder.path}: {reason}.", f"selfevod learnings tidy {where}", False)
    if entries and _is_ignored_yet_tracked(folder.path):
        yield Finding(
            f"{folder.path} is in .gitignore, but git still tracks it.",
            f"git rm -r --cached {shlex.quote(str(folder.path))}",
            False,
        )


def _is_ignored_yet_tracked(folder: Path) -> bool:
    command = [
        "git",
        "-c",
        "core.fsmonitor=false",
        "ls-files",
        "--cached",
        "--ignored",
        "--exclude-standard",
    ]
    try:
        return bool(subprocess.run(command, cwd=folder, capture_output=True, timeout=10).stdout)
    except (OSError, subprocess.SubprocessError):
        return False


def _text(path: Path) -> str:
    return path.read_text("utf-8", errors="replace") if path.is_file() else ""
