"""A call as an attempt at something: its culprit, its terms and its targets."""

import re
from functools import cached_property

from rapidfuzz import fuzz

from selfevod.calls import activity, tools
from selfevod.calls.command import Command, base_name, unquote
from selfevod.calls.fingerprint import Fingerprint, blame, fingerprint
from selfevod.detectors import calls
from selfevod.model.task import Call
from selfevod.text.words import terms

_TARGET = re.compile(
    r"https?://[^\s'\"|;)<>]{1,400}|(?<![^\s'\"(=<>@])[^\s'\"(=<>@|;,]{0,200}"
    r"(?:[/\\][^\s'\"|;,)]{1,200}|[^\s'\"(=<>@|;,.]\.[a-zA-Z]\w{0,4}(?![^\s'\"|;,)]))"
)
_API_VERSION = re.compile(r"/v\d{1,2}(?=/|$)")
_REDIRECTION = re.compile(r"\d?>&[\d-]|[&\d]?>>? ?(?:/dev/null|\$null)")


class Attempt:
    """A call, with what it was after worked out once and only if it is needed."""

    def __init__(self, call: Call, scripts: str = "") -> None:
        self.call = call
        self.scripts = scripts  # the text of the files that it runs, if this task wrote them

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return fingerprint(self.call.tool, self.call.args, self.call.output)

    @cached_property
    def culprit(self) -> Command | None:
        found = self.fingerprint
        return blame(list(calls.commands(self.call)), found.error, found.subject)

    @cached_property
    def focus(self) -> Command | None:
        """The command that stands for the call's purpose: the culprit, unless that only helps."""
        culprit = self.culprit
        if (
            culprit is None
            or not culprit.is_incidental
            or activity.of_command(culprit) == activity.EDIT
        ):
            return culprit
        return calls.main_commands(self.call)[-1]

    @cached_property
    def text(self) -> str:
        if self.call.tool == tools.SHELL:
            text = arguments_of(self.focus) if self.focus else ""
            return text.replace(self._refused_value(), "", 1)
        return self.call.path if self.call.tool in (tools.READ, tools.EDIT) else self.values

    def _refused_value(self) -> str:
        """The value of an option that a test runner lacks: it is no part of what was to be run."""
        found, args = self.fingerprint, self.focus.args if self.focus else []
        if found.cause.name != "unknown-option" or found.subject not in args[:-1]:
            return ""
        is_test = self.focus is not None and activity.of_command(self.focus) == activity.TEST
        value = args[args.index(found.subject) + 1]
        return value if is_test and value[0] != "-" else ""

    @cached_property
    def values(self) -> str:
        found = calls.leaves(self.call.args)
        return " ".join(str(v)[:600] for key, v in found if not calls.CHOICE_FIELD.search(key))

    @cached_property
    def terms(self) -> set[str]:
        wanted = terms_in(self.text)
        return wanted - terms_in(self.fingerprint.subject) or wanted - {self.fingerprint.subject}

    @cached_property
    def targets(self) -> set[str]:
        return targets_in(self.text)

    @cached_property
    def essence(self) -> tuple[str, ...]:
        """The call, less the waiting and trimming that can differ between two plain tries."""
        call = self.call
        if call.tool != tools.SHELL:
            return tuple(
                f"{k}={v!r}" for k, v in calls.leaves(call.args) if "timeout" not in k.lower()
            )
        kept = [
            c for c in calls.commands(call) if c.program not in ("sleep", "echo", "head", "tail")
        ]
        words = [
            _REDIRECTION.sub("", " ".join(c.words)).strip() for c in kept or calls.commands(call)
        ]
        return (*words, *(f"{k}={v}" for k, v in call.args.items() if k != "command"))


def targets_in(text: str) -> set[str]:
    """The files and addresses that a text names, in a form that two spellings share."""
    return {
        found.partition("://")[2].partition("?")[0].removeprefix("www.").rstrip("/")
        if "://" in found
        else base_name(found)
        for found in _TARGET.findall(text[:3000])
    } - {"", "null"}


def arguments_of(command: Command) -> str:
    """What the command works on: its arguments, less flags' names and redirections."""
    args = [word.partition("=")[2] if word[0] == "-" else unquote(word) for word in command.args]
    script = command.words[len(command.prefix) : len(command.prefix) + 1]
    own = (
        script if script and "." in command.program and "/" in script[0].replace("\\", "/") else []
    )
    return _REDIRECTION.sub("", " ".join([*own, *args]))[:3000]


def terms_in(text: str) -> set[str]:
    # Folders are shared by unrelated files, so only the last part of a path counts.
    return terms(
        re.sub(r"(?<![^\s'\"(=])(?!\w{1,9}://)[^\s'\"(=]{0,200}[/\\](?=[^\s/\\])", " ", text[:3000])
    )


def share_of(wanted: set[str], found: set[str]) -> float:
    return len(wanted & found) / len(wanted) if wanted else 1.0


def is_respelled(wanted: set[str], found: set[str]) -> bool:
    """One of the names is a corrected spelling of one that was wanted. Another date is not."""
    for name in wanted - found:
        for other in found - wanted:
            if _API_VERSION.sub("", name) == _API_VERSION.sub("", other):
                return True
            if re.sub(r"\d", "", name) == re.sub(r"\d", "", other):
                continue
            stem, other_stem = (
                base_name(n).lower().rpartition(".")[0] or base_name(n).lower()
                for n in (name, other)
            )
            within = min(len(stem), len(other_stem)) >= 4 and (
                stem in other_stem or other_stem in stem
            )
            if within or fuzz.ratio(stem, other_stem) >= 80 or fuzz.ratio(name, other) >= 90:
                return True
    return False
