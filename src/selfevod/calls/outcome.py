"""Decides whether a call really failed. A host's mark is wrong in both directions."""

from selfevod.calls import tools
from selfevod.calls.output import BRIEF_OUTPUT, is_an_error_object, output_lines
from selfevod.text.lazy import Pattern

OK, FAILED, PROBE, REFUSED, CANCELLED = "ok", "failed", "probe", "refused", "cancelled"

RULES = {
    "refused": Pattern(
        r"^(?:exec |tool (?:call |use )?)denied|user (?:denied|rejected|declined|doesn't want)"
        r"|(?:denied|rejected|blocked|declined|forbidden) by (?:the )?(?:user|owner|policy|plugin|hook|a )"
        r"|approval (?:is )?(?:required|timed out|policy|denied)|(?:requires?|needs?) approval"
        r"|requested permissions to|Permission to use .{1,400} denied|用户(?:已)?拒绝"
        r"|elevated is not available|is not allowed for \w|tool is restricted",
        "denied|rejected|declined|doesn't want|blocked|forbidden|approval|permission|拒绝|elevated"
        "|not allowed|restricted",
    ),
    "cancelled": Pattern(
        r"(?:aborted|cancell?ed|interrupted) by (?:the )?user|^(?:Command |Operation )?(?:aborted|cancell?ed)\.?$"
        r"|Skipped due to queued|Cancelled: parallel|Sibling tool call errored|missing tool result in"
        r"|^(?:tool )?(?:call|execution) (?:was )?(?:cancell?ed|aborted|skipped)|用户(?:已)?(?:取消|中断)"
        r"|^user (?:cancell?ed|aborted|interrupted)\b|^KeyboardInterrupt$",
        "abort|cancel|interrupt|skipped|sibling|missing tool|用户",
    ),
    "optional-file": Pattern(
        r"memory[/\\]|(?:^|[/\\])(?-i:[A-Z]{4,12}(?:_[A-Z]{2,12})?\.md)(?<!SKILL\.md)(?<!README\.md)$"
        r"|\.learnings[/\\]"
    ),
}
_CTRL_C = (130, 3221225786, -1073741510)  # exit codes; hosts give that of Windows either way
_OPENS_AN_ERROR = ("Error: ", "Error executing tool ", "错误：", "错误: ")
_SHOWS_OTHERS_TEXT = Pattern(
    "", "log|console|error|issue|clipboard|translat|read_|eval|exec|run|output"
)
_MAY_FETCH = Pattern("", "|".join(tools.FETCHERS))
_MAY_BE_AN_ERROR = Pattern(
    "",
    "rror|exception|fatal|fail|not found|no such|denied|invalid|illegal|unknown|unrecogni|npm err|e: |cannot"
    "|错误|未找到|无法|没有那个|錯誤|找不到|無法|無效|沒有|curl: |sudo|panic|no matches|pep 668"
    "|timeout|timed out|refused|unable|could|replaced by",
)


def judge(
    tool: str, args: "dict[str, object]", output: str, failed: bool | None, exit_code: int | None
) -> str:
    """The outcome, given the host's own verdict in `failed` (None if it gave none)."""
    line = str(args.get("command") or "") if tool == tools.SHELL else ""
    if not failed:
        exit_known = failed is not None
        if (
            "__" in tool
            and not _SHOWS_OTHERS_TEXT.may_match(tool.rpartition("__")[2].lower())
            and _is_only_an_error(output)
        ):
            return FAILED
        if not (line and _may_hide_a_failure(line, output, exit_known)):
            return OK
        from selfevod.calls.exits import hides_a_failure  # with the shell parser

        return FAILED if hides_a_failure(line, output, exit_known) else OK
    lines = output_lines(output)
    if outcome := how_stopped(lines):
        return outcome
    if tool == tools.READ and RULES["optional-file"].search(str(args.get("path") or "")):
        from selfevod.calls.errors import find_cause  # with the table of causes

        return PROBE if find_cause(lines)[0].name == "path-missing" else FAILED
    if exit_code in _CTRL_C:
        return CANCELLED
    if not line:
        return FAILED
    from selfevod.calls.exits import has_copied, is_probe

    if has_copied(line, lines, exit_code):
        return OK
    return PROBE if is_probe(line, lines, exit_code) else FAILED


def how_stopped(lines: list[str]) -> str:
    """CANCELLED or REFUSED, if the output says that the call was not left to run."""
    ends = {*lines[:1], *lines[-1:]}
    return next((way for way in (CANCELLED, REFUSED) if any(map(RULES[way].search, ends))), "")


def _is_only_an_error(output: str) -> bool:
    """Many plugins catch their own errors, and give them as an ordinary answer."""
    is_one_message = len(output) < BRIEF_OUTPUT and "\n" not in output.strip()
    return is_an_error_object(output) or (is_one_message and output.startswith(_OPENS_AN_ERROR))


def _may_hide_a_failure(line: str, output: str, exit_known: bool) -> bool:
    """Without parsing, which most calls that succeed then never pay for."""
    if _MAY_FETCH.may_match(line.lower()):
        return True
    may_hide = not exit_known or "|" in line or ";" in line or "\n" in line
    return (may_hide or len(output) < BRIEF_OUTPUT) and _MAY_BE_AN_ERROR.may_match(output.lower())
