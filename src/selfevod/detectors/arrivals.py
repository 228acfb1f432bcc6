"""Finds the programs and tools that a call shows to be there now, though it does not run them.

An agent that is told to avoid one would never find that out.
"""

import re

from selfevod.calls import packages, tools
from selfevod.calls.activity import changes_a_config
from selfevod.calls.command import names
from selfevod.calls.writes import files_written_by
from selfevod.detectors import calls
from selfevod.model.episode import Invocation, Result, renewal_of, upgrade_of
from selfevod.model.task import Call, Outcome

_ON_PATH = re.compile(r"(?:/usr(?:/local)?|/opt/homebrew|(?:~|\$HOME|/root|/(?:home|Users)/[^/\n]+)(?:/\.local)?)/bin/([\w.+-]{1,40})")  # fmt: skip
_LOOK_UP = names("which command type")
_CHANGE_THE_PATH = names("source . export eval")
_NO_CHANGE = re.compile(r"already (?:the newest|installed)")
_READ = 20_000  # characters of an output or an edit
_A_BROWSER = re.compile(
    r"(?:google-)?chrom(?:e|ium)(?:-stable|-browser)?$|brave-browser|microsoft-edge"
)
_A_HOSTS_CONFIG = re.compile(r"(?:^\.\.|[/\\]\.[\w-]{1,40})[/\\][\w-]{1,40}\.json5?$")
# What an unavailable tool lacks, in the words of the setting that supplies it.
_SETTINGS = {
    "web_search": re.compile(r"\bweb search (?:\w{1,20} ){0,2}(?:apikey|provider)\b"),
    "memory_search": re.compile(r"\bmemory ?search (?:\w{1,20} ){0,2}(?:apikey|provider)\b"),
    "browser": re.compile(r"\bbrowser (?:\w{1,20} ){0,2}(?:executablepath|cdpurl)\b"),
}  # fmt: skip


def renewals(call: Call) -> tuple[Invocation, ...]:
    if call.outcome is not Outcome.OK:
        return ()
    installed = _installed_by(call)
    browsers = ["browser" for program in installed if _A_BROWSER.match(program)]
    there = [*installed, *_looked_up(call), *browsers, *_configured_by(call)]
    upgraded = installed if installed and not _NO_CHANGE.search(call.output) else []
    uses = (*map(renewal_of, there), *map(upgrade_of, upgraded))
    return tuple(Invocation(name, Result.WORKED) for name in uses)


def _installed_by(call: Call) -> list[str]:
    """`call` ended well. An install whose own exit code is lost counts, as silence costs less."""
    commands = calls.commands(call)
    found: list[str] = []
    for at, command in enumerate(commands, 1):
        if at == len(commands) or commands[at].joint != "||":  # or it may well have failed
            found += packages.installed_by(command)
            found += [
                path[1] for path in map(_ON_PATH.fullmatch, files_written_by(command)) if path
            ]
    if any(map(packages.may_install, commands)):
        found += packages.reported_as_installed(call.output[-_READ:])
    return found


def _looked_up(call: Call) -> list[str]:
    """After `which x || find / -name x`, a path says nothing of PATH."""
    line = calls.commands(call)
    lookups = [command for command in line if command.program in _LOOK_UP]
    if not lookups or any(c.prefix or not c.program or c.program in _CHANGE_THE_PATH for c in line):
        return []
    searches = (c for c in line if c.program not in (*_LOOK_UP, "echo"))
    sought = " ".join(word for command in searches for word in command.args)
    return [
        program
        for program in _ON_PATH.findall(call.output[:_READ])
        if program not in sought and any(c.in_a_loop or program in c.args for c in lookups)
    ]


def _configured_by(call: Call) -> list[str]:
    """As by `config set tools.web.search.apiKey …`, or by an edit to the same effect."""
    if not _changes_settings(call):
        return []
    text = " ".join(f"{key} {value}" for key, value in calls.leaves(call.args))
    words = " ".join(re.findall(r"\w+", text[:_READ].lower()))
    return [tool for tool, setting in _SETTINGS.items() if setting.search(words)]


def _changes_settings(call: Call) -> bool:
    if call.tool == tools.EDIT:
        return bool(_A_HOSTS_CONFIG.search(call.path))
    if call.tool != tools.SHELL:
        return changes_a_config(str(call.args.get("action")))
    return any(changes_a_config(command.action) for command in calls.commands(call))
