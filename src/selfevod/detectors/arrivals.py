"""Finds the programs and tools that a call shows to be there now, though it does not run them.

An agent that is told to avoid one would never find that out.
"""

import re
from collections.abc import Iterator

from selfevod.calls import packages, tools
from selfevod.calls.activity import changes_a_config
from selfevod.calls.command import Command, names
from selfevod.calls.remote import runs_remotely
from selfevod.calls.writes import files_written_by
from selfevod.detectors import calls
from selfevod.model.episode import Invocation, Result, renewal_of
from selfevod.model.task import Call, Outcome

_ON_PATH = re.compile(r"(?:/usr(?:/local)?|/opt/homebrew|(?:~|\$HOME|/root|/(?:home|Users)/[^/\n]+)(?:/\.local)?)/bin/([\w.+-]{1,40})")  # fmt: skip
_LOOK_UP = names("which command type")
_CHANGE_THE_PATH = names("source . export eval")
_SHOW_A_LOG = names("cat tail head grep rg less sed gh journalctl")
_READ = 20_000  # characters of an output or an edit
_A_BROWSER = re.compile(
    r"(?:google-)?chrom(?:e|ium)(?:-stable|-browser)?$|brave-browser|microsoft-edge"
)
_FILES_OF_SETTINGS = (".json", ".json5", ".env")
# What an unavailable tool lacks, in the words of the setting that supplies it.
_SETTINGS = {
    "web_search": re.compile(r"\bweb search (?:\w{1,20} ){0,2}(?:apikey|provider)\b|\bbrave_api_key\b"),
    "memory_search": re.compile(r"\bmemory ?search (?:\w{1,20} ){0,2}(?:apikey|provider)\b"),
    "browser": re.compile(r"\bbrowser (?:\w{1,20} ){0,2}(?:executablepath|cdpurl)\b"),
}  # fmt: skip


def renewals(call: Call) -> tuple[Invocation, ...]:
    if call.outcome is not Outcome.OK:
        return ()
    programs = programs_brought_by(call)
    hosts_tools = _configured_by(call) + ["browser" for name in programs if _A_BROWSER.match(name)]
    return tuple(Invocation(renewal_of(name), Result.WORKED) for name in programs + hosts_tools)


def _configured_by(call: Call) -> list[str]:
    """As by `config set tools.web.search.apiKey …`, or by an edit to the same effect."""
    if not _changes_settings(call):
        return []
    text = " ".join(f"{key} {value}" for key, value in calls.leaves(call.args))
    words = " ".join(re.findall(r"\w+", text[:_READ].lower()))
    return [tool for tool, setting in _SETTINGS.items() if setting.search(words)]


def _changes_settings(call: Call) -> bool:
    if call.tool == tools.EDIT:
        return call.path.endswith(_FILES_OF_SETTINGS)
    if call.tool != tools.SHELL:
        return changes_a_config(str(call.args.get("action")))
    # Few lines have either word at all, and only those are looked into.
    commands = calls.commands(call) if "config" in call.command or ".env" in call.command else ()
    return any(
        changes_a_config(command.action)
        or any(path.endswith(".env") for path in files_written_by(command))
        for command in commands
    )


def programs_brought_by(call: Call) -> list[str]:
    """`call` ended well. An install whose own exit code is lost counts, as silence costs less."""
    commands = calls.commands(call)
    found: list[str] = []
    for at, command in enumerate(commands, 1):
        if command.program in _LOOK_UP:
            found += _looked_up(command, commands, call.output)
        elif at == len(commands) or commands[at].joint != "||":  # or it may well have failed
            found += packages.installed_by(command)
            found += [
                path[1] for path in map(_ON_PATH.fullmatch, files_written_by(command)) if path
            ]
    reported = packages.reported_as_installed(call.output[-_READ:]) if commands else []
    return found + reported if reported and _prints_its_own_work(call) else found


def _looked_up(lookup: Command, line: tuple[Command, ...], output: str) -> Iterator[str]:
    """After `which x || find / -name x`, a path says nothing of PATH."""
    if any(c.prefix or not c.program or c.program in _CHANGE_THE_PATH for c in line):
        return
    searches = (c for c in line if c.program not in (*_LOOK_UP, "echo"))
    sought = " ".join(word for command in searches for word in command.args)
    for program in _ON_PATH.findall(output[:_READ]):
        if (lookup.in_a_loop or program in lookup.args) and program not in sought:
            yield program


def _prints_its_own_work(call: Call) -> bool:
    main = calls.main_commands(call)
    is_elsewhere = any(runs_remotely(command.action) for command in main)
    return not is_elsewhere and not all(command.program in _SHOW_A_LOG for command in main)
