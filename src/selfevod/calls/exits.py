"""Where a shell's exit code misleads: a "no" that is an answer, and a failure behind a 0."""

from selfevod.calls import activity, causes, tools
from selfevod.calls.branches import Branched
from selfevod.calls.command import Command, names, program_name, unquote
from selfevod.calls.errors import find_cause, is_complaint, shell_that_spoke
from selfevod.calls.output import BRIEF_OUTPUT, output_lines
from selfevod.calls.shell import parse

RULES = {
    "answered-no": Branched(
        r"nothing (?:added )?to commit|no changes added to commit|no crontab for|Config path not found"
        r"|No installed package found|Package\(s\) not found|no packages found matching|No such keg"
        r"|Could not find files for the given|no (?:matching )?process(?:es)? (?:found|belonging)"
        r"|No such process|No stash entries|no server running on|无文件要提交|没有 crontab"
        r"|Unit \S{1,80} could not be found|is not installed$",
        "commit|crontab|not found|package|keg|could not|process|stash|no server|提交|not installed",
    ),
    # With exit code 0, only a line that opens the way errors do is believed.
    "error-line": Branched(
        r"^(?:=+ )?\d{1,5} errors? in [\d.]{1,9}s|^(?:[a-z_]{1,30}\.){1,6}(?:exceptions|errors)\.\w{1,60}: "
        r"|^[\w.]{0,60}(?:Error|Exception)(?: \[\w{1,60}\])?:|^(?:ERROR[: ]|error[: \[])"
        r"|^(?:Traceback \(most|fatal:|npm (?:ERR!|error)|E: |FAIL(?:ED)?\b|panic:|curl: \(\d|Unknown \w)"
        r"|^(?:unknown (?:shorthand )?flag: |Cannot connect to the Docker daemon|the input device is not a TTY)"
        r"|^(?:BUILD FAILED|FAILURE: Build|\[INFO\] BUILD FAILURE|Error opening (?:in|out)put)"
        r"|^\S{1,200}:\d{1,6}:in .{1,400}\([\w:]{1,60}Error\)$"
        r"|^\S{1,200} exited with signal SIG"
        r"|^(?:致命[错錯][误誤]|[错錯][误誤][:：]|sudo[:：])|^(?:\(eval\):\d|make(?:\[\d\])?: \*\*\*|ERR_PNPM|│ Error: |CMake Error)"
        r"|^\S{1,200}[:(]\d{1,6}[:,]\d{1,4}\)?:? (?:- )?error\b"
        r"|^(?:=+ )?(?:Tests: {1,9})?[1-9]\d{0,5} failed|^.{0,80}\bfailed: \d{3} ",
        "",
        0,
    ),
    # A program may say this and go on, so it is believed only if it is all that was printed.
    "cannot": Branched(
        r"^(?:(?:Failed|Unable) to|Could not|Couldn't|Cannot) [a-z]|^(?:fatal error:|An error occurred) "
        r"|^Error (?:when|while|from|response|[a-z]{2,20}ing) ",
        "",
        0,
    ),
    "error-response": Branched(
        r"^\{.{0,200}\"(?:error|errors|errmsg)\" ?: ?+(?!null|false|\"\"|\[ ?\]|\{ ?\}|0|\"ok)"
        r"|^\{.{0,200}\"(?:ok|success)\" ?: ?false|^\{.{0,200}\"(?:status|code)\" ?: ?\"?[45]\d\d\b"
        r"|^\{ ?\"code\" ?: ?[1-9]\d{3,9} ?, ?\"msg|(?:^|<title>)[45]\d\d (?-i:[A-Z][a-z])"
    ),
}
# Exit codes.
_HIGHEST_ANSWER = 4  # of a program that answers a question by its exit code
_NOTHING_LISTENS, _TIME_IS_UP, _BROKEN_PIPE = 7, 124, 141
ANSWER_BY_EXIT_CODE = activity.SEARCHERS | names(
    "which where whereis type command hash test [ [[ diff cmp pgrep pidof pkill killall kill lsof "
    "printenv ping nc id get-command test-path get-process fuser mountpoint ls"
)
_STATE_QUERIES = names(
    "status is-active is-enabled is-failed diff grep outdated audit check-ignore config ls list "
    "show-ref merge-base has-session"
)
_SHOW_OTHERS_OUTPUT = names("log logs show diff view blame capture-pane history status")
_OPENING_LINES = 2
_OF_A_WORD = causes.BY_NAME["unknown-option"], causes.BY_NAME["unknown-field"]
_SHELLS = names("sh bash zsh fish (eval)")


