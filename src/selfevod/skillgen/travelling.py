"""The lessons that hold beyond the project where they were learned.

Projects are surveyed one at a time, so each leaves in one file what the others need to know of it.
"""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from selfevod import files
from selfevod.claims.fix import Form
from selfevod.claims.program_absent import ProgramAbsent
from selfevod.config import Settings
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.sayings import Relation
from selfevod.lessons.scope import Order, Orders, order_of
from selfevod.lessons.table import Place, Table
from selfevod.lessons.wording import advice
from selfevod.model.episode import renewal_of
from selfevod.model.lesson import State
from selfevod.skillgen.survey import Survey

FILE_NAME = "travelling.json"
# A session opens with 8 claims at most, which are chosen from this many of each project's costliest.
# Any other is told when its call fails.
CLAIMS_OFFERED = 100
_UNDECIDED = (State.WAITING, State.LOGGED, State.REVIEW)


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
    is_bare: bool = False  # it has no remedy
    absent: Form | None = None  # the plain call of a program that it says is not there


class Known(Struct, omit_defaults=True):
    """What is known of one project."""

    cards: list[Card] = []
    orders: list[Order] = []
    settled: list[str] = []  # the keys that it has its own word on: told, or silenced
    # When each program that is absent elsewhere last ran, or was installed, here.
    ran: dict[str, float] = {}

    def has_settled(self, key: str) -> bool:
        at = bisect.bisect_left(self.settled, key)
        return self.settled[at : at + 1] == [key]


class Traveller(Struct):
    """One lesson, however many projects have learned it."""

    cards: list[Card]  # the best attested first
    not_in: list[str]  # the projects that have a word of their own on it
    has_worked_since: bool  # in one of those, so it is unfit for a file that they all load

    @property
    def best(self) -> Card:
        return self.cards[0]

    @property
    def sessions(self) -> int:
        return sum(card.sessions for card in self.cards)


class Projects:
    def __init__(
        self, known: dict[str, Known], is_whole: bool = True, earlier: Orders | None = None
    ) -> None:
        self.known, self.is_whole = known, is_whole
        self.orders = (earlier or Orders()).updated({p: one.orders for p, one in known.items()})
        self._travellers: dict[tuple[str, ...], list[Traveller]] = {}  # by their cards' ids

    def travellers(self, host: str) -> list[Traveller]:
        """Those that hold for this host: the owner's orders first, and then the costliest."""
        every = (card for project in self.known.values() for card in project.cards)
        cards = [card for card in every if not card.hosts or host in card.hosts]
        if (ids := tuple(card.id for card in cards)) not in self._travellers:
            self._travellers[ids] = self._merged(cards)
        return self._travellers[ids]

    def _merged(self, cards: list[Card]) -> list[Traveller]:
        same_as: dict[str, str] = {}
        groups: defaultdict[str, list[Card]] = defaultdict(list)
        for card in sorted(
            cards, key=lambda card: (card.is_bare, -card.sessions, -card.time, card.id)
        ):
            key = same_as.get(card.id, card.key)
            groups[key].append(card)
            for other, relation in self.orders.bearing_on(card.order) if card.order else ():
                if relation is Relation.RESTATES:
                    same_as.setdefault(other.lesson, key)
        found = list(map(self._traveller, groups.values()))
        return sorted(found, key=lambda one: (not one.best.order, -one.sessions, -one.best.time))

    def _traveller(self, cards: list[Card]) -> Traveller:
        card, failed = cards[0], max(card.time for card in cards)
        # It may be one project's environment that has the program.
        program = card.absent.program if card.absent else ""
        ran_in = {path for path, known in self.known.items() if known.ran.get(program, 0) > failed}
        projects = ran_in | {path for path, x in self.known.items() if x.has_settled(card.key)}
        for other, relation in self.orders.bearing_on(card.order) if card.order else ():
            if other.stands and relation is Relation.OVERRULES:
                projects.add(other.project)
        return Traveller(cards, sorted(projects), bool(ran_in))

    def affected_since(self, before: "Projects") -> set[str]:
        """The projects with an order that one given, or ended, since then bears on."""
        changed: set[Order] = set()
        for path in before.known.keys() | self.known.keys():
            old, new = (side.known.get(path, Known()).orders for side in (before, self))
            if old != new and self.orders.beyond(path):
                changed |= set(old) ^ set(new)
        return {other.project for order in changed for other, _ in self.orders.bearing_on(order)}


