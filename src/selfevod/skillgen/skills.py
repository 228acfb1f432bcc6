"""Groups the told lessons into a few skills, names them, and keeps them within the budget."""

import itertools
import re
from collections.abc import Iterator

from msgspec import Struct

from selfevod.calls.command import unversioned
from selfevod.claims.route import Route
from selfevod.config import Settings
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.table import Place, Table
from selfevod.model.lesson import State, day_of
from selfevod.model.signal import Kind
from selfevod.model.task import identity
from selfevod.skillgen import skill_text
from selfevod.skillgen.project import SKILLS
from selfevod.skillgen.written import Piece, SkillName
from selfevod.text.words import token_count

_LISTING_TOKENS = 20  # what a host adds to each skill in its prompt: tags and the path
_SUBJECT_LIMIT = 40
_MAX_RECOVERIES, _MAX_PREFERENCES = 6, 30  # in one skill
_MAX_ON_A_ROUTE = 3  # recoveries among a route's cautions; the rest get skills of their own
_PREFERENCES = "owner-preferences"


class Skill(Struct):
    group: str
    name: SkillName
    path: str
    lessons: list[Lesson]
    text: str
    tokens: int  # of prompt, in every request
    described: dict[str, int]  # by lesson: how much of the description it takes to tell it whole

    @property
    def travels(self) -> bool:
        """It can be linked in for every project. Orders travel as rules, or by the hook."""
        first = self.lessons[0]
        is_one_reach = all(x.travels and x.hosts == first.hosts for x in self.lessons)
        return is_one_reach and not first.is_preference


class Candidate(Struct, frozen=True, gc=False):
    lesson: Lesson
    least_tokens: int  # that a skill takes if this is its best lesson


def candidate(lesson: Lesson, names: dict[str, SkillName], language: str) -> Candidate | None:
    if not lesson.is_written_out or (lesson.kind is Kind.NOTE and not lesson.extracted_as):
        return None
    group = _group(lesson)
    subject = _ascii(unversioned(lesson.fix.subject)) if lesson.fix else _subject(lesson)
    name = f"auto-{subject}-YYYYMMDD"
    name = min(name, names[group].name, key=len) if group in names else name
    opening = f"{name} {skill_text.least_description(lesson, language)}"
    return Candidate(lesson, token_count(opening) + _LISTING_TOKENS)


def choose(
    candidates: Table[Candidate],
    names: dict[str, SkillName],
    users_own: list[tuple[Piece, bool]],
    settings: Settings,
    language: str,
) -> list[Skill]:
    """`users_own` are the skills that the user has edited (True) or removed (False)."""
    frozen, taken = {piece.name for piece, _ in users_own}, {name.name for name in names.values()}
    places = settings.skills.max_skills - sum(is_there for _, is_there in users_own)
    tokens, is_eager = settings.skills.max_tokens, settings.policy == "eager"
    smallest = next((each.least_tokens for each in candidates.ranked(_by_size)), 0)
    extracted = {_group(each.lesson) for each in candidates.ranked(_if_extracted)}
    skills: list[Skill] = []
    done: set[str] = set()
    for best in candidates.ranked(_by_rank):  # so the groups come in order of their best lessons
        if (group := _group(best.lesson)) in done:
            continue
        is_free = is_eager or group in extracted
        if not is_free and (places <= 0 or tokens < best.least_tokens):
            if not extracted and (places <= 0 or tokens < smallest):
                break
            continue
        members = _members(candidates, group)
        if next(members, None) is not best.lesson:
            continue
        done.add(group)
        extracted.discard(group)
        while group in frozen:  # what is learned later gets a skill of its own
            group += "+"
        lessons = [best.lesson, *itertools.islice(members, _MAX_PREFERENCES)]
        name = names.get(group) or SkillName(_new_name([*lessons, *members], taken))
        skill = _skill(group, name, lessons, _on_route(candidates, best.lesson.id), language)
        if skill and (is_free or skill.tokens <= tokens):
            taken.add(skill.name.name)
            skills.append(skill)
            places, tokens = (places, tokens) if is_free else (places - 1, tokens - skill.tokens)
    return skills


