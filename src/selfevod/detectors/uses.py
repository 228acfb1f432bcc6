"""Picks what is kept of every call, so that later claims can be checked against it."""

from collections.abc import Iterator

from selfevod.calls import activity, tools
from selfevod.model.episode import Invocation, Result, Sort


def as_uses(invocations: tuple[Invocation, ...]) -> Iterator[Invocation]:
    """What later claims can be checked against: no values, and one for each program that ran."""
    for call in invocations:
        if call.result is Result.UNKNOWN and _may_have_repaired(call):
            yield Invocation(call.program, call.result, call.action, call.traits)
        if call.result not in (Result.WORKED, Result.FAILED) or call.program in ("", tools.EDIT):
            continue
        if call.program not in ("cd", "echo"):
            yield Invocation(call.program, call.result, call.action, call.traits)
        yield from (Invocation(wrapper, call.result) for wrapper in call.named(Sort.WRAPPER))
        if syntax := tuple(trait for trait in call.traits if trait.sort is Sort.SYNTAX):
            yield Invocation("", call.result, (), syntax)  # the shell, which has no name


def _may_have_repaired(call: Invocation) -> bool:
    """Then what works next refutes nothing, even if nobody saw how this went."""
    sets_up = call.action == ("init",) or activity.installs(call.named(Sort.WORD))
    return sets_up and call.activity != activity.LOOK and not call.is_tool
