"""Gives a failure a readable key that stays the same under other paths, ids and numbers.

The detectors and the hook both get their keys here, so they cannot disagree. Masking takes longer to
load than all the rest, so it is imported only where it is used, and the hook mostly does without.
"""

from selfevod.calls import causes
from selfevod.calls.command import Command, program_name, unquote, unversioned
from selfevod.calls.errors import before_any_order, find_cause
from selfevod.calls.keys import area_of, key_of, plain_subject, slug, words_in
from selfevod.calls.output import output_lines
from selfevod.calls.remote import runs_remotely
from selfevod.calls.shell import parse
from selfevod.calls.tools import SHELL
from selfevod.text.lazy import Pattern

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from collections.abc import Callable

VERSION = 11
_COMMAND_LIMIT = 4000  # characters looked at
_QUOTE_LIMIT = 200
_ACTION_LIMIT = 80
_SLUG_WORDS = 6

# In a validator's message a field's name is spelt like a value, but it is what tells one fault from
# another: "at /schedule: must be object", "invalid cron.add params".
_NO_FIELD_BEFORE, _NO_METHOD_AFTER = r"(?<!at )", r"(?! params)"
# One quoted word names a field or an option, and stays, unless it is called a recipient.
_QUOTED_PROSE, _QUOTED_RECIPIENT = (
    r'"[^"]{0,200}[^\w":.-][^"]{0,200}"',
    r'(?<=target )"[^"]{1,200}"',
)
_DIGITS = "0|1|2|3|4|5|6|7|8|9"
# What varies between two sightings of one message, specific before general. To change a row is to
# change keys that owners have stored.
VALUES = {
    "url": Pattern(r"\b[a-z][a-z0-9+]{1,12}://[^\s'\"]{1,600}", "://"),
    "email": Pattern(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.:/-]{1,200}", "@"),
    "id": Pattern(r"<(?:secret|host|account)>|\b(?=[a-z_-]{0,40}\d)[0-9a-z_-]{7,80}\b", f"<|{_DIGITS}"),
    "path": Pattern(rf"(?<![^\s'\"(=]){_NO_FIELD_BEFORE}[^\s'\"(=/\\]{{0,200}}[/\\][^\s'\":,)]{{0,400}}", "/|\\"),
    "file": Pattern(rf"(?<![^\s'\"(])[^\s'\"(.]{{1,80}}\.[a-z]{{1,4}}(?![\w.]){_NO_METHOD_AFTER}", "."),
    "detail": Pattern(r"(?<=directory): [\w, -]{1,200}$", "directory: "),
    "text": Pattern(f"{_QUOTED_PROSE}|{_QUOTED_RECIPIENT}", '"'),
    "number": Pattern(r"(?<![a-z\d])\d[\d.:,]{0,30}[a-z]{0,2}\b", _DIGITS),
}  # fmt: skip
# Chinese sets no value off with spaces, and a name may itself be in Chinese. So a value is taken
# to end only at a mark or after a file's type, and to start only at a well-known root.
_HAN, _MARK = "[一-鿿]", "[，。：；！？]"
_ROOT = r"/(?:tmp|home|Users|usr|var|etc|opt|srv|root|mnt)/|~/|[A-Z]:\\|https?://"
_AFTER_A_TYPE = rf"\.[a-z]{{1,4}}(?={_HAN})(?!\S{{0,80}}?(?:[/\\]|\.[a-z]))"
_SEAM = Pattern(f"(?={_MARK})|(?<={_MARK})|(?<={_HAN})(?={_ROOT})|{_AFTER_A_TYPE}")
_BLANK = "\v"  # unlike a space, it can be taken out again
_SITE = Pattern(r"https?://(?:[^\s/@]{1,200}@)?([\w.-]{1,200})", "://")
_STATUS = Pattern(r"(?:(?<=[ (])|^)(?<!port )[45]\d\d(?:\)|(?=[ :]|$))")
_NOISE = frozenset(("error", "err", "fatal", "the", "an", "a", "line", *VALUES))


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
    from selfevod.calls import masking

    cause, _, subject = diagnosis = find_cause(output_lines(output))
    withheld = masking.withheld_from(tool, args)
    if cause.name == "module-missing":  # the error shows it to be a name, whatever it looks like
        withheld.pop(subject, "")
    return _fingerprint(tool, args, output, diagnosis, lambda x: masking.masked_error(x, withheld))


def unmasked_fingerprint(tool: str, args: "dict[str, object]", output: str) -> Fingerprint:
    """The same, for a failure with nothing to mask. It is for looking up, and never for keeping."""
    return _fingerprint(tool, args, output, find_cause(output_lines(output)), None)


