"""Goes through history in time order, knowing at each failure only what came before it."""

import bisect
import copy
from collections import defaultdict

from msgspec import Struct

from selfevod.app.proof.repeats import with_repeats
from selfevod.config import Settings
from selfevod.ledger.evidence import Evidence
from selfevod.ledger.store import Ledger
from selfevod.lessons import effect, gates, recoveries
from selfevod.lessons.effect import Happened, Occasion, Score
from selfevod.model.lesson import Effect, Lesson, Sighting, day_of
from selfevod.model.signal import Failure, Fix, Kind, Signal
from selfevod.recall.lookup import applies

_SAME_TASK_SECONDS = 1800
_LISTED = 8  # of the most repeated mistakes, and as many of the most answered


class Mistake(Struct):
    key: str
    error: str = ""
    failures: int = 0
    repeats: int = 0
    answered: int = 0
    confirmed: int = 0
    refuted: int = 0
    calls: int = 0  # spent on the repeats, from each failure to its fix
    tokens: int = 0
    learned: str | None = None
    fix: str | None = None


class Replay(Struct):
    failures: int
    repeats: int
    answered: int
    confirmed: int
    refuted: int
    mistakes: list[Mistake]


class _DecodedOnce(Evidence):
    """A lesson is derived again after each of its fixes, mostly from the same signals."""

    def signal(self, sighting: Sighting) -> Signal:
        return self.remember(("signal", sighting.row), None, super().signal, sighting)


class _History:
    """One project's record of one pattern key. It must be asked about in time order."""

    def __init__(self, evidence: Evidence, key: str, settings: Settings) -> None:
        self.evidence, self._key, self._settings = evidence, key, settings
        self.failures = evidence.by_kind[Kind.FAILURE][key]
        recovered = evidence.by_kind[Kind.RECOVERY].get(key, [])
        fixes = [(found, fix) for found in recovered if (fix := evidence.signal(found).fix)]
        self._fix_of = {(found.task, found.time): fix for found, fix in fixes}
        # A recovery is dated by its failure, but it is known only once its fix has worked.
        self._to_come = sorted(fixes, key=lambda pair: pair[1].time, reverse=True)
        self._known: list[Sighting] = []
        self._lesson: Lesson | None = None
        self._occasions: dict[object, list[Occasion]] = {}
        self._scores: dict[object, tuple[Score, int]] = {}  # each with the occasions it has had

    def lesson_at(self, now: float) -> Lesson | None:
        """As the gates would have left it, if the evidence sufficed for one with a fix."""
        known_before = len(self._known)
        while self._to_come and self._to_come[-1][1].time < now:
            bisect.insort(self._known, self._to_come.pop()[0], key=lambda s: (s.time, s.id))
        if len(self._known) > known_before:
            # Failures with no fix can only give a lesson with no fix, so none is passed.
            self._lesson = recoveries.lesson_for(self.evidence, self._settings, [], self._known)
        lesson = copy.copy(self._lesson)
        if not lesson or not lesson.fix or not lesson.is_told:
            return None
        lesson.effect = self._effect_at(lesson.fix, lesson.learned, now)
        effect.retire_if_spent(lesson, self.evidence, self._settings, now)
        gates.decide(lesson, self._settings, [], gates.Surroundings())
        return lesson

    def what_came_of(self, fix: Fix, failure: Sighting) -> Happened | None:
        """Whether the agent then tried this very fix, and how that went."""
        actual = self._fix_of.get((failure.task, failure.time))
        if actual and actual.identity == fix.identity:
            return Happened.FIX_WORKED
        occasions = self._occasions_of(fix)
        start, end = (
            bisect.bisect_right(occasions, time, key=lambda occasion: occasion.time)
            for time in (failure.time, failure.time + _SAME_TASK_SECONDS)
        )
        later = (o.what for o in occasions[start:end] if o.session == failure.session)
        return next((x for x in later if x in (Happened.FIX_WORKED, Happened.FIX_FAILED)), None)

    def _effect_at(self, fix: Fix, learned: float, now: float) -> Effect:
        name, occasions = (_forms_of(fix), learned), self._occasions_of(fix)
        score, added = self._scores.get(name) or (Score(learned), 0)
        while added < len(occasions) and occasions[added].time < now:
            score.add(occasions[added])
            added += 1
        self._scores[name] = score, added
        return score.effect

    def _occasions_of(self, fix: Fix) -> list[Occasion]:
        if (forms := _forms_of(fix)) not in self._occasions:
            self._occasions[forms] = effect.occasions(fix, self._key, self.failures, self.evidence)
        return self._occasions[forms]


