"""The daemon: polls the hosts' stores, learns from what is new, and writes it down."""

import contextlib
import math
import os
import signal
import sqlite3
import threading
import time
from pathlib import Path

import filelock

from selfevod import files, memory
from selfevod.app import relocation
from selfevod.app.learner import Learner
from selfevod.config import config_file, load_settings
from selfevod.daemon import instance
from selfevod.daemon.asker import Asker
from selfevod.daemon.follower import Follower
from selfevod.daemon.log import open_log
from selfevod.errors import UserError
from selfevod.hosts import registry
from selfevod.learnings import vocabulary
from selfevod.learnings.reflecting import reflections
from selfevod.ledger import database, decisions
from selfevod.messages import Trouble, message_of, msg, packed
from selfevod.reading.settings import Reading
from selfevod.recall import deliveries, lookup
from selfevod.skillgen import recent
from selfevod.skillgen.survey import Survey

_HOT_PROJECTS = 4  # whose files are checked for the user's edits on every pass
_HOT_REFLECTIONS = 5  # the last by name, which starts with a date
_GATHER_SECONDS = 0.05  # after a wake, so that a burst of lines is one pass
_RETRY_SECONDS = 2.0
_BEAT_SECONDS = 10.0
_QUIET_AFTER_SECONDS = 20.0
_QUIET_POLL_SECONDS = 3.0  # a write to a transcript still wakes it at once


class _StoppingError(BaseException):
    """Raised out of a long read. What was committed so far stays."""


def run_daemon(state: Path, echo: bool) -> None:
    memory.keep_large_blocks_apart()
    learner = Learner.open(state)
    lock = instance.lock(state, timeout=1)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise UserError(msg("selfevod is running already. See `selfevod status`.")) from None
    try:
        (state / instance.PULSE).unlink(missing_ok=True)  # of one that was killed
        Daemon(learner, echo).run()
    finally:
        lock.release()


