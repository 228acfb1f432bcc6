"""Lessons from failed calls: a claim where one explains them, and otherwise a logged error."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from selfevod.calls import causes
from selfevod.claims import kinds
from selfevod.claims.fix import AT_ONCE, Fix
from selfevod.claims.others import Unfixed
from selfevod.claims.quoted_error import without_speaker
from selfevod.claims.recorded import Recorded
from selfevod.config import Settings
from selfevod.ledger import v1
from selfevod.ledger.database import DamagedError
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import effect, sharing
from selfevod.lessons.case import Case, Explained
from selfevod.lessons.lesson import Lesson, Reason, lesson_of
from selfevod.messages import msg
from selfevod.model.lesson import Sighting, State
from selfevod.model.signal import Failure, Kind

_FEW = 4  # failures of one key, which take less to explain again than to keep explained


def derive(
    by_key: dict[str, list[Explained]],
    evidence: Evidence,
    settings: Settings,
    kept: dict[str, v1.Recovery],
) -> list[Lesson]:
    lessons = {}
    for key, failures in by_claim(by_key).items():
        if lesson := Case(evidence, settings, failures).lesson():
            lessons[key] = lesson
    _add_what_the_owner_kept(lessons, by_key, evidence, kept)
    in_force = [x for x in lessons.values() if x.state is not State.WAITING or x.held]
    answered = {sighting.id for lesson in in_force for sighting in lesson.evidence}
    taken = {key for x in in_force if x.fix and not x.fix.only_for for key in (x.key, *x.fix.keys)}
    for key, failures in by_key.items():
        unfixed = [f for f in failures if not f.was_mended and f.sighting.id not in answered]
        error = _unfixed(evidence.project, settings, unfixed) if key not in taken else None
        if error:  # it takes the place of a claim that only waits
            ids = {sighting.id for sighting in error.evidence}
            waiting = [
                k
                for k, x in lessons.items()
                if x.state is State.WAITING and not x.held and x.evidence[-1].id in ids
            ]
            for waiting_key in waiting:
                del lessons[waiting_key]
            lessons[key] = error
    return list(lessons.values())


def explained(
    evidence: Evidence, settings: Settings, keys: Iterable[str] | None = None
) -> dict[str, list[Explained]]:
    """By pattern key: every failure, or those with one of these keys."""
    is_eager, by_key = settings.policy == "eager", evidence.by_kind[Kind.FAILURE]
    return {
        key: [
            evidence.remember(s.row, is_eager, _explain, evidence, s, is_eager)
            if len(by_key[key]) > _FEW and evidence.has_had_news
            else _explain(evidence, s, is_eager)
            for s in by_key[key]
        ]
        for key in (by_key if keys is None else keys)
        if key in by_key
    }


def _explain(evidence: Evidence, sighting: Sighting, is_eager: bool) -> Explained:
    signal = evidence.signal(sighting)
    if signal.failure is None or signal.episode is None:
        raise DamagedError(msg("a stored failure is damaged"))
    signal.key, signal.failure = sighting.key, _with_shared_names(signal.failure)
    claim = kinds.explain(signal)
    if is_eager and not (isinstance(claim, Fix) and (claim.working or claim.alone == AT_ONCE)):
        example = kinds.explain(signal, (Recorded,))
        claim = example if isinstance(example, Fix) else claim
    episode = signal.episode
    return Explained(
        sighting, signal.failure, episode.failed, claim, bool(episode.reached), signal.skill
    )


def _with_shared_names(failure: Failure) -> Failure:
    """Each lesson keeps a failure, and one string will do for all that name the same."""
    names = ("tool", "cause", "action", "subject")
    return replace(failure, **{name: sys.intern(getattr(failure, name)) for name in names})


def by_claim(by_key: dict[str, list[Explained]]) -> dict[str, list[Explained]]:
    """The failures of each claim. One that gave none joins a claim that foretells it."""
    cases: defaultdict[str, list[Explained]] = defaultdict(list)
    for failures in by_key.values():
        claims = {f.claim.key: f.claim for f in failures if isinstance(f.claim, Fix)}
        for found in failures if claims else ():
            foretelling = (k for k, claim in claims.items() if claim.foretells(found.failure))
            if key := found.claim.key if isinstance(found.claim, Fix) else next(foretelling, ""):
                cases[key].append(found)
    for failures in cases.values():
        failures.sort(key=lambda found: (found.sighting.time, found.sighting.id))
    return cases


def _add_what_the_owner_kept(
    lessons: dict[str, Lesson],
    by_key: dict[str, list[Explained]],
    evidence: Evidence,
    kept: dict[str, v1.Recovery],
) -> None:
    """A fix that was approved under version 1 stays as it was, unless a claim now has a remedy."""
    with_remedy = (
        {s.id for x in lessons.values() if x.fix and x.fix.working for s in x.evidence}
        if kept
        else set()
    )
    for key, failures in by_key.items() if kept else ():
        mine = [found for found in failures if found.sighting.id in kept]
        if not mine or any(found.sighting.id in with_remedy for found in mine):
            continue
        old = kept[mine[-1].sighting.id]
        assert old.fix is not None
        sightings = [found.sighting for found in failures]
        fix = replace(
            sharing.as_claim(key, old.failure, old.fix),
            error=without_speaker(old.failure.error),
        )
        for stale in [k for k, x in lessons.items() if mine[-1].sighting in x.evidence]:
            del lessons[stale]
        lessons[key] = replace(
            lesson_of(fix, key, evidence.project, sightings, Reason.STATED()),
            learned=old.fix.time,
            held=old.fix.held,
            failure=failures[-1].failure,
            effect=effect.summed(effect.occasions(fix, sightings, evidence), old.fix.time),
        )


def _unfixed(project: str, settings: Settings, unfixed: list[Explained]) -> Lesson | None:
    needed = settings.triggers.sessions
    looped = next((f for f in unfixed if f.sighting.count >= settings.triggers.failure_loop), None)
    if not looped and len({found.sighting.session for found in unfixed}) < needed:
        return None
    nature = causes.BY_NAME.get(unfixed[-1].failure.cause, causes.OTHER).nature
    if not looped and (nature == causes.SLIP or not unfixed[-1].failure.error):
        return None
    if not looped and nature == causes.PASSING:  # one key covers many files and pages
        seen = Counter(
            error for _, error in {(f.sighting.session, f.failure.error) for f in unfixed}
        )
        error, sessions = max(seen.items(), key=lambda item: (item[1], item[0]))
        if sessions < needed:
            return None
        unfixed = [found for found in unfixed if found.failure.error == error]
    sightings = [found.sighting for found in unfixed]
    firsts = sorted({s.session: s.time for s in reversed(sightings)}.values())
    ruling = Reason.UNFIXED(len(firsts)) if len(firsts) >= needed else Reason.LOOPED()
    return replace(
        lesson_of(Unfixed(), sightings[0].key, project, sightings, ruling),
        learned=min(firsts[needed - 1 : needed] + ([looped.sighting.time] if looped else [])),
        failure=unfixed[-1].failure,
    )