def _members(candidates: Table[Candidate], group: str) -> Iterator[Lesson]:
    lessons = (each.lesson for each in candidates.ranked(_by_group, group))
    return (x for x in lessons if not (x.inside and x in _on_route(candidates, x.inside)))


def _on_route(candidates: Table[Candidate], route: str) -> list[Lesson]:
    inside = candidates.ranked(_by_route, route)
    return [each.lesson for each in itertools.islice(inside, _MAX_ON_A_ROUTE)]


def _by_rank(each: Candidate) -> Place:
    x = each.lesson
    is_trial, sessions = x.state is State.TRIAL, x.sessions + x.uses
    weight = -sessions, -x.occurrences, -x.last_seen
    return not x.is_preference, not x.asked_for, is_trial, *weight, *x.order()


def _by_size(each: Candidate) -> Place | None:
    return None if each.lesson.extracted_as else (each.least_tokens, each.lesson.id)


def _by_group(each: Candidate) -> Place:
    return _group(each.lesson), *_by_rank(each)


def _by_route(each: Candidate) -> Place | None:
    lesson = each.lesson
    return (lesson.inside, *_by_rank(each)) if lesson.inside and not lesson.extracted_as else None


def _if_extracted(each: Candidate) -> Place | None:
    return (each.lesson.id,) if each.lesson.extracted_as else None


def _group(lesson: Lesson) -> str:
    if lesson.extracted_as:
        return f"extracted:{lesson.extracted_as}"
    if lesson.is_preference:
        return _PREFERENCES
    if lesson.fix:
        return f"program:{unversioned(lesson.fix.subject)}"
    return f"route:{lesson.id}"


def _skill(
    group: str, name: SkillName, members: list[Lesson], on_the_way: list[Lesson], language: str
) -> Skill | None:
    members = members[: _MAX_RECOVERIES if members[0].fix else _MAX_PREFERENCES]
    while members:
        text = skill_text.compose(members, on_the_way, language)
        lessons = [*members, *on_the_way]
        advice = identity(
            sorted(
                (
                    m.key,
                    m.words,
                    m.wording,
                    m.fix.say("en", "") if m.fix else "",
                    *(s.call for s in m.steps),
                )
                for m in lessons
            )
        )
        current = SkillName(name.name, name.version + (name.advice not in ("", advice)), advice)
        rendered = skill_text.render(
            text, name.name, f"1.0.{current.version}", [m.id for m in lessons], language
        )
        if rendered.count("\n") <= skill_text.MAX_LINES:
            folder = SKILLS.parent if members[0].extracted_as else SKILLS
            tokens = token_count(f"{name.name} {text.description}") + _LISTING_TOKENS
            return Skill(
                group,
                current,
                (folder / name.name / "SKILL.md").as_posix(),
                lessons,
                rendered,
                tokens,
                skill_text.described(text, members, language),
            )
        members = members[:-1]
    return None


def _new_name(members: list[Lesson], taken: set[str]) -> str:
    lesson = members[0]
    if lesson.extracted_as:
        return lesson.extracted_as
    day = day_of(min(member.first_seen for member in members)).replace("-", "")
    subject = _subject(lesson)
    names = (f"auto-{subject}{f'-{n}' if n > 1 else ''}-{day}" for n in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _subject(lesson: Lesson) -> str:
    """Some hosts show a skill's name and nothing more, so it has to say when the skill applies."""
    if lesson.is_preference:
        return _PREFERENCES
    if lesson.fix:
        return _ascii(lesson.fix.subject) or "recovery"
    if not isinstance(lesson.claim, Route):
        return "note"
    programs = " ".join(lesson.claim.names)
    words = lesson.words.split()[:4] if lesson.words.isascii() else []
    named = " ".join(words if len(words) > 1 else [*words, programs])
    return _ascii(lesson.claim.title) or _ascii(named) or "steps"


def _ascii(text: str) -> str:
    subject = ""
    for word in dict.fromkeys(re.findall(r"[a-z0-9]{1,30}", text.lower())):
        if len(subject) + len(word) >= _SUBJECT_LIMIT:
            break
        subject = f"{subject}-{word}" if subject else word
    return subject


def alone(lesson: Lesson, language: str) -> Skill | None:
    """The skill that a lesson would get to itself."""
    return _skill(_group(lesson), SkillName(_new_name([lesson], set())), [lesson], [], language)
