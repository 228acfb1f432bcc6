"""Decides whether a later call is after the same thing as one that failed."""

import re
from enum import IntEnum
from urllib.parse import unquote_plus

from rapidfuzz import fuzz

from selfevod.calls import activity, causes, tools
from selfevod.calls.command import Command, base_name, names, program_name, unversioned
from selfevod.calls.fingerprint import tool_action
from selfevod.detectors import calls
from selfevod.detectors.attempt import (
    Attempt,
    arguments_of,
    is_respelled,
    share_of,
    targets_in,
    terms_in,
)
from selfevod.model.task import Call
from selfevod.text.words import terms

_HIDES_FAILURE = re.compile(r"\|\| ?(?:true|:|echo)\b|2>(?:/dev/null|&1) ?; ?echo")
_SENDS_DATA = names("-X -d -F -T --data --data-binary --data-raw --json --form --request")
_HOUSEKEEPING = names("chmod chown cp mv rm mkdir touch ln kill pkill git xattr")
_INSTALLS = names("install add i reinstall upgrade")
# Programs that can stand in for one another although they look at things and share no word.
_SAME_JOB = (
    activity.SEARCHERS | names("sls"),
    names("ls ll dir tree find fd fdfind get-childitem gci locate mdfind"),
    names("cat bat head tail less sed awk jq yq type get-content gc"),
    names("netstat ss lsof get-nettcpconnection"),
    names("ps pgrep top htop tasklist get-process"),
    names("ip ifconfig ipconfig"),
    names("dig nslookup host getent"),
    names("which where get-command command"),
)
_FETCHERS = names("curl wget http invoke-webrequest invoke-restmethod iwr irm")
_WHAT_FIELD = re.compile(
    r"(?:path|file|url|query|record_?id|job_?id|name|message|text|media)$", re.I
)
_A_WRONG_NAME = ("path-missing", "page-missing")


class Likeness(IntEnum):
    NONE = 0
    OTHER_MEANS = 1  # another program or tool
    SAME_MEANS = 2  # the same one, called another way
    SAME_CALL = 3


def compare(failed: Attempt, later: Attempt) -> tuple[Likeness, Command | None]:
    """How alike their aims are, and which of the later call's commands does the job."""
    if later.call.tool == tools.SHELL:
        if (
            _HIDES_FAILURE.search(later.call.command)
            and not _HIDES_FAILURE.search(failed.call.command)
            and later.call.outcome != "failed"
            and len(later.call.output) < 20
        ):
            return Likeness.NONE, None
        if failed.fingerprint.cause.nature != causes.LASTING and _counts_errors(later.call):
            return Likeness.NONE, None
        judge = _shell_for_shell if failed.call.tool == tools.SHELL else _shell_for_tool
        every = calls.commands(later.call)
        writing = [c for c in every if c.is_incidental and activity.of_command(c) == activity.EDIT]
        ranked = [
            (judge(failed, later, c), c) for c in (*calls.main_commands(later.call), *writing)
        ]
        likeness, command = max(ranked, key=lambda pair: pair[0], default=(Likeness.NONE, None))
    elif failed.call.tool == later.call.tool:
        likeness, command = _same_tool(failed, later), None
    else:
        likeness, command = _other_tool(failed, later), None
    if likeness and failed.essence == later.essence and not _differs_in_syntax(failed, later):
        return Likeness.SAME_CALL, command
    return likeness, command


def _counts_errors(call: Call) -> bool:
    """A build piped into `grep error` or `wc` succeeds whether the build does or not."""
    filters = [command for command in calls.commands(call) if command.piped]
    return any(c.program == "wc" or "error" in " ".join(c.args).lower() for c in filters)


def _differs_in_syntax(failed: Attempt, later: Attempt) -> bool:
    blamed_helper = failed.culprit is not None and failed.culprit.is_incidental
    shell_level = failed.fingerprint.cause.name in ("separator", "powershell-syntax", "quoting")
    return (shell_level or blamed_helper) and failed.call.command != later.call.command


