"""Rewrites a call without the values that may not be kept. `roles` says what part each plays.

Programs, subcommands and the names of options and keys always stay. A credential, typed text, a
message and a one-off script never do. Any other value stays as far as it is made of words.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from selfevod.calls import roles
from selfevod.calls.command import Command, is_a_well_known_program, is_assignment, unquote
from selfevod.calls.roles import TEXT
from selfevod.calls.shell import LINE_LIMIT, parse
from selfevod.calls.tools import SHELL
from selfevod.text import codes
from selfevod.text.codes import MASK
from selfevod.text.lazy import Pattern
from selfevod.text.memo import once_for_short_texts
from selfevod.text.personal import impersonal
from selfevod.text.redact import redact, strike_out
from selfevod.text.secret_patterns import mask_patterns

_DEPTH_LIMIT = 6
_MOST_COMMANDS = 20
_SHORTEST_PHRASE = 8
_SHORTEST_ECHO = 4  # a shorter value is in an error by chance
_CUT_ECHO = 12  # characters, at least, of one that the error has cut short
_MOST_LINES = 12  # of a query; more is a document or a script
_VALUE_LIMIT = 2000  # characters looked at

# A header, a form's field, or the `user/password@database` of Oracle's programs.
_LABELLED = Pattern(r"(([\w.-]{1,60})(?:: |:?=|/(?=[^\s/@]{1,80}@[a-z]))(?:Bearer |Basic )?)(\S+)")
_MASKS = Pattern(r"<(?:secret|text|id|account)>")
_PIECE = Pattern(r"(?<![^\s\"'=:,/@%&{}])(?:-[a-z](?=\S{4}))?([^\s\"'=:,/@%&{}]+)")
_TOOL_CALL = Pattern(r"[\w.:/-]{1,80} (?=\{\")")
# What is sent or stored, inside a request's body, a script or a query.
_SET_TO_PROSE = Pattern(
    r"(?P<lead>\\?\"(?P<key>[\w.-]{1,40})\\?\" ?: ?\\?\")(?P<value>(?:[^\"\\]|\\[^\"]){1,2000})"
    r"|^(?P<form>(?P<name>[\w.-]{1,40})=)(?P<text>[^&]{1,2000})"
)
_SENT = Pattern(r"(\b(?:send|keystroke|notification|say) \\?\")[^\"\\]{1,2000}", '"')
_ROWS = Pattern(r"\b(?:insert|replace)\b[^;]{0,300}?\bvalues ?\([^;]{1,2000}", "values")
_SQL_TEXT = Pattern(r"'[^']{0,2000}'|\\?\"[^\"]{0,2000}\"")
_FIELD = Pattern(r"\"([^\"]{1,80})\": \[?\"((?:[^\"\\]|\\.)*)\"?")


@once_for_short_texts
def masked_call(text: str) -> str:
    """A call as it is shown: a shell line, or a tool's name and then its arguments as JSON."""
    if not (tool := _TOOL_CALL.regex.match(text)):
        return masked_line(text)
    try:
        arguments = masked_arguments(json.loads(text[tool.end() :]))
    except (ValueError, RecursionError):  # it was cut, or has a parameter for a number
        return _FIELD.regex.sub(lambda f: f'"{f[1]}": "{masked_field(f[1], f[2])}"', text)
    return tool[0] + json.dumps(arguments, ensure_ascii=False)


def masked_line(line: str, depth: int = 0) -> str:
    """A shell line as it was typed, less what may not be kept."""
    line = line[:LINE_LIMIT]
    commands = parse(line)
    kept = (masked_words(c, commands[at + 1 : at + 2], depth) for at, c in enumerate(commands))
    return mask_patterns(spliced(line, kept, lambda text: _between(text, commands)))


def spliced(line: str, words: Iterable[Iterable[str]], between: Callable[[str], str] = str) -> str:
    """The line with other words for each of its commands, and what lies between them changed."""
    parts, at = [], 0
    for command, others in zip(parse(line), words, strict=True):
        for word, other in zip(command.words, others, strict=True):
            if (start := line.find(word, at)) >= 0:
                parts += [between(line[at:start]), other]
                at = start + len(word)
    return "".join([*parts, between(line[at:])])


