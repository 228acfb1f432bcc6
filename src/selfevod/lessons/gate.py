"""Decides whether a lesson is told: an ordered table of checks, of which the first to speak wins."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from selfevod.claims.fix import LONGEST
from selfevod.claims.others import Claim, Unfixed, Wish
from selfevod.claims.preference import Preference
from selfevod.claims.route import Route, step_of
from selfevod.config import Rules, Settings
from selfevod.ledger.decisions import Action, Decision
from selfevod.lessons.already_known import Document
from selfevod.lessons.enforcement import terms_of
from selfevod.lessons.lesson import Lesson, Reason, Ruling
from selfevod.lessons.sayings import Saying
from selfevod.lessons.wording import advice
from selfevod.messages import as_message
from selfevod.model.lesson import DAY, State, day_of
from selfevod.model.signal import Scope

REVIVES = "retired"  # the text of an approval that was given to a retired lesson
# These say nothing of whether it is told.
_NO_VERDICT = (Action.KEEP, Action.REWORD, Action.MOVE, Action.ENFORCE, Action.STOP_ENFORCING)
_LAPSE_DAYS = 14  # an agent that avoids a tool never sees it come back
_FEWEST_FAILED_REMEDIES = 2  # one may be the fault of that call


class Surroundings(Struct):
    """What the project's files say about its lessons."""

    documents: list[Document] = []  # that may say a lesson already
    set_by_hand: dict[str, Ruling] = {}  # by lesson id: a removal, or a new status
    promoted_by_hand: set[str] = set()
    skill_names: dict[str, str] = {}


class Circumstances(Struct):
    settings: Settings
    age: Callable[[float], int]  # the active days since a moment
    decisions: list[Decision] = []  # on this lesson, oldest first
    around: Surroundings | None = None

    def latest(self, action: Action) -> Decision | None:
        return next((d for d in reversed(self.decisions) if d.action is action), None)

    @property
    def last_word(self) -> Decision | None:
        return next((d for d in reversed(self.decisions) if d.action not in _NO_VERDICT), None)

    @property
    def approval(self) -> Decision | None:
        word = self.last_word
        return word if word and word.action not in (Action.REJECT, Action.WITHDRAW) else None


def _taken_back(lesson: Lesson, given: Circumstances) -> Ruling | None:
    if given.last_word is None or given.approval:
        return None
    return Reason.REJECTED() if given.last_word.action is Action.REJECT else Reason.UNDONE()


def _spent(lesson: Lesson, given: Circumstances) -> Ruling | None:
    """An approval does not outlast later evidence against the lesson."""
    effect, limits, latest = lesson.effect, given.settings.retirement, _last_occasion(lesson)
    if given.approval and given.approval.text == REVIVES and given.approval.time > latest:
        return None
    if lesson.state is State.RETIRED or effect is None:
        return lesson.ruling if lesson.state is State.RETIRED else None
    tried = effect.remedy_worked + effect.remedy_failed
    if effect.outdated >= limits.contradictions:
        return Reason.REFUTED()
    if effect.broken >= max(limits.contradictions, _FEWEST_FAILED_REMEDIES):
        return Reason.REMEDY_BROKE(effect.broken)
    if tried >= limits.min_uses and effect.remedy_worked < limits.min_success * tried:
        return Reason.REMEDY_SELDOM_WORKS(effect.remedy_worked, tried)
    return Reason.IDLE(given.age(latest)) if given.age(latest) >= limits.idle_days else None


def _says_what_was_dropped(lesson: Lesson, given: Circumstances) -> Ruling | None:
    """The words that the owner wrote or enforced are not ours to cut, so the whole lesson goes."""
    claim, reworded = lesson.claim, given.latest(Action.REWORD)
    if not (isinstance(claim, Preference) and claim.dropped):
        return None
    texts = reworded.text if reworded else lesson.wording, _enforced_as(lesson, given.decisions)
    says_it = any(text and not claim.dropped.isdisjoint(Saying(text).terms) for text in texts)
    return Reason.OVERRULED(day_of(claim.dropped_at)) if says_it else None


def _last_occasion(lesson: Lesson) -> float:
    effect = lesson.effect
    return max(lesson.last_seen, lesson.learned, effect.last_occasion if effect else 0)


def _held(lesson: Lesson, given: Circumstances) -> Ruling | None:
    released = any(d.action is Action.APPROVE and d.text == lesson.held for d in given.decisions)
    return Reason.HELD(as_message(lesson.held)) if lesson.held and not released else None


def _set_by_hand(lesson: Lesson, given: Circumstances) -> Ruling | None:
    return given.around.set_by_hand.get(lesson.id) if given.around else None


def _approved(lesson: Lesson, given: Circumstances) -> Ruling | None:
    has_something_to_tell = not isinstance(lesson.claim, Unfixed | Wish)
    return Reason.APPROVED() if given.approval and has_something_to_tell else None


def _lacks_evidence(lesson: Lesson, given: Circumstances) -> Ruling | None:
    return None if lesson.is_told else lesson.ruling