def _shell_for_shell(failed: Attempt, later: Attempt, command: Command) -> Likeness:
    focus, cause = failed.focus, failed.fingerprint.cause
    if focus is None or (activity.asks_for_help(command) and not activity.asks_for_help(focus)):
        return Likeness.NONE
    text = arguments_of(command)
    if later.scripts and command.is_interpreter:
        text += " " + later.scripts
    covered = share_of(failed.terms, terms_in(text))
    same_targets = share_of(failed.targets, targets_in(text))
    if (
        cause.name in _A_WRONG_NAME
        and same_targets < 1
        and is_respelled(failed.targets, targets_in(text))
    ):
        covered = same_targets = 1.0
    if unversioned(focus.program) == unversioned(command.program):
        sent_data = focus.program in _FETCHERS and not _SENDS_DATA.isdisjoint(focus.args)
        if sent_data and _SENDS_DATA.isdisjoint(command.args):
            return Likeness.NONE
        if focus.action.split()[1:] == command.action.split()[1:]:
            if cause.nature != causes.LASTING and cause.name not in _A_WRONG_NAME:
                covered = share_of(failed.terms - terms_in(focus.action), terms_in(text))
            enough = 0.3 if cause.nature == causes.LASTING and failed.targets else 0.6
            if cause.name.startswith("unknown-") and not failed.targets:
                # Another spelling of an option often takes another spelling of its value.
                respelled = cause.name == "unknown-option" and len(failed.terms) <= 3
                enough = 0 if respelled and any(a[0] == "-" for a in command.args) else 0.3
            return (
                Likeness.SAME_MEANS if covered >= enough and same_targets >= 0.5 else Likeness.NONE
            )
        return (
            Likeness.OTHER_MEANS
            if _other_action(failed, focus, command, covered)
            else Likeness.NONE
        )
    if _stands_in(failed, focus, command, covered, same_targets):
        return Likeness.OTHER_MEANS
    if focus.piped and cause.name == "command-not-found" and command.is_interpreter:
        # A script that opens the filter's input itself, as `python3 -c` does for `cat x | jq`.
        inputs = targets_in(failed.call.command)
        if inputs and inputs <= targets_in(text):
            return Likeness.OTHER_MEANS
    piped_in = command.piped and command.is_interpreter  # as in `tr -d '\r' < x.sh | bash`
    whole_line = share_of(
        {base_name(focus.words[0]), *failed.targets}, targets_in(later.call.command)
    )
    return Likeness.OTHER_MEANS if piped_in and whole_line > 0 else Likeness.NONE


def _other_action(failed: Attempt, focus: Command, command: Command, covered: float) -> bool:
    """The same program with another subcommand, which is more often a look than a fix."""
    found = failed.fingerprint
    if focus.is_interpreter:
        return covered >= 0.6 and len(failed.terms) > 1
    if found.cause.name == "unknown-subcommand":
        return fuzz.ratio(focus.action, command.action) >= 85 or not _only_looks(focus, command)
    if found.cause.name in ("unknown-option", "unknown-field", "bad-arguments"):
        operands = terms_in(" ".join(focus.args)) - terms_in(focus.action) - terms_in(found.subject)
        shared = operands & terms_in(" ".join(command.args))
        named = found.subject.lstrip("-").lower() in " ".join(command.args).lower()
        return len(shared) * 2 >= len(operands) > 0 or (named and len(found.subject) > 3)
    return False


def _stands_in(
    failed: Attempt, focus: Command, command: Command, covered: float, same_targets: float
) -> bool:
    cause = failed.fingerprint.cause
    missing = cause.name in ("command-not-found", "powershell-syntax")
    if any(focus.program in job and command.program in job for job in _SAME_JOB):
        if not (missing or cause.nature == causes.LASTING or cause.name == "path-missing"):
            return False
        return covered >= 0.4 or (missing and not failed.targets and len(failed.terms) <= 2)
    if cause.nature == causes.SLIP or (focus.program in _HOUSEKEEPING and not missing):
        return False
    installs = not _INSTALLS.isdisjoint(command.args[:3]) and _INSTALLS.isdisjoint(focus.args[:3])
    if focus.args and focus.args == command.args and missing:
        return (
            command.program not in ("ls", "file", "cat", "stat")
            or focus.program[:1] == command.program[:1]
        )
    if (
        installs
        or command.program in _HOUSEKEEPING - {focus.program}
        or _only_looks(focus, command)
    ):
        return False
    if activity.of_command(command) == activity.TEST != activity.of_command(focus):
        return False
    if any(
        unversioned(program_name(word)) == unversioned(focus.program) for word in command.args[:6]
    ):
        return covered >= 0.6  # the same program, through a runner
    if not failed.terms:
        return missing and fuzz.partial_ratio(focus.program, command.program) >= 75
    return covered >= (0.5 if missing else 0.75) and same_targets >= 0.5


def _only_looks(focus: Command, command: Command) -> bool:
    if activity.of_command(command) > activity.LOOK:
        return False
    is_plain_look = command.action == command.program
    return is_plain_look or activity.of_command(focus) > activity.LOOK


