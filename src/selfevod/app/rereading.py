"""Reads some tasks again for a model's packets, so that the ledger need not keep their text."""

import contextlib
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator

import zstandard

from selfevod.config import Settings
from selfevod.hosts import registry
from selfevod.hosts.base import State, Store
from selfevod.hosts.databases import for_a_look
from selfevod.ledger import verdicts
from selfevod.ledger.store import Ledger
from selfevod.model.record import Checkpoint
from selfevod.model.task import Origin, Task
from selfevod.reading import discovery, lines
from selfevod.reading.task_reader import TaskReader
from selfevod.witness.scenes import Turn

_ROWS_A_QUERY = 200
_Entries = Iterator[tuple[int, bytes]]


def turns(ledger: Ledger, settings: Settings, tasks: Iterable[str]) -> dict[str, Turn]:
    """By their ids. A task whose transcript is gone or cannot be read is left out."""
    wanted: defaultdict[verdicts.Place, set[str]] = defaultdict(set)
    for id_ in tasks:
        if place := verdicts.place_of(ledger, id_):
            wanted[place].add(id_)
    workspaces = list(discovery.in_hosts([], with_stores=False).workspaces)
    found: dict[str, Turn] = {}
    for place, ids in wanted.items():
        with contextlib.suppress(OSError, ValueError, sqlite3.Error, zstandard.ZstdError):
            found |= _picked(_tasks_at(place, settings, workspaces), ids)
    return found


def _picked(tasks: Iterator[Task], ids: set[str]) -> dict[str, Turn]:
    found: dict[str, Turn] = {}
    for task in tasks:
        if task.origin is Origin.OWNER and task.request:
            for turn in found.values():
                turn.following = turn.following or task
            if len(found) == len(ids):
                break
        if task.id in ids:
            found[task.id] = Turn(task)
    return found


def _tasks_at(place: verdicts.Place, settings: Settings, workspaces: list[str]) -> Iterator[Task]:
    with _opened(place) as (store, state, entries):
        reader = TaskReader(store, Checkpoint(state=state), settings.owners, workspaces)
        yield from reader.tasks_in(entries)


@contextlib.contextmanager
def _opened(place: verdicts.Place) -> Iterator[tuple[Store, State, _Entries]]:
    host = registry.named(place.host)
    with open(place.source, "rb") as file:
        database = host.database if file.read(6) == b"SQLite" else None
    store = Store(host.name, place.source, is_database=database is not None)
    if database is None:
        with lines.opened(store.path) as opened:
            raws = (raw for _, _, raw in lines.from_position(opened, 0))
            yield store, {}, enumerate(raws, 1)
        return
    with for_a_look(store.path) as connection:
        session = place.session.partition("@")[0]
        own = (
            c
            for c in database.conversations(connection)
            if session in (c.id, c.state.get("session"))
        )
        if (conversation := next(own, None)) is None:
            raise ValueError("the session is gone")
        pages = database.pages(connection, conversation, 0, _ROWS_A_QUERY)
        yield store, conversation.state, (row for page in pages for row in page)