def is_probe(line: str, lines: list[str], exit_code: int | None) -> bool:
    commands = parse(line)
    real = [command for command in commands if not command.is_incidental] or commands
    if not real:
        return False
    last = real[-1]
    cause, error, missing = find_cause(lines)
    if exit_code == _BROKEN_PIPE:
        return True
    if exit_code == _TIME_IS_UP:
        return "timeout" in last.prefix and not any(map(is_complaint, lines))
    if any(map(RULES["answered-no"].search, lines[-3:])):
        # An earlier command's real failure is not undone by the last one's "no".
        return _only_looks(last) or cause.nature not in (causes.LASTING, causes.OWNER)
    if cause.name == "path-missing":
        asked_if_there = error.startswith(("ls:", "stat:", "Get-ChildItem", "test:"))
        return asked_if_there or (last.program in activity.VIEWERS and "memory/" in error)
    if cause.name == "command-not-found":  # `x --version` asks whether x is installed
        ran = [command for command in commands if command.program == program_name(missing)]
        return bool(ran) and all(map(activity.asks_for_help, ran))
    if last.program in tools.FETCHERS and exit_code == _NOTHING_LISTENS:
        return not lines and ("localhost" in line or "127.0.0.1" in line)
    was_never_run = cause.name in causes.IN_THE_SYNTAX and shell_that_spoke(lines)
    if was_never_run or (exit_code or 1) > _HIGHEST_ANSWER:
        return False
    if cause.nature == causes.LASTING and len(lines) <= 3:  # it never got to ask its question
        return False
    is_turned_away = cause.nature in (causes.OWNER, causes.GUARD) or cause.name == "rate-limited"
    if is_turned_away and len(lines) <= 3 and last.action.endswith((" list", " ls")):
        return False  # to `auth status`, that would be an answer
    may_answer = [commands[-1], last] if lines else commands
    # A string of looks ends with the exit code of its last, though the others gave their answers.
    is_quiet = "2>/dev/null" in line or (len(real) > 1 and cause is causes.OTHER)
    has_answered = any(map(_answers_by_exit_code, may_answer)) or (is_quiet and _only_looks(last))
    return has_answered and not (
        _complains(commands, lines) or _says_only_that_it_cannot(commands, lines)
    )


def has_copied(line: str, lines: list[str], exit_code: int | None) -> bool:
    """Robocopy's exit code says what it found to do, and is a failure only from 8."""
    real = [command.program for command in parse(line) if not command.is_incidental]
    if real[-1:] != ["robocopy"] or exit_code not in range(1, 8):
        return False
    is_its_code = len(real) == 1 and not shell_that_spoke(lines)
    return is_its_code or any(text.startswith("ROBOCOPY ") for text in lines)


def _only_looks(command: Command) -> bool:
    return activity.of_command(command) == activity.LOOK


def _answers_by_exit_code(command: Command) -> bool:
    return command.program in ANSWER_BY_EXIT_CODE or not _STATE_QUERIES.isdisjoint(
        command.action.split()[1:]
    )


def _complains(commands: tuple[Command, ...], lines: list[str]) -> bool:
    """One of the commands speaks of an error of its own, as opposed to showing a file's text."""
    scripts = (command.action.split()[-1] for command in commands if command.is_interpreter)
    speakers = _SHELLS | {command.program for command in commands} | {*map(str.lower, scripts)}
    others = []
    for line in lines:
        before, colon, rest = line.replace("：", ":").partition(":")
        if not colon or (speaker := program_name(before.strip())) not in speakers:
            others.append(line)
        elif speaker != "which" and (
            is_complaint(rest) or find_cause([line])[0] is not causes.OTHER
        ):
            return True
    if all(c.is_incidental or c.program in activity.VIEWERS for c in commands):
        return False
    text = "\n".join(others)
    return "ErrorId" in text or bool(RULES["error-line"].first_in(others, text.lower()))


