"""Tells whether a change that the agent has taken on ends an earlier order.

An order has a scope and a value: "commit messages", "in English". A change ends it if it gives up that
value, or puts another in its place, and names no other scope. The commoner the value, the more of the
order's other words it has to have.
"""

import functools
import re

from msgspec import Struct

from selfevod.detectors.cue_tables import plain
from selfevod.detectors.typed import standard_text
from selfevod.lessons import given_up
from selfevod.lessons.sayings import RIVAL_PROGRAMS, RIVALS, Saying, in_one_language
from selfevod.lessons.telling_words import beside, is_telling, lacking, shared, size
from selfevod.lessons.withdrawals import WAITS_FOR_A_WORD
from selfevod.text.negation import forbids, wanted_and_unwanted
from selfevod.text.numerals import amounts_in, in_digits
from selfevod.text.words import terms

# Shares of an order's other words. No order has a hundred, so one word is enough for `_ANY`.
_NONE, _ANY, _A_THIRD, _MOST = 0.0, 0.01, 0.33, 0.51
_BARE = 1  # other words in an answer that gives a new value, and no subject
_CLAUSE_END = re.compile(
    r"[,.;:!?](?:\s|$)|[，。；：！？～\n]|(?<=[一-鿿]) (?=[一-鿿])| (?:and|so|but|because|since|-) (?!\d)"
)
_AN_ORDERS_SCOPE = re.compile(
    r"\b(?:before|after|when|whenever|if)\b.*?(?=\b(?:always|never|use)\b|$)"
    r"|^.*(?:[前时]|以后|一律|都|永远|默认|统一)(?=.{2})"
)
# To give up what such an order names is to keep to it.
_ASKS_FOR_LESS = re.compile(
    r"\b(?:skip|omit|cut|drop|leave|less|fewer|minimum|minimal|easy on|free|exclude|out of)\b"
    r"|少[用发写加放]|避[开免]|排除|去掉|省略|[不无]"
)
_A_CHOICE = re.compile(
    r"(?:\b(?:use|with|via|in|to|on|off|as|cc) |[用走到点订发放买找选开推给填从连])(.+)"
)
_TOPIC = re.compile(
    r".*?(?=[以之今往]后|后续|接下来|现在|不再|已|[改换从由都按用])|.*?(?=\b(?:will|goes|go|is|are|now|should)\b)"
    r"|ill \w+ (?:the|your|our) .*?(?=\b(?:in|to|as|by|on|at)\b)"
)
_IS_FOR = re.compile(
    r"\bfor (.+?)(?=\binstead\b|\brather\b|$)|\b(?:in|on|with) (?!.*\b(?:instead|rather)\b)(.+)"
)
_POINTS_BACK = re.compile(r"\b(?:there|them)\b|[那这][边里儿]")
_ALLOWS = re.compile(
    r"\b(?:(?:you|we) can|feel free|(?:is|its|are) (?:fine|ok|okay|open|allowed|welcome)|lifted)\b"
    r"|(?<!不)可以|[也都]能|随便|放开|解[除封禁]|限制取消"
)
# Without one of these, "you can push" is a go-ahead.
_IS_A_NEW_STATE = re.compile(
    r"\b(?:again|any ?more|now|going forward|lifted)\b|[以之今往]后|现在|解[除封禁]|恢复|放开|限制取消"
)


class _Order(Struct, frozen=True):
    text: str
    wanted: str  # less its scope
    banned: str


