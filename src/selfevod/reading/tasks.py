"""Groups a transcript's events into tasks, joining each result to its call."""

from msgspec.structs import replace

from selfevod.calls import tools
from selfevod.calls.errors import find_cause
from selfevod.calls.outcome import judge
from selfevod.calls.output import clip, output_lines
from selfevod.calls.shell import has_too_many_commands
from selfevod.model.events import CallEnded, CallMade, Event, Reply, Request, Reset
from selfevod.model.task import Call, Origin, Outcome, Task, identity
from selfevod.reading import hindsight
from selfevod.reading.wrappers import unwrapped

CONTEXT_TASKS = 2  # earlier tasks that a detector can look back at
SESSION_GAP = 4 * 3600  # seconds of silence that end a session
CALL_LIMIT = 2000  # calls a task; a longer one goes on as a new task
_TASKS_A_RESULT = 10  # that may begin before a call's result comes
_CALLS_AWAITED = 50
_REQUEST_LIMIT = 8000  # characters kept
_REPLY_LIMIT = 1200
_REPLIES_KEPT = 4
_ARGUMENT_LIMIT = 20_000


class Assembler:
    """Feed it one transcript's events in order. `task` is the one that is still growing."""

    def __init__(self, stretch: float = 0.0, last_time: float = 0.0) -> None:
        self.task: Task | None = None
        self.stretch = stretch  # when the session began, if it is not the transcript's first
        self.last_time = last_time
        self.crowded_line = 0  # the end of the latest call with too many commands
        self._was_reset = False
        self._tasks_begun = 0
        self._pending: dict[str, tuple[CallMade, int, int]] = {}  # with its tokens and its task
        self._seen: set[str] = set()
        self._tokens = 0

    def starts_task(self, event: Event) -> bool:
        if isinstance(event, Reset):
            return False
        if self.task is None or isinstance(event, Request):
            return True
        return isinstance(event, Reply) and len(self.task.calls) >= CALL_LIMIT

    def begin(self, event: Event, line: int, session: str, cwd: str) -> Task:
        time = event.time or self.last_time
        earlier = [self.task, *self.task.earlier][:CONTEXT_TASKS] if self.task else []
        if self._was_reset or (self.last_time and time - self.last_time > SESSION_GAP):
            self.stretch = time
            earlier = [] if self._was_reset else earlier
        if self.task:
            self.task = replace(self.task, earlier=[])  # or every task would stay in memory
            earlier = [self.task, *earlier[1:]] if earlier else []
        request = event if isinstance(event, Request) else Request(time, "", Origin.AGENT)
        words = unwrapped(request.text if request.words is None else request.words)
        is_all_wrapper = request.origin is Origin.OWNER and bool(request.text) and not words
        self.task = Task(
            id=identity(time or session, request.text, 0 if time else line),
            session=f"{session}@{self.stretch:.0f}" if self.stretch else session,
            cwd=cwd,
            origin=Origin.AGENT if is_all_wrapper else request.origin,
            request=words[:_REQUEST_LIMIT],
            line=line,
            time=time,
            end=time,
            requested=request is event,
            scripted=request.scripted,
            sender=request.sender,
            rewinds_to=request.rewinds_to,
            skills=[request.skill] if request.skill else [],
            earlier=earlier,
        )
        self._was_reset, self._seen = False, set()
        self._tasks_begun += 1
        oldest = self._tasks_begun - _TASKS_A_RESULT
        latest = list(self._pending.items())[-_CALLS_AWAITED:]
        self._pending = {call_id: made for call_id, made in latest if made[2] >= oldest}
        return self.task

    def add(self, event: Event, line: int) -> None:
        task = self.task
        if isinstance(event, Reset):
            self._was_reset = True
            return
        self.last_time = event.time or self.last_time
        if task is None or isinstance(event, Request):
            return
        task.size += 1
        task.end = max(task.end, event.time)
        if isinstance(event, Reply):
            self._reply(task, event)
        elif isinstance(event, CallMade):
            task.answered = False
            # Ids are reused, so a result belongs to the latest call with its id.
            self._pending[event.call_id] = event, self._tokens, self._tasks_begun
            self._tokens = 0
        else:
            self._result(task, event, line)

    def awaits_an_earlier_call(self) -> bool:
        """Its result has not come, or it began a job that the growing task may ask about."""
        calls = (call for task in (self.task.earlier if self.task else ()) for call in task.calls)
        return bool(self._pending) or any(c.job and c.outcome is Outcome.RUNNING for c in calls)

    def _reply(self, task: Task, reply: Reply) -> None:
        self._tokens = reply.tokens or self._tokens
        task.thinking = task.thinking or reply.thinking[:_REPLY_LIMIT]
        if text := reply.text.rpartition("</think>")[2].strip():
            whole = "simplify_and_harden:" in text  # the feed is read from the answer
            task.replies[_REPLIES_KEPT:] = [text[-_ARGUMENT_LIMIT:] if whole else _ends(text)]
        task.answered = reply.final or (task.answered and not text)

    def _result(self, task: Task, ended: CallEnded, line: int) -> None:
        call_id = identity(ended.time or task.id, ended.call_id or line)
        if call_id in self._seen:
            return
        self._seen.add(call_id)
        unknown = CallMade(ended.time, "", ended.tool or "tool", {}), 0, 0
        made, tokens, _ = self._pending.pop(ended.call_id, unknown)
        call = Call(
            id=call_id,
            tool=made.tool,
            args={key: _clipped(value) for key, value in made.args.items()},
            outcome=ended.outcome,
            output=clip(ended.output),
            exit_code=ended.exit_code,
            line=line,
            time=ended.time or task.end,
            seconds=max(0.0, ended.time - made.time),
            tokens=tokens,
            job=ended.job,
        )
        if call.tool in (tools.POLL, tools.KILL):
            _join_to_job(task, call)
            return
        if call.tool == tools.SHELL and has_too_many_commands(call.command):
            call.outcome = Outcome.CANCELLED  # not all of it is seen, so it shows nothing
            self.crowded_line = line
        _settle(call)
        for earlier in hindsight.failed_before(call, task.calls):
            earlier.outcome = Outcome.FAILED
        task.calls.append(call)
        if call.outcome is Outcome.OK and (skill := _skill_opened(call)):
            task.skills.append(skill)


