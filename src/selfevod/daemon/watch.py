"""Wakes the poll early. Polling is the truth, so whatever goes wrong here only costs time."""

import contextlib
import os
import threading
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from selfevod import files
from selfevod.hosts.base import FolderHost, Host
from selfevod.places import is_within

# Our own reads raise "opened" and "closed" events, and listening to those would never end.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileModifiedEvent,
    events.FileCreatedEvent,
    events.FileMovedEvent,
    events.EventsLostEvent,
]
_MAX_PATHS = 1000  # past this, one sweep is cheaper
_LEVELS_ABOVE = 3  # from an agent's sessions up to the host's own folder


class Watcher:
    def __init__(self, wake: threading.Event) -> None:
        self._wake, self._lock = wake, threading.Lock()
        self._changed: set[tuple[Host, str]] = set()
        self._lost = False
        self._folders: dict[Path, tuple[int, int] | None] = {}  # each with its identity
        self._watches: dict[Path, ObservedWatch] = {}
        self._above: list[str] = []  # the folders in which a new agent or workspace would appear
        self._stamp_above = ""
        self._observer = Observer(timeout=60)
        self._observer.start()

    @property
    def is_complete(self) -> bool:
        """Every folder that exists is being watched."""
        return all(path in self._watches for path, exists in self._folders.items() if exists)

    def watch(self, hosts: list[Host]) -> bool:
        """Follow these hosts' folders and no others. Gives whether one is new."""
        wanted: dict[Path, Host] = {}
        for host in hosts:
            with contextlib.suppress(OSError, ValueError):  # discovery reports the same fault
                wanted |= dict.fromkeys(host.watched_folders(), host)
        above = {str(parent) for folder in wanted for parent in folder.parents[:_LEVELS_ABOVE]}
        self._above = sorted(filter(os.path.isdir, above))
        self._stamp_above = files.stamp(*self._above)
        before, self._folders = self._folders, {path: files.identity(path) for path in wanted}
        alive = {emitter.watch for emitter in self._observer.emitters if emitter.is_alive()}
        # A folder that was deleted and made again raises no events on the old watch.
        ended = [
            folder
            for folder, watch in self._watches.items()
            if watch not in alive or self._folders.get(folder) != before[folder]
        ]
        for folder in ended:
            self._observer.unschedule(self._watches.pop(folder))
        for folder, host in wanted.items():
            if self._folders[folder] and folder not in self._watches:
                self._schedule(folder, host)
        return bool(ended) or self._folders != before

    def _schedule(self, folder: Path, host: Host) -> None:
        handler, recursive = _Handler(self, host, folder), isinstance(host, FolderHost)
        with contextlib.suppress(OSError, RuntimeError):  # out of watches, descriptors or threads
            self._watches[folder] = self._observer.schedule(
                handler, str(folder), recursive=recursive, event_filter=_WANTED
            )

    def is_out_of_date(self) -> bool:
        """Folders may have come or gone since `watch`."""
        return (
            files.stamp(*self._above) != self._stamp_above
            or any(files.identity(path) != known for path, known in self._folders.items())
            or not all(emitter.is_alive() for emitter in self._observer.emitters)
        )

    def note(self, host: Host, path: str | None) -> None:
        with self._lock:
            if path is None or len(self._changed) >= _MAX_PATHS:
                self._lost = True
            else:
                self._changed.add((host, path.removesuffix("-wal")))
        self._wake.set()

    def take(self) -> tuple[set[tuple[Host, str]], bool]:
        """The paths that have changed, and whether there may be others."""
        with self._lock:
            taken = self._changed, self._lost
            self._changed, self._lost = set(), False
        return taken

    def stop(self) -> None:
        self._observer.stop()


class _Handler(events.FileSystemEventHandler):
    def __init__(self, watcher: Watcher, host: Host, folder: Path) -> None:
        self._watcher, self._host = watcher, host
        self._folder, self._real_folder = str(folder), os.path.realpath(folder)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        path = str(event.dest_path or event.src_path)
        if not is_within(path, self._folder):  # macOS resolves the links in a watched path
            path = path.replace(self._real_folder, self._folder, 1)
        if isinstance(event, events.EventsLostEvent):
            self._watcher.note(self._host, None)
        elif not path.endswith("-shm") and not self._host.is_copy_or_log(path):
            self._watcher.note(self._host, path)
