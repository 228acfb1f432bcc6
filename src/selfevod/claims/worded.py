"""A model's account of a failure that no other kind explains: its cause, a remedy, or both.

The model only points at the remedy. It is looked for afresh in each episode, among the calls that
worked, and the sentence round it is made of the stored failure.
"""

import shlex

from selfevod.calls import activity
from selfevod.calls.command import unversioned
from selfevod.calls.written_out import written_out
from selfevod.claims.changed_call import FIRST
from selfevod.claims.fix import IF_IT_RECURS, LONGEST, Finding, Fix, Form, Need, Remedy
from selfevod.model.episode import ENVIRONMENT, Attempt, Episode, Invocation, Sort, Use
from selfevod.model.signal import Scope
from selfevod.text.markdown import code, prose
from selfevod.text.phrases import say

_SAME_JOB = 50  # percent of the failed call's data that a call in its place must have
_IN_A_FORM = (Sort.OPTION, Sort.WORD, *ENVIRONMENT, Sort.SPELLING, Sort.WRAPPER)


class Worded(Fix, frozen=True):
    name = "worded"
    stands = False  # it says what to make of the error, and not that the call always fails

    group: str  # of the failures that the model was shown
    call: Form
    where: Scope
    cause: str = ""
    is_on_the_same: bool = False  # the step is taken on the file that the failed call names

    def check(self, use: Use) -> Finding:
        """A stored use has no values, so such a step cannot be told from one on another file."""
        return Finding.IRRELEVANT if self.is_on_the_same else super().check(use)

    @property
    def key(self) -> str:
        return self.group

    @property
    def subject(self) -> str:
        return self.call.program

    @property
    def scope(self) -> Scope:
        return self.where

    @property
    def alone(self) -> Need | None:
        return IF_IT_RECURS if self.cause else None

    @property
    def failing(self) -> tuple[Form, ...]:
        lacks = self.remedy.form.has if self.remedy and not self.comes_first else ()
        return (Form(self.call.program, self.call.action, lacks=lacks),)

    def say(self, language: str, day: str) -> str:
        command = " ".join([self.call.program, *self.call.action])
        parts = {"command": code(command), "error": code(self.error)}
        if self.remedy is None:
            return say(language, "worded.alone", cause=prose(self.cause), **parts)
        first = "worded.first-on-it" if self.is_on_the_same else "worded.first"
        phrase = first if self.comes_first else "worded.instead"
        parts["use"] = code(self.remedy.use)
        aside = say(language, "worded.aside", cause=prose(self.cause)) if self.cause else ""
        whole = say(language, phrase, cause=aside, **parts)
        return whole if len(whole) <= LONGEST else say(language, phrase, cause="", **parts)


def words_of(call: str) -> list[str]:
    try:
        return shlex.split(call.replace("\\", "\\\\"))
    except ValueError:
        return call.split()


def is_part_of(use: str, call: Invocation) -> bool:
    """It is this call with some of its arguments left out, and nothing added or moved."""
    wanted, whole = words_of(use), words_of(written_out(call))
    rest = iter(word for part in whole for word in (part, part.partition("=")[0]))
    names_it = {call.program, *call.named(Sort.SPELLING)} & {*wanted}
    subcommands = {word for word in call.action if "." not in word}
    return bool(names_it) and subcommands <= {*wanted} and all(word in rest for word in wanted)


def remedy_in(episode: Episode, how: str, use: str) -> Remedy | None:
    """The call with these words, if it worked and the task then got what it was after."""
    found = _step_before(episode, use) if how == FIRST else _call_in_its_place(episode, use)
    if found is None:
        return None
    attempt, call = found
    named = {part for word in words_of(use) for part in (word, word.partition("=")[0])}
    has = (trait for trait in call.traits if trait.sort in _IN_A_FORM and trait.name in named)
    new = tuple(trait for trait in has if how == FIRST or trait not in episode.failed.traits)
    form = Form(call.program, tuple(word for word in call.action if word in named), new)
    return Remedy(use, form, call, attempt, proven=True, comes_first=how == FIRST)


def is_on_the_same(remedy: Remedy, failed: Invocation) -> bool:
    own = {a.value for a in failed.arguments if a.shape in ("path", "file") and a.value}
    shared = own & {argument.value for argument in remedy.call.arguments}
    return remedy.comes_first and any(value not in remedy.use for value in shared)


def _step_before(episode: Episode, use: str) -> tuple[Attempt, Invocation] | None:
    """The last such before the failed call worked: if it had to be done again, once was no remedy."""
    step = None
    for attempt, call in episode.working():
        if _does_the_same(episode.failed, call):
            return step
        step = (attempt, call) if is_part_of(use, call) else step
    return None


def _call_in_its_place(episode: Episode, use: str) -> tuple[Attempt, Invocation] | None:
    failed = episode.failed
    for attempt, call in () if is_part_of(use, failed) else episode.working():
        only_looks = call.activity == activity.LOOK < failed.activity
        is_akin = call.shares >= _SAME_JOB and not only_looks
        if is_part_of(use, call) and (attempt.line == episode.reached or is_akin):
            return attempt, call
    return None


def _does_the_same(failed: Invocation, call: Invocation) -> bool:
    is_alike = unversioned(call.program) == unversioned(failed.program)
    return is_alike and call.action == failed.action and call.shares >= _SAME_JOB
