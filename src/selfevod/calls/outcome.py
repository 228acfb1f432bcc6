"""Decides whether a call really failed. A host's mark is wrong in both directions."""

from selfevod.calls import activity, causes, tools
from selfevod.calls.command import Command, names, program_name
from selfevod.calls.errors import find_cause, is_complaint, output_lines
from selfevod.calls.shell import parse
from selfevod.text.lazy import Pattern

OK, FAILED, PROBE, REFUSED, CANCELLED = "ok", "failed", "probe", "refused", "cancelled"

RULES = {
    "refused": Pattern(
        r"^(?:exec |tool (?:call |use )?)denied|user (?:denied|rejected|declined|doesn't want)"
        r"|(?:denied|rejected|blocked|declined|forbidden) by (?:the )?(?:user|owner|policy|plugin|hook|a )"
        r"|approval (?:is )?(?:required|timed out|policy|denied)|(?:requires?|needs?) approval"
        r"|requested permissions to|Permission to use .{1,400} denied|用户(?:已)?拒绝"
        r"|elevated is not available|is not allowed for \w",
        "denied|rejected|declined|doesn't want|blocked|forbidden|approval|permission|拒绝|elevated"
        "|not allowed",
    ),
    "cancelled": Pattern(
        r"(?:aborted|cancell?ed|interrupted) by (?:the )?user|^(?:Command |Operation )?(?:aborted|cancell?ed)\.?$"
        r"|Skipped due to queued|Cancelled: parallel|Sibling tool call errored|missing tool result in"
        r"|^(?:tool )?(?:call|execution) (?:was )?(?:cancell?ed|aborted|skipped)|用户(?:已)?(?:取消|中断)",
        "abort|cancel|interrupt|skipped|sibling|missing tool|用户",
    ),
    "answered-no": Pattern(
        r"nothing (?:added )?to commit|no changes added to commit|no crontab for|Config path not found"
        r"|No installed package found|Package\(s\) not found|no packages found matching|No such keg"
        r"|Could not find files for the given|no (?:matching )?process(?:es)? (?:found|belonging)"
        r"|No such process|No stash entries|no server running on|无文件要提交|没有 crontab"
        r"|Unit \S{1,80} could not be found|is not installed$",
        "commit|crontab|not found|package|keg|could not|process|stash|no server|提交|not installed",
    ),
    "optional-file": Pattern(
        r"memory[/\\]|(?:^|[/\\])(?-i:[A-Z]{4,12}(?:_[A-Z]{2,12})?\.md)(?<!SKILL\.md)(?<!README\.md)$"
        r"|\.learnings[/\\]"
    ),
    # With exit code 0, only a line that opens the way errors do is believed.
    "error-line": Pattern(
        r"^(?:=+ )?\d{1,5} errors? in [\d.]{1,9}s|^(?:[a-z_]{1,30}\.){1,6}(?:exceptions|errors)\.\w{1,60}: |"
        r"^(?:Traceback \(most|(?:[\w.]{1,60})?(?:Error|Exception)(?: \[\w{1,60}\])?:|ERROR[: ]|error[: \[]"
        r"|fatal:|npm (?:ERR!|error)|E: |FAIL(?:ED)?\b|panic:|curl: \(\d|Unknown \w{1,12}|致命错误|错误[:：]"
        r"|\(eval\):\d|make(?:\[\d\])?: \*\*\*|sudo[:：]|ERR_PNPM|\S{1,200}[:(]\d{1,6}[:,]\d{1,4}\)?:? (?:- )?error\b"
        r"|(?:=+ )?(?:Tests: {1,9})?[1-9]\d{0,5} failed|.{0,80}\bfailed: \d{3} )",
        "",
        0,
    ),
    "error-response": Pattern(
        r"^\{.{0,200}\"(?:error|errors|errmsg)\" ?: ?+(?!null|false|\"\"|\[ ?\]|\{ ?\}|0|\"ok)"
        r"|^\{.{0,200}\"(?:ok|success)\" ?: ?false|^\{.{0,200}\"(?:status|code)\" ?: ?\"?[45]\d\d\b"
        r"|^\{ ?\"code\" ?: ?[1-9]\d{3,9} ?, ?\"msg|(?:^|<title>)[45]\d\d (?-i:[A-Z][a-z])"
    ),
}
# Exit codes.
_HIGHEST_ANSWER = 4  # of a program that answers a question by its exit code
_NOTHING_LISTENS, _TIME_IS_UP, _CTRL_C, _BROKEN_PIPE = 7, 124, 130, 141
_BRIEF_OUTPUT = 500
_MAY_BE_AN_ERROR = Pattern(
    "",
    "rror|fatal|fail|not found|no such|denied|invalid|illegal|unknown|unrecogni|npm err|e: |cannot"
    "|错误|未找到|无法|没有那个|curl: |sudo|panic|no matches",
)
_ANSWER_BY_EXIT_CODE = activity.SEARCHERS | names(
    "which where whereis type command hash test [ [[ diff cmp pgrep pidof pkill killall kill lsof "
    "printenv ping nc id get-command test-path get-process fuser mountpoint ls"
)
_STATE_QUERIES = names(
    "status is-active is-enabled is-failed diff grep outdated audit check-ignore config ls list "
    "show-ref merge-base has-session"
)
_FETCHERS = names("curl wget http invoke-restmethod invoke-webrequest")
_SHOW_OTHERS_OUTPUT = names("log logs show diff view blame capture-pane history status")


