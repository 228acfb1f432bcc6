"""Finds which change to a tool's arguments answered its error."""

from __future__ import annotations

import re
from itertools import chain
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from selfevod.calls import causes
from selfevod.claims.compare import (
    added,
    calls_it_invalid,
    is_typo,
    names_it,
    words_in,
)
from selfevod.claims.fix import Form, Remedy
from selfevod.claims.key_errors import (
    HAS_SEVERAL_CHOICES,
    IS_NEEDED,
    IS_NO_SUCH_CHOICE,
    IS_ONE_OF_TWO,
    NOTHING_FOUND,
    condition_in,
    refuses_the_key,
)
from selfevod.claims.particulars import is_of_one_record
from selfevod.claims.value_rules import may_vary, rule_in
from selfevod.model.episode import Argument, Attempt, Invocation, Sort, Trait
from selfevod.model.signal import Failure
from selfevod.text.words import terms

if TYPE_CHECKING:
    from selfevod.claims.tool_argument import ToolArgument

NEEDS, REFUSES, RENAMED, OTHER_CHOICE, TYPE = "needs", "refuses", "renamed", "other", "type"
SHORT = "short"  # a value that was given without its scheme
EXCLUSIVE = "exclusive"  # it takes either of two keys
RULE = "rule"  # the error says what the value must be
_SCHEME = re.compile(r"[a-z]{2,12}:(?!//)")
_FORM = re.compile(
    r"(?i)(?:hint|expected|format|格式)\W{1,3}(<[\w .:|/-]{1,60}>|[YMDH]{2,4}[-/:][YMDHms:/T-]{2,16})"
)
# The next job may need another value of such a key, so the error has to name the one that is told.
_IS_THE_JOBS = re.compile(r"(?i)(?:target|kind|type|mode|format|method)$")
_MOST_FIELDS = 4
_MAY_NAME_A_PERSON = "target"  # of all the keys that make a choice, so its value is not told
PROFILE = "profile"
MAY_NAME_SOMEONE = (_MAY_NAME_A_PERSON, PROFILE, "host")  # so they are no conditions
_CHANGE_THE_RESULT = (_MAY_NAME_A_PERSON, "host", "channel", "lang", "language")
# A condition about these holds for every call here.
_ALWAYS_THE_SAME = terms(
    "tool action call provider model account agent version plan configured set request body parameters 参数 请求 调用"
)
_NO_SETTING_OF_THE_TOOL = {"dry", "dryrun", "simulate", "password"}
_Traits = tuple[Trait, ...]


