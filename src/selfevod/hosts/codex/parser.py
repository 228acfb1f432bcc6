"""Codex's rollout lines."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from selfevod.calls import tools
from selfevod.calls.output import TAG
from selfevod.hosts.base import Parser, State
from selfevod.hosts.codex.hook import TOOLS, folder_of
from selfevod.hosts.entries import (
    Entry,
    decode,
    integer,
    is_elsewhere,
    mapping,
    seconds,
    string,
    total,
)
from selfevod.hosts.payload import neutral_call, number_after, text_of, without_blocks
from selfevod.hosts.rewinds import note_prompt, parent_of_last
from selfevod.model.events import CallEnded, CallMade, Event, Reply, Request
from selfevod.model.task import Origin, Outcome, identity

_BOOKKEEPING = ("turn_context", "world_state", "compacted", "inter_agent_communication_metadata")
_REFUSALS = ("Rejected(", "rejected by user", "approval policy is", "blocked by PreToolUse hook")
_REPLAY_SECONDS = 1.0  # a fork's copy of its parent is written at once


class CodexParser(Parser):
    def __init__(self, state: State, owners: Sequence[str], path: Path) -> None:
        super().__init__(state, owners)
        self._path = path
        self._covered: set[str] = set()  # calls whose outcome an item gives

    def parse(self, entry: Entry) -> Sequence[Event] | None:
        kind, payload = entry.get("type"), mapping(entry.get("payload"))
        time = seconds(entry.get("timestamp"))
        if kind == "session_meta":
            if "session" not in self.state:  # a second one is the parent's
                self._begin(payload, time)
            return ()
        if (integer(entry.get("ordinal")) or 0) < self.state.get("first_ordinal", 0):
            return ()
        if kind == "turn_context":  # only a turn that really ran here has one
            self.state.pop("imported", None)
        elif string(payload.get("turn_id")).startswith("external-import-turn"):
            self.state["imported"] = True
        if (words := _typed_words(entry)) is not None:
            return self._request(words, time)
        if self.state.get("replaying"):
            return ()
        if kind == "event_msg":
            return self._event(payload, time)
        if kind == "response_item":
            return self._response(payload, time)
        if kind == "token_usage_record":
            return [Reply(time, tokens=total(payload.get("usage"), "total_tokens"))]
        return () if kind in _BOOKKEEPING else None

    def _begin(self, meta: Entry, time: float) -> None:
        first_ordinal = integer(meta.get("subagent_history_start_ordinal")) or 0
        self.state.update(
            session=string(meta.get("session_id") or meta.get("id")),
            cwd=string(meta.get("cwd")),
            origin=_origin_of(meta).value,
            branch=string(mapping(meta.get("git")).get("branch")),
            scripted=meta.get("source") == "exec" or meta.get("originator") == "openclaw",
            has_items="history_mode" in meta,
            first_ordinal=first_ordinal,
        )
        if self._was_imported(string(meta.get("id"))):
            self.state["imported"] = True
        parent = string(meta.get("forked_from_id"))
        if parent and not first_ordinal and "history_base" not in meta:
            # Older forks repeat the parent's history under new times.
            self.state.update(replaying=True, inherited=self._requests_of(parent), forked=time)

    def _was_imported(self, thread: str) -> bool:
        """Codex Desktop copies other agents' sessions, dates them today, and keeps a list."""
        lists = (folder / "external_agent_session_imports.json" for folder in self._path.parents)
        listed = next(filter(Path.is_file, lists), None)
        return bool(thread and listed and f'"{thread}"'.encode() in listed.read_bytes())

    def _requests_of(self, session: str) -> list[str]:
        sessions = next((p for p in self._path.parents if p.name == "sessions"), self._path.parent)
        found = (path for path in sessions.rglob("*.jsonl") if path.stem.endswith(session))
        parent = next(found, None)
        return [identity(words) for words in _typed_in(parent)] if parent else []

    def _request(self, words: str, time: float) -> list[Event]:
        if self.state.get("replaying"):
            inherited = self.state["inherited"]
            if inherited[:1] == [identity(words)] or time - self.state["forked"] < _REPLAY_SECONDS:
                self.state["inherited"] = inherited[1:]
                return []
            self.state.update(replaying=False, inherited=[])
        self._covered.clear()
        words = without_blocks(words, (TAG,)).rpartition("## My request for Codex:")[2].strip()
        origin = Origin(
            "agent" if self.state.get("imported") else self.state.get("origin", "agent")
        )
        parent = parent_of_last(self.state, self.state.pop("turns_dropped", 0))
        dropped = note_prompt(self.state, parent or str(time), time)
        named = [word[1:] for word in words.split()[:50] if word[0] == "$" and word[1:2].islower()]
        scripted = bool(self.state.get("scripted"))
        skill = named[0] if named else ""
        typed = _typed_part(words)
        return [Request(time, words, origin, skill, scripted, words=typed, rewinds_to=dropped)]

    def _event(self, payload: Entry, time: float) -> list[Event]:
        kind = payload.get("type")
        if kind == "agent_message":
            return [Reply(time, string(payload.get("message")))]
        if kind == "agent_reasoning":
            return [Reply(time, thinking=string(payload.get("text")))]
        if kind == "thread_rolled_back":
            turns = self.state.get("turns_dropped", 0) + (integer(payload.get("num_turns")) or 0)
            self.state["turns_dropped"] = turns
        if kind == "task_complete":
            return [Reply(time, final=True)]
        return self._item(mapping(payload.get("item")), time) if kind == "item_completed" else []

    def _item(self, item: Entry, time: float) -> list[Event]:
        kind, call_id = item.get("type"), string(item.get("id"))
        if kind == "AgentMessage":
            return [Reply(time, text_of(item.get("content")))]
        ended = CallEnded(time, call_id, Outcome.OK)
        if item.get("status") != "completed":
            ended.outcome = Outcome.REFUSED if item.get("status") == "declined" else Outcome.FAILED
        if kind == "CommandExecution" and item.get("source") != "user_shell":
            call = neutral_call("shell", item, TOOLS)
            if is_elsewhere(folder := folder_of(item), string(self.state.get("cwd"))):
                call[1]["workdir"] = folder
            ended.output = string(item.get("aggregated_output"))
            ended.exit_code = integer(item.get("exit_code"))
            if ended.outcome is Outcome.FAILED and ended.exit_code in (None, -1):
                ended.outcome = Outcome.CANCELLED if ended.exit_code else Outcome.REFUSED
        elif kind == "FileChange":
            changes = mapping(item.get("changes"))
            diffs = [mapping(change).get("unified_diff", "") for change in changes.values()]
            call = neutral_call("apply_patch", {"path": next(iter(changes), ""), "": diffs}, TOOLS)
        elif kind == "McpToolCall":
            call = f"mcp__{item.get('server')}__{item.get('tool')}", mapping(item.get("arguments"))
            ended.output = text_of(mapping(item.get("result")).get("content"))
            ended.output = ended.output or string(mapping(item.get("error")).get("message"))
        else:
            return []
        self._covered.add(call_id)
        return [CallMade(time, call_id, *call), ended]

    def _response(self, item: Entry, time: float) -> list[Event]:
        kind, call_id = item.get("type"), string(item.get("call_id"))
        if kind in ("function_call", "custom_tool_call"):
            name, text = string(item.get("name")), string(item.get("input"))
            if name == "exec":  # JavaScript: what it ran comes as items, unless it never ran
                name = "apply_patch" if "apply_patch(" in text else "script"
                text = text.replace("\\n", "\n")
            args = mapping(item.get("arguments")) or {"input": text}
            return [CallMade(time, call_id, *neutral_call(name, args, TOOLS))]
        if kind not in ("function_call_output", "custom_tool_call_output"):
            return []
        output = text_of(item.get("output"))
        if call_id in self._covered or output.startswith(("Script completed", "Script running")):
            return []
        ended = _ended(call_id, output, time)
        if self.state.get("has_items") and output.startswith("Chunk ID"):
            return []  # still running, or a poll: the item comes when the command ends
        return [ended]


