"""selfevod's own folder, opened: the ledger, the settings, and the projects that they know of."""

import contextlib
import dataclasses
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self, TypeVar

import filelock

from selfevod import files, places
from selfevod.app.pipeline import Pipeline
from selfevod.config import Settings, config_file, load_settings
from selfevod.connect import record
from selfevod.errors import UserError
from selfevod.ledger import database, decisions
from selfevod.ledger.decisions import Action
from selfevod.ledger.evidence import Evidence
from selfevod.ledger.store import Ledger
from selfevod.lessons import imports
from selfevod.lessons.lesson import Reason
from selfevod.lessons.wording import summary
from selfevod.messages import msg
from selfevod.reading import discovery, exclusions
from selfevod.skillgen import travelling
from selfevod.skillgen.project import PRIVATE, Project, private_root
from selfevod.skillgen.survey import Survey
from selfevod.text.words import one_line

Result = TypeVar("Result")
_LOCK_SECONDS = 120
_PROJECTS_IN_MEMORY = 6


class StateFolder:
    def __init__(self, state: Path, settings: Settings, ledger: Ledger) -> None:
        self.state, self.ledger = state, ledger
        self.workspaces: dict[str, tuple[str, str]] = {}  # each with its host and agent
        self.take_settings(settings)
        self.set_aside: Path | None = None  # a corrupt ledger
        self.projects_in_memory = _PROJECTS_IN_MEMORY
        self.planned_inits: dict[str, str] = {}  # for a dry run
        self._travelling = "", travelling.Projects({})
        self.digest_key = database.digest_key(state)
        self._pipelines: dict[str, Pipeline] = {}  # the latest to be used comes last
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
        opened = cls(state, settings, Ledger(connection))
        opened.set_aside = aside
        return opened

    @classmethod
    def rehearsal(cls, state: Path | None = None, with_history: bool = True) -> Self:
        """One whose ledger vanishes with it."""
        home = Path(places.state_folder())
        connection = database.scratch_copy((state or home) if with_history else None)
        return cls(state or home, load_settings(config_file(home)), Ledger(connection))

    def take_settings(self, settings: Settings) -> None:
        self.settings, self._exclude_as_written = settings, settings.exclude
        self.look_for_agents()

    def look_for_agents(self) -> None:
        """A name in `exclude` may be that of a new one."""
        as_written = dataclasses.replace(self.settings, exclude=self._exclude_as_written)
        self.settings = exclusions.spelt_out(as_written)
        found = discovery.in_hosts([], with_stores=False)
        # With a half-saved host config, keep writing where we were.
        self.workspaces = found.workspaces | (self.workspaces if found.faults else {})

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
        self.ledger, self._pipelines = Ledger(database.connect(self.state)), {}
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
            *imports.imported(self.state),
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

    def pipeline(self, path: str) -> Pipeline:
        known = self._pipelines.pop(path, None)
        self._pipelines[path] = known or Pipeline(Evidence(self.ledger, path), self.state)
        while len(self._pipelines) > self.projects_in_memory:
            del self._pipelines[next(iter(self._pipelines))]
        return self._pipelines[path]

    def forget_what_was_derived(self, path: str) -> None:
        self._pipelines.pop(path, None)

    def evidence(self, path: str) -> Evidence:
        return self.pipeline(path).evidence

    def survey(self, path: str) -> Survey:
        return self.pipeline(path).survey(
            self.project(path),
            self.settings,
            decisions.standing_decisions(self.state),
            imports.imported(self.state).get(path, []),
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