def _known(lesson: Lesson, given: Circumstances) -> Ruling | None:
    documents = given.around.documents if given.around else ()
    return next((Reason.KNOWN(each.name) for each in documents if each.says(lesson)), None)


def _too_long(lesson: Lesson, given: Circumstances) -> Ruling | None:
    reworded = given.latest(Action.REWORD)
    if lesson.fix is None or lesson.wording or (reworded and reworded.text):
        return None
    return Reason.TOO_LONG() if len(advice(lesson, "en")) > LONGEST else None


def _under_review(lesson: Lesson, given: Circumstances) -> Ruling | None:
    return Reason.UNDER_REVIEW() if given.settings.policy == "review" else None


def _lapsed(lesson: Lesson, given: Circumstances) -> Ruling | None:
    quiet = given.age(lesson.last_seen) if lesson.fix and lesson.fix.lapses else 0
    return Reason.LAPSED(quiet) if quiet >= _LAPSE_DAYS else None


CHECKS = (
    _taken_back,
    _spent,
    _says_what_was_dropped,
    _held,
    _set_by_hand,
    _approved,
    _lacks_evidence,
    _known,
    _too_long,
    _under_review,
    _lapsed,
)


def ruling_on(lesson: Lesson, given: Circumstances) -> Ruling:
    return next(filter(None, (check(lesson, given) for check in CHECKS)), lesson.ruling)


def gated(lesson: Lesson, given: Circumstances) -> Lesson:
    """The lesson with its ruling, and with what the owner has done to it."""
    reworded, extracted = given.latest(Action.REWORD), given.latest(Action.EXTRACT)
    reworded = reworded if reworded and reworded.text else None  # an empty one ends a rewording
    moved = given.latest(Action.MOVE)
    lesson = lesson.ruled(ruling_on(lesson, given))
    by_hand = given.around is not None and lesson.id in given.around.promoted_by_hand
    is_promoted = by_hand or given.latest(Action.PROMOTE) is not None
    return replace(
        lesson,
        claim=_as_reworded(lesson, reworded.text) if reworded else lesson.claim,
        wording=reworded.text.partition("\n")[0] if reworded else lesson.wording,
        is_reworded=reworded is not None,
        is_reviewed=any(decision.action is not Action.WITHDRAW for decision in given.decisions),
        moved=Scope(moved.text) if moved else None,
        worded_by="" if reworded else lesson.worded_by,
        extracted_as=extracted.text if extracted else "",
        enforced_as=_enforced_as(lesson, given.decisions),
        asked_for=lesson.asked_for or _approved(lesson, given) is not None,
        earns_a_rule=lesson.is_written_out
        and (is_promoted or _earns_a_rule(lesson, given.settings.rules)),
        is_stale=given.age(lesson.last_seen) > given.settings.upkeep.stale_days,
    )


def days_it_holds(lesson: Lesson, ruled: Lesson, given: Circumstances) -> int | None:
    """The active days until time alone may change what has become of a lesson."""
    if ruled.ruling.reason in (Reason.IDLE, Reason.LAPSED):  # these count the days
        return 1
    settings, quiet = given.settings, given.age(lesson.last_seen)
    left = [settings.upkeep.stale_days + 1 - quiet]
    if lesson.effect:
        left.append(settings.retirement.idle_days - given.age(_last_occasion(lesson)))
    if lesson.steps:
        left.append(settings.retirement.idle_days - quiet)
    if lesson.state is State.TRIAL:
        left.append(settings.skills.trial_days + 1 - quiet)
    if lesson.fix and lesson.fix.lapses:
        left.append(_LAPSE_DAYS - quiet)
    return min((days for days in left if days > 0), default=None)


def _enforced_as(lesson: Lesson, decisions: list[Decision]) -> str | None:
    words = None
    for decision in decisions:
        if words and decision.action is Action.REWORD:
            words = decision.text or terms_of(lesson)
        elif decision.action in (Action.ENFORCE, Action.STOP_ENFORCING):
            words = decision.text
        elif words and decision.action in (Action.REJECT, Action.WITHDRAW):
            words = None
    return words


def _as_reworded(lesson: Lesson, text: str) -> Claim:
    """The old example would be told beside the new words, and could contradict them."""
    if lesson.fix:
        return replace(lesson.fix, steps=())
    calls = text.split("\n")[1:]
    if not (calls and isinstance(lesson.claim, Route)):
        return lesson.claim
    old = {step.call: step for step in lesson.steps}
    new = (replace(old[call], takes=()) if call in old else step_of(call) for call in calls)
    return replace(lesson.claim, steps=lesson.steps if calls == list(old) else tuple(new))


def _earns_a_rule(lesson: Lesson, rules: Rules) -> bool:
    if not rules.enabled or not lesson.lasting:
        return False
    if lesson.standing:
        return True
    # Any window in the history will do: a rule stays when its window has passed.
    seen, start = lesson.evidence, 0
    for end, sighting in enumerate(seen):
        while sighting.time - seen[start].time > rules.window_days * DAY:
            start += 1
        window = seen[start : end + 1]
        if len(window) >= rules.occurrences and len({s.task for s in window}) >= rules.tasks:
            return True
    return False