def _shell_for_tool(failed: Attempt, later: Attempt, command: Command) -> Likeness:
    tool, text = failed.call.tool, arguments_of(command)
    same_target = bool(failed.targets & targets_in(text))
    does = activity.of_command(command)
    if tool == tools.EDIT:
        writes = command.is_interpreter and re.search(r"\.write|writeFile", text)
        alike = same_target and (does == activity.EDIT or bool(writes) or command.program == "tee")
    elif tool == tools.READ:
        is_folder = (
            "directory" in failed.fingerprint.error
            and failed.fingerprint.cause.name == "read-range"
        )
        readers = _SAME_JOB[1] if is_folder else _SAME_JOB[2]
        alike = same_target and command.program in readers
    elif "search" in tool.lower():
        searches = command.program in (
            activity.SEARCHERS if "web" not in tool.lower() else _FETCHERS
        )
        alike = (searches or "search" in " ".join(command.words)) and _asks_the_same(failed, text)
    elif "://" in failed.text:
        alike = same_target and (does >= activity.EVERYDAY)
    else:  # the tool's job, through a command of the same name
        action = tool_action(tool, failed.call.args).lower().replace("_", " ").split()
        alike = set(action) <= set(command.args[:4]) and not activity.asks_for_help(command)
    return Likeness.OTHER_MEANS if alike else Likeness.NONE


def _same_tool(failed: Attempt, later: Attempt) -> Likeness:
    first, second, cause = failed.call, later.call, failed.fingerprint.cause
    if first.tool in (tools.READ, tools.EDIT):
        same = base_name(first.path) == base_name(second.path) or not first.path
        if (
            same
            and cause.name != "path-missing"
            and first.path.count("/") == second.path.count("/")
        ):
            same = first.path == second.path or not first.path
        near = cause.name == "path-missing" and is_respelled(
            {base_name(first.path)}, {base_name(second.path)}
        )
        return Likeness.SAME_MEANS if same or near else Likeness.NONE
    if first.tool == tools.POLL:
        return Likeness.NONE
    mine, theirs = dict(calls.leaves(first.args)), dict(calls.leaves(second.args))
    blames_the_action = (
        "action" in failed.fingerprint.error.lower()[:20]
        and "requires" not in failed.fingerprint.error
    )
    if mine.get("action") != theirs.get("action") and "action" in mine and not blames_the_action:
        same_page = failed.targets and failed.targets <= later.targets
        return Likeness.SAME_MEANS if same_page else Likeness.NONE
    kinds = [{v for k, v in side.items() if k.endswith("kind")} for side in (mine, theirs)]
    if cause.name == "stale-reference" or (kinds[0] and first.args.get("action") == "act"):
        return Likeness.SAME_MEANS if kinds[0] <= kinds[1] else Likeness.NONE
    if failed.targets:
        near = cause.name in _A_WRONG_NAME and is_respelled(failed.targets, later.targets)
        return Likeness.SAME_MEANS if near or failed.targets & later.targets else Likeness.NONE
    # The field that the error names has to change, and a number may be written another way.
    error = failed.fingerprint.error.lower().replace("_", "")
    kept = {key: value for key, value in mine.items() if not _is_a_wrong_id(key, error)}
    what = " ".join(str(value) for key, value in kept.items() if _WHAT_FIELD.search(key))
    rest = failed.terms if kept == mine else terms_in(" ".join(map(str, kept.values())))
    wanted = terms_in(what) or {term for term in rest if not term.isdigit()} or rest
    return Likeness.SAME_MEANS if share_of(wanted, terms_in(later.values)) >= 0.5 else Likeness.NONE


def _is_a_wrong_id(field: str, error: str) -> bool:
    name = field.lower().replace("_", "")
    return name.endswith("id") and len(name) > 2 and name in error


def _other_tool(failed: Attempt, later: Attempt) -> Likeness:
    first, second = failed.call, later.call
    if first.tool == tools.SHELL and failed.focus is not None:
        if second.tool == tools.EDIT:
            alike = (
                activity.of_command(failed.focus) == activity.EDIT
                and base_name(second.path) in failed.targets
            )
        elif second.tool == tools.READ:
            wanted = {base_name(second.path)}
            alike = failed.focus.program in _SAME_JOB[2] and (
                wanted <= failed.targets
                or (
                    failed.fingerprint.cause.name == "path-missing"
                    and is_respelled(failed.targets, wanted)
                )
            )
        else:
            alike = "://" in failed.text and bool(failed.targets & later.targets)
    elif "search" in first.tool.lower():
        reaches_out = "://" in later.text or "search" in second.tool.lower()
        query = terms_in(str(first.args.get("query") or ""))
        answers_it = len(query) > 1 and share_of(query, terms(second.output[:1500])) >= 0.6
        alike = reaches_out and (answers_it or _asks_the_same(failed, later.text))
    else:
        alike = "://" in failed.text and bool(failed.targets & later.targets)
    return Likeness.OTHER_MEANS if alike else Likeness.NONE


def _asks_the_same(search: Attempt, text: str) -> bool:
    """A search is replaced by a call that carries its query, not by any page on the subject."""
    query = terms_in(str(search.call.args.get("query") or ""))
    shared = query & terms_in(unquote_plus(text))
    return len(shared) >= 2 or len(shared) * 2 >= len(query) > 0
