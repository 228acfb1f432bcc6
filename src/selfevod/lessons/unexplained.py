"""The failures that recur with nothing told of them, and the lessons that a model makes of those."""

import re
from collections import Counter, defaultdict

from msgspec import Struct
from msgspec.structs import replace

from selfevod.calls import activity, causes
from selfevod.calls.fingerprint import normalise, site_of
from selfevod.claims import kinds
from selfevod.claims.fix import LONGEST, Fix, Form, Silence
from selfevod.claims.worded import Worded, is_on_the_same, remedy_in
from selfevod.config import Settings
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import fixes
from selfevod.lessons.case import Case, Explained
from selfevod.lessons.lesson import Lesson, Reason
from selfevod.model.episode import Episode
from selfevod.model.lesson import State
from selfevod.model.signal import Scope
from selfevod.model.task import identity
from selfevod.model.verdict import Topic, Verdict

_PLACEHOLDER = re.compile(r"<\w{1,20}>")
_SAID_WITH_ONE_ERROR = (causes.SUBJECT, causes.MESSAGE)  # any other key covers many errors
_SHORTEST_MARK = 8  # characters that tell one error from another
_UNSETTLED = (State.WAITING, State.LOGGED)


class Recurring(Struct, frozen=True):
    key: str
    mark: str  # the error's own words, where its pattern key covers other errors too
    failures: list[Explained]  # oldest first

    @property
    def sessions(self) -> int:
        return len({found.sighting.session for found in self.failures})


def recurring(lessons: list[Lesson], evidence: Evidence, settings: Settings) -> list[Recurring]:
    """Those that none of the rules' lessons has told, held or retired."""
    return _recurring(lessons, fixes.explained(evidence, settings), settings)


def _recurring(
    lessons: list[Lesson], by_key: dict[str, list[Explained]], settings: Settings
) -> list[Recurring]:
    settled = [x for x in lessons if x.fix and (x.held or x.state not in _UNSETTLED)]
    settled = [x for x in settled if not isinstance(x.fix, Worded)]
    answered = {sighting.id for lesson in settled for sighting in lesson.evidence}
    taken = {key for x in settled if x.fix and not x.fix.only_for for key in (x.key, *x.fix.keys)}
    groups: defaultdict[tuple[str, str], list[Explained]] = defaultdict(list)
    for key, failures in by_key.items():
        for found in failures if key not in taken else ():
            if found.sighting.id not in answered and (mark := _mark_of(found)) is not None:
                groups[key, mark].append(found)
    every = (
        Recurring(f"{key}.{identity(mark)[:4]}" if mark else key, mark, failures)
        for (key, mark), failures in groups.items()
    )
    needed = max(2, settings.triggers.sessions)
    return [group for group in every if group.sessions >= needed and not _is_one_sites(group)]


def _is_one_sites(group: Recurring) -> bool:
    """A tool that fails on one site says nothing about the tool."""
    sites = {site_of(found.failure.call) for found in group.failures}
    return len(sites) == 1 and all(sites) and group.failures[-1].failed.is_tool


def _mark_of(found: Explained) -> str | None:
    """None for what is never told: one site's refusal, a passing fault, a failed test."""
    failure = found.failure
    cause = causes.BY_NAME.get(failure.cause, causes.OTHER)
    is_passing = cause.keyed_by == causes.SITE or cause.name in causes.PASS_BY_THEMSELVES
    if is_passing or cause.name == "test-failed" or not (failure.error and found.failed.program):
        return None
    paths = (a.value for a in found.failed.arguments if a.shape in ("path", "file") and a.value)
    if cause.name == "path-missing" and any(path in failure.error for path in paths):
        return None  # a guess at a file: `Place` tells those that lead to the same right one
    if cause.keyed_by in _SAID_WITH_ONE_ERROR:
        return ""
    # Another missing file is another failure.
    general = failure.error if cause.nature == causes.PASSING else normalise(failure.error)
    mark = max(_PLACEHOLDER.split(general), key=len).strip()
    return mark if len(mark) >= _SHORTEST_MARK else None


def episode_of(found: Explained, evidence: Evidence) -> Episode:
    episode = evidence.signal(found.sighting).episode
    assert episode is not None  # or it could not have been explained
    return episode


def waiting_fact(group: Recurring, evidence: Evidence, settings: Settings) -> Lesson | None:
    """What the rules would say of it, if all that they wait for is more sessions."""
    claims = {found.claim.key for found in group.failures if isinstance(found.claim, Fix)}
    lesson = Case(evidence, settings, group.failures).lesson() if len(claims) == 1 else None
    waits = lesson and lesson.ruling.reason is Reason.TOO_FEW_SESSIONS
    return lesson if waits and lesson and lesson.fix and lesson.fix.alone else None


def with_models_claims(
    lessons: list[Lesson],
    by_key: dict[str, list[Explained]],
    evidence: Evidence,
    settings: Settings,
    verdicts: dict[str, Verdict],
) -> list[Lesson]:
    """A claim that stands takes the place of the logged error, or of the claim that only waits."""
    for group in _recurring(lessons, by_key, settings):
        verdict = verdicts.get(Topic.FAILURE.subject(group.key))
        if verdict and (lesson := _lesson(group, verdict, evidence, settings)):
            ids = {sighting.id for sighting in lesson.evidence}
            lessons = [
                x
                for x in lessons
                if x.key != lesson.key and not (x.state in _UNSETTLED and x.evidence[-1].id in ids)
            ]
            lessons.append(lesson)
    return lessons


def _lesson(
    group: Recurring, verdict: Verdict, evidence: Evidence, settings: Settings
) -> Lesson | None:
    if verdict.keeps and (fact := waiting_fact(group, evidence, settings)):
        second = sorted({s.session: s.time for s in reversed(fact.evidence)}.values())[1]
        return replace(fact, ruling=Reason.SECONDED(fact.sessions), learned=second)
    if not (verdict.use or verdict.rule):
        return None
    call = _what_fails(group)
    failures = [
        replace(found, claim=_claim(group, call, found, verdict, evidence))
        for found in group.failures
    ]
    lesson = Case(evidence, settings, failures).lesson()
    if lesson is None or lesson.fix is None or lesson.state is State.WAITING:
        return None
    fits = all(len(lesson.fix.say(language, "")) <= LONGEST for language in ("en", "zh"))
    return replace(lesson, worded_by=verdict.by) if fits else None


def _what_fails(group: Recurring) -> Form:
    """The usual program, with its subcommands or its script if every failure had the same."""
    ((program, _),) = Counter(found.failed.program for found in group.failures).most_common(1)
    actions = {found.failed.action for found in group.failures if found.failed.program == program}
    return Form(program, actions.pop() if len(actions) == 1 else ())


def _claim(
    group: Recurring, call: Form, found: Explained, verdict: Verdict, evidence: Evidence
) -> Fix | Silence:
    episode = episode_of(found, evidence)
    remedy = remedy_in(episode, verdict.how, verdict.use) if verdict.use else None
    if not (remedy or verdict.rule):
        return Silence.UNEXPLAINED
    is_an_install = remedy is not None and activity.installs(remedy.use.split()[1:])
    claim = Worded(
        group.key,
        call,
        Scope.HOST if found.failed.is_tool else Scope.PROJECT,
        verdict.rule,
        remedy is not None and is_on_the_same(remedy, found.failed),
        remedy=remedy,
        only_for=(group.mark,) if group.mark else (),
        was_repaired=is_an_install or (isinstance(found.claim, Fix) and found.claim.was_repaired),
    )
    return kinds.completed(claim, found.sighting.key, found.failure, episode)
