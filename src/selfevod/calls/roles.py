"""Tells the part that a value plays in a call, from its name or its place, as the mask that it needs."""

from collections.abc import Iterator

from selfevod.calls.command import FILTERS, SCAFFOLDING, Command, names, unquote, unversioned
from selfevod.text import codes
from selfevod.text.codes import MASK
from selfevod.text.lazy import Pattern
from selfevod.text.memo import once_for_short_texts

TEXT, SCRIPT, ACCOUNT = "<text>", "<script>", "<account>"

# The names of options, variables and keys, by what their values are.
_PASSWORD_NAME = Pattern(
    r"(?:(?<!by)(?<!com)pass(?:word|wd|phrase|code)?|pwd|psk|secret|(?:^|[^a-z])(?:[uo]?pw|pin|otp|cvv)"
    r"|pass(?:in|out)|(?:pin|auth|access|door|alarm|security)[-_]?code|(?:open|unlock|(?:de|en)crypt)[-_]?with|密[码碼]|口令)(?:[-_.]?(?:\d|new|old|value|string|confirm\w{0,6}))?$"
)
_KEY_NAME = Pattern(
    r"(?:token|(?:api|access|secret|private|app|auth|license|master|account|encryption|signing)[-_.]?key(?:[-_]?id)?"
    r"|credentials?|cookies?|authorization|(?:^|[^a-z])(?:auth|bearer|creds|pat|ak|sk|dsn|webhook)|密[钥鑰]|金鑰)$"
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
_SETTING_OPTION = Pattern(
    r"--(?:[a-z]{1,20}-)?(?:env|environment|profile|stage|target|branch|tag|version|namespace|project"
    r"|host|port|db|database|table|bucket|queue|name|lang|timeout|limit|since|until|date|month|year)"
)
_CHOICE = Pattern(r"[a-z]{1,20}[-_]?\d{1,4}[a-z]{0,2}", flags=0)
# A command that sets or checks a password takes it last.
_TAKES_A_PASSWORD = Pattern(
    r"passw|passphrase|(?:add|create|new|authenticate)[-_]?user|user[-_]?(?:add|create)|log-?in$|sign-?in$"
    r"|securestring|airportnetwork|authtoken|^unlock|^unseal|^auth$|^(?:net|alias|secrets?)$"
)
_NEED_NO_USER, _NEEDS_NO_USER = (
    names("vault bw redis-cli source ."),
    Pattern(r"(?:string|token|unseal)$"),
)
_TYPES = names(
    "type fill send-keys sendkeys keystroke sendline send_keys type-text type_text paste"
)
# What these programs take in a word of this shape.
_GIVEN_AWAY = {
    **dict.fromkeys(("ssh", "mosh", "sftp", "ssh-copy-id"), (Pattern(r"(?!git@)[\w.-]{1,64}@[a-z]"), ACCOUNT)),
    "cliclick": (Pattern(r"[\"']?t:"), TEXT),
}  # fmt: skip
# One-letter options for a password. Most programs that have one use -p or -P.
_PASSWORD_LETTERS = {
    **dict.fromkeys(("redis-cli", "valkey-cli", "http", "https", "xh"), "a"),
    **dict.fromkeys(("ldapsearch", "ldapadd", "ldapmodify", "ldapwhoami", "security"), "wp"),
    **dict.fromkeys(("snmpwalk", "snmpget", "snmpset"), "cAX"),
    **dict.fromkeys(("openssl", "ossutil", "sslocal", "ss-local"), "kK"),
    "ssh-keygen": "NP",
    "ldappasswd": "wsa",
    **dict.fromkeys(("steghide", "yt-dlp", "youtube-dl"), "p"),
}
_USE_P_OTHERWISE = names(
    "mkdir cp mv ssh scp rsync sftp git cargo tsc pytest grep rg ps patch sed perl find tar netstat ss "
    "lsof nmap tmux make xargs install journalctl psql pg_dump pg_restore createdb conda mamba gh npm "
    "npx pnpm yarn node go mvn gradle kubectl helm docker podman docker-compose pip uv claude wget du "
    "df ls diff read type mktemp adb dotnet serverless hugo jekyll nc cmake python"
)
_FAMILIAR = _USE_P_OTHERWISE | FILTERS | SCAFFOLDING | names("curl jq rm which systemctl apt brew")
_SUBCOMMANDS_TOO = names("secret token auth pass credentials account mail email")
_LETTERS_OF_ONE_CASE = Pattern(r"[a-z]{16,}|[A-Z]{16,}", flags=0)
_A_FILE = Pattern(
    r"(?u:[\w./\\:~()（）-]{1,200}|[\w ./~-]{1,200}/[\w .-]{1,100})\.[a-z][a-z\d]{1,4}", flags=0
)
_PORT = Pattern(r"\d{1,5}(?::\d{1,5}){0,2}")
_INLINE_SCRIPT = names("-c -e --eval -Command -command -r")
_SHELLS = names("bash sh zsh")
_USER_AND_PASSWORD = Pattern(r"(?P<user>[\w.@\\/-]{0,80}[:%,])(?!//|\d{1,5}$).+")
_USER_OPTION = Pattern(r"-[a-zA-Z]{0,4}[uU]|--(?:proxy-)?user|--?(?:basic|login)", flags=0)
_REDIRECTION = Pattern(r"[&\d*]?>>?|<|\d?[<>]&[\d-]")


def by_place(command: Command, following: tuple[Command, ...]) -> Iterator[tuple[int, str]]:
    """The arguments that the command as a whole gives away, each with its mask."""
    args = command.args
    if given_away := _GIVEN_AWAY.get(command.program):
        pattern, mask = given_away
        yield from ((at, mask) for at, word in enumerate(args) if pattern.regex.match(word))
    prints = command.program in ("echo", "printf", "write-output")
    has_no_script_file = command.is_interpreter and " " not in command.action
    types = not _TYPES.isdisjoint(args) or args[1:3] == ["input", "text"]
    takes_a_password = any(map(_takes_a_password, (command.program, *args[:3])))
    if not (prints or has_no_script_file or types or takes_a_password):
        return
    redirections = {at for at, word in enumerate(args) if _is_a_redirection(word)}
    operands = [
        at
        for at, word in enumerate(args)
        if word[0] != "-" and at not in redirections and at - 1 not in redirections
    ]
    if prints:
        is_read = any(c.piped and c.program not in FILTERS - {"tee"} for c in following)
        if is_read or ">" in args or ">>" in args:
            yield from ((at, TEXT) for at in operands)
    if has_no_script_file and command.program not in _SHELLS:
        yield from ((at, SCRIPT) for at in operands if at and args[at - 1] in _INLINE_SCRIPT)
    typing = next((at for at in operands[:4] if args[at] in _TYPES), None)
    if typing is not None or args[1:3] == ["input", "text"]:
        typed = [at for at in operands if at > (typing or 0) and args[at] not in ("Enter", "C-m")]
        # The last may only be the value of an option that comes after the text.
        texts = [at for at in typed if args[at - 1][:2] != "--"]
        yield from ((at, TEXT) for at in {*texts[-1:], *typed[-1:]})
    yield from ((at, MASK) for at in _password_given_last(command, operands))


def _is_a_redirection(word: str) -> bool:
    return ("<" in word or ">" in word) and bool(_REDIRECTION.regex.fullmatch(word))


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


@once_for_short_texts
def _takes_a_password(word: str) -> bool:
    is_a_name = word.replace("-", "").replace("_", "").removesuffix(".sh").isalpha()
    return is_a_name and not word.startswith("--") and bool(_TAKES_A_PASSWORD.search(word))


def by_word_before(before: str, value: str, command: Command) -> str:
    """The mask for a word that the one before it gives away."""
    if before == "<<<":
        return TEXT
    if not value or value[0] in "-<>" or "=" in before or _is_a_redirection(value):
        return ""
    if before[:1] != "-":
        # `kubectl get secret db` and `gh auth status` name no secret, and `set api_key x` does.
        is_a_label = before != command.words[0] and before.lower() not in _SUBCOMMANDS_TOO
        return by_name(before, value) if is_a_label and not (" " in before or "/" in before) else ""
    if _USER_OPTION.regex.fullmatch(before):
        pair = _USER_AND_PASSWORD.regex.fullmatch(value)
        is_given = pair and not codes.is_reference(value[len(pair["user"]) :])
        return f"{pair['user']}{MASK}" if pair and is_given else ""
    if len(before) == 2:
        return MASK if _is_a_password_option(before[1], value, command) else ""
    return TEXT if _MESSAGE_OPTION.regex.fullmatch(before) else by_name(before.lstrip("-"), value)


def _is_a_password_option(letter: str, value: str, command: Command) -> bool:
    program = unversioned(command.program)
    if program in _PASSWORD_LETTERS:
        return letter in _PASSWORD_LETTERS[program]
    logs_in = "login" in command.args or _runs(command, "sshpass", "mysql", "mariadb")
    if letter not in "pP" or (program in _USE_P_OTHERWISE and not logs_in):
        return letter == "a" and _runs(command, "redis-cli")
    is_a_port = _PORT.regex.fullmatch(value) and not (letter == "p" and logs_in)
    return not (is_a_port or codes.is_location(value))


def joins_its_password(letter: str, command: Command) -> bool:
    return letter == "p" and _runs(command, "mysql", "mariadb", "7z", "unrar", "rar")


def _runs(command: Command, *programs: str) -> bool:
    """Itself, or through a runner such as `docker exec`."""
    return any(word.startswith(programs) for word in (command.program, *command.args))


def by_name(name: str, value: str) -> str:
    """By the name of the option, variable or key that has the value."""
    if value.lower() in ("true", "false", "yes", "no", "none", "null", "0", "1"):
        return ""
    names_a_password, names_a_key, names_an_account = _meanings_of(name)
    # A short number is a status, and anything but a number may be a program's text.
    if names_a_password or (name.lower() == "code" and value.isdigit() and len(value) > 3):
        return MASK
    # A plain `key` is as often a key of the keyboard, or of a table.
    is_a_key = name.lower().endswith("key") and value.isalnum() and not value[3:].isalpha()
    is_a_key |= name == "key" and bool(_LETTERS_OF_ONE_CASE.regex.fullmatch(value))
    if names_a_key or (is_a_key and len(value) > 5):
        return "" if codes.is_location(value) and "://" not in value else MASK
    return ACCOUNT if names_an_account else ""


@once_for_short_texts
def _meanings_of(name: str) -> tuple[bool, bool, bool]:
    is_a_password = bool(_PASSWORD_NAME.search(name)) and name not in ("PWD", "OLDPWD")
    return is_a_password, bool(_KEY_NAME.search(name)), bool(_ACCOUNT_NAME.search(name))


def is_a_choice(option: str, value: str) -> bool:
    """Alone, `tracked48` could be a password. After `--service` it is not."""
    return option.startswith("--") and bool(
        _CHOICE_OPTION.regex.fullmatch(option) and _CHOICE.regex.fullmatch(value)
    )


def names_a_setting(option: str) -> bool:
    return bool(_CHOICE_OPTION.regex.fullmatch(option) or _SETTING_OPTION.regex.fullmatch(option))


def is_familiar(command: Command) -> bool:
    """The ways in which it takes a password, if any, are all listed here."""
    if command.is_interpreter:
        return " " not in command.action or "-m" in command.args[:1]
    return unversioned(command.program) in _FAMILIAR


@once_for_short_texts
def is_typed(key: str) -> bool:
    """Whether a tool's key holds text that is typed or sent."""
    return bool(_TYPED_NAME.search(key))


def holds_prose(key: str, value: str) -> bool:
    """In a command, the same key with one plain word is as often a setting."""
    is_prose = " " in value.strip() or not value.isascii()
    return is_prose and is_typed(key.lstrip("-")) and not is_a_file(value)


def is_a_file(value: str) -> bool:
    """Its name may be as long as prose, in Chinese."""
    return bool(_A_FILE.regex.fullmatch(value))
