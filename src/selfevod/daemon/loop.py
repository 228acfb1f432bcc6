"""The daemon: polls the hosts' stores, learns from what is new, and writes it down."""

import contextlib
import os
import signal
import sqlite3
import threading
import time
from pathlib import Path

import filelock

from selfevod import files
from selfevod.config import config_file, load_settings
from selfevod.daemon import discovery, instance
from selfevod.daemon.digest import Reading, is_excluded
from selfevod.daemon.learner import Learner
from selfevod.daemon.log import open_log
from selfevod.daemon.reader import stamp_of
from selfevod.daemon.watch import Watcher
from selfevod.errors import UserError
from selfevod.hosts import registry
from selfevod.hosts.base import Store
from selfevod.learnings import reflections, vocabulary
from selfevod.ledger import decisions
from selfevod.recall import deliveries, lookup
from selfevod.skillgen import recent
from selfevod.skillgen.survey import Survey
from selfevod.witness.judge import Judge

_HOT_STORES = 32  # the latest to change are polled too, as macOS misses appends to an open file
_HOT_PROJECTS = 4
_SWEEP_SHARE = 0.0008  # of a core, that looking at every store may take
_SWEEP_SECONDS = (2.0, 150.0)
_SWEEP_SECONDS_UNWATCHED = 30.0
_GATHER_SECONDS = 0.05  # after a wake, so that a burst of lines is one pass
_RETRY_SECONDS = 5.0


class _StoppingError(BaseException):
    """Raised out of a long read. What was committed so far stays."""


def run_daemon(state: Path, echo: bool) -> None:
    learner = Learner.open(state)
    try:
        with instance.lock(state, timeout=1):
            Daemon(learner, echo).run()
    except filelock.Timeout:
        raise UserError("selfevod is running already. See `selfevod status`.") from None


