"""The main job: read what is new, and bring all files and the index in line with the lessons."""

import contextlib
import functools
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from selfevod import memory
from selfevod.app import project_files, withdrawn
from selfevod.app.intake import Intake, known_worktrees
from selfevod.app.state_folder import StateFolder
from selfevod.connect import guards, links
from selfevod.hosts import registry
from selfevod.hosts.base import Store
from selfevod.learnings import limits
from selfevod.ledger import decisions
from selfevod.reading.backfill import Progress
from selfevod.reading.settings import Reading
from selfevod.recall import index, opening
from selfevod.skillgen import housekeeping, leftovers, reconcile, written
from selfevod.skillgen.entries import Entries
from selfevod.skillgen.project import Project
from selfevod.skillgen.survey import Survey
from selfevod.skillgen.written import JournalLine, Piece

_MANY_LESSONS = 1000  # written at once, as by a first scan


class Synced(Struct):
    surveys: list[Survey] = []
    writes: list[JournalLine] = []
    faults: dict[str, list[str]] = {}  # by project
    is_whole: bool = True  # all that had to be written was
    left: list[Path] = []  # files with text that was to go, and had become the user's
    unsettled: set[str] = set()  # projects on which what was written last has a bearing

    def add(self, later: "Synced") -> None:
        self.writes += later.writes
        self.faults |= {path: faults for path, faults in later.faults.items() if faults}
        self.is_whole &= later.is_whole
        self.left += later.left

    @property
    def all_faults(self) -> list[str]:
        return [fault for faults in self.faults.values() for fault in faults]


