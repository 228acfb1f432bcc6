"""Lessons from the owner's words: corrections, facts and wishes, with the newer word winning."""

import functools
from collections.abc import Iterable

from msgspec.structs import replace

from selfevod.claims.others import Wish
from selfevod.claims.preference import Preference, doubt_about, stands_alone
from selfevod.config import Settings
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import history
from selfevod.lessons.fold import Fold, first
from selfevod.lessons.lesson import Lesson, Reason, lesson_of
from selfevod.lessons.parts import left_after, left_standing
from selfevod.lessons.replacements import Change
from selfevod.lessons.sayings import Relation, Saying, relate
from selfevod.lessons.table import Table, differing
from selfevod.lessons.verdicts import author_of, judged_key, with_models_sightings
from selfevod.lessons.withdrawals import is_bare_withdrawal, withdraws
from selfevod.messages import as_message, msg
from selfevod.model.lesson import Sighting, day_of
from selfevod.model.signal import Kind, Signal
from selfevod.model.verdict import Verdict

_COMPARED = 50  # earlier lessons that a new sentence is compared with
_JUST_GIVEN = 20  # lessons; other sessions may have gone on meanwhile
_RARE = 2  # a word in more lessons than this does not pick one out
_saying = functools.lru_cache(maxsize=1024)(Saying)  # each takes 1.4 KB, so not all are kept


