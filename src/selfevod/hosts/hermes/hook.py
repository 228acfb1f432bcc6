"""Hermes's hook events, its tool names, and the JSON that its tools return."""

from selfevod.calls import tools
from selfevod.calls.output import without_own_text
from selfevod.hosts.payload import COMPACTED, REQUEST, RESULT, Args, HookEvent, fields, neutral_call
from selfevod.text import quick_json

TOOLS = {
    "terminal": tools.SHELL,
    "read_file": tools.READ,
    "write_file": tools.EDIT,
    "patch": tools.EDIT,
    "skill_view": tools.SKILL,
}
SAYS_WHEN_SESSIONS_START = False  # it does, but throws the answer away
_PROCESS_ACTIONS = {"poll": tools.POLL, "wait": tools.POLL, "log": tools.POLL, "kill": tools.KILL}


def neutral(name: str, args: Args) -> tuple[str, Args]:
    if name == "process" and (tool := _PROCESS_ACTIONS.get(str(args.get("action")))):
        return neutral_call(name, args, {name: tool})
    if name == "memory":  # its own memory files, which it edits through a tool
        return tools.EDIT, {"path": "MEMORY.md", "text": str(args.get("content") or "")}
    return neutral_call(name, args, TOOLS)


def read_result(content: str) -> tuple[str, str, int | None, str]:
    """A result's outcome, output, exit code and background job."""
    content = without_own_text(content)
    try:
        result = fields(quick_json.first_value(content)[0])  # text can follow the JSON
    except (ValueError, RecursionError):
        unknown_tool = content.startswith("Tool ") and "does not exist" in content[:200]
        return "failed" if unknown_tool else "ok", content, None, ""
    code, status = result.get("exit_code"), result.get("status")
    exit_code = code if type(code) is int else None
    parts = (result.get("output"), result.get("output_preview"), result.get("error"))
    said = "\n".join(str(part) for part in parts if part)
    output = said if said or exit_code is not None else content
    job = str(result.get("session_id") or "")
    # A plugin's block leaves an error and nothing else, so only its opening words show it.
    is_blocked = list(result) == ["error"] and said.upper().startswith(("BLOCKED", "DENIED"))
    if is_blocked or status in ("blocked", "approval_required", "pending_approval"):
        return "refused", output, exit_code, ""
    if status == "running" or (job and "pid" in result and status is None):
        return "running", output, None, job
    if result.get("exit_code_meaning"):
        return "probe", output, exit_code, ""
    failed = exit_code or result.get("error") or result.get("success") is False
    return "failed" if failed else "ok", output, exit_code, ""


def read_event(payload: Args, name: str) -> HookEvent | None:
    name, extra = str(payload.get("hook_event_name")), fields(payload.get("extra"))
    session, cwd = payload.get("session_id"), payload.get("cwd")
    if name == "pre_llm_call":
        return HookEvent(REQUEST, session, cwd).with_text(str(extra.get("user_message") or ""))
    if name == "compacted":  # the plugin's own event
        return HookEvent(COMPACTED, session, cwd)
    if name != "transform_tool_result":
        return None
    outcome, output, code, _ = read_result(str(extra.get("result") or ""))
    if outcome not in ("ok", "failed"):
        return None
    *_, call = read_call(payload)
    return HookEvent(RESULT, session, cwd).with_result(call, output, outcome == "failed", code)


def answer(event: HookEvent, text: str) -> str:
    return quick_json.dumps({"context": text})


def read_call(payload: Args) -> tuple[str, str, tuple[str, Args]]:
    call = neutral(str(payload.get("tool_name")), fields(payload.get("tool_input")))
    return str(payload.get("session_id") or ""), str(payload.get("cwd") or ""), call


def deny(reason: str) -> str:
    return quick_json.dumps({"action": "block", "message": reason})
