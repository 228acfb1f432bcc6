"""Goes through history in time order, knowing at each failure only what came before it."""

from collections import defaultdict

from msgspec import Struct

from selfevod.app.proof.repeats import with_repeats
from selfevod.claims.fix import Finding, Fix
from selfevod.config import Settings
from selfevod.detectors.uses import as_uses
from selfevod.ledger.evidence import Evidence
from selfevod.ledger.store import Ledger
from selfevod.lessons import fixes
from selfevod.lessons.case import Case, Explained
from selfevod.lessons.gate import Circumstances, ruling_on
from selfevod.lessons.lesson import Lesson
from selfevod.model.episode import Episode, Use
from selfevod.model.lesson import day_of

_LISTED = 8  # of the most repeated mistakes, and as many of the most answered


class Counts(Struct, kw_only=True):
    """`answered` is `confirmed` + `refuted` + `bypassed` + `unresolved`."""

    failures: int = 0
    repeats: int = 0
    answered: int = 0  # a remedy was known
    confirmed: int = 0
    refuted: int = 0
    bypassed: int = 0  # something else worked
    unresolved: int = 0
    warned: int = 0  # a claim with no remedy foretold it


class Mistake(Counts):
    key: str
    error: str = ""
    calls: int = 0  # spent on the repeats, from each failure to its fix
    tokens: int = 0
    learned: str | None = None
    fix: str | None = None


class Replay(Counts):
    mistakes: list[Mistake]


class _History:
    """One project's failures, and what it would have told of each at any moment."""

    def __init__(self, evidence: Evidence, settings: Settings) -> None:
        evidence.refresh()
        self.evidence, self._settings = evidence, settings
        self.failures = fixes.explained(evidence, settings)
        self._cases: defaultdict[str, list[Case]] = defaultdict(list)
        for failures in fixes.by_claim(self.failures).values():
            case = Case(evidence, settings, failures)
            for key in {found.sighting.key for found in failures}:
                self._cases[key].append(case)

    def lessons_for(self, found: Explained) -> list[Lesson]:
        """Those that the hook's index would have had for it, told or not."""
        key, now = found.sighting.key, found.sighting.time
        given = Circumstances(self._settings, lambda t: self.evidence.active_days_between(t, now))
        lessons = filter(None, (case.lesson(now) for case in self._cases[key]))
        fitting = (
            x
            for x in lessons
            if x.learned and x.fix and key in x.fix.keys and x.fix.foretells(found.failure)
        )
        return [lesson.ruled(ruling_on(lesson, given)) for lesson in fitting]


def replay(ledger: Ledger, settings: Settings, language: str = "en") -> Replay:
    by_key: defaultdict[str, list[_History]] = defaultdict(list)
    for project in ledger.revisions():
        history = _History(Evidence(ledger, project), settings)
        for key in history.failures:
            by_key[key].append(history)
    mistakes = [_replay_key(key, histories, language) for key, histories in by_key.items()]
    sums = {name: sum(getattr(m, name) for m in mistakes) for name in Counts.__struct_fields__}
    return Replay(_worth_listing(mistakes), **sums)


def _replay_key(key: str, histories: list[_History], language: str) -> Mistake:
    mistake = Mistake(key)
    # By id, as a copy of a transcript can put the same failure in a second project.
    every = {found.sighting.id: (found, h) for h in histories for found in h.failures[key]}
    for sighting, is_repeat in with_repeats(found.sighting for found, _ in every.values()):
        mistake.failures += 1
        if not is_repeat:
            continue
        found, history = every[sighting.id]
        failure = found.failure
        if failure.error:
            mistake.error = f"{failure.action or failure.tool}: {failure.error}"
        mistake.repeats += 1
        mistake.calls += failure.cost_calls
        mistake.tokens += failure.cost_tokens
        lesson = _recalled(found, history, histories)
        if lesson is None or lesson.fix is None:
            continue
        episode = history.evidence.signal(sighting).episode
        counted = (
            ["answered", _what_came_of(lesson.fix, episode)]
            if lesson.fix.working and episode
            else ["warned"]
        )
        for name in counted:
            setattr(mistake, name, getattr(mistake, name) + 1)
        mistake.learned = mistake.learned or day_of(lesson.learned)
        mistake.fix = lesson.fix.say(language, day_of(lesson.last_seen))
    return mistake


def _recalled(found: Explained, here: _History, everywhere: list[_History]) -> Lesson | None:
    """As in recall, the project's own lesson decides, and only without one do others' travel."""
    others = (x for history in everywhere for x in history.lessons_for(found) if x.travels)
    told = (lesson for lesson in here.lessons_for(found) or others if lesson.is_told)
    return max(told, key=lambda lesson: lesson.sessions, default=None)


def _what_came_of(fix: Fix, episode: Episode) -> str:
    """Whether the agent then tried this very remedy, and how that went."""
    is_prepared = False
    for attempt in episode.following:
        uses = (
            Use(attempt.time, call, attempt.failure_key, attempt.subject)
            for call in as_uses(attempt.invocations)
        )
        findings = set(map(fix.check, uses))
        if Finding.REMEDY_FAILED in findings or (is_prepared and attempt.failure_key in fix.keys):
            return "refuted"
        is_prepared = is_prepared or (fix.comes_first and Finding.REMEDY_WORKED in findings)
        if (Finding.OLD_WAY_WORKED if is_prepared else Finding.REMEDY_WORKED) in findings:
            return "confirmed"
    return "bypassed" if episode.reached else "unresolved"


def _worth_listing(mistakes: list[Mistake]) -> list[Mistake]:
    repeated = [mistake for mistake in mistakes if mistake.repeats and mistake.error]
    repeated.sort(key=lambda mistake: (-mistake.repeats, mistake.key))
    answered = sorted((m for m in repeated if m.answered), key=lambda m: -m.answered)
    keys = {mistake.key for mistake in (*repeated[:_LISTED], *answered[:_LISTED])}
    return [mistake for mistake in repeated if mistake.key in keys]