def masked_words(
    command: Command, following: tuple[Command, ...] = (), depth: int = 0
) -> list[str]:
    """One for each of its words. `following` is the next command, which may read its output."""
    start, action = len(command.words) - len(command.args), command.action.split()[1:]
    placed = dict(roles.by_place(command, following))
    kept = []
    for at, word in enumerate(command.words):
        before = command.words[at - 1] if at else ""
        if at == start - 1 and command.program and not is_assignment(word):
            # A password that was meant for a prompt can reach the shell instead.
            is_stray = codes.looks_like_a_password(word) and not (word.islower() and word.isalnum())
            kept.append(MASK if is_stray and "-" not in word else impersonal(mask_patterns(word)))
        elif mask := placed.get(at - start) or roles.by_word_before(before, unquote(word), command):
            is_subcommand = word in action and not before.startswith("-")
            kept.append(word if is_subcommand or codes.is_reference(unquote(word)) else mask)
        elif roles.is_a_choice(before, word):
            kept.append(word)
        elif word[0] == "-" or is_assignment(word):
            kept.append(_named(word, command, depth))
        elif word in action or ("install" in action and word.replace("-", "").isalnum()):
            kept.append(mask_patterns(word))
        else:
            kept.append(_value(word, depth))
    kept = [_inside_substitution(word, depth) if "$(" in word else word for word in kept]
    # The patterns see the words together, as one of them can show the next to be a secret.
    emptied = command.prefix if is_a_well_known_program(command.program) else ()  # `GH_TOKEN= gh`
    together = " ".join(f'{w}""' if w[-1:] == "=" and w in emptied else w for w in kept)
    if (masked := mask_patterns(together)) == together:
        return kept
    return [word if word in masked else MASK for word in kept]


