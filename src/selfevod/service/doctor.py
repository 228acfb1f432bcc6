"""Looks for each known fault, and gives the command that mends it."""

import os
import shlex
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from selfevod import files
from selfevod.app.learner import Learner
from selfevod.config import config_file
from selfevod.connect import guards, record
from selfevod.hosts import registry
from selfevod.hosts.base import Host
from selfevod.learnings import upkeep
from selfevod.learnings.dates import calendar_age
from selfevod.model.lesson import State, day_of
from selfevod.service.status import HostStatus, Status, check
from selfevod.skillgen.survey import Survey
from selfevod.text.encodings import Saved

# The first whose words are in one of `status`'s problems mends it.
_MENDS = {
    "the ledger is corrupt": "selfevod scan",
    "disk is full": "df -h   # free some space, and it goes on by itself",
    "No space left": "df -h   # free some space, and it goes on by itself",
    "database is locked": "selfevod status   # it goes on by itself once the host lets go",
    "cannot be read": "selfevod scan   # once the file has been mended, or made readable",
    "has a cut line": "selfevod doctor   # once the file has been mended as that says",
    "blind:": "selfevod inspect FILE   # if the host is newer than selfevod, upgrade selfevod",
    "stuck": "selfevod restart",
    "": "selfevod scan   # once the file has been mended",
}


class Finding(Struct):
    fault: str
    mend: str
    is_serious: bool = True


def examine() -> list[Finding]:
    learner, surveys, status = check()
    findings = list(_of_status(status))
    for host in status.hosts:
        findings += _of_host(learner, host)
    for connection in record.connected(learner.state):
        if connection.rule_file:
            readers = [registry.named(connection.host)]
            findings += _of_instruction_file(Path(connection.rule_file), readers)
    for notice in learner.notices(surveys):
        lesson = notice.partition(" is paused")[0]
        mend = f"selfevod approve {lesson}   # or: selfevod reject {lesson}"
        findings.append(
            _advice(notice, mend if lesson != notice else f"edit {config_file(learner.state)}")
        )
    for found in surveys:
        findings += _of_project(learner, found)
        for path in found.project.rule_files:
            findings += _of_instruction_file(path, found.project.readers_of(path))
        findings += _of_entries(learner, found)
    return findings


def _advice(fault: str, mend: str) -> Finding:
    return Finding(fault, mend, is_serious=False)


def _of_status(status: Status) -> Iterator[Finding]:
    for problem in status.problems:
        yield Finding(problem, next(mend for words, mend in _MENDS.items() if words in problem))
    if not any(host.transcripts for host in status.hosts):
        looked = ", ".join(folder for host in status.hosts for folder in host.looked_in)
        mend = "selfevod scan PATH   # or set the host's own variable"
        yield Finding(f"No transcripts found. Looked in: {looked}", mend)
    if not status.running:
        mend = "selfevod start   # or: selfevod service install"
        yield _advice("The daemon is not running.", mend)
    if status.model and status.model.fault:
        mend = "selfevod model --dry-run   # and check [model] in the config"
        yield Finding(f"The model is failing: {status.model.fault}.", mend)


def _of_host(learner: Learner, status: HostStatus) -> Iterator[Finding]:
    host, connect = registry.named(status.host), f"selfevod connect {status.host}"
    connection = record.load(learner.state, host.name)
    if connection is None:
        if status.transcripts:
            yield _advice(f"{host.title} is not connected, so its failures get no answer.", connect)
    elif not connection.is_complete:
        yield Finding(f"Connecting {host.title} did not finish.", connect)
    elif not os.access(connection.hook[0], os.X_OK):
        yield Finding(f"{host.title}'s hook runs {connection.hook[0]}, which is gone.", connect)
    elif missing := [path for path in connection.own_files if not os.path.exists(path)]:
        yield Finding(f"{host.title} lacks {missing[0]}.", connect)
    elif any(
        touched.names_us and b"selfevod" not in (files.read(Path(path)) or b"")
        for path, touched in connection.configs.items()
    ):
        yield Finding(f"{host.title}'s settings no longer mention selfevod.", connect)
    elif fault := host.hook_fault() or guards.fault(learner.state, connection):
        problem, _, mend = fault.partition(": ")
        yield Finding(f"{host.title}: {problem}.", mend)
    elif status.last_hook_call is None:
        mend = f"selfevod status   # after restarting {host.title}"
        yield _advice(f"{host.title} has not called the hook yet.", mend)
    connected = [each.host for each in record.connected(learner.state)]
    for fault, mend in host.undelivered(connected) if host.name in connected else ():
        yield _advice(fault, mend)


