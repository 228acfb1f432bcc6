"""Wakes the poll early. Polling is the truth, so whatever goes wrong here only costs time."""

import threading
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from selfevod.hosts.base import FolderHost, Host

# Our own reads raise "opened" and "closed" events, and listening to those would never end.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileModifiedEvent,
    events.FileCreatedEvent,
    events.FileMovedEvent,
    events.EventsLostEvent,
]
_MAX_PATHS = 1000  # past this, one sweep is cheaper


class Watcher:
    def __init__(self, wake: threading.Event) -> None:
        self.is_complete = True  # every folder that exists is being watched
        self._wake, self._lock = wake, threading.Lock()
        self._changed: set[tuple[Host, str]] = set()
        self._lost = False
        self._watches: dict[Path, tuple[ObservedWatch, tuple[int, int]]] = {}
        self._absent: list[Path] = []
        self._observer = Observer(timeout=60)
        self._observer.start()

    def watch(self, hosts: list[Host]) -> None:
        self.is_complete, self._absent = True, []
        for host in hosts:
            for folder in host.watched_folders():
                try:
                    self._watch(host, folder)
                except FileNotFoundError:
                    self._absent.append(folder)
                except (OSError, RuntimeError):  # out of watches, descriptors or threads
                    self.is_complete = False

    def _watch(self, host: Host, folder: Path) -> None:
        known = self._watches.get(folder)
        alive = {emitter.watch for emitter in self._observer.emitters if emitter.is_alive()}
        # A folder that was deleted and made again raises no events on the old watch.
        if known and (
            known[0] not in alive or not folder.is_dir() or known[1] != _identity(folder)
        ):
            self._observer.unschedule(self._watches.pop(folder)[0])
        if folder not in self._watches:
            identity = _identity(folder)
            watch = self._observer.schedule(
                _Handler(self, host),
                str(folder),
                recursive=isinstance(host, FolderHost),
                event_filter=_WANTED,
            )
            self._watches[folder] = watch, identity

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
            changed, lost = self._changed, self._lost
            self._changed, self._lost = set(), False
        appeared = any(folder.is_dir() for folder in self._absent)
        broken = not all(emitter.is_alive() for emitter in self._observer.emitters)
        return changed, lost or appeared or broken

    def stop(self) -> None:
        self._observer.stop()


class _Handler(events.FileSystemEventHandler):
    def __init__(self, watcher: Watcher, host: Host) -> None:
        self._watcher, self._host = watcher, host

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        path = str(event.dest_path or event.src_path)
        if isinstance(event, events.EventsLostEvent):
            self._watcher.note(self._host, None)
        elif not path.endswith("-shm") and not self._host.is_copy_or_log(path):
            self._watcher.note(self._host, path)


def _identity(folder: Path) -> tuple[int, int]:
    status = folder.stat()
    return status.st_dev, status.st_ino
