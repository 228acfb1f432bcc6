"""The events that the bundled plugin sends. The answer is plain text."""

from selfevod.hosts.openclaw import calls
from selfevod.hosts.payload import COMPACTED, REQUEST, RESULT, Args, HookEvent, fields

TOOLS = calls.TOOLS
SAYS_WHEN_SESSIONS_START = False


def read_event(payload: Args, name: str) -> HookEvent | None:
    kind, session, cwd = payload.get("event"), payload.get("session"), payload.get("cwd")
    if kind == "compacted":
        return HookEvent(COMPACTED, session, cwd)
    if kind == "prompt":
        from selfevod.hosts.openclaw.envelopes import unwrap  # a tool result does not need it

        message = unwrap(str(payload.get("prompt") or ""))
        event = HookEvent(REQUEST, session, cwd).with_text("" if message.machine else message.words)
        event.lasts_one_turn = bool(payload.get("lastsOneTurn"))
        return event
    if kind != "result":
        return None
    tool = str(payload.get("toolName") or "")
    result = {"isError": payload.get("isError"), **fields(payload.get("result"))}
    outcome, output, code, _ = calls.read_result(tool, result)
    if outcome not in ("ok", "failed"):
        return None
    call = calls.neutral(tool, fields(payload.get("args")))
    return HookEvent(RESULT, session, cwd).with_result(call, output, outcome == "failed", code)


def answer(event: HookEvent, text: str) -> str:
    return text


def read_call(payload: Args) -> tuple[str, str, tuple[str, Args]]:
    call = calls.neutral(str(payload.get("toolName") or ""), fields(payload.get("args")))
    return str(payload.get("session") or ""), str(payload.get("cwd") or ""), call


def deny(reason: str) -> str:
    return reason