def _of_project(learner: Learner, found: Survey) -> Iterator[Finding]:
    project, path = found.project, shlex.quote(found.project.path)
    if project.root.exists() and not os.access(project.root, os.W_OK):
        root = shlex.quote(str(project.root))
        yield Finding(f"{project.root} cannot be written.", f"chmod -R u+w {root}")
    local_skills = [s for s in found.skills if s.lessons[0].steps and not s.travels]  # routes
    if project.path in learner.workspaces and not project.is_workspace:
        fault = f"The workspace {project.path} does not exist, so its skills are not loaded."
        yield Finding(fault, f"mkdir -p {path}")
    elif (
        local_skills
        and os.path.isdir(project.path)
        and not (project.has_links or project.root == Path(project.path))
    ):
        hosts = " or ".join(registry.named(host).title for host in project.seen_by)
        fault = f"The skill {local_skills[0].name.name} is not loaded by {hosts}."
        yield _advice(fault, f"cd {path} && selfevod init --private")
    if held := sum(lesson.state in (State.HELD, State.REVIEW) for lesson in found.lessons):
        fault = f"{held} lesson(s) in {project.title} wait for your approval."
        yield _advice(fault, "selfevod review")


def _of_instruction_file(path: Path, readers: list[Host]) -> Iterator[Finding]:
    saved = Saved(files.read(path) or b"") if path.is_file() else Saved(b"")
    edit = f"edit {shlex.quote(str(path))}"
    if readers and saved.other_encoding:
        fault = f"{path} is in {saved.other_encoding}, and {readers[0].title} reads only UTF-8."
        yield Finding(fault, f"{edit}   # and save it as UTF-8")
    for host in readers:
        if phrase := host.refused_in(saved.text):
            yield Finding(f"{host.title} drops all of {path}, as it has {phrase}.", edit)
        elif (limit := host.instruction_limit) and host.size_of(saved.text) > limit:
            fault = f"{host.title} cuts {path}, which is over its default limit of {limit:,}."
            yield _advice(fault, f"{edit}   # and shorten it")


def _of_entries(learner: Learner, found: Survey) -> Iterator[Finding]:
    folder = found.project.learnings
    entries, quoted = folder.entries(), shlex.quote(str(folder.path))

    def command(words: str) -> str:
        return f"selfevod learnings {words} --dir {quoted}"

    for id_, count in Counter(entry.id for entry in entries if entry.id).items():
        if count > 1:
            places = ", ".join(entry.where for entry in entries if entry.id == id_)
            yield _advice(f"{id_} is the id of {count} entries ({places}).", command("list"))
    if nameless := sum(not entry.id for entry in entries):
        fault = f"{nameless} entries have no TYPE-YYYYMMDD-XXX id, so grep misses them."
        yield _advice(fault, command("list"))
    alike = upkeep.suggestions(found.seen.others_entries)
    if any(c.entry.pattern_keys and c.other and c.other.pattern_keys for c in alike):
        fault = "Similar entries have different Pattern-Keys, so they are not counted as one."
        yield _advice(fault, command("tidy --dry-run"))
    for lesson in found.lessons:
        entry = found.notes.get(lesson.id)
        if entry and entry.id and entry.status == "pending" and lesson.state is State.KNOWN:
            fault = f"{entry.id} is still pending, though {lesson.why}."
            yield _advice(fault, command(f"set {entry.id} --status promoted"))
    age = calendar_age(day_of(time.time()))
    for reason in upkeep.reasons_to_tidy(entries, age, learner.settings.upkeep):
        yield _advice(f"{folder.path}: {reason}.", command("tidy"))
    if entries and _is_ignored_yet_tracked(folder.path):
        fault = f"{folder.path} is in .gitignore, but git still tracks it."
        yield _advice(fault, f"git -C {quoted} rm -r --cached .")


def _is_ignored_yet_tracked(folder: Path) -> bool:
    git = ["git", "-c", "core.fsmonitor=false"]
    command = [*git, "ls-files", "--cached", "--ignored", "--exclude-standard"]
    try:
        return bool(subprocess.run(command, cwd=folder, capture_output=True, timeout=10).stdout)
    except (OSError, subprocess.SubprocessError):
        return False
