"""Finds the stores to read: every host's own, or whatever lies at the paths that a user names."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

import zstandard
from msgspec import Struct

from selfevod.errors import UserError
from selfevod.hosts import registry
from selfevod.hosts.base import OnError, Store, files_under
from selfevod.hosts.databases import for_a_look, tables_in
from selfevod.messages import Trouble, cause_of, msg
from selfevod.places import is_excluded
from selfevod.reading import lines

_DATABASE_ENDINGS = (".sqlite", ".db", ".sqlite3")
_DEPTH = 12


class Found(Struct):
    stores: list[Store] = []
    workspaces: dict[str, tuple[str, str]] = {}  # each with its host and agent
    faults: list[str] = []

    def add(self, stores: Iterable[Store], exclude: list[str]) -> None:
        self.stores += self._readable(stores, exclude)

    def note_unreadable(self, error: OSError) -> None:
        fault = msg("{path} cannot be read: {cause}", path=error.filename, cause=cause_of(error))
        self.faults.append(fault.about(Trouble.UNREADABLE))

    def _readable(self, stores: Iterable[Store], exclude: list[str]) -> Iterator[Store]:
        for store in stores:
            if exclude and is_excluded(exclude, store.host, store.agent, store.workspace):
                continue
            name = store.path.encode(errors="backslashreplace").decode()
            if name == store.path:
                yield store
            else:
                self.faults.append(
                    msg("{name} is not read, as its name is not UTF-8. Rename it.", name=name)
                )

    def walk_hosts(self, exclude: list[str], with_stores: bool = True) -> Iterator[Store]:
        """Yields the stores and keeps none. The workspaces and faults are whole once it ends."""
        for host in registry.every_host():
            if is_excluded(exclude, host.name):
                continue
            try:
                self.workspaces |= {
                    path: (host.name, agent) for path, agent in host.workspaces().items()
                }
                if with_stores:
                    yield from self._readable(host.stores(self.note_unreadable), exclude)
            except (OSError, ValueError) as error:
                self.faults.append(
                    msg("{host}: {error}", host=host.title, error=error).about(Trouble.UNREADABLE)
                )


def in_hosts(exclude: list[str], with_stores: bool = True) -> Found:
    found = Found()
    found.stores = list(found.walk_hosts(exclude, with_stores))
    return found


def wanted(stores: Iterable[Store], exclude: list[str]) -> list[Store]:
    found = Found()
    found.add(stores, exclude)
    return found.stores


def at_paths(paths: Iterable[Path], exclude: list[str]) -> Found:
    """A file's format is told by its content. A host's own file keeps its agent's workspace."""
    found = in_hosts([])
    own = {os.path.realpath(store.path): store for store in found.stores}
    found.stores, found.faults, stores = [], [], []
    for path in paths:
        if not path.exists():
            raise UserError(msg("{path}: there is no such file or folder.", path=path))
        for file in _candidates(path, found.note_unreadable):
            try:
                store = own.get(os.path.realpath(file)) or _by_content(file)
            except (OSError, sqlite3.Error, zstandard.ZstdError) as error:
                found.faults.append(
                    msg("{path} cannot be read: {cause}", path=file, cause=error).about(
                        Trouble.UNREADABLE
                    )
                )
                continue
            if store:
                stores.append(store)
            elif os.path.getsize(file) and (path.is_file() or ".jsonl" in file):
                found.faults.append(msg("{file} is not in any known transcript format", file=file))
    found.add(dict.fromkeys(stores), exclude)
    return found


def _candidates(path: Path, on_error: OnError) -> Iterator[str]:
    if not path.is_dir():
        yield str(path.absolute())
        return
    hosts = registry.every_host()
    for file in sorted(files_under(path.absolute(), _DEPTH, on_error)):
        likely = ".jsonl" in os.path.basename(file) or file.endswith(_DATABASE_ENDINGS)
        if likely and not any(host.is_copy_or_log(file) for host in hosts):
            yield file


def _by_content(file: str) -> Store | None:
    with open(file, "rb") as opened:
        is_database = opened.read(16) == b"SQLite format 3\0"
    if not is_database:
        host = registry.writer_of(lines.first_lines(file))
        return Store(host.name, file) if host else None
    with for_a_look(file) as connection:
        tables = tables_in(connection)
    hosts = (h for h in registry.every_host() if h.database and h.database.table in tables)
    return next((Store(host.name, file, is_database=True) for host in hosts), None)
