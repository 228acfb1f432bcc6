"""Copilot's hook events, under either of its two spellings, and its tool names."""

from selfevod.calls import tools
from selfevod.hosts.payload import (
    COMPACTED,
    REQUEST,
    RESULT,
    START,
    Args,
    HookEvent,
    fields,
    neutral_call,
    number_after,
)
from selfevod.text import quick_json

TOOLS = {
    "bash": tools.SHELL,
    "Bash": tools.SHELL,
    "powershell": tools.SHELL,
    "view": tools.READ,
    "Read": tools.READ,
    "edit": tools.EDIT,
    "create": tools.EDIT,
    "apply_patch": tools.EDIT,
    "skill": tools.SKILL,
    "read_bash": tools.POLL,
    "read_powershell": tools.POLL,
    "stop_bash": tools.KILL,
    "stop_powershell": tools.KILL,
}


def exit_code_in(text: str) -> int | None:
    """A failed command is reported as a success, with its exit code in a closing tag."""
    return number_after("exit code ", text[-80:]) if text.rstrip().endswith(">") else None


def without_closing_tag(text: str) -> str:
    printed, tag, rest = text.rpartition("<shellId: ")
    return printed if tag and "\n" not in rest.strip() else text


def read_event(payload: Args, name: str) -> HookEvent | None:
    session, cwd = payload.get("sessionId") or payload.get("session_id"), payload.get("cwd")
    tool = payload.get("toolName") or payload.get("tool_name")
    if not tool:  # the payloads do not name their event, so their fields have to
        if "prompt" in payload:
            return HookEvent(REQUEST, session, cwd).with_text(str(payload["prompt"]))
        if name == "preCompact" or payload.get("hook_event_name") == "PreCompact":
            return HookEvent(COMPACTED, session, cwd)
        return HookEvent(START, session, cwd) if "source" in payload else None
    *_, call = read_call(payload)
    event = HookEvent(RESULT, session, cwd)
    if "error" in payload:
        return event.with_result(call, str(payload["error"]), True)
    result = fields(payload.get("toolResult") or payload.get("tool_result"))
    output = str(result.get("textResultForLlm") or result.get("text_result_for_llm") or "")
    code = exit_code_in(output)
    return (
        event.with_result(call, without_closing_tag(output), bool(code), code) if result else None
    )


def answer(event: HookEvent, text: str) -> str:
    return quick_json.dumps({"additionalContext": text})


def read_call(payload: Args) -> tuple[str, str, tuple[str, Args]]:
    session = payload.get("sessionId") or payload.get("session_id")
    tool = payload.get("toolName") or payload.get("tool_name")
    args = payload.get("toolArgs") or payload.get("tool_input")
    given = fields(quick_json.loads(args) if isinstance(args, str) else args)
    return str(session or ""), str(payload.get("cwd") or ""), neutral_call(str(tool), given, TOOLS)


def deny(reason: str) -> str:
    return quick_json.dumps({"permissionDecision": "deny", "permissionDecisionReason": reason})
