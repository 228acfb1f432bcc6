"""Writes a call as a route's step, with a parameter for each text, id and one-off script."""

import json
import re
from collections.abc import Iterator

from selfevod.calls import activity
from selfevod.calls.command import Command, is_assignment, names, unquote
from selfevod.calls.hazards import hazard
from selfevod.calls.masking import masked_line, spliced
from selfevod.calls.remote import runs_remotely
from selfevod.calls.roles import is_a_file
from selfevod.calls.shell import parse
from selfevod.detectors import calls
from selfevod.text.codes import MASK
from selfevod.text.lazy import Pattern

SCRIPT = "<script>"  # in place of one that was written for the occasion
_BODY_FIELD = re.compile(
    r"(?i)(?:^-m|^-am|message|msg|body|text|subject|title|content|prompt|description|summary|caption"
    r"|comment|note|task|query|bio)$"
)
# Their values are things that the owner has, and which one it is may be all that a route knows.
_NAMES_A_THING = names(
    "room area device scene app playlist scheme sheet calendar printer entity_id"
)
_LISTS_SETTINGS = names("labels tags flags options fields")
_MOST_SETTINGS = 6
_LONGEST_NAME = 32  # characters
_HOLDS_A_SCRIPT = names("code script expression function fn")
_ID_FIELD = re.compile(r"(?:Id|_id|_token|Token|^id|^ref|^target|^to)$")
_IS_CODE = re.compile(r"[{}()\[\]|$=*;\\/^]|[^\W\d]:\w|\w:[^\W\d]|^[\w-]{2,40}: ")
_A_DOCUMENT = Pattern(
    r"^(?:\S+ ){1,2}\S+\.(?:pdf|csv|xlsx?|docx?|pptx?|epub|png|jpe?g|mp[34]|zip)$"
)
_COMMENT = re.compile(r"\n[ \t]*#.*|(?:^|[ \t])#.*")
_PRINT = names("echo printf write-host write-output")
_STATEMENT = Pattern(
    r"^(?:refresh materialized view|vacuum|analyze|reindex|truncate|drop (?:table|schema|database)"
    r"|delete from) [\w .]{1,80}$"
)
_RUN_A_SERVER = names("cd git make npm pnpm yarn docker systemctl service supervisorctl pm2 nginx")
_HIDES_ERRORS = re.compile(r" 2> ?(?:&1|/dev/null|\$null)")
_A_PLAIN_SETTING = re.compile(r"\w{0,40}(?:PROFILE|_ENV|PATH|REGION|HOME|DIR|LANG|TZ)=\S{1,200}")
_M_IS_A_SETTING = names(
    "pytest install mkdir ffmpeg curl whisper whisper-cli iptables ansible useradd llama-cli"
)
_SHORT_NAME = 8  # characters; a longer run of Chinese is prose


def of_tool(tool: str, args: dict[str, object]) -> str:
    return f"{tool} {json.dumps(_without_prose('', args), ensure_ascii=False)}"


def _without_prose(key: str, value: object, depth: int = 0) -> object:
    """An object whose keys are data is a parameter too."""
    label = f"<{key.lower() if key.isascii() and key[:1].isalpha() else 'value'}>"
    if isinstance(value, dict):
        if depth > 3 or not all(str(name).isascii() and " " not in str(name) for name in value):
            return label
        return {name: _without_prose(str(name), v, depth + 1) for name, v in value.items()}
    if isinstance(value, list):
        if key in _LISTS_SETTINGS and len(value) <= _MOST_SETTINGS:
            return [_without_prose(key, item, depth + 1) for item in value]
        if value[1:] and not isinstance(value[0], dict | list):
            return [label]  # its first item alone would pass for the whole of it
        return [_without_prose(key, item, depth + 1) for item in value[:1]]
    if key in _HOLDS_A_SCRIPT and isinstance(value, str) and "(" in value:
        return SCRIPT
    if isinstance(value, str) and _is_a_things_name(key, value):
        return value
    is_prose = isinstance(value, str) and (" " in value or not value.isascii() or len(value) > 200)
    return label if is_prose or _BODY_FIELD.search(key) or _ID_FIELD.search(key) else value


