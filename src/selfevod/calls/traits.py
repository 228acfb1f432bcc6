"""What can be seen of a command without its values. The ledger and the guard both go by these."""

import re
from itertools import takewhile

from selfevod.calls.command import (
    CALL_OPERATOR,
    Command,
    base_name,
    is_assignment,
    unquote,
    unversioned,
)
from selfevod.text.lazy import Pattern
from selfevod.text.memo import once_for_short_texts

QUOTED = Pattern(r"'[^']*'|\"[^\"]*\"")
# Not an indented one, which may be inside a `try`.
_IMPORT = Pattern(r"(?:^|[;\"'])[ \t]?(?:import|from) ([A-Za-z_]\w{0,40})", flags=re.MULTILINE)
# What some shell lacks or takes for something else, as it looks in a word less its quoted parts.
_SYNTAX = {
    "array": Pattern(r"^\w{1,60}\+?=\(", flags=0),
    "process-substitution": Pattern(r"^[<>]\(", flags=0),
    "here-string": Pattern(r"^<<<", flags=0),
    "heredoc": Pattern(r"^<<\w", flags=0),
    "null-device": Pattern(r"^/dev/null$", flags=0),
    "bare-url": Pattern(r"^(?:https?://.{0,2000}[(?*\[]|[\w./-]{1,300}\?\w{1,40}=)", flags=0),
    "bare-pattern": Pattern(r"^--?[\w-]{1,30}=.{0,200}[*?]", flags=0),
    "bare-brackets": Pattern(r"^(?u:[\w./@()-]{1,200})\[(?!\w-\w)[\w,.-]{1,60}\]", flags=0),
}
# In single quotes these are left to another shell, as in the remedy `bash -c '…'`.
_EXPANSIONS = {
    "substring": Pattern(r"\$\{\w{1,60}(?:: ?-?\d|/)", flags=0),
    "case-change": Pattern(r"\$\{\w{1,60}[,^]", flags=0),
}
_IN_ANY_QUOTES = {
    "quoted-url": Pattern(
        r"^[\"'](?:https?://[^\"']{0,2000}[(?*\[]|[\w./-]{1,300}\?\w{1,40}=)", flags=0
    ),
    "quoted-pattern": Pattern(r"^--?[\w-]{1,30}=[\"'].{0,200}[*?]", flags=0),
    "quoted-brackets": Pattern(r"^[\"'](?u:[\w./@()-]{1,200})\[[\w,.-]{1,60}\]", flags=0),
}
_PATH_ENTRY = Pattern(r"(?:\b[A-Za-z]:(?=/))?[^:]+", flags=0)
_MAY_HAVE_SYNTAX = Pattern(r"[(<?*\[{]|/dev/null", flags=0)
_UNSET = Pattern(r"(?<!\S)(?:-u ?|--unset[ =])(\w+)", flags=0)
_LESS_COMMENTS = r"grep -E?vE? [\"']?\^(?:\\s\*)?#[\"']?"
_WHOLE_FILE = Pattern(
    rf"\$\((?:cat|xargs <|{_LESS_COMMENTS}) ?([\w.~/-]{{1,120}})(?: ?\| ?{_LESS_COMMENTS})?(?: ?\| ?xargs)? ?\)"
)
_NOTHING = ("''", '""', "$null")
_OFF = ("0", "false", "off", "no")
CHANGE_FOLDER = ("cd", "pushd", "set-location", "push-location")
GO_BACK = ("popd", "pop-location")
# Of PowerShell's, which an example has to repeat.
BY_CALL_OPERATOR, BY_ENV_DRIVE = "call-operator", "env-drive"
NAME_A_FOLDER = {"git": "-C", "make": "-C", "pnpm": "-C", "npm": "--prefix", "yarn": "--cwd"}


def syntax_of(commands: tuple[Command, ...]) -> list[str]:
    found = [command.joint for command in commands if command.joint in ("&&", "||", ";")]
    for word in (w for c in commands for w in c.words if _MAY_HAVE_SYNTAX.regex.search(w)):
        found += _syntax_in(word[:4000])
    for command in commands:
        first = command.words[0]
        uses_the_drive = first.startswith("$env:") or (first != "unset" and unset_by(command))
        found += [BY_CALL_OPERATOR] if first == CALL_OPERATOR else []
        found += [BY_ENV_DRIVE] if uses_the_drive else []
    return list(dict.fromkeys(found))


