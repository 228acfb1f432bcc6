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
from selfevod.app.state_folder import paused_notices
from selfevod.config import config_file
from selfevod.connect import guards, links, record, wiring
from selfevod.errors import UserError
from selfevod.health.status import HostStatus, Status, check
from selfevod.hosts import registry
from selfevod.hosts.base import Host
from selfevod.learnings import upkeep
from selfevod.learnings.dates import calendar_age
from selfevod.messages import Mendable, Trouble, as_message, message_of, msg, series, trouble_of
from selfevod.model.lesson import State, day_of
from selfevod.recall import deliveries
from selfevod.service import manager
from selfevod.skillgen import housekeeping
from selfevod.skillgen.survey import Survey
from selfevod.text.encodings import Saved

_MENDS: dict[Trouble | None, str] = {
    Trouble.CORRUPT: "selfevod scan",
    Trouble.DISK_FULL: msg("df -h   # free some space, and it goes on by itself"),
    Trouble.LOCKED: msg("selfevod status   # it goes on by itself once the host lets go"),
    Trouble.UNREADABLE: msg("selfevod scan   # once the file has been mended, or made readable"),
    Trouble.CUT_LINE: msg("selfevod doctor   # once the file has been mended as that says"),
    Trouble.BLIND: msg(
        "selfevod inspect FILE   # if the host is newer than selfevod, upgrade selfevod"
    ),
    Trouble.STUCK: "selfevod restart",
    None: msg("selfevod scan   # once the file has been mended"),
}


class Finding(Struct):
    fault: str
    mend: str
    is_serious: bool = True


def examine() -> list[Finding]:
    learner, surveys, status = check()
    findings = list(_of_status(status))
    if program := manager.missing_program(manager.describe(None, learner.state)):
        fault = msg("The service runs {program}, which is gone.", program=program)
        findings.append(Finding(fault, "selfevod service install"))
    for host in status.hosts:
        findings += _of_host(learner, host)
    for connection in record.connected(learner.state):
        if connection.rule_file:
            readers = [registry.named(connection.host)]
            findings += _of_instruction_file(Path(connection.rule_file), readers)
    for id_, notice in paused_notices(surveys).items():
        findings.append(
            _advice(notice, msg("selfevod approve {id}   # or: selfevod reject {id}", id=id_))
        )
    edit = msg("edit {path}", path=config_file(learner.state))
    try:
        learner.reading().context()
    except UserError as error:  # in a cue file
        findings.append(Finding(message_of(error), edit))
    findings += [_advice(notice, edit) for notice in learner.idle_exclusions()]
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
        yield Finding(problem, _MENDS[trouble_of(problem)])
    if not any(host.transcripts for host in status.hosts):
        looked = ", ".join(folder for host in status.hosts for folder in host.looked_in)
        mend = msg("selfevod scan PATH   # or set the host's own variable")
        yield Finding(msg("No transcripts found. Looked in: {looked}", looked=looked), mend)
    if not status.running:
        mend = msg("selfevod start   # or: selfevod service install")
        yield _advice(msg("The daemon is not running."), mend)
    if status.model and status.model.fault:
        mend = msg("selfevod model --dry-run   # and check [model] in the config")
        yield Finding(
            msg("The model is failing: {fault}.", fault=as_message(status.model.fault)), mend
        )


def _of_host(learner: Learner, status: HostStatus) -> Iterator[Finding]:
    host, connect = registry.named(status.host), f"selfevod connect {status.host}"
    connection = record.load(learner.state, host.name)
    if connection is None:
        if status.transcripts:
            yield _advice(
                msg("{host} is not connected, so its failures get no answer.", host=host.title),
                connect,
            )
    elif not connection.is_complete:
        yield Finding(msg("Connecting {host} did not finish.", host=host.title), connect)
    elif not os.access(connection.hook[0], os.X_OK):
        yield Finding(
            msg(
                "{host}'s hook runs {hook}, which is gone.",
                host=host.title,
                hook=connection.hook[0],
            ),
            connect,
        )
    elif missing := [path for path in connection.own_files if not os.path.exists(path)]:
        yield Finding(msg("{host} lacks {missing}.", host=host.title, missing=missing[0]), connect)
    elif any(
        touched.names_us and b"selfevod" not in (files.read(Path(path)) or b"")
        for path, touched in connection.configs.items()
    ):
        yield Finding(
            msg("{host}'s settings no longer mention selfevod.", host=host.title), connect
        )
    elif fault := host.hook_fault() or guards.fault(learner.state, connection):
        problem, cure = (fault.problem, fault.mend) if isinstance(fault, Mendable) else (fault, "")
        yield Finding(msg("{host}: {problem}.", host=host.title, problem=problem), cure)
    elif wiring.lacks_a_part(learner.state, host, connection):
        fault = msg("A part of selfevod is gone from {host}'s settings.", host=host.title)
        yield Finding(fault, connect)
    elif links.has_lost_its_rules(learner.state, connection):
        fault = msg("The rules are gone from {path}, and are not told.", path=connection.rule_file)
        yield _advice(fault, connect)
    elif (last_call := deliveries.last_call(str(learner.state), host.name)) is None:
        mend = msg("selfevod status   # after restarting {host}", host=host.title)
        yield _advice(msg("{host} has not called the hook yet.", host=host.title), mend)
    elif doubt := host.hook_doubt(last_call):
        yield _advice(*doubt)
    connected = [each.host for each in record.connected(learner.state)]
    for gap in host.undelivered(connected) if host.name in connected else ():
        yield _advice(*gap)


