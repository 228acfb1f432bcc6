"""Gathers a project's evidence, files and decisions, and has its lessons derived and laid out."""

from pathlib import Path

from msgspec.structs import replace

from selfevod import memory
from selfevod.config import Settings
from selfevod.learnings import as_lessons
from selfevod.learnings.entry import Entry
from selfevod.learnings.folder import FOLDER_NAME, Folder
from selfevod.ledger.decisions import Decision
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import imports
from selfevod.lessons.derive import Derived
from selfevod.lessons.gatekeeper import Gatekeeper
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.names import Named
from selfevod.lessons.scope import Orders
from selfevod.lessons.table import Table
from selfevod.skillgen import strays
from selfevod.skillgen import written as records
from selfevod.skillgen.known import Known
from selfevod.skillgen.layout import Layout
from selfevod.skillgen.observe import Observed, surroundings
from selfevod.skillgen.project import PRIVATE, Project
from selfevod.skillgen.survey import Survey
from selfevod.skillgen.written import Sort


class Pipeline:
    """One project's way from evidence to layout. Each stage redoes only what has changed."""

    def __init__(self, evidence: Evidence, state: Path) -> None:
        self.evidence, self._state = evidence, state
        self._stages: _Stages | None = None

    def survey(
        self,
        project: Project,
        settings: Settings,
        decisions: list[Decision],
        imported: list[Lesson],
        elsewhere: Orders,
    ) -> Survey:
        evidence = self.evidence
        stages, self._stages = self._stages, None  # what an error leaves half done is not kept
        with memory.without_collecting(), evidence.ledger.snapshot():
            evidence.refresh()
            language = evidence.language if settings.language == "auto" else settings.language
            given = project, settings, language, Derived.of(evidence, settings)
            if stages is None or stages.given != given:
                stages = _Stages(evidence, self._state, *given)
            found = stages.survey(decisions, imported, elsewhere)
        self._stages = stages
        return found

    def store_names(self) -> None:
        if self._stages:
            self._stages.named.store()


class _Stages:
    def __init__(
        self,
        evidence: Evidence,
        state: Path,
        project: Project,
        settings: Settings,
        language: str,
        derived: Derived,
    ) -> None:
        self.given = project, settings, language, derived
        self._evidence, self._state, self._project = evidence, state, project
        self._language, self._derived = language, derived
        self._record = records.Written(str(project.root), project.path)
        self._seen = Observed(project)
        self._notes: tuple[list[Entry], list[tuple[Lesson, Entry]]] = [], []
        self._not_seen_here: Table[Lesson] = Table()
        self.named = Named(evidence.ledger, project.path, derived, self._not_seen_here)
        self._keeper = Gatekeeper(evidence, settings, self.named.lessons)
        self._layout = Layout(settings)

    def survey(
        self, decisions: list[Decision], imported: list[Lesson], elsewhere: Orders
    ) -> Survey:
        project, seen = self._project, self._seen
        written = self._record = records.current(self._state, self._record)
        seen.update(written)
        notes = self._read_notes()
        self._take_in([lesson for lesson, _ in notes], imported)
        self.named.update()
        known = Known(project, self._own_files())
        around = surroundings(written, seen)
        around.documents = [document for document in known.documents if document.text.strip()]
        self._keeper.update(decisions, around, elsewhere)
        strays.reclaim(project, written, seen, self._keeper.lessons.rows)
        by_id = {self.named.id_at(lesson.key): entry for lesson, entry in notes}
        found = Survey(
            project, self._language, written, seen, known, self._evidence, by_id,
            self._keeper.lessons,
        )  # fmt: skip
        self._layout.fill_in(found)
        return found

    def _read_notes(self) -> list[tuple[Lesson, Entry]]:
        # An entry under one of our keys is a copy of that lesson, as a teammate's commit is.
        every = [*self._seen.others_entries, *_repositorys_own_entries(self._project)]
        entries = [e for e in every if not any(map(self._derived.has_key, e.pattern_keys))]
        if entries != self._notes[0]:
            self._notes = entries, as_lessons.lessons_from(entries, self._project.path)
        return self._notes[1]

    def _take_in(self, notes: list[Lesson], imported: list[Lesson]) -> None:
        if imported:
            own = [*self._derived.lessons.rows.values(), *notes]
            imported = imports.not_known_here(imported, own, self._evidence)
        lessons = enumerate([*notes, *imported], 1)
        self._not_seen_here.become({x.id or x.key: replace(x, place=at) for at, x in lessons})

    def _own_files(self) -> set[str]:
        """A repository that has just been made private still has those that were written into it."""
        project = self._project
        kept = [(project.root, self._seen.pieces)]
        if project.sharing == PRIVATE:
            root = Path(project.path)
            kept.append((root, records.load(self._state, root, project.path).pieces))
        return {str(root / p.path) for root, pieces in kept for p in pieces if p.sort is Sort.FILE}


def _repositorys_own_entries(project: Project) -> list[Entry]:
    """Without `init`, a repository's `.learnings` is read and never written."""
    folder = Path(project.path) / FOLDER_NAME
    is_elsewhere = folder.is_absolute() and folder.parent != project.root and folder.is_dir()
    return Folder(folder).entries() if is_elsewhere else []