@once_for_short_texts
def _syntax_in(word: str) -> list[str]:
    bare = QUOTED.regex.sub("", word)
    found = [name for name, pattern in _SYNTAX.items() if pattern.regex.match(bare)]
    expanded = QUOTED.regex.sub(lambda quoted: quoted[0] * (quoted[0][0] == '"'), word)
    found += [name for name, pattern in _EXPANSIONS.items() if pattern.regex.search(expanded)]
    return found + [name for name, pattern in _IN_ANY_QUOTES.items() if pattern.regex.search(word)]


def imports_of(command: Command) -> list[str]:
    if unversioned(command.program) not in ("python", "py"):
        return []
    modules = _IMPORT.regex.findall("\n".join([*command.args, command.document])[:4000])
    return modules + (command.args[1:2] if command.args[:1] == ["-m"] else [])


def variables_in(words: list[str]) -> list[str]:
    bare = map(unquote, words)  # as in cmd's `set "NAME=value"`
    assigned = (word.removeprefix("$env:") for word in bare if is_assignment(word))
    return [word.partition("=")[0][:60] for word in assigned]


def turned_off_in(words: list[str]) -> list[tuple[str, str]]:
    """Each variable with its value, without which "set it" would mean the opposite."""
    found = []
    for word in filter(is_assignment, map(unquote, words)):
        (name,), typed = variables_in([word]), word.partition("=")[2]
        if unquote(typed).lower() in _OFF:
            found.append((name, unquote(typed)))
        # In PowerShell, what follows a bare `=` is an expression.
        elif typed in _NOTHING or not (typed or word.startswith("$env:")):
            found.append((name, ""))
    return found


def exported_by(command: Command) -> str:
    """The file in `export $(cat .env | xargs)`, if all of it is taken."""
    is_an_export = command.program == "export" and len(command.args) == 1
    found = (
        _WHOLE_FILE.regex.fullmatch(command.args[0])
        if is_an_export and "$(" in command.args[0]
        else None
    )
    return found[1] if found else ""


def unset_by(command: Command) -> list[str]:
    """For the rest of its line."""
    if command.program == "unset" and "-f" not in command.args:
        found = command.args
    elif command.program == "remove-item":
        items = (item for word in command.args for item in unquote(word).split(","))
        found = [item[4:].lstrip("\\/") for item in items if item.lower().startswith("env:")]
    else:
        found = []
    return [name[:60] for name in found if name.isidentifier()]


def unset_for(command: Command) -> list[str]:
    """By `env`, for it alone. An empty name stands for any other option, such as `-i`."""
    start = next((at for at, word in enumerate(command.prefix) if base_name(word) == "env"), None)
    if start is None:
        return []
    own = " ".join(takewhile(lambda word: not is_assignment(word), command.prefix[start + 1 :]))
    has_more = "-" in _UNSET.regex.sub("", own)
    return [name[:60] for name in _UNSET.regex.findall(own)] + [""] * has_more


def put_on_path(words: list[str]) -> list[str]:
    """The folders that are added to those that PATH has."""
    values = (unquote(word[5:400]) for word in words if word.startswith("PATH=") and "$" in word)
    parts = (part for value in values for part in _PATH_ENTRY.regex.findall(value))
    return [part for part in parts if "/" in part][:3]


def spelling_of(command: Command) -> str:
    """The path by which its program was given, if it was."""
    word = unquote(command.words[len(command.prefix)]) if command.program else ""
    return word if "/" in word or "\\" in word or word.endswith(".exe") else ""


def letters_of(option: str) -> list[str]:
    """-oP may be -o and -P."""
    is_a_cluster = 2 < len(option) < 8 and option[1:].isalpha()
    return [f"-{letter}" for letter in option[1:]] if is_a_cluster else []


def folder_entered_by(command: Command) -> str:
    """Of a command in `CHANGE_FOLDER`."""
    args = command.args[command.args[1:] != [] and command.args[0].lower() == "/d" :]  # of cmd
    return next((word for word in args if word == "-" or word[0] != "-"), "")


def folder_named_by(command: Command) -> str:
    """As in `make -C site`, which is `cd site && make`."""
    option, args = NAME_A_FOLDER.get(command.program), command.args
    is_global = "-g" in args  # then npm's prefix is where it installs to
    return args[args.index(option) + 1] if option in args[:-1] and not is_global else ""
