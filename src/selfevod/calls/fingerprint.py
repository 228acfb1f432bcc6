"""Gives a failure a readable key that stays the same under other paths, ids and numbers.

The detectors and the hook both call `fingerprint`, so they cannot disagree.
"""

import zlib

from selfevod.calls import activity, causes, masking
from selfevod.calls.command import Command, program_name, unquote, unversioned
from selfevod.calls.errors import before_any_order, find_cause, output_lines
from selfevod.calls.shell import parse
from selfevod.calls.tools import SHELL
from selfevod.text.lazy import Pattern
from selfevod.text.personal import is_private_site
from selfevod.text.secret_patterns import mask_patterns

VERSION = 2
_COMMAND_LIMIT = 4000  # characters looked at
_QUOTE_LIMIT = 200
_SLUG_WORDS = 6

# What varies between two sightings of one message, specific before general.
VALUES = {
    "url": Pattern(r"\b[a-z][a-z0-9+]{1,12}://[^\s'\"]{1,600}", "://"),
    "email": Pattern(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.:/-]{1,200}", "@"),
    "id": Pattern(r"<(?:secret|host|account)>|\b(?=[a-z_-]{0,40}\d)[0-9a-z_-]{7,80}\b"),
    "path": Pattern(r"(?<![^\s'\"(=])(?!at /)(?<!at )[^\s'\"(=/\\]{0,200}[/\\][^\s'\":,)]{0,400}", "/|\\"),
    "file": Pattern(r"(?<![^\s'\"(])[^\s'\"(.]{1,80}\.[a-z]{1,4}(?![\w.])(?! params)", "."),
    "detail": Pattern(r"(?<=directory): [\w, -]{1,200}$", "directory: "),
    "text": Pattern(r"\"[^\"]{0,200}[^\w\":.-][^\"]{0,200}\"|(?<=target )\"[^\"]{1,200}\"", '"'),
    "number": Pattern(r"(?<![a-z\d])\d[\d.:,]{0,30}[a-z]{0,2}\b"),
}  # fmt: skip
_SITE = Pattern(r"https?://(?:[^\s/@]{1,200}@)?([\w.-]{1,200})", "://")
_STATUS = Pattern(r"(?:(?<=[ (])|^)(?<!port )[45]\d\d(?:\)|(?=[ :]|$))")
_NOISE = frozenset(("error", "err", "fatal", "the", "an", "a", "line", *VALUES))
# Errors that name no speaker, and the programs that give them.
_SPEAKS_FOR = {
    "managed-environment": ("pip", "python", "uv"),
    "no-repository": ("git", "gh"),
    "identity-unset": ("git commit",),
    "repository-state": ("git",),
    "needs-root": ("apt", "apt-get", "dpkg", "dnf", "yum"),
    "preflight": ("python", "node"),
}


class Fingerprint:
    __slots__ = ("action", "cause", "culprit", "error", "key", "subject")

    def __init__(
        self,
        key: str,
        cause: causes.Cause,
        error: str,
        action: str,
        subject: str,
        culprit: int | None,
    ) -> None:
        self.key, self.cause, self.action, self.subject = key, cause, action, subject
        self.error = error  # one short line, masked, and cut before any order in it
        self.culprit = culprit  # its place among a shell's commands


