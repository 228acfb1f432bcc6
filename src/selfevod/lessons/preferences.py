"""Lessons from the owner's words: corrections, facts and wishes, with the newer word winning."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from selfevod.claims.others import Wish
from selfevod.claims.preference import Preference, doubt_about, stands_alone
from selfevod.config import Settings
from selfevod.ledger.evidence import Evidence, mark_of
from selfevod.lessons import history
from selfevod.lessons.lesson import Lesson, Reason, lesson_of
from selfevod.lessons.sayings import Relation, Saying, is_bare_withdrawal, relate, withdraws
from selfevod.lessons.verdicts import author_of, judged_key, with_models_sightings
from selfevod.messages import as_message, msg
from selfevod.model.lesson import Sighting, day_of
from selfevod.model.signal import Kind, Signal
from selfevod.model.verdict import Verdict

_COMPARED = 50  # earlier lessons that a new sentence is compared with
_RARE = 2  # a word in more lessons than this does not pick one out


def derive(
    evidence: Evidence, settings: Settings, verdicts: dict[str, Verdict]
) -> Iterator[Lesson]:
    for kinds in ((Kind.CORRECTION, Kind.KNOWLEDGE_GAP), (Kind.FEATURE_REQUEST,)):
        sightings = history.standing(evidence, *kinds)
        lessons = evidence.remember(
            kinds,
            (mark_of(sightings), settings, verdicts),
            _lessons,
            evidence,
            settings,
            sightings,
            verdicts,
            kinds,
        )
        yield from lessons


def _lessons(
    evidence: Evidence,
    settings: Settings,
    sightings: list[Sighting],
    verdicts: dict[str, Verdict],
    kinds: tuple[Kind, ...],
) -> list[Lesson]:
    groups: list[list[tuple[Sighting, Signal]]] = []
    said: list[Saying] = []
    overruled: dict[int, int] = {}
    by_term: defaultdict[str, list[int]] = defaultdict(list)
    by_key: dict[str, int] = {}
    at_odds: dict[str, int] = {}
    for sighting, signal in with_models_sightings(evidence, sightings, verdicts, kinds):
        new = evidence.remember(("said", signal.words), None, Saying, signal.words)
        verdict = verdicts.get(sighting.task, Verdict())
        taken_back = _taken_back(signal, new, groups, said, by_term) if signal.withdraws else []
        if signal.only_withdraws and not (taken_back or verdict.kind in kinds):
            continue  # it calls off a job, and no order
        # One-off corrections have no point to compare: "no, the other one" can be about anything.
        nearby = (
            {at for term in new.topics for at in by_term[term][-_COMPARED:]}
            if signal.lasting or len(new.terms) > 2
            else set()
        )
        relations = {
            at: relate(said[at], new, loosely=signal.is_likely or groups[at][0][1].is_likely)
            for at in sorted(nearby)
            if at not in overruled
        }
        relations |= dict.fromkeys(taken_back, Relation.OVERRULES)
        relations |= {
            by_key[k]: r
            for k, r in (
                (signal.key, Relation.RESTATES),
                (judged_key(sighting.task), Relation.RESTATES),
                (verdict.restates, Relation.RESTATES),
                (verdict.replaces, Relation.OVERRULES),
            )
            if k in by_key
        }
        at = next(
            (at for at, r in reversed(relations.items()) if r is Relation.RESTATES), len(groups)
        )
        if at == len(groups):
            groups.append([])
            said.append(new)
            if signal.lasting or signal.kind is Kind.FEATURE_REQUEST:
                for term in new.terms:
                    by_term[term].append(at)
        groups[at].append((sighting, signal))
        by_key[signal.key] = by_key[judged_key(sighting.task)] = at
        # The model sees the newest messages first, so a verdict can name a lesson still to come.
        by_key.setdefault(verdict.restates or signal.key, at)
        if verdict.replaces and verdict.replaces not in by_key:
            at_odds[verdict.replaces] = at
        relations |= {
            at_odds[k]: Relation.OVERRULES
            for k in (signal.key, judged_key(sighting.task))
            if k in at_odds
        }
        overruled.pop(at, None)  # said again, so it is the newer word now
        against = (old for old, r in relations.items() if r is Relation.OVERRULES and old != at)
        is_final = signal.lasting or bool(verdict.replaces)
        overruled |= {old: at for old in against if is_final or old in taken_back}
    lessons = [_lesson(evidence.project, settings, group, verdicts) for group in groups]
    for old, newer in overruled.items():
        lessons[old] = lessons[old].ruled(Reason.OVERRULED(day_of(lessons[newer].last_seen)))
    return lessons


def _taken_back(
    signal: Signal,
    new: Saying,
    groups: list[list[tuple[Sighting, Signal]]],
    said: list[Saying],
    by_term: dict[str, list[int]],
) -> list[int]:
    """The orders that a withdrawal names. If it names none, it means the one just given."""
    named = sorted({at for term in new.terms for at in by_term.get(term, ())[-_COMPARED:]})
    rare = {term for term in new.terms if len(by_term.get(term, ())) <= _RARE}
    found = [at for at in named if withdraws(said[at], new, rare)]
    latest = [len(groups) - 1] if groups and groups[-1][-1][0].task == signal.about else []
    return found or (latest if is_bare_withdrawal(new) and groups[-1:] else [])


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


def _was_corrected_twice(group: list[tuple[Sighting, Signal]]) -> bool:
    """A request that is made again in the same words corrects nothing."""
    is_a_correction = any(signal.about for _, signal in group)
    is_reworded = len({signal.words for _, signal in group}) > 1
    is_always_one = all(signal.about for _, signal in group)
    return is_a_correction and (is_reworded or is_always_one)
