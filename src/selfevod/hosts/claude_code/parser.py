"""Claude Code's transcript rows."""

import re
from collections.abc import Sequence

from selfevod.calls.output import TAG
from selfevod.calls.tools import POLL, SHELL
from selfevod.hosts.base import Parser
from selfevod.hosts.claude_code.hook import TOOLS, untagged
from selfevod.hosts.entries import Entry, is_a_subfolder, mapping, seconds, string, total
from selfevod.hosts.payload import neutral_call, number_after, text_of, without_blocks
from selfevod.hosts.rewinds import note_prompt
from selfevod.model.events import CallEnded, CallMade, Event, Reply, Request
from selfevod.model.task import Origin, Outcome

_BOOKKEEPING = frozenset(
    "system summary progress call-started declined-call tools-used queue-operation last-prompt "
    "cost-state mode permission-mode file-history-snapshot atis-latch custom-title ai-title "
    "api-request api-request-shape api-request-blob api-request-route agent-name pr-link".split()
)
_INJECTED = (TAG, "system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_NOT_A_REQUEST = ("<local-command", "<bash-", "[Request interrupted", "Caveat: The messages")
# Older releases mark a refusal only by its wording.
_REFUSAL = re.compile(
    r"The user doesn't want to |Claude requested permissions to |This command requires approval"
    r"|This Bash command contains multiple operations|[^\n]{1,300} was blocked\. For security"
)
_REASON = re.compile(r"The user doesn't want to [^\n]{0,400}the user said:\s(.+)", re.DOTALL)
_FROM_AN_AGENT = ("<task-notification>", "<teammate-message", "Another Claude session sent")
_JOB_WORKED = re.compile(
    r"<task-notification>\s*<task-id>([\w-]{1,80})</task-id>.{0,2000}?\(exit code 0\)</summary>",
    re.DOTALL,
)
_MOST_JOBS = 20
_PASTED = re.compile(r"<pasted_content\b.*?(?:</pasted_content[^>]{0,80}>|\Z)", re.DOTALL)
_ONLY_A_PASTE = "…"  # it is the owner's turn all the same
_ACCEPTS_A_PLAN = "Implement the following plan:"
_TYPED = ("typed", "queued", "sdk")
_JOB_STATES = {"running": Outcome.RUNNING, "failed": Outcome.FAILED, "killed": Outcome.CANCELLED}
_USAGE = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


class ClaudeCodeParser(Parser):
    def parse(self, entry: Entry) -> Sequence[Event] | None:
        kind = entry.get("type")
        if kind == "worktree-state":  # written on leaving one too, with nothing in it
            began_in = string(mapping(entry.get("worktreeSession")).get("originalCwd"))
            self.state["repository"] = self.state.get("repository") or began_in
            return ()
        if kind not in ("user", "assistant", "attachment"):
            return () if kind in _BOOKKEEPING else None
        self.state["session"] = string(entry.get("sessionId"))
        # Later rows follow the shell's `cd`, and the project is where the session began.
        self.state["cwd"] = self.state.get("cwd") or string(entry.get("cwd"))
        self.state["branch"] = self.state.get("branch") or string(entry.get("gitBranch"))
        time = seconds(entry.get("timestamp"))
        if kind == "assistant":
            return self._reply(entry["message"], time, string(entry.get("cwd")))
        if self.state.get("jobs") and (ended := self._end_of_a_job(entry, time)):
            return ended
        if kind == "user":
            events = _user_row(entry, time)
            self._note_jobs(events)
            if len(events) == 1 and isinstance(prompt := events[0], Request):
                prompt.rewinds_to = note_prompt(self.state, string(entry.get("parentUuid")), time)
            return events
        attached = mapping(entry.get("attachment"))
        if attached.get("type") == "queued_command" and attached.get("commandMode") == "prompt":
            return _request({**entry, **attached}, text_of(attached.get("prompt")), time)
        if attached.get("type") == "environment":
            is_worktree = mapping(attached.get("snapshot")).get("isWorktree") is True
            self.state.setdefault("is_worktree", is_worktree)
        return ()

    def _note_jobs(self, events: list[Event]) -> None:
        """The commands that this turn has left running."""
        for event in events:
            if isinstance(event, Request):
                self.state.pop("jobs", None)
            elif isinstance(event, CallEnded) and event.job:
                self.state["jobs"] = [*self.state.get("jobs", ())[-_MOST_JOBS:], event.job]

    def _end_of_a_job(self, row: Entry, time: float) -> list[Event]:
        """As if it had been polled. What it printed is not given, so a failure is left to a poll."""
        queued = mapping(row.get("attachment")).get("prompt")
        notice = _JOB_WORKED.match(
            text_of(row["message"].get("content") if row["type"] == "user" else queued)
        )
        if notice is None or (job := notice[1]) not in self.state["jobs"]:
            return []
        return [CallMade(time, job, POLL, {"job": job}), CallEnded(time, job, Outcome.OK, "", 0)]

    def _reply(self, message: Entry, time: float, folder: str) -> list[Event]:
        content = message.get("content")
        reply = Reply(time, text_of(content))
        if message.get("id") != self.state.get("reply"):  # each block's row repeats the usage
            reply.tokens = total(message.get("usage"), *_USAGE)
            self.state["reply"] = string(message.get("id"))
        events: list[Event] = [reply]
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                name, given = string(block.get("name")), mapping(block.get("input"))
                tool, args = neutral_call(name, given, TOOLS)
                if tool == SHELL and is_a_subfolder(folder, self.state["cwd"]):
                    args["workdir"] = folder
                events.append(CallMade(time, string(block.get("id")), tool, args))
            elif block.get("type") == "thinking":
                reply.thinking = string(block.get("thinking"))
        reply.final = bool(reply.text) and message.get("stop_reason") != "tool_use"
        return events


def _user_row(row: Entry, time: float) -> list[Event]:
    content = row["message"].get("content")
    blocks = content if isinstance(content, list) else []
    results = [block for block in blocks if block.get("type") == "tool_result"]
    if not results:
        is_hosts = row.get("isMeta") or row.get("isCompactSummary")
        return [] if is_hosts else _request(row, text_of(content), time)
    events: list[Event] = [_result(row, block, time) for block in results]
    if feedback := string(row.get("userFeedback")) or _reason_given(row, results):
        events.append(Request(time, feedback, Origin.OWNER))
    return events


def _reason_given(row: Entry, results: list[Entry]) -> str:
    """What the owner typed while refusing a call, which older releases put in the result alone."""
    texts = (text_of(block.get("content")) for block in results if block.get("is_error"))
    reason = next(filter(None, map(_REASON.match, texts)), None)
    if reason is None or row.get("isSidechain"):
        return ""
    return without_blocks(reason[1], _INJECTED).partition("\n\nNote: ")[0]


def _request(row: Entry, stored: str, time: float) -> list[Event]:
    text = without_blocks(stored, _INJECTED)
    if not text or text.startswith(_NOT_A_REQUEST):
        return []
    speaker = mapping(row.get("origin")).get("kind", "human")
    is_typed = speaker == "human" and (row.get("promptSource") or "typed") in _TYPED
    if row.get("isSidechain") or not is_typed or text.startswith(_FROM_AN_AGENT):
        return [Request(time, text, Origin.AGENT)]
    if text.startswith("<command-"):
        name = text.partition("<command-name>")[2].partition("<")[0].lstrip("/")
        return [Request(time, f"/{name}", Origin.OWNER, skill=name)]
    is_scripted = string(row.get("entrypoint"))[:3] == "sdk"
    return [Request(time, text, Origin.OWNER, scripted=is_scripted, words=_typed_part(row, text))]


def _typed_part(row: Entry, text: str) -> str:
    """Less what was pasted, and less the agent's own plan, which accepting it sends back."""
    if "planContent" in row or text.startswith(_ACCEPTS_A_PLAN):
        return text.partition("\n")[0]
    return _PASTED.sub("\n", text).strip() or _ONLY_A_PASTE


def _result(row: Entry, block: Entry, time: float) -> CallEnded:
    output = without_blocks(untagged(text_of(block.get("content"))), (TAG, "system-reminder"))
    ended = CallEnded(time, string(block.get("tool_use_id")), Outcome.OK, output)
    details = row.get("toolUseResult")
    details = details if isinstance(details, dict) else {}
    if row.get("toolCallEnded") == "stopped_during_run" or details.get("interrupted"):
        ended.outcome = Outcome.CANCELLED
    elif row.get("toolDenialKind") or (block.get("is_error") and _REFUSAL.match(output)):
        ended.outcome = Outcome.REFUSED
    elif block.get("is_error"):
        ended.outcome, ended.exit_code = Outcome.FAILED, number_after("Exit code ", output[:24])
    elif job := string(details.get("backgroundTaskId")):
        ended.outcome, ended.job = Outcome.RUNNING, job
    elif details.get("exitMeaning") == "no_match":
        ended.outcome = Outcome.PROBE
    elif "shellId" in details or "retrieval_status" in details:  # a look at a background job
        look = mapping(details.get("task")) or details
        ended.outcome = _JOB_STATES.get(string(look.get("status")), Outcome.OK)
        streams = (string(look.get(name)) for name in ("stdout", "stderr"))
        ended.output = string(look.get("output")) or "\n".join(streams)
    return ended