def _forms_of(fix: Fix) -> object:
    """All of a fix that its occasions depend on."""
    return fix.identity, fix.failing, fix.only_for


def replay(ledger: Ledger, settings: Settings) -> Replay:
    histories: defaultdict[str, list[_History]] = defaultdict(list)
    for project in ledger.revisions():
        evidence = _DecodedOnce(ledger, project)
        evidence.refresh()
        for key in evidence.by_kind[Kind.FAILURE]:
            histories[key].append(_History(evidence, key, settings))
    mistakes = [_replay_key(key, group) for key, group in histories.items()]
    return Replay(
        failures=sum(mistake.failures for mistake in mistakes),
        repeats=sum(mistake.repeats for mistake in mistakes),
        answered=sum(mistake.answered for mistake in mistakes),
        confirmed=sum(mistake.confirmed for mistake in mistakes),
        refuted=sum(mistake.refuted for mistake in mistakes),
        mistakes=_worth_listing(mistakes),
    )


def _replay_key(key: str, histories: list[_History]) -> Mistake:
    mistake = Mistake(key)
    # By id, as a copy of a transcript can put the same failure in a second project.
    every = {found.id: (found, history) for history in histories for found in history.failures}
    for sighting, is_repeat in with_repeats(found for found, _ in every.values()):
        mistake.failures += 1
        history = every[sighting.id][1]
        if not is_repeat or not (failure := history.evidence.signal(sighting).failure):
            continue
        if failure.error:
            mistake.error = f"{failure.action or failure.tool}: {failure.error}"
        mistake.repeats += 1
        mistake.calls += failure.cost_calls
        mistake.tokens += failure.cost_tokens
        lesson = _recalled(failure, sighting.time, history, histories)
        if lesson and lesson.fix:
            outcome = history.what_came_of(lesson.fix, sighting)
            mistake.answered += 1
            mistake.confirmed += outcome is Happened.FIX_WORKED
            mistake.refuted += outcome is Happened.FIX_FAILED
            mistake.learned = mistake.learned or day_of(lesson.learned)
            mistake.fix = "; ".join(lesson.fix.steps)
    return mistake


def _recalled(
    failure: Failure, now: float, here: _History, everywhere: list[_History]
) -> Lesson | None:
    """As in recall, the project's own lesson decides, and only without one do others' travel."""
    if own := here.lesson_at(now):
        lessons = [own]
    else:
        others = (history.lesson_at(now) for history in everywhere)
        lessons = [lesson for lesson in others if lesson and lesson.travels]
    context = f"{failure.call} {failure.error}"
    fitting = (x for x in lessons if x.is_told and x.fix and applies(x.fix.only_for, context))
    return max(fitting, key=lambda lesson: lesson.sessions, default=None)


def _worth_listing(mistakes: list[Mistake]) -> list[Mistake]:
    repeated = [mistake for mistake in mistakes if mistake.repeats and mistake.error]
    repeated.sort(key=lambda mistake: (-mistake.repeats, mistake.key))
    answered = sorted((m for m in repeated if m.answered), key=lambda m: -m.answered)
    keys = {mistake.key for mistake in (*repeated[:_LISTED], *answered[:_LISTED])}
    return [mistake for mistake in repeated if mistake.key in keys]
