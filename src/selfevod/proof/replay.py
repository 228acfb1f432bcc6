"""Goes through history in time order, knowing at each failure only what came before it."""

import copy
from collections import defaultdict

from msgspec import Struct

from selfevod.config import Settings
from selfevod.daemon.learner import Learner
from selfevod.ledger import effect, gates, recoveries
from selfevod.ledger.effect import Occasion, Occasions
from selfevod.ledger.evidence import Evidence
from selfevod.model.lesson import Lesson, Sighting, day_of
from selfevod.model.signal import Fix, Kind
from selfevod.recall.lookup import applies

_SAME_TASK_SECONDS = 1800
_LISTED = 15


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


class _History:
    """One project's record of one pattern key."""

    def __init__(self, evidence: Evidence, key: str, settings: Settings) -> None:
        self.evidence, self._key, self._settings = evidence, key, settings
        self.failures = evidence.by_kind[Kind.FAILURE][key]
        self._fixes = [
            (s, evidence.signal(s).fix) for s in evidence.by_kind[Kind.RECOVERY].get(key, [])
        ]
        self._lessons: dict[int, Lesson | None] = {}
        self._occasions: dict[object, Occasions] = {}

    def told_at(self, now: float) -> Lesson | None:
        known = [sighting for sighting, fix in self._fixes if fix and fix.time < now]
        if known and len(known) not in self._lessons:
            before = [failure for failure in self.failures if failure.time < now]
            self._lessons[len(known)] = recoveries.lesson_for(
                self.evidence, self._settings, before, known
            )
        lesson = copy.copy(self._lessons.get(len(known)))
        if not lesson or not lesson.fix or not lesson.is_told:
            return None
        lesson.effect = effect.measure(
            [o for o in self.occasions(lesson.fix) if o[0] < now], lesson.learned
        )
        effect.retire_if_spent(lesson, self.evidence, self._settings, now)
        gates.decide(lesson, self._settings, [], gates.Surroundings())
        return lesson

    def occasions(self, fix: Fix) -> Occasions:
        if (form := (fix.identity, fix.failing)) not in self._occasions:
            self._occasions[form] = effect.occasions(fix, self._key, self.failures, self.evidence)
        return self._occasions[form]

    def what_came_of(self, fix: Fix, failure: Sighting) -> Occasion | None:
        """Whether the agent then tried this very fix, and how that went."""
        actual = next(
            (found for sighting, found in self._fixes if sighting.time == failure.time), None
        )
        if actual and actual.identity == fix.identity:
            return Occasion.FIX_WORKED
        later = (
            what for time, session, what in self.occasions(fix)
            if session == failure.session and 0 < time - failure.time < _SAME_TASK_SECONDS
        )  # fmt: skip
        return next(
            (what for what in later if what in (Occasion.FIX_WORKED, Occasion.FIX_FAILED)), None
        )


def replay(learner: Learner) -> Replay:
    histories: defaultdict[str, list[_History]] = defaultdict(list)
    for project in learner.ledger.revisions():
        evidence = Evidence(learner.ledger, project)
        evidence.refresh()
        for key in evidence.by_kind[Kind.FAILURE]:
            histories[key].append(_History(evidence, key, learner.settings))
    mistakes = [_replay_key(key, group) for key, group in histories.items()]
    totals = {
        name: sum(getattr(m, name) for m in mistakes) for name in Replay.__struct_fields__[:5]
    }
    repeated = sorted(
        (m for m in mistakes if m.repeats and m.error),
        key=lambda m: (-m.answered, -m.repeats, m.key),
    )
    return Replay(**totals, mistakes=repeated[:_LISTED])


def _replay_key(key: str, histories: list[_History]) -> Mistake:
    mistake, sessions = Mistake(key), set[str]()
    timeline = sorted(
        ((f, h) for h in histories for f in h.failures), key=lambda pair: pair[0].time
    )
    for sighting, history in timeline:
        mistake.failures += 1
        is_repeat = len(sessions) > (sighting.session in sessions)
        sessions.add(sighting.session)
        failure = history.evidence.signal(sighting).failure if is_repeat else None
        if failure is None:
            continue
        mistake.error = (
            f"{failure.action or failure.tool}: {failure.error}" if failure.error else ""
        )
        mistake.repeats += 1
        mistake.calls += failure.cost_calls
        mistake.tokens += failure.cost_tokens
        elsewhere = (
            x for h in histories if (x := h.told_at(sighting.time)) and x.travels and x.is_told
        )
        lesson = history.told_at(sighting.time) or next(elsewhere, None)
        if (
            lesson
            and lesson.is_told
            and lesson.fix
            and applies(lesson.fix.only_for, f"{failure.call} {failure.error}")
        ):
            outcome = history.what_came_of(lesson.fix, sighting)
            mistake.answered += 1
            mistake.confirmed += outcome is Occasion.FIX_WORKED
            mistake.refuted += outcome is Occasion.FIX_FAILED
            mistake.learned = mistake.learned or day_of(lesson.learned)
            mistake.fix = "; ".join(lesson.fix.steps)
    return mistake