class Change:
    def __init__(self, said: str, agreed: str) -> None:
        """The owner's words, and the agent's."""
        self._said, self._agreed = _comparable(said), _comparable(agreed)
        self._text = f"{self._said}\n{self._agreed}"
        answer = _clauses(self._agreed)
        self._given_up = list(filter(None, map(given_up.named_in, _clauses(self._text))))
        self._gist = "\n".join(filter(given_up.named_in, answer)) or self._agreed
        self._wanted = "\n".join(map(given_up.rest_of, answer))
        self._amounts = amounts_in(self._wanted)
        # The agent repeats what the owner said a change is for, as it would be wrong without that.
        if _POINTS_BACK.search(self._agreed):
            scopes = beside(self._said, self._agreed)
        else:
            scopes = "\n".join(map(_scope_in, answer))
        self._scope = re.sub(r"\d", "", shared(scopes, self._said))

    @property
    def topics(self) -> set[str]:
        """The terms of the orders that it may end. Most new orders give nothing up, and have none."""
        has_a_rival = any(map(terms(self._wanted).intersection, RIVALS))
        if self._given_up or has_a_rival or self._amounts or _ALLOWS.search(self._text):
            return Saying(self._text).topics | terms(self._text)
        return set()

    def ends(self, old: Saying) -> bool:
        order = _order(old.text)
        # A page may have put words in the agent's mouth, and those would not be the owner's.
        is_the_owners = shared(self._said, f"{order.text}\n{self._gist}")
        return bool(is_the_owners) and (
            any(self._gives_up(phrase, order) for phrase in self._given_up)
            or self._has_another_amount(order)
            or self._picks_a_rival(order)
            or self._lifts_its_ban(order)
        )

    def ends_another_thing(self, old: Saying) -> bool:
        """As "no more checklists in PRs" does, beside "link the issue in PRs"."""
        order, phrases = _order(old.text).text, map(given_up.named_in, _clauses(self._said))
        heads = " ".join(map(given_up.head_of, phrases))
        its_own = lacking(f"{heads} {shared(self._agreed, self._said)}", order)
        has_each_its_own = min(size(its_own), size(lacking(order, self._text))) >= 1
        return has_each_its_own and size(shared(heads, order)) * 2 <= size(lacking(heads, order))

    def _gives_up(self, phrase: str, order: _Order) -> bool:
        head = given_up.head_of(phrase)
        if amounts := amounts_in(head):
            return self._gives_up_an_amount(*amounts[0], order)
        value, unknown = shared(head, order.wanted), lacking(head, order.text)
        is_kept = not lacking(value, self._wanted) and f"不{value}" not in self._wanted
        if is_kept or size(shared(head, order.text)) < size(unknown):
            return False
        is_a_choice = shared(
            value, " ".join(map(given_up.head_of, _A_CHOICE.findall(order.wanted)))
        )
        if unknown and not (is_a_choice or size(value) > 1):
            return self._is_about(order, value, _MOST)
        is_a_name = is_a_choice and all(terms(value).isdisjoint(group) for group in RIVALS)
        is_a_program = any(terms(value) & group for group in RIVAL_PROGRAMS)
        is_distinct = (is_a_name or is_a_program or size(value) >= 2) and not unknown
        return self._is_about(order, value, _NONE if is_distinct else _ANY)

    def _gives_up_an_amount(self, number: str, unit: str, order: _Order) -> bool:
        units = [other for n, other in amounts_in(order.text) if n == number]
        if not units or number in dict(self._amounts):
            return False
        return self._is_about(order, f"{number} {unit}", _NONE if unit and unit in units else _ANY)

    def _has_another_amount(self, order: _Order) -> bool:
        was, now = amounts_in(order.text), self._amounts
        numbers = dict(was).keys()
        if not (was and now) or numbers & dict(now) or any(map(amounts_in, self._given_up)):
            return False
        if WAITS_FOR_A_WORD.search(order.text):
            return False  # "ask me above 500" is about just such other amounts
        if was[1:]:  # a range or a list, which the owner has to have said back
            is_said_back = numbers <= dict(amounts_in(self._said)).keys()
            return is_said_back and self._is_about(order, " ".join(numbers), _ANY)
        ((number, unit),) = was
        units = {other for _, other in now}
        if unit and unit in units:
            return self._is_about(order, f"{number} {unit}", _A_THIRD)
        return not (unit and all(units)) and self._is_about(order, number, _MOST)

    def _picks_a_rival(self, order: _Order) -> bool:
        had, has, drops = map(terms, (order.wanted, self._wanted, " ".join(self._given_up)))
        for group in RIVALS:
            was, now = had & group, has & group
            if was and now and not was & now and drops & group <= was:
                share = _NONE if group in RIVAL_PROGRAMS else _A_THIRD
                if self._is_about(order, " ".join(was | now), share):
                    return True
        return False

    def _lifts_its_ban(self, order: _Order) -> bool:
        if WAITS_FOR_A_WORD.search(order.text) or not _IS_A_NEW_STATE.search(self._text):
            return False
        allowing = (clause for clause in _clauses(self._agreed) if _ALLOWS.search(clause))
        said = (wanted_and_unwanted(clause)[0] for clause in _clauses(self._said))
        allowed = "\n".join([*said, *allowing, self._wanted])
        is_named = bool(shared(order.banned, self._said)) and not lacking(order.banned, allowed)
        return is_named and bool(_ALLOWS.search(allowed)) and not self._has_another_scope(order, "")

    def _is_about(self, order: _Order, value: str, share: float) -> bool:
        """It has that share of the other words in the order's clause with the value."""
        clause = max(_clauses(order.text), key=lambda clause: size(shared(value, clause)))
        others = beside(clause, value)
        had, lacks = size(shared(others, self._text)), size(lacking(others, self._text))
        if self._has_another_scope(order, value):
            return had >= 1 and not lacks
        if share and had + lacks < 1:  # the order is for everything, and so has the change to be
            return size(lacking(self._wanted, f"{order.text} {value}")) <= _BARE
        return had >= share * (had + lacks)

    def _has_another_scope(self, order: _Order, value: str) -> bool:
        return size(lacking(self._scope, f"{order.text} {value}")) >= 1


def _comparable(text: str) -> str:
    return in_digits(in_one_language(plain(standard_text(text))))


def _clauses(text: str) -> list[str]:
    return [clause.strip() for clause in _CLAUSE_END.split(text) if clause.strip()] or [""]


@functools.lru_cache(maxsize=256)
def _order(words: str) -> _Order:
    text, wanted, banned = _comparable(words), [], []
    for clause in _clauses(text):
        # In an order, "from" names a source, and nothing that is given up.
        asked, unwanted = wanted_and_unwanted(clause.replace(" from ", " off "))
        if forbids(clause):
            thing = unwanted if "anything" in unwanted else given_up.head_of(unwanted)
            banned.append(thing if is_telling(thing) else asked)  # Chinese may name it first
        elif not _ASKS_FOR_LESS.search(value := _AN_ORDERS_SCOPE.sub(" ", asked)):
            wanted.append(value)
    return _Order(text, "\n".join(wanted), "\n".join(banned))


def _scope_in(clause: str) -> str:
    topic = _TOPIC.match(clause)
    return " ".join([topic[0] if topic else "", *map("".join, _IS_FOR.findall(clause))])
