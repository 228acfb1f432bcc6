"""OpenClaw's transcript entries. Both of its stores hold the same JSON."""

import re
from collections.abc import Sequence

from selfevod.hosts.base import Parser
from selfevod.hosts.entries import Entry, mapping, seconds, string, total
from selfevod.hosts.openclaw import calls, envelopes
from selfevod.hosts.payload import text_of
from selfevod.hosts.rewinds import note_prompt
from selfevod.model.events import CallEnded, CallMade, Event, Reply, Request, Reset
from selfevod.model.task import Origin, Outcome

_BOOKKEEPING = frozenset(
    "model_change thinking_level_change custom custom_message compaction branch_summary label "
    "session_info".split()
)
_NOT_A_MODEL = ("delivery-mirror", "gateway-injected")
_SLASH_COMMAND = re.compile(
    r"/(?!(?:tmp|etc|var|opt|srv|usr|mnt) )([\w-]{1,60})(?:@\w{1,60})?(?:\s|$)"
)
_VOICE_NOTE = re.compile(r'\[Audio transcript[^\]\n]{0,80}\]: "(.*)"', re.DOTALL)
_SHARED_CHAT = re.compile(r":(?:group|channel|room):")


class OpenClawParser(Parser):
    def parse(self, entry: Entry) -> Sequence[Event] | None:
        kind = entry.get("type")
        if kind == "message":
            return self._message(entry["message"], entry)
        if kind == "session":
            self.state["session"] = string(entry.get("id"))
            self.state["cwd"] = string(entry.get("cwd"))
            return ()
        if kind == "reset":
            return [Reset(seconds(entry.get("timestamp")))]
        return () if kind in _BOOKKEEPING else None

    def _message(self, message: Entry, entry: Entry) -> Sequence[Event] | None:
        # A copied entry can get a new id and time, but the message inside keeps its own.
        time = seconds(message.get("timestamp")) or seconds(entry.get("timestamp"))
        role = message.get("role")
        if role == "toolResult":
            name = string(message.get("toolName"))
            outcome, output, code, job = calls.read_result(name, message)
            call_id = string(message.get("toolCallId"))
            tool = calls.TOOLS.get(name, name)
            return [CallEnded(time, call_id, Outcome(outcome), output, code, job, tool)]
        if role == "assistant":
            return () if message.get("model") in _NOT_A_MODEL else _reply(message, time)
        if role == "user":
            request = request_in(message, string(self.state.get("key")), self.owners, time)
            if spoken := _VOICE_NOTE.fullmatch(request.text):
                request.words = spoken[1]
            request.rewinds_to = note_prompt(self.state, string(entry.get("parentId")), time)
            return [request]
        # A nested tool's entry repeats what the outer result holds.
        return () if role in ("custom", "bashExecution", "system") else None


def request_in(message: Entry, key: str, owners: Sequence[str], time: float) -> Request:
    """`key` is the session's, which can show where it comes from."""
    unwrapped = envelopes.unwrap(text_of(message.get("content")))
    words = unwrapped.words
    marks = mapping(message.get("__openclaw"))
    provenance = mapping(message.get("provenance")).get("kind")
    if provenance == "inter_session" or unwrapped.machine == "agent" or ":subagent:" in key:
        return Request(time, words, Origin.AGENT)
    if provenance not in (None, "external_user") or unwrapped.machine:
        return Request(time, words, Origin.SCHEDULE)
    if not unwrapped.is_the_senders:
        return Request(time, words, Origin.PERSON)
    if command := _SLASH_COMMAND.match(words):  # what follows is the command's own text
        return Request(time, command[0], Origin.OWNER, skill=command[1].replace("_", "-"))
    if isinstance(is_owner := marks.get("senderIsOwner"), bool):
        return Request(time, words, Origin.OWNER if is_owner else Origin.PERSON)
    if ":cron:" in key or "hook:" in key:
        return Request(time, words, Origin.SCHEDULE)
    fields = ("senderId", "senderUsername", "senderName")
    senders = [*filter(None, (string(marks.get(f)) for f in fields)), *unwrapped.senders]
    if owners and senders:
        is_owner = any(sender in owners for sender in senders)
        return Request(time, words, Origin.OWNER if is_owner else Origin.PERSON)
    if unwrapped.in_group or _SHARED_CHAT.search(key):
        return Request(time, words, Origin.PERSON, sender=senders[0] if senders else "unknown")
    return Request(time, words, Origin.OWNER)


def _reply(message: Entry, time: float) -> list[Event]:
    content = message.get("content")
    reply = Reply(
        time, _spoken(text_of(content)), tokens=total(message.get("usage"), "totalTokens")
    )
    events: list[Event] = [reply]
    for block in content if isinstance(content, list) else ():
        kind = block.get("type")
        if kind == "toolCall":
            tool, args = calls.neutral(string(block.get("name")), mapping(block.get("arguments")))
            events.append(CallMade(time, string(block.get("id")), tool, args))
        elif kind == "thinking":
            reply.thinking = reply.thinking or string(block.get("thinking"))
    reply.final = len(events) == 1 and message.get("stopReason") not in ("error", "aborted")
    return events


def _spoken(text: str) -> str:
    """Less the marks that tell the gateway what to send, and where."""
    if "<" in text[:20]:
        text = text.rpartition("</think>")[2].replace("<final>", "").replace("</final>", "")
    return text.partition("]]")[2] if text.startswith("[[") else text