def _says_only_that_it_cannot(commands: tuple[Command, ...], lines: list[str]) -> bool:
    if len(lines) != 1 or any(
        _shows_text(c) and "status" not in c.action for c in commands if not c.piped
    ):
        return False
    if RULES["cannot"].search(lines[0]):
        return is_complaint(lines[0]) and "continuing" not in lines[0]
    return "was refused" in lines[0] and find_cause(lines)[0].name == "unreachable"


def hides_a_failure(line: str, output: str, exit_known: bool) -> bool:
    commands = parse(line)
    fetches = any(command.program in tools.FETCHERS for command in commands)
    if fetches and RULES["error-response"].search(" ".join(output[:600].split())):
        return True
    is_alone = exit_known and len(commands) < 2
    if is_alone and len(output) >= BRIEF_OUTPUT:
        return False
    lines = output_lines(output)
    if is_alone:
        lines = lines[:1] + lines[-1:]
    sources = [c for c in commands if not (c.piped or c.is_incidental)]
    is_one_pipeline = len(sources) == 1 and commands[-1].piped
    if is_one_pipeline and _refuses_a_word_of(sources[0], lines):
        return True
    if all(_shows_text(command) for command in commands if not command.is_incidental):
        # What a viewer prints is someone else's text, unless it is the viewer's own complaint.
        named = {command.program for command in commands}
        starts = (x.replace(":", " ").replace("：", " ").split(None, 6)[:6] for x in lines)
        lines = [
            x
            for x, start in zip(lines, starts, strict=True)
            if not named.isdisjoint(start) or _is_of_its_glob(x, line)
        ]
        if not lines or find_cause(lines)[0].nature != causes.LASTING:
            return False
    is_an_error = _complains(commands, lines) or (not is_alone and _is_theirs(commands, lines))
    is_an_error = is_an_error or (is_one_pipeline and _says_only_that_it_cannot(commands, lines))
    return is_an_error and not is_probe(line, lines, None)


def _refuses_a_word_of(command: Command, lines: list[str]) -> bool:
    """The output opens by calling one of its options or fields unknown."""
    opening = lines[:_OPENING_LINES]
    lowered = "\n".join(opening).lower()
    if command.program in activity.VIEWERS or not any(
        c.pattern.may_match(lowered) for c in _OF_A_WORD
    ):
        return False
    cause, error, word = find_cause(opening)
    found = cause.pattern.search(error)
    if found and error[: found.start()].rstrip()[-1:] not in ("", ":"):
        return False  # as in a commit's subject
    items = (item for arg in command.args for item in arg.lstrip("-").replace("=", ",").split(","))
    return cause in _OF_A_WORD and len(word) > 2 and word.lstrip("-") in items


def echoed_exit_code(line: str, output: str) -> int:
    """Of a lone command that `; echo "exit: $?"` follows. It is 0 if none was shown."""
    commands = parse(line) if "$?" in line else ()
    real = [command for command in commands if not command.is_incidental]
    if len(real) != 1 or commands[-1].program != "echo" or _answers_by_exit_code(real[0]):
        return 0
    before, is_asked, after = unquote(" ".join(commands[-1].args)).partition("$?")
    shown = output.rstrip().rpartition("\n")[2].removeprefix(before).removesuffix(after)
    is_a_code = is_asked and shown.isdecimal() and len(shown) < 4
    return int(shown) if is_a_code and commands[-1].joint == ";" else 0


def _is_theirs(commands: tuple[Command, ...], lines: list[str]) -> bool:
    """An error is known by its wording, though `| tail` has cut off the line that opens it."""
    text = "\n".join(lines).lower()
    return any(
        causes.BY_NAME[name].pattern.may_match(text)
        and any(command.is_one_of(givers) and not _only_looks(command) for command in commands)
        and find_cause(lines)[0].name == name
        for name, givers in causes.GIVEN_BY.items()
    )


def _is_of_its_glob(error: str, line: str) -> bool:
    _, found, glob = error.partition(": no matches found: ")
    return bool(found) and glob in line


def _shows_text(command: Command) -> bool:
    return (
        command.program in activity.VIEWERS
        or not _SHOW_OTHERS_OUTPUT.isdisjoint(command.action.split()[1:])
        or (
            any(word.strip("'\"").endswith(".log") for word in command.args if word[0] != ">")
            and command.program in ("ssh", "docker")
        )
    )
