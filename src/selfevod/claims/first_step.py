"""Picks, of the calls between a failure and its retry, the one that has to come first."""

from collections.abc import Iterator
from itertools import dropwhile

from selfevod.calls import activity, causes
from selfevod.calls.command import Command, is_a_verb, names
from selfevod.calls.traits import unset_by
from selfevod.calls.written_out import name_as_typed
from selfevod.claims.compare import (
    is_a_stranger,
    leading_words,
    scope_of,
    words_in,
)
from selfevod.claims.fix import Form, Remedy
from selfevod.claims.option_remedies import value_of
from selfevod.model.episode import Attempt, Episode, Invocation, Result, Sort, Trait
from selfevod.model.signal import Failure, Scope

_STARTS_A_SERVICE = names("start restart up serve")
_REPAIRS_FOR_GOOD = names("config set login init")
_PREPARES = (
    _STARTS_A_SERVICE
    | _REPAIRS_FOR_GOOD
    | names("install sync build generate migrate activate use allow unlock auth refresh reload")
    | names("connect mount tidy ci")
)
_MENDS = _PREPARES | names("setup seed fix")
_PUT_A_CHANGE_ASIDE = ("git stash", "git checkout", "git restore")
_TELLS_SOMEONE = names("send post comment reply notify")
_SHOWS = names("list ls get show status info inspect")
_STEM = 6  # letters, so that "dependency" meets "dependencies"
_SAYS_NOTHING = names("create build update make run get send add list error failed file")


def prepares(call: Invocation) -> bool:
    return not _PREPARES.isdisjoint(_verbs(call))


def calls_that_may_have_worked(episode: Episode) -> Iterator[tuple[Attempt, Invocation]]:
    """A start in the background, or a set-up that is silenced, shows how it went only by the retry."""
    for attempt in episode.following:
        for call in attempt.invocations:
            is_unseen = call.result is Result.UNKNOWN and not attempt.failure_key
            is_set_up = prepares(call) and call.name != episode.failed.name
            may_not_have_run = call.has(Trait(Sort.HELP)) or call.has(Trait(Sort.SYNTAX, "||"))
            if call.worked or (is_unseen and is_set_up and not may_not_have_run):
                yield attempt, call


def renews_a_list(step: Invocation) -> bool:
    """What was not found in the old one does not matter."""
    return step.action[:1] in (("update",), ("fetch",)) or step.action == ("repo", "update")


def may_bear_on(failed: Invocation, step: Invocation) -> bool:
    """It may have mended the fault, though the call was changed as well."""
    is_a_script = scope_of(step) is Scope.PROJECT
    return step.is_tool or is_a_script or prepares(step) or _are_kin(failed, step)


def was_started(failure: Failure, steps: list[tuple[Attempt, Invocation]]) -> bool:
    could_not_connect = not words_in(failure.error).isdisjoint(("connect", "connection"))
    return could_not_connect and any(_STARTS_A_SERVICE & _verbs(step) for _, step in steps)


def is_a_step(call: Invocation) -> bool:
    command = Command([call.program, *(argument.value or "-" for argument in call.arguments)])
    is_a_throwaway = command.is_an_expression or (command.is_interpreter and not call.action)
    is_chore = call.program in activity.HOUSEKEEPING - {"git", "chmod"} or call.program in (
        "curl",
        "wget",
    )
    only_tells = call.is_tool and not _TELLS_SOMEONE.isdisjoint(_verbs(call))
    verbs = (word.partition("-")[0] for word in leading_words(call)[1:2])
    only_shows = not _SHOWS.isdisjoint(verbs) or (
        call.name == "go env" and not call.has(Trait(Sort.OPTION))
    )
    return call.activity not in (activity.WAIT, activity.LOOK, activity.EDIT) and not (
        is_a_throwaway or is_chore or only_tells or only_shows or unset_by(command)
    )


