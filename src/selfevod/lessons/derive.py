"""From a project's evidence and the owner's decisions to its lessons."""

import time

from selfevod.config import Settings
from selfevod.ledger.decisions import Action, Decision
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import verdicts
from selfevod.lessons.failures import Failures
from selfevod.lessons.gate import Surroundings
from selfevod.lessons.gatekeeper import EVIDENCE_KEPT, Gatekeeper, ids_of
from selfevod.lessons.lesson import IMPORT, Lesson
from selfevod.lessons.preferences import Points
from selfevod.lessons.routes import Routes
from selfevod.lessons.scope import Orders
from selfevod.lessons.table import Place, Table
from selfevod.model.lesson import State
from selfevod.model.signal import Kind, Scope
from selfevod.model.verdict import Verdict


class Derived:
    """The lessons, each with the ruling of its evidence alone. Only what has news is derived."""

    def __init__(self, evidence: Evidence, settings: Settings, is_reviewed: bool) -> None:
        self._evidence = evidence
        self._by_rules: Table[Lesson] = Table()
        self.lessons: Table[Lesson] = Table() if is_reviewed else self._by_rules
        self._failures = Failures(evidence, settings, self._by_rules)
        self._points = [
            Points(evidence, settings, self._by_rules, kinds)
            for kinds in ((Kind.CORRECTION, Kind.KNOWLEDGE_GAP), (Kind.FEATURE_REQUEST,))
        ]
        self._routes = Routes(evidence, settings, self._by_rules)

    @classmethod
    def of(cls, evidence: Evidence, settings: Settings) -> "Derived":
        """Up to date with the evidence, as it was last refreshed."""
        given = settings, bool(said := verdicts.believed(evidence))
        derived = evidence.remember(cls, given, cls, evidence, *given)
        try:
            derived._update(said)
        except BaseException:
            evidence.start_over()
            raise
        return derived

    def has_key(self, key: str) -> bool:
        return any(self.lessons.filed(_by_key, key))

    def hold_instead(self, slot: str, named: Lesson) -> None:
        """Spares a second copy of each lesson. A review is compared with the last, so needs it."""
        if self.lessons is self._by_rules:
            self.lessons.substitute(slot, named)

    def _update(self, said: dict[str, Verdict]) -> None:
        news = self._evidence.take_news()
        failure_keys = self._failures.update(said, news)
        for points in self._points:
            points.update(said)
        self._routes.update(failure_keys, news.programs)
        if said:  # a verdict on one lesson can name any other
            reviewed = verdicts.reviewed(list(self._by_rules.rows.values()), said)
            self.lessons.become(dict(zip(self._by_rules.rows, reviewed, strict=True)))


def _by_key(lesson: Lesson) -> list[Place]:
    return [(lesson.key,)]


def from_evidence(evidence: Evidence, settings: Settings) -> list[Lesson]:
    """Each with the ruling of its evidence alone."""
    return sorted(Derived.of(evidence, settings).lessons.rows.values(), key=Lesson.order)


def as_decided(evidence: Evidence, settings: Settings, decisions: list[Decision]) -> list[Lesson]:
    """Through the gate with the owner's decisions, and with no regard to files or other projects."""
    table: Table[Lesson] = Table()
    table.become({str(at): x for at, x in enumerate(from_evidence(evidence, settings))})
    keeper = Gatekeeper(evidence, settings, table)
    keeper.update(decisions, Surroundings(), Orders())
    return sorted(keeper.lessons.rows.values(), key=Lesson.order)


def decision_on(lesson: Lesson, action: Action, text: str = "") -> Decision:
    key = "" if lesson.source == IMPORT else lesson.key
    evidence = ids_of(lesson)[:EVIDENCE_KEPT]
    everywhere = _is_for_every_copy(lesson, action)
    return Decision(action, time.time(), lesson.project, lesson.id, key, evidence, text, everywhere)


def _is_for_every_copy(lesson: Lesson, action: Action) -> bool:
    """What ends or changes a sentence must, or it would still be told under another project's id."""
    if lesson.fix is None or lesson.source or lesson.fix.scope is Scope.PROJECT:
        return False
    revives = action is Action.APPROVE and lesson.state is State.REJECTED
    changes_it = revives or action in (Action.REJECT, Action.REWORD)
    return action is Action.MOVE or (lesson.travels and changes_it)
