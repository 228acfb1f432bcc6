"""Reduces a call to its shape: programs, options, keys and short values, and how each part went."""

import functools
import posixpath
import re
from collections.abc import Iterator
from itertools import islice, pairwise

from msgspec.structs import replace

from selfevod.calls import activity, exits, masking, roles, tools
from selfevod.calls.command import Command, names, unquote
from selfevod.calls.output import output_lines
from selfevod.calls.shell import parse
from selfevod.calls.traits import (
    CHANGE_FOLDER,
    GO_BACK,
    QUOTED,
    exported_by,
    folder_entered_by,
    folder_named_by,
    imports_of,
    letters_of,
    put_on_path,
    spelling_of,
    syntax_of,
    turned_off_in,
    unset_by,
    unset_for,
    variables_in,
)
from selfevod.detectors import calls
from selfevod.model.episode import (
    BY_XARGS,
    EMPTY,
    Argument,
    Invocation,
    Result,
    Sort,
    Trait,
)
from selfevod.model.task import Call, Outcome, identity
from selfevod.text.codes import MASK
from selfevod.text.personal import impersonal, without_home
from selfevod.text.placeholders import kind_of
from selfevod.text.secret_patterns import mask_patterns

MOST_COMMANDS = 12
_MOST_ARGUMENTS = 24
_VALUE_LIMIT = 240  # characters; a longer value could never be told
_PLAIN_WORD = re.compile(r"[A-Za-z][\w.:-]{0,30}", re.ASCII)
_REDIRECTION = re.compile(r"[&\d*]?>>?|<|<<<")
_WITH_A_SIGNED_VALUE = re.compile(r"-[a-zA-Z][+-]\d")  # as in `date -v-7d`
_A_LOG = re.compile(r"^\W?/(?:dev|tmp)/|\.log\W?$|^\$null|^nul$", re.IGNORECASE)
_BLANK = re.compile(r"\s")
_SHOWS_ERRORS = names("head tail tee cat select-object out-string")
_RESULTS = {Outcome.OK: Result.WORKED, Outcome.FAILED: Result.FAILED, Outcome.REFUSED: Result.REFUSED}  # fmt: skip
# Keys whose value picks a behaviour, as opposed to naming this task's data.
CHOICE_FIELD = re.compile(
    r"(?:action|kind|type|mode|profile|channel|format|lang|language|provider|model|method|host"
    r"|^target|sessiontarget|runtime|country|engine)$",
    re.IGNORECASE,
)


def of_call(call: Call, cwd: str, culprit: int | None = None) -> tuple[Invocation, ...]:
    """One for each of a shell's commands, in order. `culprit` is the place of the one that failed."""
    if call.tool != tools.SHELL:
        return (_of_tool(call, cwd),)
    commands = parse(call.command)
    shapes = _of_line(call.command, str(call.args.get("workdir") or ""), cwd)
    return tuple(
        replace(shape, result=_result(call, commands, at, culprit))
        for at, shape in enumerate(shapes)
    )


def _result(call: Call, commands: tuple[Command, ...], at: int, culprit: int | None) -> Result:
    command, later = commands[at], commands[at + 1 :]
    if call.outcome is Outcome.REFUSED:
        return Result.REFUSED
    if call.outcome is Outcome.FAILED:
        return Result.FAILED if at == culprit else Result.UNKNOWN
    if call.outcome is not Outcome.OK or command.joint in ("||", "if") or command.in_a_branch:
        return Result.UNKNOWN
    if all(other.joint == "&&" for other in later):
        return Result.WORKED
    if _waits_on_an_answer(commands, at):
        return Result.UNKNOWN
    # Its exit code is lost. It is believed only if an error of its own would have been seen.
    text = " ".join(command.args)
    filters = [c.program for c in later[: _pipeline_length(later)]]
    is_all_that_prints = all(c.piped or c is command or c.program == "cd" for c in commands)
    may_print_errors = "2>&1" in text or activity.of_command(command) == activity.TEST
    is_hidden = (
        ("/dev/null" in text and not (is_all_that_prints and output_lines(call.output)))
        or any(other.joint in ("||", "&") for other in later[: len(filters) + 1])
        or (may_print_errors and not _SHOWS_ERRORS.issuperset(filters))
    )
    return Result.UNKNOWN if is_hidden else Result.WORKED


def _waits_on_an_answer(commands: tuple[Command, ...], at: int) -> bool:
    """As in `which rg && rg x; ls`, where a "no" skips it and prints nothing."""
    while at and commands[at].joint in ("&&", "|"):
        at -= 1
        if commands[at + 1].joint == "&&" and commands[at].program in exits.ANSWER_BY_EXIT_CODE:
            return True
    return False


def _pipeline_length(later: tuple[Command, ...]) -> int:
    return next((at for at, command in enumerate(later) if not command.piped), len(later))