class Daemon:
    def __init__(self, learner: Learner, echo: bool) -> None:
        self._learner, self._state = learner, learner.state
        self._log = open_log(self._state, echo)
        self._wake, self._stopping = threading.Event(), False
        self._watcher = Watcher(self._wake)
        self._judge = Judge(self._state, self._wake)
        self._pulse = instance.Pulse(os.getpid(), time.time())
        self._faults: dict[str, list[str]] = {}
        self._config = config_file(self._state)
        self._stamps: dict[str, str] = {"config": files.stamp(self._config)}
        self._hot: dict[Store, str] = {}
        self._revisions: dict[str, int] = {}
        self._surroundings: dict[str, tuple[list[str], str]] = {}
        self._summaries: dict[str, str] = {}
        self._next_sweep = 0.0

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)
        instance.write_pulse(self._state, self._pulse)
        self._log.info("started", pid=os.getpid())
        try:
            while not self._stopping:
                self._pass()
                if self._wake.wait(self._learner.settings.daemon.poll_seconds):
                    time.sleep(_GATHER_SECONDS)
                    self._wake.clear()
        except _StoppingError:
            pass
        finally:
            self._watcher.stop()
            self._judge.stop()
            self._log.info("stopped")
            (self._state / instance.PULSE).unlink(missing_ok=True)

    def _stop(self, *_: object) -> None:
        self._stopping = True
        # A handler must not take a lock that the interrupted code may hold.
        threading.Thread(target=self._wake.set, daemon=True).start()

    def _pass(self) -> None:
        try:
            self._learner.rebuilding_if_corrupt(self._learn)
            self._faults.pop("pass", None)
        except Exception as error:  # noqa: BLE001 - the daemon outlives any one fault
            if (
                not isinstance(error, OSError | sqlite3.Error | UserError)
                and "pass" not in self._faults
            ):
                self._log.exception("unexpected")
            self._faults["pass"] = [f"learning is stuck: {error or type(error).__name__}"]
            self._next_sweep = time.monotonic() + _RETRY_SECONDS
        with contextlib.suppress(OSError):
            self._report()

    def _learn(self) -> None:
        learner = self._learner
        if aside := learner.set_aside:
            self._log.warning("the ledger was corrupt, and is being rebuilt", kept_as=str(aside))
            learner.set_aside, self._next_sweep, self._revisions = None, 0.0, {}
        everything = self._reload_config() | self._has_changed(
            "decisions", self._state / decisions.FILE_NAME
        )
        changed, may_be_more = self._watcher.take()
        sweeping = may_be_more or time.monotonic() >= self._next_sweep
        if sweeping:
            everything |= self._sweep()
        else:
            named = filter(None, (host.store_at(path) for host, path in changed))
            self._poll(discovery.wanted(named, learner.settings.exclude))
        revisions = learner.ledger.revisions()
        stale = {
            path for path, revision in revisions.items() if self._revisions.get(path) != revision
        }
        watched = list(self._surroundings.items())[None if sweeping else -_HOT_PROJECTS :]
        edited = {path for path, (paths, stamp) in watched if files.stamp(*paths) != stamp}
        retried = {
            path
            for path, faults in self._faults.items()
            if faults and sweeping and path in self._surroundings
        }
        if (
            everything
            or stale
            or edited
            or retried
            or not (self._state / lookup.FILE_NAME).exists()
        ):
            self._sync(None if everything else stale | edited | retried)
            self._revisions = revisions
        if stale or everything:
            self._judge.consider(learner.settings, learner.excluded_projects())

    def _has_changed(self, name: str, path: Path) -> bool:
        stamp = files.stamp(path)
        changed, self._stamps[name] = stamp != self._stamps.get(name), stamp
        return changed

    def _reload_config(self) -> bool:
        if not self._has_changed("config", self._config):
            return False
        try:
            settings = load_settings(self._config)
            Reading(settings, "").context()
        except UserError as error:
            self._faults["config"] = [f"the old settings stay in force: {error}"]
            return False
        self._learner.settings, self._faults["config"], self._next_sweep = settings, [], 0.0
        self._log.info("the config was reloaded")
        return True

    def _sweep(self) -> bool:
        """Look at every store. Gives whether the workspaces have changed."""
        learner, began = self._learner, time.thread_time()
        exclude = learner.settings.exclude
        hosts = [host for host in registry.every_host() if not is_excluded(exclude, host.name)]
        with contextlib.suppress(ValueError):  # the same fault comes out of `in_hosts`
            self._watcher.watch(hosts)
        found = discovery.in_hosts(exclude)
        self._faults["hosts"] = found.faults
        if not found.faults:  # with a half-saved host config, keep writing where we were
            learner.workspaces = found.workspaces
        stamps, read = {store: stamp_of(store) for store in found.stores}, learner.ledger.stamps()
        pause = (time.thread_time() - began) / _SWEEP_SHARE
        longest = _SWEEP_SECONDS[1] if self._watcher.is_complete else _SWEEP_SECONDS_UNWATCHED
        newest = sorted(stamps, key=lambda s: (s.is_database, stamps[s].rpartition(":")[2]))[
            -_HOT_STORES:
        ]
        is_current = learner.ledger.note("reading") == learner.reading().signature
        learner.read(
            [s for s, stamp in stamps.items() if not is_current or read.get(s.path) != stamp],
            self._progress,
        )
        self._hot = {store: stamps[store] for store in newest}
        learner.ledger.drop_cursors(
            path for path in read.keys() - {s.path for s in stamps} if not os.path.exists(path)
        )
        deliveries.drop_old_sessions(str(self._state))
        self._next_sweep = time.monotonic() + min(max(pause, _SWEEP_SECONDS[0]), longest)
        roots = repr([(path, os.path.isdir(path)) for path in learner.workspaces])
        changed, self._stamps["roots"] = roots != self._stamps.get("roots"), roots
        return changed

    def _poll(self, named: list[Store]) -> None:
        for store in named:
            self._hot[store] = self._hot.pop(store, "")
        stamps = {store: stamp_of(store) for store in self._hot}
        if changed := [store for store, stamp in stamps.items() if stamp != self._hot[store]]:
            self._learner.read(changed, self._progress)
            # The ledger's stamp is blank while a store is locked or settling: look again then.
            self._hot |= {store: self._learner.ledger.stamp_of(store.path) for store in changed}
        gone = [store for store, stamp in stamps.items() if stamp.startswith("-")]
        for store in {*gone, *[s for s in self._hot if not s.is_database][:-_HOT_STORES]}:
            del self._hot[store]

    def _progress(self, _done: int, _total: int) -> None:
        if self._stopping:
            raise _StoppingError
        with contextlib.suppress(OSError):
            instance.beat(self._state)

    def _sync(self, paths: set[str] | None) -> None:
        synced = self._learner.sync(paths)
        self._faults |= synced.faults
        for write in synced.writes:
            undo = {"undo": f"selfevod undo {write.lessons[0]}"} if write.lessons else {}
            self._log.info(write.action, path=write.path, lessons=", ".join(write.lessons), **undo)
        for found in synced.surveys:
            project = found.project.path
            watched = _files_that_matter(found)
            self._surroundings.pop(project, None)
            self._surroundings[project] = watched, files.stamp(*watched)
            for session in recent.sessions(found.lessons)[:1]:
                if self._summaries.get(project) != (
                    summary := f"{session.time} {session.counts()}"
                ):
                    self._summaries[project] = summary
                    self._log.info("session summary", project=project, learned=session.counts())

    def _report(self) -> None:
        faults = [fault for faults in self._faults.values() for fault in faults]
        poll_seconds = self._learner.settings.daemon.poll_seconds
        if (faults, poll_seconds) != (self._pulse.faults, self._pulse.poll_seconds):
            for fault in set(faults) - set(self._pulse.faults):
                self._log.warning("fault", detail=fault)
            self._pulse.faults, self._pulse.poll_seconds = faults, poll_seconds
            instance.write_pulse(self._state, self._pulse)
        instance.beat(self._state)


def _files_that_matter(found: Survey) -> list[str]:
    """Those whose change can change a lesson."""
    root = found.project.root
    paths = {root / piece.path for piece in found.written.pieces}
    paths |= {found.project.learnings.path / name for name in vocabulary.FILES.values()}
    paths |= {root / reflections.FOLDER, root / "skills", *found.project.instruction_files("work")}
    return sorted(map(str, paths))