def _fingerprint(
    tool: str,
    args: "dict[str, object]",
    output: str,
    diagnosis: tuple[causes.Cause, str, str],
    mask: "Callable[[str], str] | None",
) -> Fingerprint:
    cause, line, subject = diagnosis
    masked = mask or str
    is_from_a_page = "url" in args or (cause.keyed_by == causes.SITE and "://" in str(args)[:4000])
    status = _STATUS.search(line) if is_from_a_page else None
    quoted = line[: status.end()] if status else line  # what follows is the page's own text
    error = before_any_order(masked(quoted))[:_QUOTE_LIMIT]
    subject = plain_subject(cause, masked(subject)) if subject else ""
    culprit, place, is_remote = None, None, False
    if tool == SHELL:
        commands = parse(str(args.get("command") or ""))
        culprit = blame(commands, cause, line, subject, "Traceback (most" in output)
        place = commands.index(culprit) if culprit else None
        action = masked(culprit.action) if culprit else ""
        # The line's syntax and its wrappers, such as sudo, are met on this machine.
        is_met_here = cause.name in causes.IN_THE_SYNTAX or bool(culprit and culprit.wrappers)
        is_remote = runs_remotely(action) and not is_met_here
        call = " ".join(culprit.words)[:_COMMAND_LIMIT] if culprit else ""
    else:
        action = tool_action(tool, args) if mask else _with_its_action(tool, args)[:_ACTION_LIMIT]
        call = str(args.get("url") or "")
    if cause.name == "unknown-subcommand":  # the unknown word is the subject, not the action
        action = action.removesuffix(" " + subject)
    if cause.keyed_by == causes.SUBJECT:
        runner = action.partition(" ")[0]
        parts = [runner, subject] if is_remote and runner != subject else [subject]
    elif cause.keyed_by == causes.TOOL:
        parts = [action.partition(" ")[0]]
    elif cause.keyed_by == causes.ACTION:
        parts = [_same_under_any_version(action), subject]
    elif cause.keyed_by == causes.SITE:
        parts = [_same_under_any_version(action), site_of(call) or site_of(line)]
    else:
        general = _without_echoes(
            error, _words_given(culprit) if tool == SHELL else _texts_given(args)
        )
        parts = [_same_under_any_version(action), message_slug(general, action)]
    key = key_of(area_of(tool), cause.name, *parts)
    return Fingerprint(key, cause, error, action, subject, place)


def tool_action(tool: str, args: "dict[str, object]") -> str:
    from selfevod.text.secret_patterns import mask_patterns

    return mask_patterns(_with_its_action(tool, args))[:_ACTION_LIMIT]


def _with_its_action(tool: str, args: "dict[str, object]") -> str:
    action = args.get("action")
    return f"{tool} {action}" if isinstance(action, str) else tool


def blame(
    commands: tuple[Command, ...], cause: causes.Cause, line: str, subject: str, is_traceback: bool
) -> Command | None:
    """Which command of a compound one the error line is about."""
    if len(commands) < 2:
        return commands[0] if commands else None
    real = [command for command in commands if not command.is_incidental]
    suspects = causes.GIVEN_BY.get(cause.name) or (
        ("python", "pytest", "uv") if is_traceback else ()
    )
    real = [c for c in real if c.is_one_of(suspects)] or real
    # A line that is a shell's own names the shell first, which may also be on the command line.
    speakers = [program_name(part.strip()) for part in line.replace("：", ":").split(":")[:4]]
    for speaker in () if is_traceback else filter(None, reversed(speakers)):
        for command in (*real, *commands):
            if speaker == command.program or speaker in command.wrappers:
                return command
    wanted = subject.lstrip("-").lower()
    # A project's folder often has the name of its package.
    others = (command for command in commands if command.program != "cd")
    for command in (*real, *others) if wanted and not is_traceback else ():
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
    from selfevod.calls import activity  # few errors get this far

    # An error that names no speaker is seldom from a command that only looks or writes a file.
    working = [c for c in real if activity.of_command(c) not in (activity.LOOK, activity.EDIT)]
    return (working or real or commands)[-1]


def site_of(text: str) -> str:
    """Keys are shared, so a private site has a number for its name."""
    if not (found := _SITE.search(text)):
        return ""
    from selfevod.text.personal import is_private_site

    site = found[1].lower()
    return f"site {_checksum(site)}" if is_private_site(site) else site


def spaced(message: str) -> str:
    """With a blank between a path or an address and the Chinese words round it."""
    return message if message.isascii() else _SEAM.regex.sub(rf"\g<0>{_BLANK}", message)


def normalise(message: str) -> str:
    """The message with each value replaced by the name of its kind."""
    message = spaced(message)
    for name, pattern in VALUES.items():
        message = pattern.sub(f"<{name}>", message)
    return message.replace(_BLANK, "")


def _texts_given(args: "dict[str, object]") -> list[str]:
    return [value for name, value in args.items() if isinstance(value, str) and name != "action"]


def _words_given(command: Command | None) -> list[str]:
    """The plain ones. Other kinds of value are known by their shape."""
    if command is None:
        return []
    words = (unquote(word.rpartition("=")[2]) for word in command.args)
    return [w for w in words if w.isalpha() and len(w) > 3 and w not in command.action.split()]


def _without_echoes(error: str, values: list[str]) -> str:
    """Keys are shared, so they leave out a value of the call's that the error quotes."""
    for value in values:
        if value in error:
            error = error.replace(f"'{value}'", " ").replace(f'"{value}"', " ")
    return error


def _same_under_any_version(action: str) -> str:
    program, _, rest = action.partition(" ")
    return f"{unversioned(program)} {rest}" if program.startswith(("python", "pip")) else action


def message_slug(error: str, action: str) -> str:
    skipped = _NOISE | set(slug(action).split("-"))
    words = [word for word in words_in(normalise(error)) if word not in skipped]
    readable = " ".join(words[:_SLUG_WORDS])[:50]
    whole = " ".join(words)
    return readable if readable == whole else f"{readable} {_checksum(whole)}"


def _checksum(text: str) -> str:
    import zlib  # few keys need it

    return f"{zlib.crc32(text.encode()) % 65536:04x}"