def judge(
    tool: str, args: "dict[str, object]", output: str, failed: bool | None, exit_code: int | None
) -> str:
    """The outcome, given the host's own verdict in `failed` (None if it gave none)."""
    line = str(args.get("command") or "") if tool == tools.SHELL else ""
    if not failed:
        hidden = bool(line) and _fails_in_text(line, output, exit_known=failed is not None)
        return FAILED if hidden else OK
    lines = output_lines(output)
    for outcome in (CANCELLED, REFUSED):
        if any(RULES[outcome].search(text) for text in (*lines[:1], *lines[-1:])):
            return outcome
    if tool == tools.READ and RULES["optional-file"].search(str(args.get("path") or "")):
        return PROBE if find_cause(lines)[0].name == "path-missing" else FAILED
    if exit_code == _CTRL_C:
        return CANCELLED
    return PROBE if line and _is_probe(line, lines, exit_code) else FAILED


def _is_probe(line: str, lines: list[str], exit_code: int | None) -> bool:
    commands = parse(line)
    real = [command for command in commands if not command.is_incidental] or commands
    if not real:
        return False
    last = real[-1]
    only_looks = activity.of_command(last) == activity.LOOK
    cause, error, missing = find_cause(lines)
    if exit_code == _BROKEN_PIPE:
        return True
    if exit_code == _TIME_IS_UP:
        return "timeout" in last.prefix and not any(map(is_complaint, lines))
    if any(RULES["answered-no"].search(text) for text in lines[-3:]):
        # An earlier command's real failure is not undone by the last one's "no".
        return only_looks or cause.nature not in (causes.LASTING, causes.OWNER)
    if cause.name == "path-missing":
        asked_if_there = error.startswith(("ls:", "stat:", "Get-ChildItem", "test:"))
        return asked_if_there or (last.program in activity.VIEWERS and "memory/" in error)
    if cause.name == "command-not-found":  # `x --version` asks whether x is installed
        ran = [command for command in commands if command.program == program_name(missing)]
        return bool(ran) and all(map(activity.asks_for_help, ran))
    if last.program in _FETCHERS and exit_code == _NOTHING_LISTENS:
        return not lines and ("localhost" in line or "127.0.0.1" in line)
    if _complains(commands, lines) or (exit_code or 1) > _HIGHEST_ANSWER:
        return False
    if cause.nature == causes.LASTING and len(lines) <= 3:  # it never got to ask its question
        return False
    may_answer = [commands[-1], last] if lines else commands
    # A string of looks ends with the exit code of its last, though the others gave their answers.
    looked_quietly = only_looks and (
        "2>/dev/null" in line or (len(real) > 1 and cause is causes.OTHER)
    )
    return looked_quietly or any(map(_answers_by_exit_code, may_answer))


def _answers_by_exit_code(command: Command) -> bool:
    return command.program in _ANSWER_BY_EXIT_CODE or not _STATE_QUERIES.isdisjoint(
        command.action.split()[1:]
    )


def _complains(commands: tuple[Command, ...], lines: list[str]) -> bool:
    """One of the commands speaks of an error of its own, as opposed to showing a file's text."""
    programs = {command.program for command in commands}
    speakers = programs | {"sh", "bash", "zsh", "fish", "(eval)"}
    only_views = all(c.is_incidental or c.program in activity.VIEWERS for c in commands)
    for line in lines:
        speaker, colon, rest = line.replace("：", ":").partition(":")
        if colon and program_name(speaker.strip()) in speakers:
            cause = find_cause([line])[0]
            if program_name(speaker.strip()) != "which" and (
                cause is not causes.OTHER or is_complaint(rest)
            ):
                return True
        elif not only_views and (RULES["error-line"].search(line) or "ErrorId" in line):
            return True
    return False


def _fails_in_text(line: str, output: str, exit_known: bool) -> bool:
    may_fetch = "curl" in line or "Invoke-" in line or "wget" in line
    may_hide = not exit_known or "|" in line or ";" in line or "\n" in line
    is_brief = len(output) < _BRIEF_OUTPUT  # a script that prints its error and exits 0
    if not may_fetch and not (
        (may_hide or is_brief) and _MAY_BE_AN_ERROR.may_match(output.lower())
    ):
        return False
    commands = parse(line)
    fetches = any(command.program in _FETCHERS for command in commands)
    if fetches and RULES["error-response"].search(" ".join(output[:600].split())):
        return True
    lines = output_lines(output)
    if exit_known and len(commands) < 2:
        lines = lines[:1] + lines[-1:] if is_brief else []
    if all(_shows_text(command) for command in commands if not command.is_incidental):
        # What a viewer prints is someone else's text, unless it is the viewer's own complaint.
        named = {command.program for command in commands}
        lines = [text for text in lines if not named.isdisjoint(text.replace(":", " ").split()[:6])]
        if find_cause(lines)[0].nature != causes.LASTING:
            return False
    return _complains(commands, lines) and not _is_probe(line, lines, None)


def _shows_text(command: Command) -> bool:
    return (
        command.program in activity.VIEWERS
        or not _SHOW_OTHERS_OUTPUT.isdisjoint(command.action.split()[1:])
        or (
            any(word.strip("'\"").endswith(".log") for word in command.args if word[0] != ">")
            and command.program in ("ssh", "docker")
        )
    )
