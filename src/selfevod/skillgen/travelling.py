"""The lessons that hold beyond the project where they were learned.

Projects are surveyed one at a time, so each leaves in one file what the others need to know of it.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from selfevod import files
from selfevod.config import Settings
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.sayings import Relation
from selfevod.lessons.scope import Order, Orders, order_of
from selfevod.lessons.wording import advice
from selfevod.model.lesson import State
from selfevod.skillgen.survey import Survey

FILE_NAME = "travelling.json"


class Card(Struct, frozen=True, omit_defaults=True):
    """One project's lesson that holds in the others too."""

    id: str
    key: str
    project: str
    text: str
    sessions: int
    time: float
    hosts: tuple[str, ...] = ()  # empty for all of them
    order: Order | None = None
    is_rule: bool = False
    skill: str = ""  # its folder, if all that is in it holds as widely
    group: str = ""
    described: int = 0  # the characters of that skill's description that it takes to tell it


class Known(Struct, omit_defaults=True):
    """What is known of one project."""

    cards: list[Card] = []
    orders: list[Order] = []
    settled: list[str] = []  # the keys that it has its own word on: told, or silenced


class Traveller(Struct):
    """One lesson, however many projects have learned it."""

    cards: list[Card]  # the best attested first
    not_in: list[str]  # the projects that have a word of their own on it

    @property
    def best(self) -> Card:
        return self.cards[0]

    @property
    def sessions(self) -> int:
        return sum(card.sessions for card in self.cards)


class Projects:
    def __init__(self, known: dict[str, Known], is_whole: bool = True) -> None:
        self.known, self.is_whole = known, is_whole
        self.orders = Orders(order for project in known.values() for order in project.orders)

    def travellers(self, host: str) -> list[Traveller]:
        """Those that hold for this host: the owner's orders first, and then the costliest."""
        every = (card for project in self.known.values() for card in project.cards)
        cards = [card for card in every if not card.hosts or host in card.hosts]
        same_as: dict[str, str] = {}
        groups: defaultdict[str, list[Card]] = defaultdict(list)
        for card in sorted(cards, key=lambda card: (-card.sessions, -card.time, card.id)):
            key = same_as.get(card.id, card.key)
            groups[key].append(card)
            for other, relation in self.orders.bearing_on(card.order) if card.order else ():
                if relation is Relation.RESTATES:
                    same_as.setdefault(other.lesson, key)
        found = [Traveller(group, self._settled_in(group[0])) for group in groups.values()]
        return sorted(found, key=lambda one: (not one.best.order, -one.sessions, -one.best.time))

    def _settled_in(self, card: Card) -> list[str]:
        projects = {path for path, known in self.known.items() if card.key in known.settled}
        for other, relation in self.orders.bearing_on(card.order) if card.order else ():
            if other.stands and relation is Relation.OVERRULES:
                projects.add(other.project)
        return sorted(projects)

    def affected_since(self, before: "Projects") -> set[str]:
        """The projects with an order that one given, or ended, since then bears on."""
        changed = before._every_order() ^ self._every_order()
        return {other.project for order in changed for other, _ in self.orders.bearing_on(order)}

    def _every_order(self) -> set[Order]:
        return {order for project in self.known.values() for order in project.orders}


def load(state: Path) -> Projects:
    """Not whole if the file is missing or damaged, which surveying every project mends."""
    try:
        data = files.read(state / FILE_NAME) or b""
        return Projects(msgspec.json.decode(data, type=dict[str, Known]))
    except ValueError:
        return Projects({}, is_whole=False)


def update(
    state: Path, before: Projects, surveys: dict[str, Survey | None], settings: Settings
) -> None:
    """None drops a project."""
    known = before.known | {
        path: _known_of(s, settings) if s else Known() for path, s in surveys.items()
    }
    known = {path: known[path] for path in sorted(known) if known[path] != Known()}
    files.write(state / FILE_NAME, msgspec.json.encode(known))


def _known_of(found: Survey, settings: Settings) -> Known:
    undecided = (State.WAITING, State.LOGGED, State.REVIEW)
    decided = [lesson for lesson in found.lessons if lesson.state not in undecided]
    # An order that has ended here may be given again for every project.
    settled = (x for x in decided if x.fix or x.state is not State.RETIRED)
    return Known(
        list(_cards(found, settings)),
        list(filter(None, map(order_of, decided))),
        sorted(x.key for x in settled if x.travels or x.moved or x.is_preference),
    )


def _cards(found: Survey, settings: Settings) -> Iterator[Card]:
    skills = {x.id: skill for skill in found.skills if skill.travels for x in skill.lessons}
    for lesson in found.lessons:
        if lesson.travels and _holds(lesson, settings):
            skill = skills.get(lesson.id)
            yield Card(
                lesson.id, lesson.key, lesson.project, advice(lesson, found.language),
                lesson.sessions, lesson.last_seen, lesson.hosts, order_of(lesson), lesson.is_rule,
                str((found.project.root / skill.path).parent) if skill else "",
                skill.group if skill else "", skill.described.get(lesson.id, 0) if skill else 0,
            )  # fmt: skip


def _holds(lesson: Lesson, settings: Settings) -> bool:
    """That this project's files say it already does nothing for the others."""
    return lesson.is_written_out or (lesson.state is State.KNOWN and settings.policy != "review")
