"""Decides which of a call's values may be kept, by the part that each plays in the call.

Programs, subcommands and the names of options and keys always stay. A credential, typed text, a
message and a one-off script never do. Any other value stays as far as it is made of words.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice

from selfevod.calls.command import FILTERS, Command, is_assignment, names, unquote, unversioned
from selfevod.calls.shell import LINE_LIMIT, parse
from selfevod.calls.tools import SHELL
from selfevod.text import codes
from selfevod.text.codes import MASK
from selfevod.text.lazy import Pattern
from selfevod.text.personal import impersonal
from selfevod.text.redact import redact, strike_out
from selfevod.text.secret_patterns import mask_patterns

TEXT, SCRIPT, ACCOUNT = "<text>", "<script>", "<account>"
_DEPTH_LIMIT = 6
_MOST_COMMANDS = 20
_SHORTEST_PHRASE = 8
_SHORTEST_ECHO = 4  # a shorter value is in an error by chance
_MOST_LINES = 12  # of a query; more is a document or a script
_VALUE_LIMIT = 2000  # characters looked at

# The names of options, variables and keys, by what their values are.
_PASSWORD_NAME = Pattern(
    r"(?:(?<!by)(?<!com)pass(?:word|wd|phrase|code)?|pwd|psk|secret|(?:^|[^a-z])(?:[uo]?pw|pin|otp|cvv)"
    r"|pass(?:in|out)|pincode|(?:open|unlock|(?:de|en)crypt)[-_]?with|密码|口令)(?:[-_.]?(?:\d|new|old|value|string|confirm\w{0,6}))?$"
)
_KEY_NAME = Pattern(
    r"(?:token|(?:api|access|secret|private|app|auth|license|master|account|encryption|signing)[-_.]?key(?:[-_]?id)?"
    r"|credentials?|cookies?|authorization|(?:^|[^a-z])(?:auth|bearer|creds|pat|ak|sk|dsn|webhook)|密钥)$"
)
_TYPED_NAME = Pattern(
    r"(?:^|[-_.]|(?-i:(?<=[a-z])(?=[A-Z])))(?:text|values?|message|msg|body|contents?|input|data|keys|chars"
    r"|literal|prompt|caption|comment|notes?|answer|reply|stdin|script|code|fn|function|expression)$"
)
_MESSAGE_OPTION = Pattern(r"--(?:text|message|msg|body|content|prompt|caption|comment|notes?)")
_ACCOUNT_NAME = Pattern(
    r"(?:^|[-_.])(?:account|user[-_.]?(?:name|id)|e?mail|phone|mobile|recipient|(?:chat|open|account)[-_]?id)$"
)
_CHOICE_OPTION = Pattern(
    r"--(?:[a-z]{1,20}-)?(?:service|type|kind|format|mode|preset|codec|model|size|level|region|template|theme|engine|device)"
)
_CHOICE = Pattern(r"[a-z]{1,20}[-_]?\d{1,4}[a-z]{0,2}", flags=0)
# A command that sets or checks a password takes it last.
_TAKES_A_PASSWORD = Pattern(
    r"passw|passphrase|(?:add|create|new|authenticate)[-_]?user|user[-_]?(?:add|create)|log-?in$|sign-?in$"
    r"|securestring|airportnetwork|authtoken|^unlock|^unseal|^auth$|^(?:net|alias|secrets?)$"
)
_NEED_NO_USER, _NEEDS_NO_USER = names("vault bw redis-cli"), Pattern(r"(?:string|token|unseal)$")
_TYPES = names(
    "type fill send-keys sendkeys keystroke sendline send_keys type-text type_text paste"
)
# One-letter options for a password. Most programs that have one use -p or -P.
_PASSWORD_LETTERS = {
    **dict.fromkeys(("redis-cli", "valkey-cli", "http", "https", "xh"), "a"),
    **dict.fromkeys(("ldapsearch", "ldapadd", "ldapmodify", "ldapwhoami", "security"), "wp"),
    **dict.fromkeys(("snmpwalk", "snmpget", "snmpset"), "cAX"),
    **dict.fromkeys(("openssl", "ossutil", "sslocal", "ss-local"), "kK"),
    "ssh-keygen": "NP",
    "ldappasswd": "wsa",
    "steghide": "p",
}
_USE_P_OTHERWISE = names(
    "mkdir cp mv ssh scp rsync sftp git cargo tsc pytest grep rg ps patch sed perl find tar netstat ss "
    "lsof nmap tmux make xargs install journalctl psql pg_dump pg_restore createdb conda mamba gh npm "
    "npx pnpm yarn node go mvn gradle kubectl helm docker podman docker-compose pip uv claude wget du "
    "df ls diff read type mktemp adb dotnet serverless hugo jekyll nc cmake python"
)
_SUBCOMMANDS_TOO = names("secret token auth pass credentials account mail email")
_PORT = Pattern(r"\d{1,5}(?::\d{1,5}){0,2}")
_INLINE_SCRIPT = names("-c -e --eval -Command -command -r")
_SHELLS = names("bash sh zsh")
_USER_AND_PASSWORD = Pattern(r"(?P<user>[\w.@\\/-]{0,80}[:%,])(?!//|\d{1,5}$).+")
_USER_OPTION = Pattern(r"-[a-zA-Z]{0,4}[uU]|--(?:proxy-)?user|--?(?:basic|login)", flags=0)
# A header, a form's field, or the `user/password@database` of Oracle's programs.
_LABELLED = Pattern(r"(([\w.-]{1,60})(?:: |:?=|/(?=[^\s/@]{1,80}@[a-z]))(?:Bearer |Basic )?)(\S+)")
_MASKS = Pattern(r"<(?:secret|text|id|account)>")
_PIECE = Pattern(r"(?<![^\s\"'=:,/@%&{}])(?:-[a-z](?=\S{4}))?([^\s\"'=:,/@%&{}]+)")
_TOOL_CALL = Pattern(r"[\w.:/-]{1,80} (?=\{\")")
_FIELD = Pattern(r"\"([^\"]{1,80})\": \[?\"((?:[^\"\\]|\\.)*)\"?")
_REDIRECTION = Pattern(r"[&\d*]?>>?|<|\d?[<>]&[\d-]")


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
    line, parts, at = line[:LINE_LIMIT], [], 0
    commands = parse(line)
    for number, command in enumerate(commands):
        kept = masked_words(command, commands[number + 1 : number + 2], depth)
        for word, shown in zip(command.words, kept, strict=True):
            if (start := line.find(word, at)) >= 0:
                parts += [_between(line[at:start], commands), shown]
                at = start + len(word)
    return mask_patterns("".join([*parts, _between(line[at:], commands)]))


def masked_words(
    command: Command, following: tuple[Command, ...] = (), depth: int = 0
) -> list[str]:
    """One for each of its words. `following` is the next command, which may read its output."""
    start, action = len(command.words) - len(command.args), command.action.split()[1:]
    placed = dict(_by_place(command, following))
    kept = []
    for at, word in enumerate(command.words):
        before = command.words[at - 1] if at else ""
        if at == start - 1 and command.program and not is_assignment(word):
            # A password that was meant for a prompt can reach the shell instead.
            is_stray = codes.looks_like_a_password(word) and not (word.islower() and word.isalnum())
            kept.append(MASK if is_stray and "-" not in word else impersonal(mask_patterns(word)))
        elif mask := placed.get(at - start) or _after(before, unquote(word), command):
            is_subcommand = word in action and not before.startswith("-")
            kept.append(word if is_subcommand or codes.is_reference(unquote(word)) else mask)
        elif _is_a_choice(before, word):
            kept.append(word)
        elif word[0] == "-" or is_assignment(word):
            kept.append(_named(word, command, depth))
        elif word in action or ("install" in action and word.replace("-", "").isalnum()):
            kept.append(mask_patterns(word))
        else:
            kept.append(_value(word, depth))
    # The patterns see the words together, as one of them can show the next to be a secret.
    together = " ".join(kept)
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
    return _mask_for(name, value) or (TEXT if _TYPED_NAME.search(name) else _plain(value, 0))


def masked_error(line: str, withheld: dict[str, str]) -> str:
    """An error's own words all stay, but it may echo a value of its call's that is withheld."""
    for value in sorted(withheld, key=len, reverse=True):
        line = strike_out(line, [value], withheld[value])
    return impersonal(mask_patterns(line))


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


def _between(text: str, commands: tuple[Command, ...]) -> str:
    """Separators and comments, and the bodies of heredocs."""
    if len(text) < 5:
        return text
    for document in (command.document.rstrip("\n") for command in commands if command.document):
        closing = document.rpartition("\n")[2]
        is_closed = any(f"<<{closing.strip()}" in command.words for command in commands)
        text = text.replace(document, f"{TEXT}\n{closing}" if is_closed else TEXT)
    return _without_codes(impersonal(redact(text)))


def _by_place(command: Command, following: tuple[Command, ...]) -> Iterator[tuple[int, str]]:
    """The arguments that the command as a whole gives away, each with its mask."""
    args = command.args
    operands = [
        at
        for at, word in enumerate(args)
        if word[0] != "-"
        and not any(map(_REDIRECTION.regex.fullmatch, args[max(0, at - 1) : at + 1]))
    ]
    if command.program in ("echo", "printf", "write-output"):
        is_read = any(c.piped and c.program not in FILTERS - {"tee"} for c in following)
        if is_read or ">" in args or ">>" in args:
            yield from ((at, TEXT) for at in operands)
    has_no_script_file = command.is_interpreter and " " not in command.action
    if has_no_script_file and command.program not in _SHELLS:
        yield from ((at, SCRIPT) for at in operands if at and args[at - 1] in _INLINE_SCRIPT)
    typing = next((at for at in operands[:4] if args[at] in _TYPES), None)
    if typing is not None or args[1:3] == ["input", "text"]:
        typed = [at for at in operands if at > (typing or 0) and args[at] not in ("Enter", "C-m")]
        yield from ((at, TEXT) for at in typed[-1:])
    yield from ((at, MASK) for at in _password_given_last(command, operands))


def _password_given_last(command: Command, operands: list[int]) -> list[int]:
    args, leads = command.args, (command.program, *command.args[:3])
    verb = next((at for at, word in enumerate(leads) if _takes_a_password(word)), None)
    if verb is None:
        return []
    after_an_option = {at + 1 for at, word in enumerate(args) if word[0] == "-"}
    given = [at for at in operands if at >= verb and at not in after_an_option]
    given = [at for at in given if not codes.is_location(unquote(args[at]))]
    needs_no_user = command.program in _NEED_NO_USER or _NEEDS_NO_USER.search(leads[verb])
    return given[-1:] if needs_no_user or len(given) > 1 else []


def _takes_a_password(word: str) -> bool:
    is_a_name = word.replace("-", "").replace("_", "").removesuffix(".sh").isalpha()
    return is_a_name and not word.startswith("--") and bool(_TAKES_A_PASSWORD.search(word))


def _after(before: str, value: str, command: Command) -> str:
    """The mask for a word that the one before it gives away."""
    if before == "<<<":
        return TEXT
    if not value or value[0] in "-<>" or "=" in before or _REDIRECTION.regex.fullmatch(value):
        return ""
    if _USER_OPTION.regex.fullmatch(before):
        pair = _USER_AND_PASSWORD.regex.fullmatch(value)
        is_given = pair and not codes.is_reference(value[len(pair["user"]) :])
        return f"{pair['user']}{MASK}" if pair and is_given else ""
    if len(before) == 2 and before[0] == "-":
        return MASK if _is_a_password_option(before[1], value, command) else ""
    if _MESSAGE_OPTION.regex.fullmatch(before):
        return TEXT
    if before[:1] == "-":
        return _mask_for(before.lstrip("-"), value)
    # `kubectl get secret db` and `gh auth status` name no secret, and `set api_key x` does.
    is_a_label = before != command.words[0] and before.lower() not in _SUBCOMMANDS_TOO
    return _mask_for(before, value) if is_a_label and not {" ", "/"} & {*before} else ""


def _is_a_password_option(letter: str, value: str, command: Command) -> bool:
    program = unversioned(command.program)
    if program in _PASSWORD_LETTERS:
        return letter in _PASSWORD_LETTERS[program]
    logs_in = "login" in command.args or _runs(command, "sshpass", "mysql", "mariadb")
    if letter not in "pP" or (program in _USE_P_OTHERWISE and not logs_in):
        return letter == "a" and _runs(command, "redis-cli")
    is_a_port = _PORT.regex.fullmatch(value) and not (letter == "p" and logs_in)
    return not (is_a_port or codes.is_location(value))


def _runs(command: Command, *programs: str) -> bool:
    """Itself, or through a runner such as `docker exec`."""
    return any(word.startswith(programs) for word in (command.program, *command.args))


def _mask_for(name: str, value: str) -> str:
    """By the name of the option, variable or key that has the value."""
    if value.lower() in ("true", "false", "yes", "no", "none", "null", "0", "1"):
        return ""
    if _PASSWORD_NAME.search(name) and name not in ("PWD", "OLDPWD"):
        return MASK
    # A plain `key` is as often a key of the keyboard, or of a table.
    is_a_key = name.lower().endswith("key") and value.isalnum() and not value[3:].isalpha()
    if _KEY_NAME.search(name) or (is_a_key and len(value) > 5):
        return "" if codes.is_location(value) and "://" not in value else MASK
    return ACCOUNT if _ACCOUNT_NAME.search(name) else ""


def _named(word: str, command: Command, depth: int) -> str:
    """An option or an assignment, with the value that is joined to it."""
    name, equals, value = word.partition("=")
    if word[0] == "-" and word[1:2].isalpha() and len(name) > 4:
        attached = unquote(word[2:])  # or the rest of a long option with one dash
        is_an_option = name[1:].replace("-", "").replace(".", "").replace("_", "").isalpha()
        joins_it = word[1] == "p" and _runs(command, "mysql", "mariadb", "7z", "unrar", "rar")
        may_be_attached = joins_it or not is_an_option
        mask = _after(word[:2], attached, command) if may_be_attached else ""
        if mask and not codes.is_reference(attached):
            return word[:2] + mask
    if not equals:
        return word if len(word) < 3 or word[1] == "-" else word[:2] + _value(word[2:], depth)
    bare = unquote(value)
    if not bare or codes.is_reference(bare) or _is_a_choice(name, bare):
        return word
    if is_assignment(bare):  # as in --from-literal=password=…
        return f"{name}={_named(bare, command, depth + 1) if depth < _DEPTH_LIMIT else TEXT}"
    mask = _after(name, bare, command) if word[0] == "-" else _mask_for(name, bare)
    return f"{name}={mask or _value(value, depth)}"


def _is_a_choice(option: str, value: str) -> bool:
    """Alone, `tracked48` could be a password. After `--service` it is not."""
    return bool(_CHOICE_OPTION.regex.fullmatch(option) and _CHOICE.regex.fullmatch(value))


def _value(word: str, depth: int) -> str:
    bare = unquote(word)
    quote = word[0] if bare != word else ""
    return f"{quote}{_plain(bare, depth)}{quote}"


def _plain(value: str, depth: int) -> str:
    """A value of which nothing else is known."""
    if len(value) < 3 or (value.isalpha() and value.islower()) or codes.is_reference(value):
        return value
    if len(value) > _VALUE_LIMIT or depth > _DEPTH_LIMIT or value.count("\n") > _MOST_LINES:
        return TEXT
    if (labelled := _LABELLED.regex.fullmatch(value)) and not codes.is_reference(labelled[3]):
        mask = _mask_for(labelled[2], labelled[3]) or MASK * labelled[1].endswith("/")
        if mask:
            return labelled[1] + mask
    if " " in value.strip():  # a sentence, a query, or a command for another shell
        value = redact(value)
        is_a_command = value[0].isalpha() and " -" in value
        return masked_line(value, depth + 1) if is_a_command else _without_codes(impersonal(value))
    value = impersonal(mask_patterns(value))
    if codes.is_location(value) or "<" in value:
        return value
    is_one_word = value[0] not in "{[" and not {"=", ":"} & {*value}
    return "<id>" if is_one_word and codes.looks_like_a_password(value) else _without_codes(value)


def _without_codes(text: str) -> str:
    words = re.split(r"[\s\"'=,:;&(){}\[\]]+", text)
    return strike_out(text, filter(codes.looks_like_a_password, set(words)), "<id>")