@functools.lru_cache(maxsize=256)
def _of_line(line: str, workdir: str, cwd: str) -> tuple[Invocation, ...]:
    commands = parse(line)[:MOST_COMMANDS]
    syntax = [Trait(Sort.SYNTAX, name) for name in syntax_of(commands)]
    folders = {0: _value(workdir, cwd)}  # of the shell, and of each subshell that has moved
    left: list[str] = []  # the folders that it may go back to
    set_up: list[Trait] = []  # by the commands before it
    found = []
    for at, command in enumerate(commands):
        folder = folders.get(command.subshell, folders[0])
        cut = command.words[: 2 * _MOST_ARGUMENTS]
        typed = command.with_words([relative(word[:4000], cwd) for word in cut])
        words = typed.with_words(masking.masked_words(typed, commands[at + 1 : at + 2]))
        pairs = list(zip(typed.words, words.words, strict=True))[-len(words.args) :]
        arguments = (
            tuple(_arguments(pairs, command.document))[:_MOST_ARGUMENTS] if words.args else ()
        )
        named = unquote(folder_named_by(words))
        runs_in = _moved(folder, folder_named_by(command), _value(named, cwd)) if named else folder
        place = [Trait(Sort.FOLDER, runs_in)] if runs_in not in ("", ".") else []
        traits = [*_traits(words, arguments), *_imports(command), *set_up, *place, *syntax]
        found.append(
            Invocation(
                words.program,
                Result.UNKNOWN,
                tuple(words.action.split()[1:]),
                tuple(dict.fromkeys(traits)),
                arguments,
                activity=activity.of_command(command),
                piped=command.piped,
                redirection=_redirection(words),
            )
        )
        target = arguments[0].value if arguments else ""
        if command.program in GO_BACK or command.words == ["cd", "-"]:
            folders[command.subshell] = left.pop() if left else folder
        elif command.program in CHANGE_FOLDER:
            left.append(folder)
            entered = target or _name_of_a_folder(unquote(folder_entered_by(typed)), cwd)
            folders[command.subshell] = _moved(folder, folder_entered_by(command), entered)
        elif command.program in ("source", "."):
            # A script that was given arguments is not named: alone, it may do less.
            set_up.append(Trait(Sort.SOURCED, "" if arguments[1:] else target))
            set_up += [Trait(Sort.BY_DOT)] if command.program == "." else []
        elif "activate" in command.args[:1]:  # as conda does, with no script to name
            set_up.append(Trait(Sort.SOURCED))
        elif file := exported_by(command):
            set_up += [Trait(Sort.SOURCED, _value(file, cwd)), BY_XARGS]
        elif command.program in ("export", "set", ""):
            set_up += _variables(words.words)
            set_up += [Trait(Sort.EXPORTS_ALL)] if command.words == ["set", "-a"] else []
        elif command.program.startswith("$env:"):  # with spaces round its `=`
            set_up += _variables(["".join(words.words[:3])])
        else:
            set_up += [Trait(Sort.UNSET, name) for name in unset_by(words)]
    return tuple(found)


def _redirection(masked: Command) -> str:
    """A name with a space in it may be prose, as an argument may."""
    return " ".join(
        f"{arrow} {'<file>' if _BLANK.search(target) else target}"
        for arrow, target in pairwise(masked.args)
        if arrow in ("<", ">", ">>") and not _A_LOG.search(target)
    )[:_VALUE_LIMIT]


def _name_of_a_folder(text: str, cwd: str) -> str:
    """For one in Chinese or with a space, which as an argument is taken for prose."""
    is_half_a_home = text.startswith("~ ")  # the rest of its owner's name follows
    return "" if "$(" in text or is_half_a_home else _value(text, cwd)


def _moved(folder: str, typed: str, target: str) -> str:
    """`target` is what was typed, made relative to the project."""
    path = unquote(typed)
    is_within = folder not in ("", ".") and path[:1] not in "/~$" and ":" not in path
    return posixpath.normpath(f"{folder}/{target}") if is_within else target


def relative(text: str, cwd: str) -> str:
    if len(cwd) > 1 and cwd in text:
        text = re.sub(re.escape(cwd) + r"[/\\](?=[^\s'\"])", "", text)
        text = re.sub(re.escape(cwd) + r"[/\\]?(?![^\s'\"])", ".", text)
    return without_home(text)


def _value(text: str, cwd: str) -> str:
    return masking.masked_field("", relative(text[:_VALUE_LIMIT], cwd)).rstrip("/")


def _arguments(words: list[tuple[str, str]], document: str) -> Iterator[Argument]:
    """Each word comes as it was typed, and as it may be kept."""
    redirects = False
    for typed, word in words:
        is_its_target, redirects = (
            redirects,
            word[-1:] in "<>" and bool(_REDIRECTION.fullmatch(word)),
        )
        if redirects or is_its_target or ">&" in word[:3]:
            continue
        name, has_value, value = word.partition("=")
        if word.startswith("<<"):
            yield Argument("", "input", digest=identity(document)[:8])
        elif len(word) < 2 or word[0] != "-" or not name.isprintable() or " " in name:
            yield _argument("", _unquoted(typed), _unquoted(word))
        elif has_value:
            yield _argument(name[:60], _unquoted(typed.partition("=")[2]), _unquoted(value))
        elif word != typed or _WITH_A_SIGNED_VALUE.match(word):  # its value is joined to it
            yield Argument(word[:2])
            yield _argument("", typed[2:], word[2:])
        else:
            yield Argument(name[:60])