class Change(Struct):
    """A failed call, and the next of that tool and action that worked."""

    kind: type[ToolArgument]
    failure: Failure
    failed: Invocation
    attempt: Attempt
    call: Invocation

    @property
    def is_of_this_call(self) -> bool:
        """The fault lay in its record, or in a value inside a key; or the retry was a dry run."""
        error, failed, call = self.failure.error, self.failed, self.call
        gone = tuple(key.name + mark for key in added(call, failed, Sort.OPTION) for mark in ".[")
        inside = (a.value for a in failed.arguments if a.name.startswith(gone) and a.value)
        new = added(failed, call, Sort.OPTION)
        return (
            is_of_one_record(error)
            or any(f'"{value}"' in error or f"'{value}'" in error for value in inside)
            or any(words_in(key.name) & _NO_SETTING_OF_THE_TOOL for key in new)
        )

    def named_by_the_error(self) -> ToolArgument | None:
        error, failed, call = self.failure.error, self.failed, self.call
        for old in failed.arguments:
            now = self._value(old.name)
            is_quoted = len(old.value) > 2 and old.value in error
            # A name in Chinese is not kept, so the error has a mask where it quoted it.
            is_quoted |= old.shape == "text" and bool(re.search(rf'{re.escape(old.name)} "', error))
            if is_quoted and _SCHEME.match(now) and not _SCHEME.match(old.value):
                claim = self._needs(Trait(Sort.OPTION, old.name))
                return replace(claim, wrong=None, fault=SHORT, choice="")
            form = _FORM.search(error) if is_quoted and now not in ("", old.value) else None
            if form and names_it(error, old.name):
                claim = self._claim(NEEDS, old.name, old.name, (), (Trait(Sort.OPTION, old.name),))
                return replace(claim, wrong=None, form=form[1])
        if renamed := self._renamed_by_the_error():
            return renamed
        new, gone = (
            [key for key in added(*pair, Sort.OPTION) if names_it(error, key.name)]
            for pair in ((failed, call), (call, failed))
        )
        if call.shares < 30 and len(failed.arguments) > 1:  # another job shows only what is needed
            is_needed = new and IS_NEEDED.search(error)
            return self._under_its_condition(self._needs(new[0])) if is_needed else None
        if NOTHING_FOUND.search(error) and any(map(self._has_its_value_quoted, gone)):
            return None
        if IS_ONE_OF_TWO.search(error):
            if clash := gone and self._one_of_two(gone[0]):
                return clash
            gone = []
        gone = [key for key in gone if not calls_it_invalid(error, key.name)]
        if gone and (not new or error.startswith(gone[0].name)):
            claim = self._without(gone[0])
            is_of_the_key = claim.fault != REFUSES or refuses_the_key(error, gone[0].name)
            return claim if is_of_the_key else self._without_its_choice(gone[0])
        if new:
            return self._under_its_condition(self._needs(new[0]))
        named = [old for old in failed.arguments if names_it(error, old.name)]
        changes = chain(map(self._with_another_value, named), map(self._within_its_rule, named))
        return next(filter(None, changes), None)

    def of_one_choice(self) -> ToolArgument | None:
        """The same call with one choice made. The error does not say so, so it has to recur."""
        choices = [t for t in added(self.failed, self.call, Sort.CHOICE) if t.name != "action"]
        if len(choices) != 1 or not self._may_be_no_chance():
            return None
        (choice,) = choices
        old = next((a.value for a in self.failed.arguments if a.name == choice.name), "")
        if old and choice.name != PROFILE:
            return self._in_place_of(old, choice)
        remedy = Remedy(
            choice.value, Form(self.call.program, has=(choice,)), self.call, self.attempt
        )
        return replace(
            self._claim(NEEDS, choice.name, "", (), (choice,)), choice=choice.value, remedy=remedy
        )

    def _in_place_of(self, old: str, choice: Trait) -> ToolArgument | None:
        """Unless that was a fallback, which gets another result or reaches other people."""
        error = self.failure.error
        # In "main jobs require X", the choice is the condition, and another gets round the demand.
        is_a_demand = bool(IS_NEEDED.search(error))
        if choice.name in _CHANGE_THE_RESULT or (is_a_demand and not error.startswith(f"{old} ")):
            return None
        # The error does not blame the choice, which may do for most calls.
        claim = self._other_choice(old, choice)
        is_blamed = not is_a_demand and (names_it(error, old) or names_it(error, choice.name))
        return _if_it_recurs(
            claim if is_blamed else replace(claim, wrong=None, only_on_its_error=True)
        )

    def _other_choice(self, old: str, choice: Trait) -> ToolArgument:
        refused = Trait(Sort.CHOICE, choice.name, old)
        claim = self._claim(OTHER_CHOICE, choice.name, choice.value, (refused,), (choice,))
        return replace(claim, refused=f"{choice.name}={old}")

    def of_one_key(self) -> ToolArgument | None:
        """The same call with one more key, which the error hints at. That has to recur too."""
        new = added(self.failed, self.call, Sort.OPTION)
        if len(new) != 1 or not self._may_be_no_chance():
            return None
        is_hinted = words_in(new[0].name) & words_in(self.failure.error)
        is_a_switch = self.call.has(Trait(Sort.SHAPE, new[0].name, "flag"))  # such as `skipReview`
        return _if_it_recurs(self._needs(new[0])) if is_hinted and not is_a_switch else None

    def _may_be_no_chance(self) -> bool:
        cause = causes.BY_NAME.get(self.failure.cause, causes.OTHER)
        is_chance = cause.nature in (causes.SLIP, causes.PASSING) or cause.keyed_by == causes.SITE
        return self.call.shares >= 80 and not is_chance

    def _renamed_by_the_error(self) -> ToolArgument | None:
        """The error was all advice, which is not kept: "Use `target` instead of `to`"."""
        old = Trait(Sort.OPTION, self.failure.subject)
        new = added(self.failed, self.call, Sort.OPTION)
        if (
            self.failure.error
            or len(new) != 1
            or added(self.call, self.failed, Sort.OPTION) != [old]
        ):
            return None
        return self._claim(RENAMED, old.name, new[0].name, (old,), (new[0],))

    def _one_of_two(self, dropped: Trait) -> ToolArgument | None:
        """The error says it all, so it is worth a note only if it recurs."""
        kept = [key for key in self.failed.traits if key != dropped and self._clashes(key)]
        if len(kept) != 1:
            return None
        first, second = sorted((dropped.name, kept[0].name))
        claim = self._claim(EXCLUSIVE, first, second, (dropped, *kept), ())
        remedy = Remedy(
            second, Form(claim.tool, claim.action, (*kept,), (dropped,)), self.call, self.attempt
        )
        return replace(claim, remedy=remedy)

    def _without_its_choice(self, key: Trait) -> ToolArgument | None:
        choices = (t for t in self.failed.traits if t.sort is Sort.CHOICE and t.name == key.name)
        choice = next(choices, None)
        if not (choice and IS_NO_SUCH_CHOICE.search(self.failure.error)) or key.name in (
            _MAY_NAME_A_PERSON,
            "host",
        ):
            return None
        claim = self._claim(REFUSES, key.name, "", (choice,), ())
        return replace(claim, refused=f"{key.name}={choice.value}")

    def _has_its_value_quoted(self, key: Trait) -> bool:
        own = (a for a in self.failed.arguments if f"{a.name}.".startswith(f"{key.name}."))
        values = (argument.value for argument in own if len(argument.value) > 2)
        return any(names_it(self.failure.error, value) for value in values)

    def _within_its_rule(self, old: Argument) -> ToolArgument | None:
        rule, key = rule_in(self.failure.error), Trait(Sort.OPTION, old.name)
        shapes = {a.shape for a in (old, *self.call.arguments) if a.name == old.name}
        # An address or a file that breaks a rule was mistyped, or holds the wrong thing.
        is_a_place = not shapes.isdisjoint(("url", "path", "file"))
        if not rule or is_a_place or old in self.call.arguments or not self.call.has(key):
            return None
        claim = replace(self._claim(RULE, old.name, rule, (), (key,)), wrong=None)
        return _if_it_recurs(claim) if may_vary(rule) else claim

    def _needs(self, key: Trait) -> ToolArgument:
        """With all that may be told of the value that worked."""
        traits, inside = self.call.traits, f"{key.name}."
        fields = (
            t.name.removeprefix(inside)
            for t in traits
            if t.sort is Sort.OPTION and t.name.startswith(inside)
        )
        is_a_choice = (
            key.name in self.call.named(Sort.CHOICE)
            and key.name != _MAY_NAME_A_PERSON
            and not HAS_SEVERAL_CHOICES.search(self.failure.error)
            and (
                (len(value := self._value(key.name)) > 2 and names_it(self.failure.error, value))
                or not _IS_THE_JOBS.search(key.name)
            )
        )
        scheme = _SCHEME.match(self._value(key.name))
        return replace(
            self._claim(NEEDS, key.name, key.name, (), (key,)),
            choice=self._value(key.name) if is_a_choice else "",
            schemes=(scheme[0],) if scheme else (),
            fields=tuple(name for name in fields if name.isascii() and name.isidentifier())[
                :_MOST_FIELDS
            ],
        )

    def _without(self, key: Trait) -> ToolArgument:
        values = {(a.value, a.digest) for a in self.failed.arguments if a.name == key.name}
        for heir in self.call.arguments:
            new = Trait(Sort.OPTION, heir.name)
            if (heir.value, heir.digest) in values and not self.failed.has(new):
                return self._claim(RENAMED, key.name, heir.name, (key,), (new,))
        return self._under_its_condition(self._claim(REFUSES, key.name, "", (key,), ()))

    def _under_its_condition(self, claim: ToolArgument) -> ToolArgument:
        """A choice or a key that the error names too, or the `kind` of the object that it is in."""
        error, parent = self.failure.error, claim.argument.rpartition(".")[0]
        others = [t for t in self.failed.traits if t.name not in ("action", claim.argument)]
        kept = (t for t in others if t.sort is Sort.CHOICE and self.call.has(t))
        choices = [t for t in kept if t.name.rpartition(".")[2] not in MAY_NAME_SOMEONE]
        # "cron jobs need payload.kind" does not speak of `schedule.kind=cron`.
        own_words = "|".join(map(re.escape, (claim.argument.rpartition(".")[2], claim.tool)))
        error = re.sub(rf"(?i)\b(?:{own_words})\b", " ", error)
        conditions = (
            *(t for t in choices if names_it(error, t.name) or names_it(error, t.value)),
            *(t for t in choices if t.name == f"{parent}.kind".lstrip(".")),
            *(t for t in choices if t.name.endswith("type") and " for " in error),
            *(t for t in others if claim.fault == REFUSES and self._clashes(t)),
        )
        if not conditions and claim.wrong and self._has_an_unknown_condition():
            return _if_it_recurs(replace(claim, wrong=None, only_on_its_error=True))
        if not conditions or claim.wrong is None:
            return claim
        when = conditions[0]
        wrong = replace(claim.wrong, has=(*claim.wrong.has, when))
        return replace(claim, wrong=wrong, when="=".join(filter(None, (when.name, when.value))))

    def _has_an_unknown_condition(self) -> bool:
        """The error limits its demand to something narrower than the tool and its action."""
        condition = terms(condition_in(self.failure.error))
        return bool(condition - terms(self.failed.name)) and condition.isdisjoint(_ALWAYS_THE_SAME)

    def _clashes(self, key: Trait) -> bool:
        is_its_own_name = key.name in words_in(self.failed.name)  # as `pdf` is of the tool `pdf`
        is_a_choice = key.name in self.failed.named(Sort.CHOICE)  # whose value would matter
        has_a_value = any(argument.name == key.name for argument in self.call.arguments)
        is_kept = key.sort is Sort.OPTION and has_a_value and not is_a_choice
        return is_kept and names_it(self.failure.error, key.name) and not is_its_own_name

    def _with_another_value(self, old: Argument) -> ToolArgument | None:
        was, key = Trait(Sort.SHAPE, old.name, old.shape), Trait(Sort.OPTION, old.name)
        now = next((_type_of(a) for a in self.call.arguments if a.name == old.name), "")
        if self.call.has(key) and now != _type_of(old):  # with no type, it has become an object
            claim = self._claim(NEEDS, old.name, old.name, (was,), ())
            return replace(claim, shape=now, fields=self._needs(key).fields)
        for choice in added(self.failed, self.call, Sort.CHOICE):
            is_named = choice.name == old.name and names_it(self.failure.error, old.value)
            is_a_fallback = old.name == _MAY_NAME_A_PERSON or (
                old.name in _CHANGE_THE_RESULT and not IS_NO_SUCH_CHOICE.search(self.failure.error)
            )
            if is_named and not (is_a_fallback or is_typo(old.value, choice.value)):
                return self._other_choice(old.value, choice)
            if choice.name == old.name and self._is_demanded(choice):
                claim = self._claim(NEEDS, old.name, choice.value, (), (choice,))
                return self._under_its_condition(replace(claim, choice=choice.value))
        return None

    def _is_demanded(self, choice: Trait) -> bool:
        error = self.failure.error
        return names_it(error, choice.value) and bool(IS_NEEDED.search(error))

    def _claim(
        self, fault: str, key: str, use: str, before: _Traits, after: _Traits
    ) -> ToolArgument:
        """`before` are the traits that only the failed call has, and `after` those of the other."""
        tool, action = self.call.program, self.call.action
        remedy = Remedy(
            use, Form(tool, action, after, before), self.call, self.attempt, proven=True
        )
        wrong = Form(tool, action, before, () if before else after)
        return self.kind(tool, action, fault, key, wrong, remedy=remedy)

    def _value(self, key: str) -> str:
        return next(
            (argument.value for argument in self.call.arguments if argument.name == key), ""
        )


def _if_it_recurs(claim: ToolArgument) -> ToolArgument:
    return replace(claim, remedy=claim.remedy and replace(claim.remedy, proven=False))


def _type_of(argument: Argument) -> str:
    return argument.shape if argument.shape in ("number", "flag") else "string"