def _typed_part(text: str) -> str:
    """Less the editor's context, and less the agent's own plan, which accepting it sends back."""
    typed = text.rpartition("\n## My request:")[2].strip()
    return typed.partition("\n")[0] if typed.startswith("PLEASE IMPLEMENT THIS PLAN:") else typed


def _origin_of(meta: Entry) -> Origin:
    if meta.get("thread_source") == "automation":
        return Origin.SCHEDULE
    is_a_persons = (meta.get("source") or "cli") in ("cli", "vscode", "exec")
    return (
        Origin.OWNER if is_a_persons and meta.get("thread_source") != "subagent" else Origin.AGENT
    )


def _typed_in(rollout: Path) -> Iterator[str]:
    with rollout.open("rb") as lines:
        for line in lines:
            if b"user_message" in line or b"UserMessage" in line:
                with contextlib.suppress(ValueError):
                    if (words := _typed_words(decode(line))) is not None:
                        yield words


def _typed_words(entry: Entry) -> str | None:
    payload = mapping(entry.get("payload")) if entry.get("type") == "event_msg" else {}
    if payload.get("type") == "user_message":
        return string(payload.get("message"))
    item = mapping(payload.get("item")) if payload.get("type") == "item_completed" else {}
    return text_of(item.get("content")) if item.get("type") == "UserMessage" else None


def _ended(call_id: str, output: str, time: float) -> CallEnded:
    """Read the outcome off the header of a call's output."""
    header, marker, body = output.partition("Output:\n")
    code = number_after("exited with code ", header)
    code = number_after("Exit code: ", header) if code is None else code
    if wrapped := mapping(output):
        body = string(wrapped.get("output")) or output
        code = integer(mapping(wrapped.get("metadata")).get("exit_code"))
    elif not marker:
        body = output
    ended = CallEnded(time, call_id, Outcome.OK, body.replace("Script error:\n", ""), code)
    if (job := number_after("running with session ID ", header)) is not None:
        ended.outcome, ended.job, ended.tool = Outcome.RUNNING, str(job), tools.SHELL
    elif code is None and any(refusal in output[:400] for refusal in _REFUSALS):
        ended.outcome = Outcome.REFUSED
    elif code is None and "aborted by user" in header:
        ended.outcome = Outcome.CANCELLED
    elif code or header.startswith(
        ("Script failed", "apply_patch verification failed", "unsupported ", "failed to ")
    ):
        ended.outcome = Outcome.FAILED
    return ended
