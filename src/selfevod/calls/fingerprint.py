"""Gives a failure a readable key that stays the same under other paths, ids and numbers.

The detectors and the hook both call `fingerprint`, so they cannot disagree.
"""

import zlib

from selfevod.calls import causes
from selfevod.calls.command import Command, program_name, split_commands, unquote, unversioned
from selfevod.calls.errors import before_any_order, find_cause, output_lines
from selfevod.calls.tools import SHELL
from selfevod.text.lazy import Pattern
from selfevod.text.redact import redact

VERSION = 1
_COMMAND_LIMIT = 4000  # characters looked at
_QUOTE_LIMIT = 200
_SLUG_WORDS = 6

# What varies between two sightings of one message, specific before general.
VALUES = {
    "url": Pattern(r"\b[a-z][a-z0-9+]{1,12}://[^\s'\"]{1,600}", "://"),
    "email": Pattern(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.:/-]{1,200}", "@"),
    "id": Pattern(r"<secret>|\b(?=[a-z_-]{0,40}\d)[0-9a-z_-]{7,80}\b"),
    "path": Pattern(r"(?<![^\s'\"(=])(?!at /)(?<!at )[^\s'\"(=/\\]{0,200}[/\\][^\s'\":,)]{0,400}", "/|\\"),
    "file": Pattern(r"(?<![^\s'\"(])[^\s'\"(.]{1,80}\.[a-z]{1,4}(?![\w.])(?! params)", "."),
    "detail": Pattern(r"(?<=directory): [\w, -]{1,200}$", "directory: "),
    "text": Pattern(r"\"[^\"]{0,200}[^\w\":.-][^\"]{0,200}\"|(?<=target )\"[^\"]{1,200}\"", '"'),
    "number": Pattern(r"(?<![a-z\d])\d[\d.:,]{0,30}[a-z]{0,2}\b"),
}  # fmt: skip
_SITE = Pattern(r"https?://(?:[^\s/@]{1,200}@)?([\w.-]{1,200})", "://")
_NOISE = frozenset(("error", "err", "fatal", "the", "an", "a", "line", *VALUES))


class Fingerprint:
    __slots__ = ("action", "cause", "error", "key", "subject")

    def __init__(self, key: str, cause: causes.Cause, error: str, action: str, subject: str):
        self.key = key
        self.cause = cause
        self.error = error  # one short line, masked, and cut before any order in it
        self.action = action
        self.subject = subject


def fingerprint(tool: str, args: "dict[str, object]", output: str) -> Fingerprint:
    cause, line, subject = find_cause(output_lines(output))
    error = before_any_order(redact(line))[:_QUOTE_LIMIT]
    subject = redact(subject)
    if cause.name == "command-not-found":
        subject = program_name(subject)
    if tool == SHELL:
        call = redact(str(args.get("command") or "")[:_COMMAND_LIMIT])
        culprit = blame(split_commands(call), line, subject)
        area, action = SHELL, culprit.action if culprit else ""
        call = " ".join(culprit.words) if culprit else ""
    else:
        area, action, call = "tool", tool_action(tool, args), str(args.get("url") or "")
    if cause.name == "unknown-subcommand":  # the unknown word is the subject, not the action
        action = action.removesuffix(" " + subject)
    parts = [area, cause.name]
    if cause.keyed_by == causes.SUBJECT:
        parts.append(subject)
    else:
        parts.append(_same_under_any_version(action))
        if cause.keyed_by == causes.ACTION:
            parts.append(subject)
        elif cause.keyed_by == causes.SITE:
            parts.append(site_of(call) or site_of(error))
        else:
            parts.append(_message_slug(error, action))
    # A flag's case matters: -p is not -P.
    key = ".".join(filter(None, (part if len(part) == 1 else slug(part) for part in parts)))
    return Fingerprint(key, cause, error, action, subject)


def tool_action(tool: str, args: "dict[str, object]") -> str:
    action = args.get("action")
    return redact(f"{tool} {action}" if isinstance(action, str) else tool)[:80]


def blame(commands: list[Command], line: str, subject: str) -> Command | None:
    """Which command of a compound one the error line is about."""
    if len(commands) < 2:
        return commands[0] if commands else None
    real = [command for command in commands if not command.is_incidental]
    speakers = {program_name(part.strip()) for part in line.split(":")[:4]}
    for command in (*real, *commands):
        if command.program and command.program in speakers:
            return command
    wanted = subject.lstrip("-").lower()
    for command in (*real, *commands) if wanted else ():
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
    return (real or commands)[-1]


def site_of(text: str) -> str:
    found = _SITE.search(text)
    return found[1].lower() if found else ""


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