def _unquoted(word: str) -> str:
    is_quoted = "'" in word or '"' in word
    return QUOTED.regex.sub(lambda quoted: quoted[0][1:-1], word) if is_quoted else word


def _argument(name: str, value: object, kept: str) -> Argument:
    """What may not be kept of a value can still be compared, by its digest."""
    digest = identity(value)[:8] if kept != str(value) else ""
    if not isinstance(value, str):
        shape = "flag" if isinstance(value, bool) or value is None else "number"
        return Argument(name, shape, "" if digest else kept.lower()[:40], digest)
    shape = "secret" if MASK in kept else kind_of(value) or ("word" if value else "empty")
    shape = "word" if shape == "number" and name[:1].isalpha() else shape  # a tool's "36" is not 36
    is_prose = bool(_BLANK.search(value)) or not (value.isascii() or shape in ("path", "file"))
    if is_prose or len(value) > _VALUE_LIMIT or kept in (roles.TEXT, roles.SCRIPT):
        return Argument(name, "url" if shape == "url" else "text", digest=identity(value)[:8])
    return Argument(name, shape, kept, digest)


def _traits(command: Command, arguments: tuple[Argument, ...]) -> Iterator[Trait]:
    for argument in arguments:
        name = argument.name
        if name:
            yield Trait(Sort.OPTION, name)
        if letters := letters_of(name):
            yield from (Trait(Sort.OPTION, letter) for letter in letters)
        elif argument.shape == "empty":
            yield Trait(Sort.WORD, "''")
        elif argument.shape == "word":  # a list of fields has several
            words = argument.value.split(",")[:_MOST_ARGUMENTS]
            yield from (Trait(Sort.WORD, word) for word in words if _PLAIN_WORD.fullmatch(word))
    yield from (Trait(Sort.WRAPPER, wrapper) for wrapper in command.wrappers)
    yield from _variables(command.prefix)
    yield from (Trait(Sort.UNSET, name) for name in unset_for(command))
    if spelling := spelling_of(command):
        yield Trait(Sort.SPELLING, spelling[:_VALUE_LIMIT])
    if activity.asks_for_help(command):
        yield Trait(Sort.HELP)


def _variables(words: list[str]) -> list[Trait]:
    variables = [Trait(Sort.VARIABLE, name) for name in variables_in(words)]
    variables += [Trait(Sort.CHOICE, name, off or EMPTY) for name, off in turned_off_in(words)]
    return variables + [Trait(Sort.SEARCHED, folder) for folder in put_on_path(words)]


def _imports(command: Command) -> list[Trait]:
    modules = imports_of(command)[:_MOST_ARGUMENTS]
    return [Trait(Sort.IMPORT, mask_patterns(module)[:40]) for module in modules]


def _of_tool(call: Call, cwd: str) -> Invocation:
    args = dict(call.args)
    if call.tool == tools.EDIT:  # its text only has to be told from another edit's
        args["text"] = f"of digest {identity(args.get('text'))[:8]}"
    arguments = tuple(
        _field(key, value, cwd) for key, value in islice(calls.leaves(args), _MOST_ARGUMENTS)
    )
    traits = [trait for argument in arguments for trait in _of_field(call.tool, argument)]
    return Invocation(
        mask_patterns(call.tool)[:80],
        _RESULTS.get(call.outcome, Result.UNKNOWN),
        tuple(a.value for a in arguments if a.name == "action" and a.value),
        tuple(dict.fromkeys(traits)),
        arguments,
        is_tool=True,
        activity=activity.of_tool(call.tool, call.args),
    )


@functools.lru_cache(maxsize=1024)
def _of_field(tool: str, argument: Argument) -> list[Trait]:
    name, value = argument.name, argument.value
    parents = (name[: dot.start()] for dot in re.finditer(r"[.\[]", name))
    traits = [Trait(Sort.OPTION, key) for key in (*parents, name)]
    traits.append(Trait(Sort.SHAPE, name, argument.shape))
    if argument.shape == "word" and CHOICE_FIELD.search(name) and _PLAIN_WORD.fullmatch(value):
        traits.append(Trait(Sort.CHOICE, name, value))
    if tool == tools.READ and name == "path":
        traits.append(Trait(Sort.PATH, value))
    return traits


def _field(key: str, value: object, cwd: str) -> Argument:
    value = relative(value[:2000], cwd) if isinstance(value, str) else value
    is_a_flag = isinstance(value, bool) or value is None
    kept = str(value) if is_a_flag else masking.masked_field(key.removesuffix("[]"), str(value))
    return _argument(impersonal(mask_patterns(key))[:80], value, kept)