def masked_arguments(value: object, name: str = "", depth: int = 0) -> object:
    """A tool's arguments, where a key says what its value is."""
    if depth > _DEPTH_LIMIT:
        return TEXT
    if isinstance(value, dict):
        return {
            masked_field("", str(key)): masked_arguments(item, str(key), depth + 1)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [masked_arguments(item, name, depth + 1) for item in value]
    if isinstance(value, bool) or value is None:
        return value
    shown = masked_field(name, str(value))
    return value if shown == str(value) else shown


def masked_field(name: str, value: str) -> str:
    if not value or codes.is_reference(value):
        return value
    if name == "command":
        return masked_line(value)
    is_typed = roles.is_typed(name) and not (name == "input" and _is_a_path(value))
    return roles.by_name(name, value) or (TEXT if is_typed else _plain(value, 0))


def _is_a_path(value: str) -> bool:
    return "/" in value and "://" not in value and codes.is_location(value)


def masked_error(line: str, withheld: dict[str, str]) -> str:
    """An error's own words all stay, but it may echo a value of its call's that is withheld."""
    for value in sorted(withheld, key=len, reverse=True):
        line = strike_out(line, [value, _cut_echo(value, line)], withheld[value])
    return impersonal(mask_patterns(line))


def _cut_echo(value: str, line: str) -> str:
    """The start of a long value, if the error has that before an ellipsis."""
    start = line.find(value[:_CUT_ECHO])
    echo = line[start:].replace("…", "...").partition("...")[0] if start >= 0 else ""
    return echo if value.startswith(echo) else ""


def withheld_from(tool: str, args: "dict[str, object]") -> dict[str, str]:
    """The values of a call that may not be kept, each with its mask."""
    pairs = list(_fields(args, "", 0)) if tool != SHELL else []
    commands = parse(str(args.get("command") or ""))[:_MOST_COMMANDS] if tool == SHELL else ()
    for number, command in enumerate(commands):
        kept = masked_words(command, commands[number + 1 : number + 2])
        pairs += zip(map(unquote, command.words), map(unquote, kept), strict=True)
    found = {}
    for value, shown in pairs:
        if " " in value.strip() and len(value) > _SHORTEST_PHRASE:  # a title, a query or a message
            found[value] = TEXT
        is_prose = shown == TEXT and " " in value.strip()  # an error has such words of its own
        if value != shown and not is_prose and (mask := _MASKS.search(shown)):
            gone = set(_PIECE.regex.findall(value)) - set(_PIECE.regex.findall(shown))
            found |= dict.fromkeys([*gone, value] if shown == mask[0] else gone, mask[0])
    found |= {value.lower(): mask for value, mask in found.items()}  # as a program's name is
    return {value: mask for value, mask in found.items() if len(value) >= _SHORTEST_ECHO}


def secrets_in_call(text: str) -> list[str]:
    """The credentials and typed text of a call as it is shown."""
    tool = _TOOL_CALL.regex.match(text)
    args: dict[str, object] = dict(_FIELD.regex.findall(text)) if tool else {"command": text}
    withheld = withheld_from(tool[0] if tool else SHELL, args)
    return [value for value, mask in withheld.items() if mask in (MASK, TEXT)]


def _fields(value: object, name: str, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, str | int) and not isinstance(value, bool):
        text = str(value)[:_VALUE_LIMIT]
        yield text, masked_field(name, text)
    elif isinstance(value, dict | list) and depth < _DEPTH_LIMIT:
        items = value.items() if isinstance(value, dict) else ((name, item) for item in value)
        for key, item in islice(items, 50):
            yield from _fields(item, str(key), depth + 1)


def _inside_substitution(word: str, depth: int) -> str:
    """It stands for a value without being one, but it is a command with values of its own."""
    before, _, rest = word.partition("$(")
    inner, bracket, after = rest.rpartition(")")
    shown = masked_line(inner, depth + 1) if depth < _DEPTH_LIMIT else TEXT
    return f"{before}$({shown}{bracket}{after}"


def _between(text: str, commands: tuple[Command, ...]) -> str:
    """Separators and comments, and the bodies of heredocs."""
    if len(text) < 5:
        return text
    for document in (command.document.rstrip("\n") for command in commands if command.document):
        closing = document.rpartition("\n")[2]
        is_closed = any(f"<<{closing.strip()}" in command.words for command in commands)
        text = text.replace(document, f"{TEXT}\n{closing}" if is_closed else TEXT)
    return _without_codes(impersonal(redact(text)))


def _named(word: str, command: Command, depth: int) -> str:
    """An option or an assignment, with the value that is joined to it."""
    name, equals, value = word.partition("=")
    if word[0] == "-" and word[1:2].isalpha() and len(name) > 4:
        attached = unquote(word[2:])  # or the rest of a long option with one dash
        is_an_option = name[1:].replace("-", "").replace(".", "").replace("_", "").isalpha()
        may_be_attached = roles.joins_its_password(word[1], command) or not is_an_option
        mask = roles.by_word_before(word[:2], attached, command) if may_be_attached else ""
        if mask and not codes.is_reference(attached):
            return word[:2] + mask
    if not equals:
        return word if len(word) < 3 or word[1] == "-" else word[:2] + _value(word[2:], depth)
    bare = unquote(value)
    if not bare or codes.is_reference(bare) or roles.is_a_choice(name, bare):
        return word
    if is_assignment(bare):  # as in --from-literal=password=…
        return f"{name}={_named(bare, command, depth + 1) if depth < _DEPTH_LIMIT else TEXT}"
    mask = (
        roles.by_word_before(name, bare, command) if word[0] == "-" else roles.by_name(name, bare)
    )
    if not mask and roles.holds_prose(name, bare):
        mask = f'"{TEXT}"'
    return f"{name}={mask or _value(value, depth)}"


def _value(word: str, depth: int) -> str:
    bare = unquote(word)
    quote = word[0] if bare != word else ""
    return f"{quote}{_plain(bare, depth)}{quote}"


def _plain(value: str, depth: int) -> str:
    """A value of which nothing else is known."""
    if len(value) < 3 or (value.isalpha() and value.islower()):
        return value
    return _sifted(value, depth) if depth else _sifted_at_the_top(value)


def _sifted(value: str, depth: int = 0) -> str:
    if codes.is_reference(value):
        return value
    if len(value) > _VALUE_LIMIT or depth > _DEPTH_LIMIT or value.count("\n") > _MOST_LINES:
        return TEXT
    if (labelled := _LABELLED.regex.fullmatch(value)) and not codes.is_reference(labelled[3]):
        mask = roles.by_name(labelled[2], labelled[3]) or MASK * labelled[1].endswith("/")
        if mask:
            return labelled[1] + mask
    if "=" in value or '"' in value or "(" in value:
        value = _without_what_is_sent(value)
    if " " in value.strip():  # a sentence, a query, or a command for another shell
        value = redact(value)
        is_a_command = value[0].isalpha() and " -" in value
        return masked_line(value, depth + 1) if is_a_command else _without_codes(impersonal(value))
    value = impersonal(mask_patterns(value))
    if codes.is_location(value) or "<" in value:
        return value
    is_one_word = value[0] not in "{[" and not ("=" in value or ":" in value)
    return "<id>" if is_one_word and codes.looks_like_a_password(value) else _without_codes(value)


def _without_what_is_sent(value: str) -> str:
    def masked(found: re.Match[str]) -> str:
        is_sent = roles.holds_prose(found["key"] or found["name"], found["value"] or found["text"])
        return (found["lead"] or found["form"]) + TEXT if is_sent else found[0]

    if rows := _ROWS.search(value):
        value = value.replace(rows[0], _SQL_TEXT.sub(f"'{TEXT}'", rows[0]))
    return _SENT.sub(rf"\1{TEXT}", _SET_TO_PROSE.regex.sub(masked, value))


_sifted_at_the_top = once_for_short_texts(_sifted)


def _without_codes(text: str) -> str:
    words = re.split(r"[\s\"'=,:;&(){}\[\]]+", text)
    return strike_out(text, filter(codes.looks_like_a_password, set(words)), "<id>")
