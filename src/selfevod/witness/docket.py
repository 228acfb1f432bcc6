"""The packets that wait, and the one way in which an answer to them gets into the ledger."""

import functools
from collections.abc import Iterable
from pathlib import Path

from selfevod.config import Settings
from selfevod.detectors.cue_tables import load_cues
from selfevod.ledger import database, verdicts
from selfevod.ledger.evidence import Evidence
from selfevod.ledger.store import Ledger
from selfevod.model.verdict import Topic, Verdict
from selfevod.witness import checker, subjects
from selfevod.witness.checker import Checked
from selfevod.witness.packets import Packer, Packet
from selfevod.witness.questions import Question
from selfevod.witness.scenes import Reread
from selfevod.witness.subjects import Subject


class Docket:
    """`witness` is the name of whoever will answer."""

    def __init__(
        self,
        state: Path,
        ledger: Ledger,
        settings: Settings,
        projects: Iterable[str],
        reread: Reread,
        witness: str,
        with_calls: bool,
        only: Topic | None = None,
    ) -> None:
        self.state, self.ledger, self.settings, self.witness = state, ledger, settings, witness
        self.projects = list(projects)
        self._reread, self._only = reread, only
        self._evidence_of = functools.cache(functools.partial(Evidence, ledger))
        self._packer = Packer(settings, load_cues(tuple(settings.cue_files)), with_calls)
        self._waiting: dict[str, list[Subject]] = {}

    def waiting(self) -> list[Subject]:
        """The newest and costliest first."""
        for project in self.projects:
            if project not in self._waiting:
                history = subjects.history_of(self.state, self._evidence_of(project), self.settings)
                self._waiting[project] = subjects.waiting_in(
                    history, self.settings, self.witness, self._packer.with_calls
                )
        every = (
            subject
            for found in self._waiting.values()
            for subject in found
            if self._only in (None, subject.topic)
        )
        return sorted(every, key=lambda subject: (subject.rank, subject.name))

    def settled(self) -> list[str]:
        """The projects that were looked at, and have no packet left."""
        return [project for project, found in self._waiting.items() if not found]

    def packets(self, batch: list[Subject]) -> list[Packet]:
        tasks = [task for subject in batch for task in self._packer.tasks_of(subject)]
        turns = self._reread(self.ledger, self.settings, tasks)
        return [self._packer.packet(subject, turns) for subject in batch]

    def take(self, question: Question, answers: list[object]) -> dict[str, Checked]:
        """Check the answers, and store a verdict on each packet that they answer."""
        found = checker.checked(answers, question, self._packer.cues, self.witness)
        with database.transaction(self.ledger.connection):
            for result in found.values():
                self._store(result.packet.subject, result.verdict)
            if claims := [result for result in found.values() if result.is_a_claim]:
                invented = sum(claim.is_invented for claim in claims)
                verdicts.count_claims(self.ledger, self.witness, len(claims), invented)
                for project in self.ledger.revisions():  # its record bears on all that it said
                    self.ledger.touch(project)
        return found

    def pass_over(self, subject: Subject) -> None:
        """Leave it to the rules, or to another model."""
        self._store(subject, Verdict(self.witness, "the model could not answer"))

    def _store(self, subject: Subject, verdict: Verdict) -> None:
        project = subject.project
        verdicts.put(
            self.ledger, "" if subject.topic is Topic.MESSAGE else project, subject.name, verdict
        )
        if verdict != Verdict(self.witness):  # the lessons have changed, and so may what waits
            self.ledger.touch(project)
            self._waiting.pop(project, None)
        elif project in self._waiting:
            self._waiting[project] = [s for s in self._waiting[project] if s.name != subject.name]


def first_batch(waiting: list[Subject], size: int) -> list[Subject]:
    """Of one topic and one project, as each project has lessons of its own."""
    first = waiting[0]
    return [s for s in waiting if (s.project, s.topic) == (first.project, first.topic)][:size]
