"""A project's lines in the index, each worked out again only when a lesson in it has changed."""

import itertools
import json
import sys
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import asdict

from selfevod.learnings.as_lessons import failure_keys
from selfevod.learnings.entry import Entry
from selfevod.lessons.enforcement import guard_of
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.table import Place, Table, differing
from selfevod.lessons.wording import advice, example_of, steps_told
from selfevod.model.lesson import State
from selfevod.recall import lookup
from selfevod.recall.by_request import word_count
from selfevod.recall.opening import ProjectOpening
from selfevod.skillgen.survey import Survey
from selfevod.text import markdown
from selfevod.text.personal import without_home
from selfevod.text.phrases import say
from selfevod.text.words import terms, token_count

_SILENCED = (State.HELD, State.PAUSED, State.REJECTED, State.RETIRED)
_ROUTE_TOKENS = 140
# A request shares these with too many lessons for them to mean anything.
_EVERYDAY_TERMS = terms(
    "put keep add write run file thing work new good right say tell show 文件 东西 时候"
)

Bodies = tuple[str, str, list[bytes]]  # a kind and a name, with the JSON of each of its lines


class _Listing(Struct, frozen=True, gc=False):
    """What a lesson is found by."""

    keys: tuple[str, ...]
    terms: tuple[str, ...]


_NOWHERE = _Listing((), ())


class Lines:
    def __init__(self) -> None:
        self._listings: Table[_Listing] = Table()
        self._skill_paths: dict[str, str] = {}
        self._in_files: set[str] = set()
        self._notes: dict[str, Entry] = {}

    def every(self, found: Survey) -> Iterator[Bodies]:
        """In the order of the index."""
        self._relist(found)
        listings = self._listings.rows
        for kind, names in (
            (lookup.FAILURE, (key for listing in listings.values() for key in listing.keys)),
            (lookup.LESSON, listings),
            (lookup.START, [""]),
            (lookup.TERM, (term for listing in listings.values() for term in listing.terms)),
        ):
            for name in sorted(set(names), key=json.dumps):
                yield kind, name, self._bodies(found, kind, name)

    def changed(self, found: Survey) -> Iterator[Bodies]:
        """All the lines of each kind and name that may differ from the last time."""
        names = {(lookup.START, "")}
        for id_, old in self._relist(found).items():
            new = self._listings.rows.get(id_, _NOWHERE)
            names.add((lookup.LESSON, id_))
            names.update((lookup.FAILURE, key) for key in (*old.keys, *new.keys))
            names.update((lookup.TERM, term) for term in set(old.terms) ^ set(new.terms))
        return ((kind, name, self._bodies(found, kind, name)) for kind, name in names)

    def _bodies(self, found: Survey, kind: str, name: str) -> list[bytes]:
        rows = found.table.rows
        if kind == lookup.START:
            return [found.keeper(ProjectOpening).encoded(found)]
        if kind == lookup.LESSON:
            words = self._listings.rows.get(name, _NOWHERE).terms
            return [_for_request(rows[name], found, words, name in self._in_files)] if words else []
        ids = (place[-1] for place in self._listings.places(_by_name, kind, name))
        if kind == lookup.FAILURE:
            return sorted(_for_failure(rows[id_], found) for id_ in ids)
        having = list(itertools.islice(ids, lookup.COMMON + 1))
        return [json.dumps(having).encode()] if 0 < len(having) <= lookup.COMMON else []

    def _relist(self, found: Survey) -> dict[str, _Listing]:
        """Gives the lessons that have changed, each with how it was listed."""
        in_files = found.rules.difference(found.kept_out) if found.project.is_loaded else set()
        due = {*found.table.changes(self), *(in_files ^ self._in_files)}
        due |= differing(self._skill_paths, found.skill_paths) | differing(self._notes, found.notes)
        self._skill_paths, self._in_files, self._notes = found.skill_paths, in_files, found.notes
        before = {id_: self._listings.rows.get(id_, _NOWHERE) for id_ in due}
        for id_ in due:
            lesson = found.table.rows.get(id_)
            listing = _listing(lesson, found) if lesson else _NOWHERE
            self._listings.put(id_, None if listing == _NOWHERE else listing)
        return before


