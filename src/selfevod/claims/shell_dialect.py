"""The shell is not the bash that the agent takes it for. There is one claim a shell."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from selfevod.calls import causes
from selfevod.calls.keys import key_of
from selfevod.calls.traits import BY_ENV_DRIVE
from selfevod.claims.attribution import (
    is_from_another_shell,
    may_be_remote,
    voices_other_than,
    was_typed,
)
from selfevod.claims.fix import AT_ONCE, Fit, Fix, Form, Need, Silence
from selfevod.model.episode import Episode, Sort, Trait
from selfevod.model.signal import Failure
from selfevod.text.markdown import code
from selfevod.text.phrases import listed, say

_MOST_NAMED = 5  # in one sentence: the latest met


class Gap(Struct, frozen=True):
    """Something that a shell lacks, and its well-known equivalent."""

    shown: str
    failing: Form
    equivalent: str
    working: Form
    causes: tuple[str, ...]  # of the errors that it gives


def _syntax(name: str) -> Form:
    return Form("", has=(Trait(Sort.SYNTAX, name),))


def _programs(equivalents: dict[str, str]) -> list[Gap]:
    return [
        Gap(
            name,
            Form(name, lacks=(Trait(Sort.SPELLING),)),
            use,
            Form(use.split()[0].lower()),
            ("command-not-found",),
        )
        for name, use in equivalents.items()
    ]


def _bashism(shown: str, failing: Form) -> Gap:
    return Gap(shown, failing, _BASH, Form("bash"), ("shell-dialect", "quoting"))


def _option(program: str, option: str, use: str) -> Gap:
    """PowerShell has the name as an alias of its own cmdlet, which takes other options."""
    real = (Trait(Sort.SPELLING),)
    failing = Form(program, has=(Trait(Sort.OPTION, option),), lacks=real)
    working = Form(program, has=real) if use.endswith(".exe") else Form(use.split()[0].lower())
    return Gap(f"{program} {option}", failing, use, working, ("powershell-syntax",))


def _glob(shown: str, name: str, quoted: str) -> Gap:
    return Gap(
        shown, _syntax(f"bare-{name}"), quoted, _syntax(f"quoted-{name}"), ("unmatched-glob",)
    )


_BASH = "bash -c '…'"
_GLOB_MARKS = {
    "URL": ("?", "://", "unknown ", "bad pattern", "expected", "delimiter"),
    "--include=*.py": ("=",),
    "name[extra]": ("[",),
}
_VARIABLE_FIRST = Gap(
    "NAME=value command",
    Form("", has=(Trait(Sort.VARIABLE),), lacks=(Trait(Sort.SYNTAX, BY_ENV_DRIVE),)),
    "$env:NAME='value'; command",
    _syntax(BY_ENV_DRIVE),
    ("command-not-found",),
)
_WINDOWS_SYNTAX = ("separator", "powershell-syntax", "path-missing")
# fmt: off
_GAPS = {
    "dash": [
        *_programs({"source": ".", **dict.fromkeys(("time", "[[", "pushd", "shopt", "declare", "mapfile"), _BASH)}),
        _bashism("a=(…)", _syntax("array")),
        _bashism("<(…)", _syntax("process-substitution")),
        _bashism("<<<", _syntax("here-string")),
        _bashism("${v:0:n}", _syntax("substring")),
        _bashism("${v,,}", _syntax("case-change")),
        _bashism("set -o pipefail", Form("set", has=(Trait(Sort.WORD, "pipefail"),))),
    ],
    "bash": [  # 3, as macOS has it
        *_programs({"mapfile": "while read", "readarray": "while read"}),
        Gap("${v,,}", _syntax("case-change"), "tr", Form("tr"), ("shell-dialect",)),
        Gap("declare -A", Form("declare", has=(Trait(Sort.OPTION, "-A"),)), "case", Form("case"), ("shell-dialect",)),
    ],
    "zsh": [
        _glob("URL", "url", '"<url>"'),
        _glob("--include=*.py", "pattern", '--include="*.py"'),
        _glob("name[extra]", "brackets", '"name[extra]"'),
    ],
    "powershell": [
        Gap("&&", _syntax("&&"), ";", _syntax(";"), ("separator",)),
        Gap("||", _syntax("||"), "if (-not $?)", _syntax(";"), ("separator",)),
        Gap("<<EOF", _syntax("heredoc"), "@'…'@", _syntax(";"), ("powershell-syntax",)),
        Gap("/dev/null", _syntax("null-device"), "$null", _syntax(";"), _WINDOWS_SYNTAX),
        *_programs({
            "head": "Select-Object -First", "tail": "Select-Object -Last", "grep": "Select-String",
            "which": "Get-Command", "wc": "Measure-Object", "touch": "New-Item", "export": "$env:NAME=",
            "sed": "-replace", "awk": "ForEach-Object", "xargs": "ForEach-Object", "uniq": "Get-Unique",
            "source": ". <script>.ps1",
        }),
        _VARIABLE_FIRST,
        _option("ls", "-la", "Get-ChildItem -Force"),
        _option("rm", "-rf", "Remove-Item -Recurse"),
        _option("curl", "-s", "curl.exe"),
        _option("curl", "-X", "curl.exe"),
        _option("curl", "-H", "curl.exe"),
    ],
    "cmd": _programs({
        "ls": "dir", "cat": "type", "grep": "findstr", "which": "where", "rm": "del", "cp": "copy",
        "mv": "move", "pwd": "cd", "export": "set",
        "head": "powershell Get-Content -TotalCount", "tail": "powershell Get-Content -Tail",
    }),
}
# fmt: on


class ShellDialect(Fix, frozen=True):
    name = "shell-dialect"

    shell: str
    gaps: tuple[Gap, ...]

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> Fix | Silence | None:
        shell = "powershell" if failure.cause == "separator" else episode.shell
        line = (episode.failed, *episode.beside)
        calls = [*line, *(replace(call, program="") for call in line)]
        gaps = [gap for gap in _GAPS.get(shell, ()) if failure.cause in gap.causes]
        if failure.cause == "command-not-found":
            # Scripts start sh or cmd. Hardly any starts PowerShell, whose brackets hide commands.
            may_be_hidden = shell == "powershell" and not may_be_remote(episode)
            is_its_own = may_be_hidden or was_typed(failure.subject, episode)
            found = [gap for gap in gaps if gap.shown == failure.subject and is_its_own]
            variables = (name for call in line for name in call.named(Sort.VARIABLE))
            if may_be_hidden and any(f"{name}=" in failure.error for name in variables):
                found = [_VARIABLE_FIRST]
        else:
            found = [gap for gap in gaps if any(map(gap.failing.matches, calls))]
        is_in_its_quotes = failure.cause == "shell-dialect" and may_be_remote(episode)
        if found and not (is_in_its_quotes or is_from_another_shell(episode, shell)):
            return cls(shell, (found[0],))
        if failure.cause == "shell-dialect" and episode.failed.program in ("sh", "dash"):
            return None  # the script may be sound, and want another shell
        is_a_slip = failure.cause in causes.IN_THE_SYNTAX and failure.cause != "powershell-syntax"
        return Silence.SLIP if is_a_slip else None

    @property
    def key(self) -> str:
        return key_of("shell", "dialect", self.shell)

    @property
    def subject(self) -> str:
        return self.shell

    @property
    def fit(self) -> Fit:
        """zsh says the same of a glob that was meant as one."""
        marks = (mark for gap in self.gaps for mark in _GLOB_MARKS.get(gap.shown, ()))
        return Fit(tuple(marks), voices_other_than(self.shell))

    @property
    def applies_when(self) -> str:
        return "in-the-shell"

    @property
    def alone(self) -> Need:
        return AT_ONCE

    @property
    def failing(self) -> tuple[Form, ...]:
        return tuple(gap.failing for gap in self.gaps)

    @property
    def working(self) -> tuple[Form, ...]:
        return tuple(dict.fromkeys(gap.working for gap in self.gaps))

    def merged(self, earlier: Sequence[Self]) -> Self:
        met = [gap for claim in (*earlier, self) for gap in claim.gaps]
        latest = list(dict.fromkeys(reversed(met)))[:_MOST_NAMED]
        return replace(self, gaps=tuple(gap for gap in _GAPS[self.shell] if gap in latest))

    def say(self, language: str, day: str) -> str:
        uses = listed(language, dict.fromkeys(code(gap.equivalent) for gap in self.gaps))
        if self.shell == "zsh":
            things = (say(language, f"{self.name}.{gap.failing.has[0].name}") for gap in self.gaps)
            return say(language, f"{self.name}.zsh", gaps=listed(language, things), uses=uses)
        gaps = listed(language, (code(gap.shown) for gap in self.gaps), "or")
        return say(language, f"{self.name}.{self.shell}", gaps=gaps, uses=uses)
