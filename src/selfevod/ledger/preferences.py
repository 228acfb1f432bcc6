"""Lessons from the owner's words: corrections, facts and wishes, with the newer word winning."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum

from rapidfuzz.distance import Postfix, Prefix

from selfevod.config import Settings
from selfevod.ledger.evidence import Evidence, Verdict, mark_of
from selfevod.model.lesson import Lesson, Sighting, State, day_of, lesson_of
from selfevod.model.signal import Kind, Signal
from selfevod.model.task import identity
from selfevod.text.hazards import hazard
from selfevod.text.words import is_wide, overlap, terms, units

_NEGATION = re.compile(
    r"\b(?:never|don'?t|don’t|do not|not|no(?= \w)|stop|avoid|without|instead of|rather than|from(?! now))\b"
    r"|不要|不用|不许|不准|不能|不再|而不是|别|禁止|严禁|勿"
)
_CLAUSE = re.compile(r"[,.;:!，。；：！]+(?:\s|$)|[，。；：！]")
_OPENING = re.compile(r"^\W{0,3}(?:(?:no|nope|wrong|that'?s wrong|不对|不是|错了)\W{1,3}){1,3}")
# Choosing one of these is giving up the others.
_RIVALS = [
    terms(group)
    for group in (
        "npm yarn pnpm bun",
        "pip uv poetry pipenv conda",
        "tabs spaces",
        "celsius fahrenheit",
        "metric imperial",
        "english chinese 中文 英文",
        "json yaml toml xml",
        "docx pdf markdown",
    )
]
_CHANGE_WORDS = terms("change plan moved switched migrated update longer 改用 换成 改成")
_COMPARED = 50  # earlier lessons that a new sentence is compared with, by most terms shared


class Relation(Enum):
    UNRELATED = 0
    RESTATES = 1
    OVERRULES = 2


class _Said:
    """A sentence, split into what it asks for and what it forbids."""

    def __init__(self, words: str) -> None:
        wanted, forbidden = [], []
        for clause in _CLAUSE.split(_OPENING.sub("", words.lower())):
            negation = _NEGATION.search(clause)
            wanted.append(clause[: negation.start()] if negation else clause)
            forbidden.append(clause[negation.end() :] if negation else "")
        self.wanted = terms(" ".join(wanted)) - _CHANGE_WORDS
        self.forbidden = terms(" ".join(forbidden)) - _CHANGE_WORDS
        self.terms = self.wanted | self.forbidden
        # Chinese is compared character by character, English word by word.
        content = [u for u in units(" ".join(wanted)) if u not in _CHANGE_WORDS]
        self.order = [part for unit in content for part in (unit if is_wide(unit[0]) else [unit])]


def relate(old: _Said, new: _Said) -> Relation:
    for rivals in _RIVALS:
        was, now = old.wanted & rivals, new.wanted & rivals
        if was and now and not was & now:
            topics = old.wanted - rivals, new.wanted - rivals
            if len(topics[0] & topics[1]) * 2 >= min(map(len, topics)):
                return Relation.OVERRULES
    for asked, banned in ((old.wanted, new.forbidden), (new.wanted, old.forbidden)):
        both = (old.wanted & new.wanted) | (old.forbidden & new.forbidden)
        reversed_ = (asked & banned) - both
        if reversed_ and len(reversed_ | (asked & both)) >= 0.6 * len(asked):
            return Relation.OVERRULES
    if _differs_in_one_place(old.order, new.order):
        return Relation.OVERRULES
    alike = overlap(old.terms, new.terms) >= 0.7 or (
        min(len(old.terms), len(new.terms)) >= 2
        and overlap(old.terms, new.terms) >= 0.5
        and (old.terms <= new.terms or new.terms <= old.terms)
    )
    return Relation.RESTATES if alike else Relation.UNRELATED


def _differs_in_one_place(old: list[str], new: list[str]) -> bool:
    """The same instruction with another value at its end, as in "save the report as PDF"."""
    start = Prefix.similarity(old, new)
    end = Postfix.similarity(old[start:], new[start:])
    changed = old[start : len(old) - end], new[start : len(new) - end]
    if not all(changed) or not start:
        return False
    size = 2 if is_wide(old[0][0]) else 1  # characters to a word
    # With another word in the middle, the subject may have changed: "reports" for "invoices".
    value_changed = (end < size * 2 and (end == 0 or start >= size * 2)) or changed[0][0].isdigit()
    return (
        value_changed
        and start + end >= 2 * size
        and min(map(len, changed)) <= size * 2
        and start + end >= 2 * min(map(len, changed))
    )


def derive(
    evidence: Evidence, settings: Settings, verdicts: dict[str, Verdict]
) -> Iterator[Lesson]:
    for kinds in ((Kind.CORRECTION, Kind.KNOWLEDGE_GAP), (Kind.FEATURE_REQUEST,)):
        sightings = evidence.of(*kinds)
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
        yield from map(copy.copy, lessons)


def _with_verdicts(
    evidence: Evidence,
    sightings: list[Sighting],
    verdicts: dict[str, Verdict],
    kinds: tuple[Kind, ...],
) -> list[tuple[Sighting, Signal]]:
    """The model is one more witness: it adds what the rules missed, and can call a rule lasting."""
    found = {s.task: (s, evidence.remember(s.row, None, evidence.signal, s)) for s in sightings}
    for task, session, time in evidence.judged_tasks() if verdicts else ():
        verdict = verdicts[task]
        if verdict.kind not in kinds:
            continue
        if task in found:
            sighting, signal = found[task]
            found[task] = sighting, copy.copy(signal)
            found[task][1].lasting = signal.lasting or verdict.lasting
        else:
            signal = signal_from(verdict, task, time)
            found[task] = (
                Sighting(
                    0, signal.id, signal.kind, signal.key, time, task, session, signal.lasting, 1
                ),
                signal,
            )
    return sorted(found.values(), key=lambda pair: (pair[0].time, pair[0].id))


def judged_key(task: str) -> str:
    return f"judged.{task[:8]}"


def signal_from(verdict: Verdict, task: str, time: float, line: int = 0) -> Signal:
    return Signal(
        id=identity("verdict", task),
        kind=Kind(verdict.kind),
        key=judged_key(task),
        line=line,
        time=time,
        why="the model's verdict",
        lasting=verdict.lasting,
        words=verdict.words,
        held=hazard(verdict.words),
    )


def _lessons(
    evidence: Evidence,
    settings: Settings,
    sightings: list[Sighting],
    verdicts: dict[str, Verdict],
    kinds: tuple[Kind, ...],
) -> list[Lesson]:
    groups: list[list[tuple[Sighting, Signal]]] = []
    said: list[_Said] = []
    overruled: dict[int, int] = {}
    by_term: defaultdict[str, list[int]] = defaultdict(list)
    by_key: dict[str, int] = {}
    at_odds: dict[str, int] = {}
    for sighting, signal in _with_verdicts(evidence, sightings, verdicts, kinds):
        new = evidence.remember(("said", signal.words), None, _Said, signal.words)
        verdict = verdicts.get(sighting.task, Verdict())
        lookups = new.terms.union(*(rivals for rivals in _RIVALS if rivals & new.wanted))
        # One-off corrections have no point to compare: "no, the other one" can be about anything.
        nearby = (
            {at for term in lookups for at in by_term[term][-_COMPARED:]}
            if signal.lasting or len(new.terms) > 2
            else set()
        )
        relations = {at: relate(said[at], new) for at in sorted(nearby) if at not in overruled}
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
        if signal.lasting:
            overruled |= {
                old: at for old, r in relations.items() if r is Relation.OVERRULES and old != at
            }
    lessons = [_lesson(evidence.project, settings, group, verdicts) for group in groups]
    for old, newer in overruled.items():
        lessons[old].overruled_by = lessons[newer].key
        lessons[old].set(
            State.RETIRED, f"the owner said otherwise on {day_of(lessons[newer].last_seen)}"
        )
    return lessons


def _lesson(
    project: str,
    settings: Settings,
    group: list[tuple[Sighting, Signal]],
    verdicts: dict[str, Verdict],
) -> Lesson:
    lasting = [pair for pair in group if pair[1].lasting]
    sighting, signal = (lasting or group)[-1]
    lesson = lesson_of(signal.kind, group[0][1].key, project, [pair[0] for pair in group])
    lesson.words, lesson.held, lesson.lasting = signal.words, signal.held, bool(lasting)
    lesson.wording = verdicts[sighting.task].rule if sighting.task in verdicts else ""
    lesson.standing = any(signal.standing for _, signal in group)
    lesson.learned = (lasting or group)[0][0].time
    if signal.kind is Kind.FEATURE_REQUEST:
        lesson.set(State.LOGGED, "a wish: it is logged for the owner, not told to the agent")
    elif lasting or settings.policy == "eager":
        lesson.set(State.LIVE, "the owner said how things are, or are to be done")
    else:
        lesson.set(State.LOGGED, "it was about one task, so it is logged and not told")
    return lesson