class Daemon:
    def __init__(self, learner: Learner, echo: bool) -> None:
        self._learner, self._state = learner, learner.state
        self._log = open_log(self._state, echo)
        self._wake, self._stopping = threading.Event(), False
        self._follower = Follower(learner, self._wake, self._progress)
        self._asker = Asker(self._state, self._wake)
        self._pulse = instance.Pulse(os.getpid(), time.time())
        self._last_beat = -math.inf
        self._last_work = time.monotonic()
        self._has_memory_to_give = False
        self._faults: dict[str, list[str]] = {}  # by project, or by the part that failed
        self._config = config_file(self._state)
        self._cue_files: list[str] = []  # of a config that waits for them to be mended
        self._seen: dict[str, object] = {"config": files.stamp(self._config)}
        self._ledger_is_checked, self._every_project_is_due = False, True
        self._revisions: dict[str, int] = {}
        self._surroundings: dict[str, tuple[list[str], str]] = {}  # files, and their stamp
        self._summaries: dict[str, str] = {}

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)
        lock = self._state / instance.LOCK
        held = files.identity(lock)
        instance.write_pulse(self._state, self._pulse)
        self._log.info("started", pid=os.getpid())
        try:
            with contextlib.suppress(_StoppingError):
                while not self._stopping:
                    if files.identity(lock) != held:  # `stop` could never find it again
                        raise OSError(
                            msg("{lock} was removed, so the daemon has stopped", lock=lock)
                        )
                    self.run_once()
                    self._rest()
            (self._state / instance.PULSE).unlink(missing_ok=True)
        finally:
            self.close()

    def close(self) -> None:
        self._follower.stop()
        self._asker.stop()
        self._log.info("stopped")
        self._learner.ledger.close()

    def run_once(self) -> None:
        try:
            self._learner.rebuilding_if_corrupt(self._learn)
            self._faults.pop("pass", None)
        except Exception as error:  # noqa: BLE001 - the daemon outlives any one fault
            is_foreseen = isinstance(error, OSError | sqlite3.Error | UserError)
            if not is_foreseen and "pass" not in self._faults:
                self._log.exception("unexpected")
            self._faults["pass"] = [
                msg(
                    "learning is stuck: {error}", error=message_of(error) or type(error).__name__
                ).about(Trouble.STUCK)
            ]
            self._follower.sweep_soon()
        with contextlib.suppress(OSError):
            self._report()

    def _rest(self) -> None:
        if "pass" in self._faults:
            time.sleep(_RETRY_SECONDS)
            return
        pause = self._learner.settings.daemon.poll_seconds
        if time.monotonic() - self._last_work >= _QUIET_AFTER_SECONDS:
            if self._has_memory_to_give:
                self._has_memory_to_give = False
                self._learner.ledger.drop_cached_pages()
                memory.give_back_what_is_free()
            if self._follower.is_woken_by_every_write:
                pause = max(pause, _QUIET_POLL_SECONDS)
        if self._wake.wait(pause):
            time.sleep(_GATHER_SECONDS)
            self._wake.clear()
            self._last_work = time.monotonic()

    def _stop(self, *_: object) -> None:
        self._stopping = True
        # A handler must not take a lock that the interrupted code may hold.
        threading.Thread(target=self._wake.set, daemon=True).start()

    def _learn(self) -> None:
        learner = self._learner
        self._check_ledger()
        self._reload_config()
        if self._has_changed("decisions", files.stamp(self._state / decisions.FILE_NAME)):
            self._every_project_is_due = True
        if swept := self._follower.catch_up():
            self._faults["hosts"] = self._follower.faults
            relocation.follow(learner)
            self._every_project_is_due |= self._has_changed("roots", self._follower.roots)
            deliveries.drop_old_sessions(str(self._state))
            self._has_memory_to_give = True
        revisions = learner.ledger.revisions()
        has_news = self._every_project_is_due or revisions != self._revisions
        for path in self._revisions.keys() - revisions.keys():  # it was purged, or has moved
            self._faults.pop(path, None)
            self._surroundings.pop(path, None)
        due = self._projects_due(revisions, swept)
        retries_links = swept and self._faults.get("links")
        if has_news or due or retries_links or not (self._state / lookup.FILE_NAME).exists():
            self._sync(None if self._every_project_is_due else due)
            self._revisions, self._every_project_is_due = revisions, False
            self._last_work, self._has_memory_to_give = time.monotonic(), True
        if has_news:
            self._asker.consider(learner.settings, learner.excluded_projects())

    def _projects_due(self, revisions: dict[str, int], swept: bool) -> set[str]:
        """Those with new evidence, with files that the user has edited, or with a write to retry."""
        due = {path for path, number in revisions.items() if self._revisions.get(path) != number}
        watched = list(self._surroundings.items())
        for path, (paths, stamp) in watched if swept else watched[-_HOT_PROJECTS:]:
            if files.stamp(*paths) != stamp:
                due.add(path)
        if swept:
            due |= {path for path in revisions if self._faults.get(path)}
        return due

    def _has_changed(self, name: str, now: object) -> bool:
        before, self._seen[name] = self._seen.get(name), now
        return now != before

    def _check_ledger(self) -> None:
        learner = self._learner
        if not self._ledger_is_checked:
            self._ledger_is_checked = True
            database.check(learner.ledger.connection)
        if aside := learner.set_aside:
            self._log.warning("the ledger was corrupt, and is being rebuilt", kept_as=str(aside))
            learner.set_aside = None
        elif learner.ledger_was_replaced():
            learner.reopen()
            self._log.warning("the ledger was replaced, and has been opened again")
        else:
            return
        self._start_over()

    def _reload_config(self) -> None:
        are_mended = self._cue_files and self._has_changed("cues", files.stamp(*self._cue_files))
        if not (self._has_changed("config", files.stamp(self._config)) or are_mended):
            return
        try:
            settings = load_settings(self._config)
            self._cue_files = list(map(os.path.expanduser, settings.cue_files))
            Reading(settings, "").context()  # checks the cue files
        except UserError as error:
            self._faults["config"] = [msg("the old settings stay in force: {error}", error=error)]
            return
        self._learner.take_settings(settings)
        self._faults, self._cue_files = {}, []
        self._start_over()
        self._log.info("the config was reloaded")

    def _start_over(self) -> None:
        self._every_project_is_due, self._surroundings = True, {}
        self._follower.sweep_soon()

    def _progress(self, _done: int, _total: int) -> None:
        if self._stopping:
            raise _StoppingError
        with contextlib.suppress(OSError):
            self._beat()

    def _sync(self, paths: set[str] | None) -> None:
        # Stamps are taken first, or an edit that lands during the pass would count as seen.
        # The price is one more pass after any that wrote something.
        stamps = {
            project: files.stamp(*watched)
            for project, (watched, _) in self._surroundings.items()
            if paths is None or project in paths
        }
        synced = self._learner.sync(paths)
        self._faults |= synced.faults
        for write in synced.writes:
            undo = {"undo": f"selfevod undo {write.lessons[0]}"} if write.lessons else {}
            self._log.info(write.action, path=write.path, lessons=", ".join(write.lessons), **undo)
        for project in paths or ():
            self._surroundings.pop(project, None)  # so that the latest to change comes last
        for found in synced.surveys:
            project = found.project.path
            self._surroundings[project] = _files_that_matter(found), stamps.get(project, "")
            self._log_latest_session(found)

    def _log_latest_session(self, found: Survey) -> None:
        project = found.project.path
        if session := recent.latest(found):
            summary = f"{session.time} {session.counts()}"
            if self._summaries.get(project) != summary:
                self._summaries[project] = summary
                self._log.info("session summary", project=project, learned=session.counts())

    def _report(self) -> None:
        faults = [fault for faults in self._faults.values() for fault in faults]
        poll_seconds = self._learner.settings.daemon.poll_seconds
        if (faults, poll_seconds) != (self._pulse.faults, self._pulse.poll_seconds):
            for fault in set(faults) - set(self._pulse.faults):
                self._log.warning("fault", detail=fault)
            self._pulse.faults, self._pulse.poll_seconds = list(map(str, faults)), poll_seconds
            self._pulse.messages = list(map(packed, faults))
            self._last_beat = -math.inf
        self._beat()

    def _beat(self) -> None:
        # By the wall clock, which `status` reads: after a jump or a suspend, a beat is due at once.
        if abs(time.time() - self._last_beat) >= _BEAT_SECONDS:
            instance.write_pulse(self._state, self._pulse)
            instance.beat(self._state)
            self._last_beat = time.time()


def _files_that_matter(found: Survey) -> list[str]:
    """Those whose change can change a lesson."""
    root = found.project.root
    paths = {root / path for path in {piece.path for piece in found.written.pieces}}
    paths |= {found.project.learnings.path / name for name in vocabulary.FILES.values()}
    paths |= {root / reflections.FOLDER, root / "skills", *found.project.instruction_files("work")}
    if os.path.isabs(found.project.path):  # they may say a lesson already
        paths |= {Path(found.project.path, name) for name in registry.INSTRUCTION_FILES}
    # A reflection that is finished or rewritten in place does not change its folder's stamp.
    paths |= set(sorted((root / reflections.FOLDER).glob("[!_]*.json"))[-_HOT_REFLECTIONS:])
    return sorted(map(str, paths))