def _is_a_things_name(field: str, value: str) -> bool:
    if field in ("path", "file"):
        return is_a_file(value)
    return field.lstrip("-") in _NAMES_A_THING and len(value) <= _LONGEST_NAME


def is_a_plain_setting(assignment: str) -> bool:
    return bool(_A_PLAIN_SETTING.fullmatch(assignment))


def without_its_value(word: str) -> str:
    """A variable that is set apart from its command is, as often as not, a secret."""
    setting = unquote(word)  # as cmd's `set` may have it
    is_kept = not is_assignment(setting) or is_a_plain_setting(setting)
    return word if is_kept else f"{setting.partition('=')[0]}=<value>"


def of_command(command: Command) -> str:
    is_inline = command.is_interpreter and command.action == command.program and command.args
    if is_inline and not command.document and (wrapped := _with_its_inner_line(command)):
        return wrapped
    if command.document or is_inline:
        return f"{command.program} {SCRIPT}"
    return _HIDES_ERRORS.sub("", " ".join(_words_of(command)))


def _with_its_inner_line(shell: Command) -> str:
    """Only one that is a step itself, and needs no more quoting."""
    line = shell.inner_line
    inner = [command for command in parse(line) if not command.is_incidental]
    if not inner or "\n" in line or any(c.inner_line or SCRIPT in of_command(c) for c in inner):
        return ""
    typed, shown = shell.own_args[-1], masked_line(of_line(line))
    if typed[1:-1] != line:  # it has no quotes, or is given arguments
        return ""
    words = (typed[0] + shown + typed[0] if word == typed else word for word in shell.words)
    return "" if typed[0] in shown else _HIDES_ERRORS.sub("", " ".join(words))


def masked_step(step: str) -> str:
    """Masking can take `PIN=4821 unlock front` for a secret of three words, and that is no step."""
    shown = calls.shown(step)
    programs = (c.program for c in parse(step) if c.prefix) if MASK in shown else ()
    return shown if all(program in shown.lower() for program in programs) else SCRIPT


def of_line(line: str) -> str:
    """One whose parts mean nothing alone, such as a loop."""
    words = (
        c.words if c.is_incidental and c.program not in _PRINT else _words_of(c)
        for c in parse(line)
    )
    return spliced(line, words, lambda between: _COMMENT.sub("", between)).strip()


def _words_of(command: Command) -> Iterator[str]:
    keeps_patterns = command.program in activity.VIEWERS
    launched = command.launched
    run = Command(launched) if launched else command  # as in `uv run python -m`
    has_a_message = not (
        command.is_interpreter or run.is_interpreter or run.program in _M_IS_A_SETTING
    )
    words, last = command.words, "".join(command.own_args[-1:])
    return (
        word
        if keeps_patterns
        or (before == "-m" and not has_a_message)
        or (word == last and _is_run_by(command, word))
        else _without_body(before, word)
        for before, word in zip(["", *words], words, strict=False)
    )


def _is_run_by(command: Command, word: str) -> bool:
    """A command in quotes, which is the whole point of `ssh`, and only looks like prose."""
    if " " not in word or not word.isascii():
        return False
    inside = parse(unquote(word)) if runs_remotely(command.program) else ()
    # What an unfamiliar program is given may be a message, or a password.
    return bool(inside) and all(c.program in _RUN_A_SERVER for c in inside)


def _without_body(before: str, word: str) -> str:
    option, equals, value = word.partition("=") if word[0] == "-" else (before, "", word)
    text = unquote(value)
    is_a_body = option[:1] == "-" and bool(_BODY_FIELD.search(option)) and bool(text)
    is_prose = " " in text or (
        not text.isascii() and len(text) > _SHORT_NAME and not is_a_file(text)
    )
    if not (is_a_body or (is_prose and not (_IS_CODE.search(text) or _A_DOCUMENT.search(text)))):
        return word
    if (option[:1] == "-" and _is_a_things_name(option, text)) or (
        option in ("-c", "-e") and _STATEMENT.search(text)
    ):
        return word
    if not is_a_body and hazard(text):
        return SCRIPT  # as a text it would hide what the step does
    label = (
        option.lstrip("-").lower()
        if option[:1] == "-" and len(option) > 3
        else "message"
        if is_a_body
        else "text"
    )
    return f'{option + equals if equals else ""}"<{label}>"'
