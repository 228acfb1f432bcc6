"""Decides which stores to read: a few on every pass, and all of them now and then."""

import contextlib
import heapq
import os
import sys
import threading
import time

from selfevod.app.learner import Learner
from selfevod.daemon.watch import Watcher
from selfevod.hosts import registry
from selfevod.hosts.base import Host, Store
from selfevod.places import is_excluded
from selfevod.reading import discovery
from selfevod.reading.backfill import Progress
from selfevod.reading.reader import stamp_of

_HOT_STORES = 32  # the latest to change are polled too, as macOS misses appends to an open file
_SWEEP_SHARE = 0.0005  # of a core, that looking at every store may take
_SWEEP_SECONDS = 2.0, 240.0  # the shortest and the longest pause
_SWEEP_SHARE_UNWATCHED = 0.004
_SWEEP_SECONDS_UNWATCHED = 1.0, 30.0


class Follower:
    def __init__(self, learner: Learner, wake: threading.Event, progress: Progress) -> None:
        self.faults: list[str] = []
        self.roots: dict[str, bool] = {}  # each workspace, and whether it exists
        self._learner, self._progress = learner, progress
        self._watcher = Watcher(wake)
        self._hot: dict[Store, str] = {}  # each with its stamp, the latest to change last
        self._next_sweep = 0.0

    @property
    def is_woken_by_every_write(self) -> bool:
        """Only Linux reports each append to a file that its writer keeps open."""
        return sys.platform == "linux" and self._watcher.is_complete and not self.faults

    def sweep_soon(self) -> None:
        self._next_sweep = 0.0

    def catch_up(self) -> bool:
        """Read what is new. Gives whether every store was looked at."""
        changed, may_be_more = self._watcher.take()
        if may_be_more or time.monotonic() >= self._next_sweep or self._layout_has_changed():
            self._sweep()
            return True
        named = []
        for host, path in changed:
            with contextlib.suppress(ValueError):  # a half-saved host config; a sweep reports it
                named.append(host.store_at(path))
        self._poll(discovery.wanted(filter(None, named), self._learner.settings.exclude))
        return False

    def stop(self) -> None:
        self._watcher.stop()

    def _hosts(self) -> list[Host]:
        exclude = self._learner.settings.exclude
        return [host for host in registry.every_host() if not is_excluded(exclude, host.name)]

    def _layout_has_changed(self) -> bool:
        if not self._watcher.is_out_of_date():
            return False
        has_new_folder = self._watcher.watch(self._hosts())
        found = discovery.in_hosts(self._learner.settings.exclude, with_stores=False)
        return has_new_folder or _roots_of(found) != self.roots

    def _sweep(self) -> None:
        learner, ledger = self._learner, self._learner.ledger
        learner.look_for_agents()
        self._watcher.watch(self._hosts())
        began = time.thread_time()
        found = discovery.Found()
        # Hashes, as 10,000 paths and stamps would grow the process by megabytes for good.
        unlisted = {hash(path): hash(stamp) for path, stamp in ledger.stamps()}
        is_current = ledger.note("reading") == learner.reading().signature
        unread: dict[Store, None] = {}

        def looked_at(store: Store) -> tuple[bool, str]:
            stamp = stamp_of(store)
            if unlisted.pop(hash(store.path), None) != hash(stamp) or not is_current:
                unread[store] = None
            return _recency(store, stamp)

        # One by one: to hold them all for a moment would grow the process for good.
        stores = found.walk_hosts(learner.settings.exclude)
        newest = heapq.nlargest(_HOT_STORES, stores, key=looked_at)
        cost = time.thread_time() - began
        self.faults = found.faults
        self.roots = _roots_of(found)
        if unread:  # an excluded agent may have been made meanwhile
            learner.look_for_agents()
        exclude = learner.settings.exclude
        learner.read(discovery.wanted(unread, exclude), self._progress)
        self._hot = {s: ledger.stamp_of(s.path) for s in discovery.wanted(newest[::-1], exclude)}
        if unlisted:
            paths = (path for path, _ in ledger.stamps() if hash(path) in unlisted)
            ledger.drop_cursors([path for path in paths if not os.path.exists(path)])
        self._next_sweep = time.monotonic() + self._pause_after(cost)

    def _pause_after(self, cost: float) -> float:
        if self._watcher.is_complete and not self.faults:
            share, (shortest, longest) = _SWEEP_SHARE, _SWEEP_SECONDS
        else:
            share, (shortest, longest) = _SWEEP_SHARE_UNWATCHED, _SWEEP_SECONDS_UNWATCHED
        return min(max(cost / share, shortest), longest)

    def _poll(self, named: list[Store]) -> None:
        for store in named:
            self._hot[store] = self._hot.pop(store, "")
        stamps = {store: stamp_of(store) for store in self._hot}
        if changed := [store for store, stamp in stamps.items() if stamp != self._hot[store]]:
            self._learner.read(changed, self._progress)
            # The ledger's stamp is blank while a store is locked or settling: look again then.
            self._hot |= {store: self._learner.ledger.stamp_of(store.path) for store in changed}
        gone = [store for store, stamp in stamps.items() if stamp.startswith("-")]
        cooled = [store for store in self._hot if not store.is_database][:-_HOT_STORES]
        for store in {*gone, *cooled}:
            del self._hot[store]


def _roots_of(found: discovery.Found) -> dict[str, bool]:
    return {path: os.path.isdir(path) for path in found.workspaces}


def _recency(store: Store, stamp: str) -> tuple[bool, str]:
    """Databases are few and always in use. A stamp ends in the time of the last change."""
    return store.is_database, stamp.rpartition(":")[2]
