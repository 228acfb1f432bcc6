"""Weighs all that one project's history holds for one claim."""

import bisect
import functools
import math
import sys
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from selfevod.claims.examples import with_examples
from selfevod.claims.fix import Fix, Form, Remedy, Silence
from selfevod.claims.quoted_error import common_to
from selfevod.config import Settings
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import effect, needs
from selfevod.lessons.lesson import Lesson, Reason, Ruling, lesson_of
from selfevod.model.episode import Invocation, program_in
from selfevod.model.lesson import Effect, Sighting, Tally
from selfevod.model.signal import Failure, Scope

_COMPARED = 60  # the newest failures; older ones say little about what works today
_RECENT = 5
# A remedy must have come in one failing session of this many; twice as many if the error shows it.
_RARE = 3
_FAILED_ONCE = Effect(Tally(repeated=1), Tally())  # that of most lessons, which need no copy each


class Explained(Struct, frozen=True):
    """A stored failure, and what the kinds of claim make of it."""

    sighting: Sighting
    failure: Failure
    failed: Invocation
    claim: Fix | Silence
    was_mended: bool  # some later call got what it was after
    skill: str


_Claimed = tuple[Explained, Fix]


class Case:
    def __init__(self, evidence: Evidence, settings: Settings, failures: list[Explained]) -> None:
        """`failures` are oldest first, and include any of the same form that gave no claim."""
        self.failures, self._evidence, self._settings = failures, evidence, settings
        self._occasions: dict[object, list[effect.Occasion]] = {}
        self._removed: dict[tuple[str, Form, float], float] = {}

    def lesson(self, now: float = math.inf) -> Lesson | None:
        """As the calls before `now` have it, with the ruling of that evidence."""
        failures = [found for found in self.failures if found.sighting.time < now]
        claimed = [(found, fix) for found in failures if (fix := self._as_of(now, found.claim))]
        if not claimed:
            return None
        alike, learned = self._best_remedy(claimed[-_COMPARED:], claimed)
        latest, fix = (alike or claimed)[-1]
        alone = self._learned_alone(fix, claimed)
        if fix.alone and not (learned and not (alone and fix.remedy and fix.remedy.held)):
            alike, learned, fix = [], 0.0, replace(fix, remedy=None)  # the harmless half stands
        fix = self._merged(fix, claimed, alike, latest)
        told_since = min(filter(None, (learned, alone)), default=0.0)
        sightings = [found.sighting for found in failures]
        so_far = effect.summed(self._occasions_of(fix), told_since, now)
        if fix.alone and fix.alone.never_worked and (so_far.old_way_worked or not alone):
            return None
        if so_far.old_way_worked > so_far.outdated:
            if fix.alone and fix.alone.waits_if_it_worked:
                sessions = len({sighting.session for sighting in sightings})
                told_since = told_since if sessions >= self._settings.triggers.sessions else 0.0
            fix = fix.with_exceptions()
        is_renewed = self._was_renewed_since(fix, failures[-1].sighting.time, now)
        ruling = Reason.REPAIRED() if is_renewed else self._ruling(claimed, alike, told_since)
        fix = replace(fix, remedy=fix.remedy and fix.remedy.as_told())
        return replace(
            lesson_of(fix, sys.intern(fix.key), self._evidence.project, sightings, ruling),
            learned=told_since,
            held=fix.remedy.held if fix.remedy else "",
            failure=failures[-1].failure,
            effect=_FAILED_ONCE if so_far == _FAILED_ONCE else so_far,
            was_unfixed=bool(learned) and self._had_been_logged(failures, alike[0][0], alone),
            during_skill=latest.skill,
        )

    def _as_of(self, now: float, claim: Fix | Silence) -> Fix | None:
        """A failure's remedy is known only once it has worked, and until what it names is removed."""
        if not isinstance(claim, Fix):
            return None
        remedy = claim.remedy
        if remedy and not self._removed_at(remedy, now) <= remedy.attempt.time < now:
            return replace(claim, remedy=None) if claim.alone else None
        return claim

    def _removed_at(self, remedy: Remedy, now: float) -> float:
        if (key := (remedy.use, remedy.form, now)) not in self._removed:
            self._removed[key] = needs.remedy_removed_at(remedy, self._evidence, now)
        return self._removed[key]

    def _best_remedy(
        self, recent: list[_Claimed], every: list[_Claimed]
    ) -> tuple[list[_Claimed], float]:
        """The failures that one remedy answered, and when that sufficed, or 0."""
        by_use: defaultdict[str, list[_Claimed]] = defaultdict(list)
        for found, fix in every:
            if fix.remedy:
                by_use[fix.remedy.gist].append((found, fix))
        in_use = {fix.remedy.gist for _, fix in recent if fix.remedy}
        latest = {found.sighting.session for found, _ in recent[-_RECENT:]}
        sessions = len({found.sighting.session for found, _ in every})

        def rank(group: list[_Claimed]) -> tuple[bool, bool, int, float]:
            newest = group[-1][1].remedy
            lately = len({found.sighting.session for found, _ in group} & latest)
            return (
                bool(self._learned(group, sessions)),
                not (newest and newest.held),
                lately,
                group[-1][0].sighting.time,
            )

        best = max((by_use[use] for use in sorted(in_use)), key=rank, default=[])
        return best, self._learned(best, sessions)

    def _learned(self, group: list[_Claimed], sessions: int) -> float:
        remedies = [(found.sighting.session, fix.remedy) for found, fix in group if fix.remedy]
        is_eager = self._settings.policy == "eager"
        times = [remedy.attempt.time for _, remedy in remedies if remedy.proven or is_eager]
        firsts = sorted({s: remedy.attempt.time for s, remedy in reversed(remedies)}.values())
        if len(firsts) * _RARE >= sessions:
            times += firsts[self._settings.triggers.sessions - 1 :]
        return min(times, default=0.0) if len(firsts) * _RARE * 2 >= sessions or is_eager else 0.0

    def _learned_alone(self, fix: Fix, claimed: list[_Claimed]) -> float:
        if fix.alone is None:
            return 0.0
        needed = fix.alone.sessions or self._settings.triggers.sessions
        if fix.alone.fewer_after_a_repair and any(other.was_repaired for _, other in claimed):
            needed = self._settings.triggers.sessions
        own = {f.sighting.session: f.sighting.time for f, _ in reversed(claimed)}
        # What is true of the machine or the host may have been met before in another project.
        is_shared = fix.scope is not Scope.PROJECT and not fix.alone.never_worked
        earlier = (
            [time for time, session in self._elsewhere if session not in own] if is_shared else []
        )
        for count, time in enumerate(sorted(own.values()), 1):
            if count + bisect.bisect_left(earlier, time) >= needed:
                return time
        return 0.0

    @functools.cached_property
    def _elsewhere(self) -> list[tuple[float, str]]:
        return self._evidence.failures_elsewhere({f.sighting.key for f in self.failures})

    def _had_been_logged(
        self, failures: list[Explained], first_fixed: Explained, alone: float
    ) -> bool:
        before = failures[: failures.index(first_fixed)]
        sessions = {found.sighting.session for found in before} - {first_fixed.sighting.session}
        stood_alone = bool(sessions) and 0 < alone < first_fixed.sighting.time
        return stood_alone or len(sessions) >= self._settings.triggers.sessions

    def _merged(
        self, fix: Fix, claimed: list[_Claimed], alike: list[_Claimed], latest: Explained
    ) -> Fix:
        agreeing = [
            other
            for _, other in claimed[-_COMPARED:]
            if type(other) is type(fix)
            and not (other.remedy and fix.remedy and other.remedy.gist != fix.remedy.gist)
        ]
        keys = tuple(dict.fromkeys(key for _, other in claimed for key in other.keys))
        others = (
            other.remedy
            for found, other in alike[-_RECENT:]
            if other.remedy and found.sighting.session != latest.sighting.session
        )
        merged = fix.merged(agreeing)
        error = common_to(merged.error, (other.error for other in agreeing))
        merged = replace(merged, keys=keys, error=error)
        return with_examples(merged, latest.failed, list(others))

    def _was_renewed_since(self, fix: Fix, last_failure: float, now: float) -> bool:
        """A failure that has come back after one install is taken to outlast the next."""
        evidence, first_failure = self._evidence, self.failures[0].sighting.time
        uses = (use for name in fix.renewals for use in evidence.uses(name).values())
        times = [use.time for use in uses if first_failure < use.time < now]
        is_renewed = bool(times) and min(times) > last_failure
        programs = map(program_in, fix.renewals)
        return is_renewed and not any(needs.removals(name, evidence, now) for name in programs)

    def _ruling(self, claimed: list[_Claimed], alike: list[_Claimed], told_since: float) -> Ruling:
        repaired_in = {found.sighting.session for found, fix in claimed if fix.was_repaired}
        if repaired_in == {claimed[-1][0].sighting.session}:
            return Reason.REPAIRED()
        sessions = len({found.sighting.session for found, _ in alike or claimed})
        needed = self._settings.triggers.sessions
        if not told_since:
            return Reason.TOO_FEW_SESSIONS(sessions, max(needed, sessions + 1))
        return Reason.RECURRED(sessions) if sessions > 1 else Reason.STATED()

    def _occasions_of(self, fix: Fix) -> Sequence[effect.Occasion]:
        forms = fix.failing, fix.working, fix.keys, fix.only_for
        if forms not in self._occasions:
            sightings = [found.sighting for found in self.failures]
            self._occasions[forms] = effect.occasions(fix, sightings, self._evidence)
        return self._occasions[forms]
