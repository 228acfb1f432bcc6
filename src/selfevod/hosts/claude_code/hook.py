"""Claude Code's hook events and its tool names."""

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
    "Bash": tools.SHELL,
    "PowerShell": tools.SHELL,
    "Read": tools.READ,
    "Edit": tools.EDIT,
    "MultiEdit": tools.EDIT,
    "NotebookEdit": tools.EDIT,
    "Write": tools.EDIT,
    "Skill": tools.SKILL,
    "BashOutput": tools.POLL,
    "TaskOutput": tools.POLL,
    "TaskStop": tools.KILL,
    "KillShell": tools.KILL,
    "KillBash": tools.KILL,
}


def untagged(error: str) -> str:
    return error.replace("<tool_use_error>", "").replace("</tool_use_error>", "")


def _session(payload: Args) -> str:
    """A subagent has a context of its own, which has not been told what its parent's has."""
    return f"{payload.get('session_id') or ''}/{payload.get('agent_id') or ''}".rstrip("/")


def _call(payload: Args) -> tuple[str, Args]:
    return neutral_call(str(payload.get("tool_name")), fields(payload.get("tool_input")), TOOLS)


def read_event(payload: Args, name: str) -> HookEvent | None:
    name = str(payload.get("hook_event_name"))
    session, cwd = _session(payload), payload.get("cwd")
    if name == "SessionStart":
        event = HookEvent(START, session, cwd, name)
        event.follows_compaction = payload.get("source") in ("compact", "clear")
        return event
    if name == "PostCompact":
        return HookEvent(COMPACTED, session, cwd, name)
    if name == "UserPromptSubmit":
        prompt = str(payload.get("prompt") or "")
        typed = not prompt.startswith("<task-notification>")
        return HookEvent(REQUEST, session, cwd, name).with_text(prompt) if typed else None
    if name not in ("PostToolUse", "PostToolUseFailure") or payload.get("is_interrupt"):
        return None
    call = _call(payload)
    event = HookEvent(RESULT, session, cwd, name)
    if name == "PostToolUseFailure":
        error = untagged(str(payload.get("error") or ""))
        return event.with_result(call, error, True, number_after("Exit code ", error[:24]))
    response = payload.get("tool_response")
    if isinstance(response, str):  # with no exit code, as Codex sends it
        return event.with_result(call, response, None)
    output = "\n".join(str(fields(response).get(stream) or "") for stream in ("stdout", "stderr"))
    return event.with_result(call, output, False)


def answer(event: HookEvent, text: str) -> str:
    return quick_json.dumps(
        {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
    )


def read_call(payload: Args) -> tuple[str, str, tuple[str, Args]]:
    """The session, the folder and the call that is about to run."""
    return _session(payload), str(payload.get("cwd") or ""), _call(payload)


def deny(reason: str) -> str:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return quick_json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}})