def load(state: Path) -> Projects:
    """Not whole if the file is missing or damaged, which surveying every project mends."""
    try:
        data = files.read(state / FILE_NAME) or b""
        return Projects(msgspec.json.decode(data, type=dict[str, Known]))
    except ValueError:
        return Projects({}, is_whole=False)


def update(
    state: Path, before: Projects, surveys: dict[str, Survey | None], settings: Settings
) -> Projects:
    """None drops a project."""
    known = before.known | {
        path: found.keeper(_Telling).known(found, settings) if found else Known()
        for path, found in surveys.items()
    }
    absences = [card for one in known.values() for card in one.cards if card.absent]
    for path, found in surveys.items():
        if found and (ran := _last_runs(found, absences)):
            known[path] = replace(known[path], ran=ran)
    known = {path: known[path] for path in sorted(known) if known[path] != Known()}
    if before.is_whole and known == before.known:
        return before
    files.write(state / FILE_NAME, msgspec.json.encode(known))
    return Projects(known, earlier=before.orders)


def _last_runs(found: Survey, cards: list[Card]) -> dict[str, float]:
    ran = {}
    for form in {
        card.absent for card in cards if card.absent and card.project != found.project.path
    }:
        uses = found.evidence.uses(form.program).values()
        times = [use.time for use in uses if use.call.worked and form.matches(use.call)]
        times += [use.time for use in found.evidence.uses(renewal_of(form.program)).values()]
        if times:
            ran[form.program] = max(times)
    return dict(sorted(ran.items()))


class _Telling:
    """What one project tells the others."""

    def __init__(self) -> None:
        self._orders: Table[tuple[Place, Order]] = Table()

    def known(self, found: Survey, settings: Settings) -> Known:
        table = found.table
        for id_ in table.changes(self):
            lesson = table.rows.get(id_)
            order = order_of(lesson) if lesson and lesson.state not in _UNDECIDED else None
            self._orders.put(id_, (lesson.order(), order) if lesson and order else None)
        return Known(
            list(_cards(found, settings)),
            [order for _, order in self._orders.ranked(_in_order)],
            [lesson.key for lesson in table.ranked(_if_settled)],
        )


def _in_order(row: tuple[Place, Order]) -> Place:
    return row[0]


def _if_settled(x: Lesson) -> Place | None:
    # An order that has ended here may be given again for every project.
    is_settled = x.state not in _UNDECIDED and (x.fix or x.state is not State.RETIRED)
    return (x.key, x.id) if is_settled and (x.travels or x.moved or x.is_preference) else None


def _by_cost(x: Lesson) -> Place | None:
    """First whether it has to be offered, however many there are."""
    if not (x.travels and (x.is_written_out or x.state is State.KNOWN)):
        return None
    return bool(not x.fix or x.enforced_as), -x.sessions, -x.last_seen, x.id


def _cards(found: Survey, settings: Settings) -> Iterator[Card]:
    skills = {x.id: skill for skill in found.skills if skill.travels for x in skill.lessons}
    filed = {*skills, *(id_ for id_ in found.rules if found.table.rows[id_].travels)}
    claims = (x for x in found.table.ranked(_by_cost, False) if x.id not in filed)
    offered = [*found.table.ranked(_by_cost, True), *itertools.islice(claims, CLAIMS_OFFERED)]
    for id_ in sorted({*filed, *(lesson.id for lesson in offered)}):
        if _holds(lesson := found.table.rows[id_], settings):
            skill = skills.get(lesson.id)
            yield Card(
                lesson.id, lesson.key, lesson.project, advice(lesson, found.language),
                lesson.sessions, lesson.last_seen, lesson.hosts, order_of(lesson), id_ in found.rules,
                str((found.project.root / skill.path).parent) if skill else "",
                skill.group if skill else "", skill.described.get(lesson.id, 0) if skill else 0,
                lesson.is_a_bare_fact,
                lesson.claim.failing[0] if isinstance(lesson.claim, ProgramAbsent) else None,
            )  # fmt: skip


def _holds(lesson: Lesson, settings: Settings) -> bool:
    """That this project's files say it already does nothing for the others."""
    return lesson.is_written_out or (lesson.state is State.KNOWN and settings.policy != "review")