class Learner(StateFolder):
    _intake: Intake | None = None

    @functools.cached_property
    def _index(self) -> index.Writer:
        return index.Writer(self.state)

    def reading(self, skip: bool = False) -> Reading:
        return Reading(
            self.settings, str(self.state), tuple(sorted(self.workspaces)), self.only_project, skip,
            self.settings.model.is_set, self.digest_key, known_worktrees(self.ledger),
        )  # fmt: skip

    def read(
        self, stores: Iterable[Store], progress: Progress | None = None, skip: bool = False
    ) -> None:
        given = self.ledger, self.reading(skip)
        if self._intake is None or self._intake.given != given:
            self._intake = Intake(*given)
        self._intake.read(stores, progress)

    def changes(self, found: Survey) -> list[reconcile.Change]:
        """Ask within the snapshot of the survey, as entries cite their evidence."""
        lessons, created = found.table.rows, float(self.ledger.note("created"))

        def outlived_its_ledger(piece: Piece) -> bool:
            """After a rebuild, a lesson whose transcripts are gone still has its text."""
            is_of_none = bool(piece.lessons) and not any(id_ in lessons for id_ in piece.lessons)
            return piece.time < created and is_of_none

        had, entries = found.keeper(Entries).due(found)
        return reconcile.plan(
            found.project,
            found.written,
            found.seen,
            [*found.wanted, *entries],
            found.language,
            outlived_its_ledger,
            [*found.seen.pieces, *had],
        )

    def sync(self, paths: Iterable[str] | None = None) -> Synced:
        """Write what the projects' lessons call for. A fault in one does not stop the others."""
        synced = Synced()
        with self.writing():
            withdrawn.note_what_is_told(self.state, self.ledger)
            before = self.travelling()
            if paths is None or not (before.is_whole and index.is_whole(self.state)):
                paths = {*self.projects(), *(paths or ())}
            self._sync_each(paths, synced)
            # An order in one project can widen, or end, an order in another.
            if affected := self.travelling().affected_since(before):
                before = self.travelling()
                self._sync_each(affected, synced)
                synced.unsettled = self.travelling().affected_since(before)
            linked = list(self._projects_with_links())
            faults = links.refresh(self.state, self.settings, self.travelling(), linked)
            self.update_index(self._by_project(synced.surveys))
            _give_memory_back(synced)
            synced.faults["links"] = faults + guards.keep_in_step(self.state)
            synced.is_whole &= not synced.faults["links"]
            for found in synced.surveys:  # no agent is waiting for this
                with self._on_its_own(found.project.path, synced) as faults:
                    faults += project_files.keep_house(self.state, found, self.settings)
            decisions.keep_a_copy(self.state)
        return synced

    def _projects_with_links(self) -> Iterator[Project]:
        for path in self.repositories():
            with contextlib.suppress(OSError):  # its own pass has reported that
                if (project := self.project(path)).has_links:
                    yield project

    def update_index(self, surveys: dict[str, Survey | None]) -> None:
        if not self.ledger.note("salt"):
            self.ledger.set_note("salt", secrets.token_hex(8))
        everywhere = {}
        for host in registry.every_host():
            travellers = self.travelling().travellers(host.name)
            in_files = links.given_by_files(self.state, host, travellers)
            everywhere[host.name] = [
                opening.of_traveller(t, t.best.id in in_files) for t in travellers
            ]
        salt = self.ledger.note("salt")
        general = index.general_settings(self.settings, self.workspaces, self.only_project, salt)
        self._index.update(surveys, general, everywhere)

    def _by_project(self, surveys: list[Survey]) -> dict[str, Survey | None]:
        """With None for each project that is to be told no more."""
        gone = {*self.excluded_projects(), *self.travelling().known.keys() - set(self.projects())}
        return dict.fromkeys(gone) | {found.project.path: found for found in surveys}

    def _sync_each(self, paths: Iterable[str], synced: Synced) -> None:
        paths = {path for path in paths if not self.is_excluded(path)}
        synced.surveys = [found for found in synced.surveys if found.project.path not in paths]
        for path in sorted(paths):
            synced.faults[path] = []
            with self._on_its_own(path, synced) as faults:
                faults += self._sync(path, synced)
        _give_memory_back(synced)
        self.tell_the_others(self._by_project(synced.surveys))

    @contextlib.contextmanager
    def _on_its_own(self, path: str, synced: Synced) -> Iterator[list[str]]:
        """Gives the project's faults, to be added to."""
        try:
            yield synced.faults[path]
        except sqlite3.Error:  # the ledger is every project's
            self.forget_what_was_derived(path)
            raise
        except Exception as error:  # noqa: BLE001 - one project must not stop the rest
            self.forget_what_was_derived(path)
            synced.faults[path].append(project_files.describe_fault(error, path))
            synced.is_whole = False

    def _sync(self, path: str, synced: Synced) -> list[str]:
        with self.ledger.snapshot():
            found = self.survey(path)
            if housekeeping.take_in_feed(
                found.project, found.evidence, found.written, self.settings
            ):
                written.save(self.state, found.written)
                found = self.survey(path)
            changes = self.changes(found) if len(found.lessons) <= limits.LESSONS else []
        housekeeping.refuse_too_many_lessons(found, self.settings)
        synced.surveys.append(found)
        self.pipeline(path).store_names()
        writes, failed = project_files.write(self.state, found, changes)
        synced.writes += writes
        synced.is_whole &= not (failed or found.seen.faults)
        project_files.leave_former_root(self.state, found.project)
        return [*found.seen.faults, *failed]

    def take_back(self, project: Project) -> Synced:
        """Remove from a root all that selfevod wrote there and nobody has changed."""
        before = written.load(self.state, project.root, project.path)
        writes, faults = project_files.take_back(self.state, project)
        left = leftovers.of_project(project, before)
        return Synced([], writes, {project.path: faults}, not faults, left)


def _give_memory_back(synced: Synced) -> None:
    """The texts of many entries or index lines leave gaps that the next large buffer will not fit."""
    if sum(len(write.lessons) for write in synced.writes) > _MANY_LESSONS:
        memory.give_back_what_is_free()
