"""Reads what is new into the ledger, and works out each project's lessons from it."""

import contextlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Self, TypeVar

import filelock

from selfevod import files, places
from selfevod.app.surveying import Surveying
from selfevod.config import Settings, config_file, load_settings
from selfevod.connect import record
from selfevod.errors import UserError
from selfevod.hosts.base import Store
from selfevod.ledger import database, decisions
from selfevod.ledger.decisions import Action
from selfevod.ledger.evidence import Evidence
from selfevod.ledger.store import Ledger
from selfevod.lessons import sharing
from selfevod.lessons.lesson import Reason
from selfevod.lessons.wording import summary
from selfevod.messages import msg
from selfevod.reading import discovery, exclusions
from selfevod.reading.backfill import Progress, read_stores
from selfevod.reading.reader import Job, Reader, stamp_of
from selfevod.reading.recorder import Reading
from selfevod.reading.transcript import Batch
from selfevod.skillgen import travelling
from selfevod.skillgen.project import PRIVATE, Project, private_root
from selfevod.skillgen.survey import Survey
from selfevod.text.words import one_line

Result = TypeVar("Result")
_LOCK_SECONDS = 120
_PROJECTS_IN_MEMORY = 6


class Surveyor:
    def __init__(self, state: Path, settings: Settings, ledger: Ledger) -> None:
        self.state, self.settings, self.ledger = state, exclusions.spelt_out(settings), ledger
        self.workspaces = discovery.in_hosts([], with_stores=False).workspaces
        self.set_aside: Path | None = None  # a corrupt ledger
        self.projects_in_memory = _PROJECTS_IN_MEMORY
        self.planned_inits: dict[str, str] = {}  # for a dry run
        self._travelling = "", travelling.Projects({})
        self._reader: Reader | None = None
        self.digest_key = database.digest_key(state)
        self._surveying: dict[str, Surveying] = {}  # the latest to be used comes last
        self._ledger_file = files.identity(state / database.FILE_NAME)
        self._lock = filelock.FileLock(state / "write.lock", timeout=_LOCK_SECONDS, mode=0o600)

    @classmethod
    def open(cls, state: Path | None = None, writing: bool = True) -> Self:
        """Without `writing`, nothing is created, and no ledger is an empty one."""
        home = Path(places.state_folder())
        state = state or home
        settings = load_settings(config_file(home))
        if not writing and not (state / database.FILE_NAME).exists():
            return cls(state, settings, Ledger(database.scratch_copy(None)))
        aside = None
        try:
            connection = database.connect(state)
        except sqlite3.DatabaseError as error:
            if not (writing and database.is_corrupt(error)):
                raise
            aside, connection = database.set_aside(state), database.connect(state)
        learner = cls(state, settings, Ledger(connection))
        learner.set_aside = aside
        return learner

    @classmethod
    def rehearsal(cls, state: Path | None = None, with_history: bool = True) -> Self:
        """One whose ledger vanishes with it."""
        home = Path(places.state_folder())
        connection = database.scratch_copy((state or home) if with_history else None)
        return cls(state or home, load_settings(config_file(home)), Ledger(connection))

    def rebuilding_if_corrupt(self, work: Callable[[], Result]) -> Result:
        try:
            return work()
        except sqlite3.DatabaseError as error:
            if not database.is_corrupt(error):
                raise
        self.ledger.close()
        if not self.ledger_was_replaced():  # another process may have set it aside already
            self.set_aside = database.set_aside(self.state)
        self.reopen()
        return work()

    def ledger_was_replaced(self) -> bool:
        now = files.identity(self.state / database.FILE_NAME)
        return now is None or now != self._ledger_file

    def reopen(self) -> None:
        self.ledger.close()
        self._ledger_file = None  # so that a failure here is tried again
        self.ledger, self._surveying, self._reader = Ledger(database.connect(self.state)), {}, None
        self._ledger_file = files.identity(self.state / database.FILE_NAME)

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Held by one selfevod process at a time."""
        try:
            with self._lock:
                yield
        except filelock.Timeout:
            raise UserError(
                msg("Another selfevod has been writing for two minutes. See `selfevod status`.")
            ) from None

    @property
    def only_project(self) -> str:
        """The folder of `scan --out`, if this is its ledger."""
        return self.ledger.note("only_project")

    def reading(self, skip: bool = False) -> Reading:
        return Reading(
            self.settings, str(self.state), tuple(sorted(self.workspaces)), self.only_project, skip,
            self.settings.model.is_set, self.digest_key, self._worktrees(),
        )  # fmt: skip

    def _worktrees(self) -> dict[str, str]:
        return dict(json.loads(self.ledger.note("worktrees") or "{}"))

    def read(
        self, stores: Iterable[Store], progress: Progress | None = None, skip: bool = False
    ) -> None:
        ledger, reading = self.ledger, self.reading(skip)
        reading.context()  # a bad cue file is named here, and not once for each transcript
        if ledger.note("reading") != reading.signature:
            ledger.drop_cursors()
            ledger.set_note("reading", reading.signature)
            self._reader = None
        if self._reader is None or self._reader.reading != reading:
            self._reader = Reader(reading)
        jobs = self._jobs(stores)
        for batch in read_stores(self._reader, jobs, progress):
            self._commit(batch)
        # A new database may have been read in shares, and a conversation can fall between them.
        new = [job.store for job in jobs if job.store.is_database and not job.cursors]
        for batch in read_stores(self._reader, self._jobs(new)):
            self._commit(batch)

    def _commit(self, batch: Batch) -> None:
        if batch.worktrees:  # a transcript can be read again after its worktree has gone
            self.ledger.set_note("worktrees", json.dumps(self._worktrees() | batch.worktrees))
        self.ledger.commit(batch.cursors, batch.records)

    def _jobs(self, stores: Iterable[Store]) -> list[Job]:
        changed = (s for s in stores if self.ledger.stamp_of(s.path) != stamp_of(s))
        return [Job(store, list(self.ledger.cursors(store.path))) for store in changed]

    def repositories(self) -> dict[str, str]:
        """Those with `init`, each with what git is to see."""
        standing = decisions.standing_decisions(self.state)
        return {d.project: d.text for d in standing if d.action is Action.INIT} | self.planned_inits

    def travelling(self) -> travelling.Projects:
        stamp = files.stamp(self.state / travelling.FILE_NAME)
        if stamp != self._travelling[0]:
            self._travelling = stamp, travelling.load(self.state)
        return self._travelling[1]

    def tell_the_others(self, surveys: dict[str, Survey | None]) -> None:
        known = travelling.update(self.state, self.travelling(), surveys, self.settings)
        self._travelling = files.stamp(self.state / travelling.FILE_NAME), known

    def projects(self) -> list[str]:
        existing = (
            [] if self.only_project else [path for path in self.workspaces if Path(path).is_dir()]
        )
        every = {
            *self.ledger.revisions(),
            *self.repositories(),
            *existing,
            *sharing.imported(self.state),
        }
        return sorted(path for path in every if not self.is_excluded(path))

    def is_excluded(self, path: str) -> bool:
        return places.is_excluded(self.settings.exclude, path, *self.workspaces.get(path, ()))

    def notices(self, surveys: list[Survey]) -> list[str]:
        """What the owner may not have meant: lessons that were paused, and idle exclusions."""
        return [*paused_notices(surveys).values(), *self.idle_exclusions()]

    def idle_exclusions(self) -> list[str]:
        folders = [*self.workspaces, *self.ledger.revisions()]
        return list(exclusions.unmatched(self.settings.exclude, folders, self.ledger.cursors()))

    def excluded_projects(self) -> frozenset[str]:
        return frozenset(filter(self.is_excluded, self.ledger.revisions()))

    def project_at(self, folder: Path) -> Project:
        return self.project(
            self.only_project or places.project_of(str(folder.absolute()), list(self.workspaces))
        )

    def project(self, path: str) -> Project:
        """A path that a transcript names is never reason enough to write there."""
        if path and path == self.only_project:
            return Project(path, Path(path))
        if path in self.workspaces and Path(path).is_dir():
            return Project(path, Path(path), (self.workspaces[path][0],), is_workspace=True)
        seen_by = tuple(self.ledger.hosts_of(path))
        mode = self.repositories().get(path)
        if mode is None or not Path(path).is_dir():
            return Project(path, private_root(self.state, path), seen_by=seen_by)
        if mode == PRIVATE:
            return Project(path, private_root(self.state, path), seen_by=seen_by, sharing=mode)
        hosts = {*seen_by, *(connection.host for connection in record.connected(self.state))}
        return Project(
            path, Path(path), tuple(sorted(hosts)), is_repository=True, seen_by=seen_by,
            sharing=mode,
        )  # fmt: skip

    def surveying(self, path: str) -> Surveying:
        known = self._surveying.pop(path, None)
        self._surveying[path] = known or Surveying(Evidence(self.ledger, path), self.state)
        while len(self._surveying) > self.projects_in_memory:
            del self._surveying[next(iter(self._surveying))]
        return self._surveying[path]

    def forget_what_was_derived(self, path: str) -> None:
        self._surveying.pop(path, None)

    def evidence(self, path: str) -> Evidence:
        return self.surveying(path).evidence

    def survey(self, path: str) -> Survey:
        return self.surveying(path).survey(
            self.project(path),
            self.settings,
            decisions.standing_decisions(self.state),
            sharing.imported(self.state).get(path, []),
            self.travelling().orders,
        )

    def surveys(self) -> list[Survey]:
        return [self.survey(path) for path in self.projects()]


def paused_notices(surveys: list[Survey]) -> dict[str, str]:
    """By id, of the lessons whose text was removed."""
    return {
        x.id: msg(
            "{id} is paused: {why}. It was: {summary}",
            id=x.id,
            why=x.why,
            summary=one_line(summary(x, found.language), 80),
        )
        for found in surveys
        for x in found.lessons
        if x.ruling.reason is Reason.REMOVED
    }
