"""One conversation being read, whether its entries are a file's lines or a database's rows."""

import copy
from collections import deque

from msgspec import Struct

from selfevod.hosts.base import State, Store
from selfevod.hosts.entries import PastLimitError
from selfevod.model.events import Event
from selfevod.model.record import Checkpoint, Cursor, Limit, TaskRecord
from selfevod.model.task import Task
from selfevod.reading.projects import Projects
from selfevod.reading.recorder import Recorder
from selfevod.reading.settings import Reading
from selfevod.reading.task_reader import TaskReader
from selfevod.reading.tasks import CONTEXT_TASKS
from selfevod.reading.worktrees import Clues

_COPIES_REMEMBERED = 50_000
_MOST_READ_AGAIN = 50  # tasks, to follow a background job


class Batch(Struct):
    """Cursors, and what they have passed over. The ledger takes all of it or none."""

    cursors: list[Cursor] = []
    records: list[TaskRecord] = []
    size: int = 0  # bytes read
    worktrees: dict[str, str] = {}  # as in `Reading`


class Copies:
    """Recognises a task that has just been read from another file, as about one in five has."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def is_repeat(self, task: Task) -> bool:
        earlier = [(before.id, before.size) for before in task.earlier]
        mark = hash((task.id, task.size, task.session, task.cwd, task.origin, *earlier))
        if mark in self._seen:
            return True
        if len(self._seen) >= _COPIES_REMEMBERED:
            self.forget()
        self._seen.add(mark)
        return False

    def forget(self) -> None:
        self._seen.clear()


class Transcript:
    """Its parser, its growing task, and where to resume.

    The cursor's checkpoint is a few tasks back, so that a restart rebuilds the context from the
    transcript and no conversation has to be stored.
    """

    def __init__(
        self, store: Store, cursor: Cursor, reading: Reading, state: State, projects: Projects
    ) -> None:
        start = cursor.checkpoint or Checkpoint(state=state)
        self.cursor = cursor
        self.position = start.position
        self.copies: Copies | None = None
        self.ends_mid_line = False
        self.unbatched = 0  # bytes fed since the last batch
        self._line = start.line
        self._tasks = TaskReader(store, start, reading.settings.owners, reading.workspaces)
        self._parser, self._assembler = self._tasks.parser, self._tasks.assembler
        self._recorder = Recorder(reading, store, projects)
        self._checkpoints: deque[Checkpoint] = deque(maxlen=_MOST_READ_AGAIN)
        self._records: list[TaskRecord] = []
        self._has_grown = False

    def feed(self, start: int, end: int, raw: bytes, row: int | None = None) -> None:
        cursor, before = self.cursor, self._line
        self._line = before + 1 if row is None else row
        is_new = start >= cursor.position
        self.position = end
        self.unbatched += len(raw)
        if end > cursor.position:
            cursor.position = end
        cursor.lines += is_new
        try:
            events = self._tasks.events_in(raw)
            for event in events or ():
                if self._assembler.starts_task(event):
                    self._begin(event, start, before)
                self._assembler.add(event, self._line)
                self._has_grown |= is_new
        except Exception as error:  # noqa: BLE001 - whatever is wrong with it, the next is read
            cursor.skipped += is_new
            if isinstance(error, PastLimitError):
                cursor.past_limit = self._line, error.limit
            return
        if events:
            cursor.understood += is_new
        elif events is None:
            cursor.unknown += is_new

    def batch(self, proof: str, stamp: str) -> Batch:
        """What has been read since the last batch, with the task that is still open."""
        self._record()
        cursor, assembler = self.cursor, self._assembler
        if self._checkpoints:
            cursor.checkpoint = self._checkpoints[0]
        elif self.position and not self.ends_mid_line:
            state = dict(self._parser.state)
            cursor.checkpoint = Checkpoint(
                self.position, self._line, state, assembler.stretch, assembler.last_time
            )
        cursor.proof, cursor.stamp, cursor.fault = proof, stamp, self._recorder.fault
        if assembler.crowded_line:
            cursor.past_limit = assembler.crowded_line, Limit.COMMANDS
        cursor.last_event = max(cursor.last_event, assembler.last_time)
        batch = Batch(
            [copy.copy(cursor)], self._records, self.unbatched, dict(self._recorder.worktrees)
        )
        self._records, self.unbatched = [], 0
        return batch

    def _begin(self, event: Event, start: int, before: int) -> None:
        self._record()
        self._tasks.begin_task(event, self._line)
        state, assembler = dict(self._parser.state), self._assembler
        checkpoint = Checkpoint(start, before, state, assembler.stretch, assembler.last_time)
        self._checkpoints.append(checkpoint)
        # What a late result or a poll is about is known only from the task that made the call.
        while len(self._checkpoints) > CONTEXT_TASKS + 1 and not assembler.awaits_an_earlier_call():
            self._checkpoints.popleft()

    def _record(self) -> None:
        task, has_grown, self._has_grown = self._assembler.task, self._has_grown, False
        if task is None or not has_grown or (self.copies and self.copies.is_repeat(task)):
            return
        try:
            if record := self._recorder.record(task, Clues.left_in(self._parser.state)):
                self._records.append(record)
        except Exception as error:  # noqa: BLE001 - one task must not stop the rest
            self._recorder.fault = f"the task at line {task.line} broke: {type(error).__name__}"
