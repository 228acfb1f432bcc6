"""Copilot's session events."""

from collections.abc import Sequence

from selfevod.calls.output import TAG, without_own_text
from selfevod.hosts.base import Parser
from selfevod.hosts.copilot.hook import TOOLS, exit_code_in, without_closing_tag
from selfevod.hosts.entries import Entry, integer, mapping, seconds, string, total
from selfevod.hosts.payload import neutral_call, without_blocks
from selfevod.hosts.rewinds import note_prompt
from selfevod.model.events import CallEnded, CallMade, Event, Reply, Request
from selfevod.model.task import Origin, Outcome


class CopilotParser(Parser):
    def parse(self, entry: Entry) -> Sequence[Event] | None:
        kind, data = string(entry.get("type")), mapping(entry.get("data"))
        time, call_id = seconds(entry.get("timestamp")), string(data.get("toolCallId"))
        if kind == "tool.execution_start":
            call = neutral_call(string(data.get("toolName")), mapping(data.get("arguments")), TOOLS)
            return [CallMade(time, call_id, *call)]
        if kind == "tool.execution_complete":
            return [_ended(data, call_id, time)]
        if kind == "session.usage_record":
            return [Reply(time, tokens=total(data.get("usage"), "inputTokens", "outputTokens"))]
        if kind == "session.start":
            self.state["session"] = string(data.get("sessionId"))
            context = mapping(data.get("context"))
            self.state.update(cwd=string(context.get("cwd")), branch=string(context.get("branch")))
        elif entry.get("agentId"):  # a subagent's calls are part of the task; its words are not
            return ()
        elif kind == "user.message":
            words = without_blocks(string(data.get("content")), (TAG, "system_notification"))
            origin = Origin.AGENT if data.get("source") else Origin.OWNER
            dropped = note_prompt(self.state, string(entry.get("parentId")), time)
            return [Request(time, words, origin, rewinds_to=dropped)]
        elif kind == "assistant.message":
            text, thinking = string(data.get("content")), string(data.get("reasoningText"))
            return [Reply(time, text, thinking, final=not data.get("toolRequests"))]
        return () if "." in kind or kind == "abort" else None


def _ended(data: Entry, call_id: str, time: float) -> CallEnded:
    if data.get("success") is False:
        error = mapping(data.get("error"))
        outcome = Outcome.REFUSED if error.get("code") in ("denied", "rejected") else Outcome.FAILED
        return CallEnded(time, call_id, outcome, string(error.get("message")))
    output = without_own_text(string(mapping(data.get("result")).get("content")))
    code = integer(mapping(data.get("shellExecution")).get("exitCode"))
    code = exit_code_in(output) if code is None else code
    outcome = Outcome.FAILED if code else Outcome.OK
    ended = CallEnded(time, call_id, outcome, without_closing_tag(output), code)
    if code is None and "shellId: " in output[-400:] and "still running" in output[-400:]:
        ended.outcome = Outcome.RUNNING
        ended.job = output.rpartition("shellId: ")[2].partition(" ")[0]
    return ended