def _settle(call: Call) -> None:
    if call.outcome in (Outcome.OK, Outcome.FAILED):
        failed = call.outcome is Outcome.FAILED
        call.outcome = Outcome(judge(call.tool, call.args, call.output, failed, call.exit_code))


def _join_to_job(task: Task, poll: Call) -> None:
    """Give a background command the outcome that a poll shows, at the poll's place in the task."""
    job = poll.args.get("job")
    found = (
        (holder, call)
        for holder in (task, *task.earlier)
        for call in reversed(holder.calls)
        if call.tool == tools.SHELL and call.job and call.job == job
    )
    holder, started = next(found, (task, None))
    if started is None or started.outcome is not Outcome.RUNNING:
        if poll.tool == tools.KILL or (started is not None and not _is_stale(poll)):
            poll.outcome = Outcome.OK
        _settle(poll)
        task.calls.append(poll)
        return
    latest = replace(started, id=poll.id, seconds=poll.time - started.time + started.seconds)
    if poll.tool == tools.KILL:
        # A server that was stopped after it had come up did its job.
        latest.outcome = Outcome.OK if started.exit_code == 0 else Outcome.CANCELLED
    elif poll.outcome is Outcome.RUNNING:
        if started.exit_code is None and poll.output:
            latest.line, latest.output, latest.exit_code = poll.line, poll.output, 0
    else:
        latest.line, latest.time, latest.exit_code = poll.line, poll.time, poll.exit_code
        latest.outcome, latest.output = poll.outcome, poll.output
        latest.args = {k: v for k, v in started.args.items() if k != "background"}  # it has ended
        _settle(latest)
    if holder is task:
        # Two calls were made, so two stay: the wait takes the place of the start.
        waited = replace(poll, id=started.id, outcome=Outcome.OK, line=started.line)
        task.calls[next(at for at, c in enumerate(task.calls) if c is started)] = waited
    task.calls.append(latest)


def _is_stale(poll: Call) -> bool:
    return find_cause(output_lines(poll.output))[0].name == "stale-reference"


def _skill_opened(call: Call) -> str:
    if call.tool == tools.SKILL:
        return str(call.args.get("name") or "").rpartition(":")[2]
    if call.tool == tools.READ:
        where = call.path
    elif call.tool == tools.SHELL and call.command.startswith(("cat ", "sed -n ", "Get-Content ")):
        where = call.command
    else:
        return ""
    folder, found, _ = where.replace("\\", "/").partition("/SKILL.md")
    return folder.rpartition("/")[2][:80] if found else ""


def _ends(text: str) -> str:
    half = _REPLY_LIMIT // 2
    return text if len(text) <= _REPLY_LIMIT else f"{text[:half]} … {text[-half:]}"


def _clipped(value: object) -> object:
    return value[:_ARGUMENT_LIMIT] if isinstance(value, str) else value