def fingerprint(tool: str, args: "dict[str, object]", output: str) -> Fingerprint:
    cause, line, subject = find_cause(output_lines(output))
    withheld = masking.withheld_from(tool, args)
    if cause.name == "module-missing":  # the error shows it to be a name, whatever it looks like
        withheld.pop(subject, "")
    is_from_a_page = "url" in args or (cause.keyed_by == causes.SITE and "://" in str(args)[:4000])
    status = _STATUS.search(line) if is_from_a_page else None
    quoted = line[: status.end()] if status else line  # what follows is the page's own text
    error = before_any_order(masking.masked_error(quoted, withheld))[:_QUOTE_LIMIT]
    subject = masking.masked_error(subject, withheld)
    if cause.name == "command-not-found":
        subject = program_name(subject)
    place = None
    if tool == SHELL:
        commands = parse(str(args.get("command") or ""))
        culprit = blame(commands, cause, line, subject, "Traceback (most" in output)
        place = commands.index(culprit) if culprit else None
        area, action = SHELL, masking.masked_error(culprit.action, withheld) if culprit else ""
        call = " ".join(culprit.words)[:_COMMAND_LIMIT] if culprit else ""
    else:
        area, action, call = "tool", tool_action(tool, args), str(args.get("url") or "")
    if cause.name == "unknown-subcommand":  # the unknown word is the subject, not the action
        action = action.removesuffix(" " + subject)
    if cause.keyed_by == causes.SUBJECT:
        parts = [subject]
    elif cause.keyed_by == causes.TOOL:
        parts = [action.partition(" ")[0]]
    elif cause.keyed_by == causes.ACTION:
        parts = [_same_under_any_version(action), subject]
    elif cause.keyed_by == causes.SITE:
        parts = [_same_under_any_version(action), site_of(call) or site_of(line)]
    else:
        parts = [_same_under_any_version(action), _message_slug(error, action)]
    return Fingerprint(key_of(area, cause.name, *parts), cause, error, action, subject, place)


def key_of(*parts: str) -> str:
    # A flag's case matters: -p is not -P.
    return ".".join(filter(None, (part if len(part) == 1 else slug(part) for part in parts)))


def tool_action(tool: str, args: "dict[str, object]") -> str:
    action = args.get("action")
    return mask_patterns(f"{tool} {action}" if isinstance(action, str) else tool)[:80]


def blame(
    commands: tuple[Command, ...], cause: causes.Cause, line: str, subject: str, is_traceback: bool
) -> Command | None:
    """Which command of a compound one the error line is about."""
    if len(commands) < 2:
        return commands[0] if commands else None
    real = [command for command in commands if not command.is_incidental]
    suspects = _SPEAKS_FOR.get(cause.name) or (("python", "pytest", "uv") if is_traceback else ())
    real = [c for c in real if unversioned(c.program) in suspects or c.action in suspects] or real
    # A line that is a shell's own names the shell first, which may also be on the command line.
    speakers = [program_name(part.strip()) for part in line.split(":")[:4]]
    for speaker in () if is_traceback else filter(None, reversed(speakers)):
        for command in (*real, *commands):
            if speaker == command.program or speaker in command.wrappers:
                return command
    wanted = subject.lstrip("-").lower()
    for command in (*real, *commands) if wanted and not is_traceback else ():
        for word in command.words:
            if wanted in (
                program_name(word),
                *word.lstrip("-").lower().replace("=", ",").split(","),
            ):
                return command
    for command in real:
        if line.startswith(command.program + " ") or any(
            len(word) > 3 and word[0] != "-" and unquote(word) in line for word in command.args
        ):
            return command
    if real and unversioned(real[0].program) in suspects:
        return real[0]
    # An error that names no speaker is seldom from a command that only looks or writes a file.
    working = [c for c in real if activity.of_command(c) not in (activity.LOOK, activity.EDIT)]
    return (working or real or commands)[-1]


def site_of(text: str) -> str:
    """Keys are shared, so a private site has a number for its name."""
    site = found[1].lower() if (found := _SITE.search(text)) else ""
    return f"site {zlib.crc32(site.encode()) % 65536:04x}" if is_private_site(site) else site


def normalise(message: str) -> str:
    """The message with each value replaced by the name of its kind."""
    for name, pattern in VALUES.items():
        message = pattern.sub(f"<{name}>", message)
    return message


def slug(text: str) -> str:
    return "-".join("".join(c if c.isalnum() else " " for c in text.lower()).split())[:60]


def _same_under_any_version(action: str) -> str:
    program, _, rest = action.partition(" ")
    return f"{unversioned(program)} {rest}" if program.startswith(("python", "pip")) else action


def _message_slug(error: str, action: str) -> str:
    skipped = _NOISE | set(slug(action).split("-"))
    plain = "".join(c if c.isalnum() else " " for c in normalise(error).lower())
    words = [word for word in plain.split() if word not in skipped]
    readable = " ".join(words[:_SLUG_WORDS])[:50]
    whole = " ".join(words)
    return readable if readable == whole else f"{readable} {zlib.crc32(whole.encode()) % 65536:04x}"