class Points:
    """The points that the owner has made, each with all the times that it was said."""

    def __init__(
        self,
        evidence: Evidence,
        settings: Settings,
        lessons: Table[Lesson],
        kinds: tuple[Kind, ...],
    ) -> None:
        self._evidence, self._settings, self._lessons = evidence, settings, lessons
        self._kinds = kinds
        self._heard: tuple[list[Sighting], list[Sighting]] = [], []
        self._verdicts: dict[str, Verdict] = {}
        self._groups: list[list[tuple[Sighting, Signal]]] = []
        self._overruled: dict[int, int] = {}
        # Where only some orders were overruled: the words that are left, and since when.
        self._left: dict[int, tuple[str, float]] = {}
        self._by_term: dict[str, list[int]] = {}
        self._by_key: dict[str, int] = {}
        self._at_odds: dict[str, int] = {}
        self._fold: Fold[tuple[Sighting, Signal]] = Fold(
            self._groups, self._overruled, self._left, self._by_term, self._by_key, self._at_odds
        )

    def update(self, verdicts: dict[str, Verdict]) -> None:
        evidence, groups = self._evidence, self._groups
        heard = evidence.of(*self._kinds), evidence.of(Kind.REWIND)
        judged = differing(self._verdicts, verdicts)
        if heard == self._heard and not verdicts and not judged:
            return
        self._heard, self._verdicts = heard, verdicts
        sightings = history.not_rewound(evidence, heard[0])
        pairs = with_models_sightings(evidence, sightings, verdicts, self._kinds)
        stale = first((seen.task in judged for seen, _ in pairs), len(pairs)) if judged else None
        touched = self._fold.follow(pairs, self._hear, stale)
        touched |= {old for old, newer in self._overruled.items() if newer in touched}
        for at in touched:
            lesson = None
            if at < len(groups):
                lesson = _lesson(evidence.project, self._settings, groups[at], verdicts)
            if lesson and at in self._left:
                lesson = _cut_to(lesson, *self._left[at])
            if lesson and at in self._overruled:
                latest, _ = groups[self._overruled[at]][-1]
                lesson = lesson.ruled(Reason.OVERRULED(day_of(latest.time)))
            self._lessons.put(f"{self._kinds[0]} {at}", lesson)

    def _hear(self, pair: tuple[Sighting, Signal]) -> None:
        (sighting, signal), fold, groups = pair, self._fold, self._groups
        new, verdict = _saying(signal.words), self._verdicts.get(sighting.task, Verdict())
        taken_back = self._taken_back(signal, new) if signal.withdraws else []
        replaced = self._replaced(signal) if signal.agreed else []
        if taken_back and signal.only_withdraws and is_bare_withdrawal(new):
            self._restore_what_was_ended_by(taken_back)
        taken_back += replaced
        if signal.only_withdraws and not (taken_back or verdict.kind in self._kinds):
            return  # it calls off a job, and no order
        keys = signal.key, judged_key(sighting.task)
        relations = self._relations(signal, new) | dict.fromkeys(taken_back, Relation.OVERRULES)
        named = dict.fromkeys((*keys, verdict.restates), Relation.RESTATES)
        relations |= {
            self._by_key[key]: relation
            for key, relation in (*named.items(), (verdict.replaces, Relation.OVERRULES))
            if key in self._by_key
        }
        at = next(
            (at for at, r in reversed(relations.items()) if r is Relation.RESTATES), len(groups)
        )
        if at == len(groups):
            fold.push(groups, [])
            for term in new.terms if signal.lasting or signal.kind is Kind.FEATURE_REQUEST else ():
                fold.push_under(self._by_term, term, at)
        fold.push(groups[at], pair)
        fold.touch(at)
        for key in keys:
            fold.put(self._by_key, key, at)
        # The model sees the newest messages first, so a verdict can name a lesson still to come.
        if verdict.restates and verdict.restates not in self._by_key:
            fold.put(self._by_key, verdict.restates, at)
        if verdict.replaces and verdict.replaces not in self._by_key:
            fold.put(self._at_odds, verdict.replaces, at)
        relations |= {self._at_odds[k]: Relation.OVERRULES for k in keys if k in self._at_odds}
        if signal.lasting or verdict.restates:
            fold.drop(self._overruled, at)  # said again, so it is the newer word now
        if stands_alone(signal) and not signal.is_likely:
            fold.drop(self._left, at)  # these words are told now
        is_final = signal.lasting or bool(verdict.replaces)
        for old, relation in relations.items():
            if relation is Relation.OVERRULES and old != at and (is_final or old in taken_back):
                is_whole = signal.amends or verdict.replaces or not self._may_be_cut(old)
                if left := "" if is_whole else self._left_of(old, signal, old in replaced):
                    fold.put(self._left, old, (left, sighting.time))
                else:
                    fold.put(self._overruled, old, at)
                fold.touch(old)

    def _left_of(self, at: int, signal: Signal, is_replaced: bool) -> str:
        if is_replaced:
            return left_after(self._words_of(at), Change(signal.words, signal.agreed))
        return left_standing(self._words_of(at), _saying(signal.words))

    def _may_be_cut(self, at: int) -> bool:
        """It is in force, in one wording, and has no hazard that may belong to any of its parts."""
        said = [signal for _, signal in self._groups[at]]
        is_plain = all(signal.words == said[0].words and not signal.held for signal in said)
        return is_plain and at not in self._overruled

    def _words_of(self, at: int) -> str:
        return self._left[at][0] if at in self._left else self._groups[at][0][1].words

    def _with_any_of(self, topics: Iterable[str]) -> list[int]:
        """The latest points with each of these terms, oldest first."""
        return sorted({at for term in topics for at in self._by_term.get(term, ())[-_COMPARED:]})

    def _relations(self, signal: Signal, new: Saying) -> dict[int, Relation]:
        # One-off corrections have no point to compare: "no, the other one" can be about anything.
        topics = new.topics if signal.lasting or len(new.terms) > 2 else ()
        nearby = self._with_any_of(topics)
        firsts = ((at, self._groups[at][0][1]) for at in nearby if at not in self._overruled)
        return {
            at: relate(_saying(self._words_of(at)), new, signal.is_likely or old.is_likely)
            for at, old in firsts
        }

    def _restore_what_was_ended_by(self, taken_back: list[int]) -> None:
        for old in [old for old, newer in self._overruled.items() if newer in taken_back]:
            self._fold.drop(self._overruled, old)
            self._fold.touch(old)

    def _replaced(self, signal: Signal) -> list[int]:
        change = Change(signal.words, signal.agreed)
        standing = (at for at in self._with_any_of(change.topics) if at not in self._overruled)
        return [at for at in standing if change.ends(_saying(self._words_of(at)))]

    def _taken_back(self, signal: Signal, new: Saying) -> list[int]:
        """The orders that a withdrawal names best. If it names none, it means the one just given."""
        groups, by_term = self._groups, self._by_term
        latest = [
            at for at in range(len(groups))[-_JUST_GIVEN:] if groups[at][-1][0].task == signal.about
        ]
        if signal.amends:
            return latest
        rare = {term for term in new.terms if len(by_term.get(term, ())) <= _RARE}
        sayings = {at: _saying(self._words_of(at)) for at in self._with_any_of(new.topics)}
        change = Change(signal.words, signal.agreed)
        found = {
            at: len(old.terms & new.terms)
            for at, old in sayings.items()
            if withdraws(old, new, rare, signal.lifts_a_rule) and not change.ends_another_thing(old)
        }
        most = max(found.values(), default=0)
        best = [at for at, shared in found.items() if shared == most]
        return best or (latest if is_bare_withdrawal(new) else [])