def _of_project(learner: Learner, found: Survey) -> Iterator[Finding]:
    project, path = found.project, shlex.quote(found.project.path)
    if project.root.exists() and not os.access(project.root, os.W_OK):
        root = shlex.quote(str(project.root))
        yield Finding(msg("{root} cannot be written.", root=project.root), f"chmod -R u+w {root}")
    local_skills = [s for s in found.skills if s.lessons[0].steps and not s.travels]  # routes
    if project.path in learner.workspaces and not project.is_workspace:
        fault = msg(
            "The workspace {path} does not exist, so its skills are not loaded.", path=project.path
        )
        yield Finding(fault, f"mkdir -p {path}")
    elif (
        local_skills
        and os.path.isdir(project.path)
        and not (project.has_links or project.root == Path(project.path))
    ):
        hosts = series((registry.named(host).title for host in project.seen_by), msg(" or "))
        fault = msg(
            "The skill {skill} is not loaded by {hosts}.",
            skill=local_skills[0].name.name,
            hosts=hosts,
        )
        yield _advice(fault, f"cd {path} && selfevod init --private")
    if held := sum(lesson.state in (State.HELD, State.REVIEW) for lesson in found.lessons):
        fault = msg(
            "{held} lesson(s) in {project} wait for your approval.",
            held=held,
            project=project.title,
        )
        yield _advice(fault, "selfevod review")


def _of_instruction_file(path: Path, readers: list[Host]) -> Iterator[Finding]:
    saved = Saved(files.read(path) or b"") if path.is_file() else Saved(b"")
    edit = msg("edit {path}", path=shlex.quote(str(path)))
    if readers and saved.other_encoding:
        fault = msg(
            "{path} is in {encoding}, and {host} reads only UTF-8.",
            path=path,
            encoding=saved.other_encoding,
            host=readers[0].title,
        )
        yield Finding(fault, msg("{edit}   # and save it as UTF-8", edit=edit))
    for host in readers:
        if phrase := host.refused_in(saved.text):
            yield Finding(
                msg(
                    "{host} drops all of {path}, as it has {phrase}.",
                    host=host.title,
                    path=path,
                    phrase=phrase,
                ),
                edit,
            )
        elif (limit := host.instruction_limit) and host.size_of(saved.text) > limit:
            fault = msg(
                "{host} cuts {path}, which is over its default limit of {limit:,}.",
                host=host.title,
                path=path,
                limit=limit,
            )
            yield _advice(fault, msg("{edit}   # and shorten it", edit=edit))


def _of_entries(learner: Learner, found: Survey) -> Iterator[Finding]:
    folder = found.project.learnings
    entries, quoted = folder.entries(), shlex.quote(str(folder.path))

    def command(words: str) -> str:
        return f"selfevod learnings {words} --dir {quoted}"

    for fault in folder.unread():
        yield Finding(
            fault, msg("selfevod learnings list   # once that text has been written again in UTF-8")
        )
    for id_, count in Counter(entry.id for entry in entries if entry.id).items():
        if count > 1:
            places = ", ".join(entry.where for entry in entries if entry.id == id_)
            yield _advice(
                msg(
                    "{id} is the id of {count} entries ({places}).",
                    id=id_,
                    count=count,
                    places=places,
                ),
                command("list"),
            )
    if nameless := sum(not entry.id for entry in entries):
        fault = msg(
            "{nameless} entries have no TYPE-YYYYMMDD-XXX id, so grep misses them.",
            nameless=nameless,
        )
        yield _advice(fault, command("list"))
    alike = upkeep.suggestions(found.seen.others_entries)
    if any(c.entry.pattern_keys and c.other and c.other.pattern_keys for c in alike):
        fault = msg("Similar entries have different Pattern-Keys, so they are not counted as one.")
        yield _advice(fault, command("tidy --dry-run"))
    for lesson in found.lessons:
        entry = found.notes.get(lesson.id)
        if entry and entry.id and entry.status == "pending" and lesson.state is State.KNOWN:
            fault = msg("{id} is still pending, though {why}.", id=entry.id, why=lesson.why)
            yield _advice(fault, command(f"set {entry.id} --status promoted"))
    today = day_of(time.time())
    age = calendar_age(today)
    for reason in upkeep.reasons_to_tidy(entries, age, learner.settings.upkeep):
        chores = housekeeping.chores_for_others(entries, found, learner.settings, today)
        cure = "tidy" if chores else "list --status pending"  # only a person can close those
        yield _advice(msg("{path}: {error}.", path=folder.path, error=reason), command(cure))
    if entries and _is_ignored_yet_tracked(folder.path):
        fault = msg("{path} is in .gitignore, but git still tracks it.", path=folder.path)
        yield _advice(fault, f"git -C {quoted} rm -r --cached .")


def _is_ignored_yet_tracked(folder: Path) -> bool:
    git = ["git", "-c", "core.fsmonitor=false"]
    command = [*git, "ls-files", "--cached", "--ignored", "--exclude-standard"]
    try:
        return bool(subprocess.run(command, cwd=folder, capture_output=True, timeout=10).stdout)
    except (OSError, subprocess.SubprocessError):
        return False