def _by_name(listing: _Listing) -> list[Place]:
    keys = ((lookup.FAILURE, key) for key in listing.keys)
    return [*keys, *((lookup.TERM, term) for term in listing.terms)]


def _if_enforced(lesson: Lesson) -> Place | None:
    return (lesson.id,) if lesson.enforced_as else None


def _listing(lesson: Lesson, found: Survey) -> _Listing:
    keys = lesson.fix.keys if lesson.fix else ()
    if lesson.id in found.notes:
        keys = tuple(dict.fromkeys(failure_keys(found.notes[lesson.id])))
    # That a file says it already is no reason to let the agent fail in silence.
    is_answered = lesson.is_told or lesson.state is State.KNOWN
    has_a_word = is_answered or (lesson.fix and lesson.state in _SILENCED)
    return _Listing(
        keys if has_a_word else (),
        tuple(map(sys.intern, _terms(lesson))) if lesson.is_told else (),
    )


def _body(lesson: Lesson, found: Survey) -> lookup.Json:
    text = _text(lesson, found)
    return {"id": lesson.id, "text": text, "rank": lesson.sessions, "hosts": lesson.hosts}


def _for_failure(lesson: Lesson, found: Survey) -> bytes:
    if lesson.state in _SILENCED:
        return b"{}"  # keeps other projects' out
    scope = {"travels": lesson.travels, "only": lesson.fix.only_for if lesson.fix else ()}
    fit = {name: v for name, v in asdict(lesson.fix.fit).items() if v} if lesson.fix else {}
    is_bare = {"is_bare": True} if lesson.is_a_bare_fact else {}
    return json.dumps(_body(lesson, found) | scope | fit | is_bare).encode()


def _for_request(lesson: Lesson, found: Survey, words: tuple[str, ...], is_filed: bool) -> bytes:
    size = word_count(set(words))
    shape = {"words": size, "fix": bool(lesson.fix), "route": bool(lesson.steps)}
    in_a_file = {"in_a_file": True} if is_filed else {}
    return json.dumps(_body(lesson, found) | shape | in_a_file).encode()


def guards_of(found: Survey) -> list[lookup.Json]:
    guards = []
    for lesson in found.table.ranked(_if_enforced):
        if guard := guard_of(lesson, found.evidence):
            line = advice(lesson, found.language)
            text = _say("denied-once", found.language, advice=line) if guard.is_a_claim else line
            guards.append(asdict(guard) | {"id": lesson.id, "text": text})
    return guards


def _say(phrase: str, language: str, **values: object) -> str:
    return say(language, f"recall.{phrase}", **values)


def _text(lesson: Lesson, found: Survey) -> str:
    line = advice(lesson, found.language)
    if lesson.fix:
        text = _say("fix", found.language, times=lesson.occurrences, advice=line)
        steps = " → ".join(map(markdown.command, example_of(lesson, line)))
        return f"{text}\n{_say('worked', found.language, steps=steps)}" if steps else text
    return _route(lesson, found) if lesson.steps else line


def _route(lesson: Lesson, found: Survey) -> str:
    """Its steps, or the way to them if they would crowd out all else."""
    opening = _say("route", found.language, route=advice(lesson, found.language))
    calls = steps_told(lesson, found.language)
    steps = "\n".join(f"{number}. {call}" for number, call in enumerate(calls, 1))
    if token_count(steps) <= _ROUTE_TOKENS:
        return f"{opening}\n{steps}"
    skill = found.skill_paths.get(lesson.id)
    where = (
        without_home(str(found.project.root / skill)) if skill else f"`selfevod show {lesson.id}`"
    )
    return f"{opening} {_say('skill', found.language, path=where)}"


def _terms(lesson: Lesson) -> list[str]:
    if lesson.fix:
        return sorted(terms(lesson.fix.subject))
    own = lesson.words_on_its_topic
    text = " ".join(word for word in f"{own} {lesson.wording}".split() if not word.startswith("<"))
    return sorted(terms(text) - _EVERYDAY_TERMS)