def step_that_mended(
    failure: Failure,
    cause: causes.Cause,
    failed: Invocation,
    steps: list[tuple[Attempt, Invocation]],
) -> Remedy | None:
    if cause.name in causes.PASS_BY_THEMSELVES:
        steps = [step for step in steps if _STARTS_A_SERVICE & _verbs(step[1])]
    if failed.activity == activity.LOOK:  # any work may change what a look finds
        steps = [s for s in steps if s[0].echoes or (_PREPARES | {"fetch"}) & _verbs(s[1])]
    stems = {word[:_STEM] for word in words_in(failure.error) - words_in(failed.name)}
    named = [
        s
        for s in steps
        if s[0].echoes or stems & {w[:_STEM] for w in words_in(s[1].name) - _SAYS_NOTHING}
    ]
    # A check mends nothing, and git only puts aside the change that a test has failed on.
    steps = [
        (attempt, step)
        for attempt, step in steps
        if step.activity != activity.TEST or _MENDS & words_in(step.name)
        if not (step.name.startswith(_PUT_A_CHANGE_ASIDE) and cause.nature == causes.SLIP)
    ]
    kin = [step for step in steps if _are_kin(failed, step[1])]
    # Coming last before the retry shows nothing, however often: it may be a habit.
    likely = [s for s in steps if prepares(s[1]) or not is_a_stranger(failed, s[1])]
    if not (candidates := named or kin or likely[::-1]):
        return None
    attempt, step = min(candidates, key=lambda candidate: _may_only_list(candidate[1]))
    sticks = activity.installs(step.action) or not _REPAIRS_FOR_GOOD.isdisjoint(step.action)
    is_named = bool(named) and _are_kin(failed, step) and not _may_only_list(step)
    proven = is_named and not sticks and cause.nature == causes.UNKNOWN
    use = name_as_typed(step.program, step.action, step.runs_a_module)
    if package := package_of(step):
        use, proven = " ".join([step.program, "--filter", package, *step.action]), False
    use = " ".join([use, *_verbs_of_what_it_runs(step)])
    if not (step.action or step.is_tool) and (words := leading_words(step)[:2]):
        use, proven = " ".join([use, *words]), False  # subcommands that no list has, if they recur
    return Remedy(use, Form(step.program, step.action), step, attempt, proven, comes_first=True)


def _verbs_of_what_it_runs(step: Invocation) -> list[str]:
    """`pnpm exec prisma` and `python manage.py` do nothing without theirs."""
    if not (step.action and (is_launched(step) or Command([step.program]).is_interpreter)):
        return []
    words = (argument.value for argument in step.arguments)
    after_its_name = list(dropwhile(lambda word: step.action[-1] not in word, words))[1:3]
    verbs = [at for at, word in enumerate(after_its_name) if is_a_verb(word)]
    return (
        after_its_name[: verbs[-1] + 1]
        if verbs and all(map(str.isalpha, after_its_name[: verbs[-1]]))
        else []
    )


def package_of(call: Invocation) -> str:
    """In a workspace of several, where to build one is not to build another."""
    values = (value_of(option, call) for option in ("--filter", "-F") if call.program == "pnpm")
    return next((value.value for value in values if value), "")


def is_launched(step: Invocation) -> bool:
    return bool(Command([step.program, *step.action]).launched)


def _may_only_list(call: Invocation) -> bool:
    """`tv channels` has the noun of "no channels found" too, and mends nothing."""
    last = call.arguments[-1].value if call.arguments else ""
    return last.isalpha() and last.endswith("s") and not prepares(call)


def _verbs(call: Invocation) -> set[str]:
    return {*call.action, *call.named(Sort.WORD), *(words_in(call.program) if call.is_tool else ())}


def _are_kin(one: Invocation, other: Invocation) -> bool:
    """Of one program, or of one service's tools."""
    services = (call.program.removeprefix("mcp__").partition("_")[0] for call in (one, other))
    return len(set(services)) == 1
