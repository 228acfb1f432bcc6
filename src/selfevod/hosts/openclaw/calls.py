"""OpenClaw's tool calls and results, in host-neutral terms. Standard library only."""

from selfevod.calls import tools
from selfevod.calls.output import is_an_error_object, unwrap_error, without_own_text
from selfevod.hosts.openclaw import mirror
from selfevod.hosts.payload import Args, fields, neutral_call, number_after, text_of
from selfevod.text.lazy import Pattern

TOOLS = {
    "exec": tools.SHELL,
    "bash": tools.SHELL,
    "read": tools.READ,
    "edit": tools.EDIT,
    "write": tools.EDIT,
    "apply_patch": tools.EDIT,
}
_PROCESS_ACTIONS = {"poll": tools.POLL, "log": tools.POLL, "kill": tools.KILL, "remove": tools.KILL}
_REFUSED = (
    "blocked",
    "forbidden",
    "denied",
    "declined",
    "approval-pending",
    "approval-unavailable",
)
_FAILED = ("error", "failed", "timeout")
_INNER = Pattern(r"(?<=[.。] )\((?:Error: ){1,3}(.{3,500})\)\s*$", "(error: ")


def neutral(name: str, args: Args) -> tuple[str, Args]:
    if name == "tool_call" and isinstance(args.get("id"), str):  # Tool Search wraps most tools
        name, args = str(args["id"]).rpartition(":")[2], fields(args.get("args"))
    if name == "process" and (tool := _PROCESS_ACTIONS.get(str(args.get("action")))):
        return neutral_call(name, args, {name: tool})
    return neutral_call(name, mirror.as_typed(name, args), TOOLS)


def read_result(name: str, result: Args) -> tuple[str, str, int | None, str]:
    """A result's outcome, output, exit code and background job."""
    details = fields(result.get("details"))
    flagged = result.get("isError") is True
    if name == "tool_call" and "result" in details:
        flagged = flagged or details.get("status") == "failed"
        result = fields(details["result"])
        details = fields(result.get("details"))
    output = without_own_text(text_of(result.get("content")))
    if told := mirror.in_place_of_output(name, output):
        details, output = told, ""
    status, code, error = details.get("status"), details.get("exitCode"), details.get("error")
    exit_code = code if type(code) is int else None
    job = str(details.get("sessionId") or "")
    if status == "running":
        return "running", "" if output.startswith("(no new output)") else output, None, job
    if status in _REFUSED:
        return "refused", output, exit_code, job
    if status in ("aborted", "cancelled", "skipped"):
        return "cancelled", output, exit_code, job
    failed = (
        flagged
        or status in _FAILED
        or exit_code
        or error
        or details.get("ok") is False
        or details.get("success") is False
        or (type(status) is int and status >= 400)
        or (not details and name not in TOOLS and is_an_error_object(output))
    )
    if not failed:
        return "ok", output, exit_code, job
    output = unwrap_error(output)
    if isinstance(error, str) and (not output or output[0] == "{"):
        output = error
    if exit_code is None:
        exit_code = number_after("exited with code ", output[-60:])
    return "failed", _cause_in(output), exit_code, job


def _cause_in(error: str) -> str:
    """Less the arguments that are echoed after it, and the advice that can come before it."""
    error = error.partition("\nReceived arguments:")[0]
    inner = _INNER.search(error[-600:])
    return inner[1] if inner else error
