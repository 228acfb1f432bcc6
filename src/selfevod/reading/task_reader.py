"""Turns one conversation's entries into tasks: its host's parser, and then the assembler."""

from collections.abc import Iterable, Iterator, Sequence

from selfevod import places
from selfevod.hosts import registry, relay
from selfevod.hosts.base import Store
from selfevod.hosts.entries import PastLimitError, decode
from selfevod.model.events import Event, Request
from selfevod.model.record import Checkpoint, Limit
from selfevod.model.task import Task
from selfevod.reading.lines import is_too_long
from selfevod.reading.tasks import Assembler


class TaskReader:
    def __init__(
        self, store: Store, start: Checkpoint, owners: Sequence[str], workspaces: Sequence[str]
    ) -> None:
        self.parser = registry.named(store.host).parser(store, dict(start.state), owners)
        self.assembler = Assembler(start.stretch, start.last_time)
        self._host, self._owners, self._workspaces = store.host, owners, workspaces

    def events_in(self, raw: bytes) -> Sequence[Event] | None:
        """None for an entry of an unknown kind. A damaged one raises."""
        if is_too_long(raw):
            raise PastLimitError(Limit.SIZE)
        return () if raw.isspace() else self.parser.parse(decode(raw))

    def begin_task(self, event: Event, line: int) -> None:
        session, cwd = (str(self.parser.state.get(name, "")) for name in ("session", "cwd"))
        if isinstance(event, Request):
            in_a_workspace = any(places.is_within(cwd, folder) for folder in self._workspaces)
            event = relay.at_its_source(event, self._host, in_a_workspace, self._owners)
        self.assembler.begin(event, line, session, cwd)

    def tasks_in(self, entries: Iterable[tuple[int, bytes]]) -> Iterator[Task]:
        """Each when it has ended, for a conversation that is read in one go."""
        for line, raw in entries:
            try:
                events = self.events_in(raw)
            except Exception:  # noqa: BLE001 - whatever is wrong with a line, the next is still read
                continue
            for event in events or ():
                if self.assembler.starts_task(event):
                    yield from filter(None, [self.assembler.task])
                    self.begin_task(event, line)
                self.assembler.add(event, line)
        yield from filter(None, [self.assembler.task])