def _lesson(
    project: str,
    settings: Settings,
    group: list[tuple[Sighting, Signal]],
    verdicts: dict[str, Verdict],
) -> Lesson:
    lasting = [pair for pair in group if pair[1].lasting]
    clear = [pair for pair in lasting if stands_alone(pair[1])]
    sure = [pair for pair in clear if not pair[1].is_likely]
    fullest = sorted(clear, key=lambda pair: len(pair[1].words))
    worded = [pair for pair in lasting if verdicts.get(pair[0].task, Verdict()).rule]
    sighting, signal = (sure or worded or fullest or lasting or group)[-1]
    verdict = verdicts.get(sighting.task, Verdict())
    claim: Preference | Wish
    if signal.kind is Kind.FEATURE_REQUEST:
        claim, ruling = Wish(signal.words), Reason.WISH()
    else:
        standing = any(signal.standing for _, signal in group)
        saved_in = next((said.saved_in for _, said in reversed(group) if said.saved_in), "")
        said_of = next((said.said_of for _, said in reversed(group) if said.said_of), None)
        claim = Preference(
            signal.kind, signal.words, bool(lasting), standing, signal.by_agent, saved_in, said_of
        )
        is_meant = any(said.about or not verdicts[seen.task].in_passing for seen, said in worded)
        recurs = len({seen.session for seen, _ in group}) >= settings.triggers.sessions
        if sure or is_meant or settings.policy == "eager":
            ruling = Reason.SAID()
        elif recurs and (worded or (clear and _was_corrected_twice(group))):
            ruling = Reason.SAID_AGAIN(len(group))
        elif worded:
            ruling = Reason.LIKELY(msg("it was said only among the terms of one job"))
        else:
            doubt = verdict.doubt or doubt_about(signal)
            ruling = Reason.LIKELY(as_message(doubt)) if lasting else Reason.NOT_LASTING()
    return replace(
        lesson_of(claim, group[0][1].key, project, [pair[0] for pair in group], ruling),
        held=signal.held,
        wording=verdict.rule,
        worded_by=author_of(verdict),
        learned=(lasting or group)[0][0].time,
    )


def _cut_to(lesson: Lesson, words: str, time: float) -> Lesson:
    dropped = frozenset(_saying(lesson.words).terms - _saying(words).terms)
    return replace(
        lesson, claim=replace(lesson.claim, words=words, dropped=dropped, dropped_at=time)
    )


def _was_corrected_twice(group: list[tuple[Sighting, Signal]]) -> bool:
    """A request that is made again in the same words corrects nothing."""
    is_a_correction = any(signal.about for _, signal in group)
    is_reworded = len({signal.words for _, signal in group}) > 1
    is_always_one = all(signal.about for _, signal in group)
    return is_a_correction and (is_reworded or is_always_one)
