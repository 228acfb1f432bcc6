"""Finds what a later call had in place of an option, a subcommand or a field that was refused."""

from itertools import takewhile

from rapidfuzz import fuzz

from selfevod.calls import activity
from selfevod.calls.command import Command, is_a_well_known_program, names
from selfevod.claims.compare import (
    added,
    changes_nothing,
    leading_words,
    retries,
    words_in,
)
from selfevod.claims.fix import Form, Remedy
from selfevod.claims.meanings import does_another_thing, is_a_habit, sets_another_thing
from selfevod.model.episode import Argument, Attempt, Episode, Invocation, Sort, Trait

LEFT_OUT, AS_OPERAND = "", "<value>"  # remedies that are no word
_MODES = names("none all true false on off always never")
_MAY_DO_ITS_WORK = ("word", "text", "id")
_SELECT = activity.SEARCHERS | names("jq awk sort")
NO_SUFFIX = Trait(Sort.WORD, "''")


def as_a_program_of_its_own(episode: Episode) -> Remedy | None:
    program = f"{episode.failed.program}-{episode.failed.action[0]}"
    same = program, episode.failed.arguments[1:]
    found = ((a, call) for a, call in episode.working() if (call.program, call.arguments) == same)
    return next((Remedy(program, Form(program), c, a, proven=True) for a, c in found), None)


def as_words(words: list[str]) -> tuple[Trait, ...]:
    return tuple(Trait(Sort.WORD, word) for word in words)


def value_of(option: str, call: Invocation) -> Argument | None:
    for argument, following in zip(call.arguments, (*call.arguments[1:], None), strict=True):
        if argument.name == option:
            value = argument if argument.shape else following
            return value and Argument("", value.shape, value.value, value.digest)
    return None


def other_option(option: str, episode: Episode) -> Remedy | None:
    failed, gone = episode.failed, Trait(Sort.OPTION, option)
    value = value_of(option, failed)
    for attempt, call in retries(episode, shares=0):
        new = added(failed, call, Sort.OPTION)
        has_a_new_value = any(a.shape and a not in failed.arguments for a in call.arguments)
        if not (has_a_new_value or changes_nothing(gone)):  # `-v` is not always "verbose"
            new = [trait for trait in new if not changes_nothing(trait)]
        # Those as they were typed: `-unread` may have been taken for `-u`, `-n` and so on.
        typed = {a.name for a in call.arguments} - {"", *(a.name for a in failed.arguments)}
        successors = [
            Trait(Sort.OPTION, n) for n in sorted(typed) if _takes_over(n, option, value, call)
        ]
        is_the_only_change = len(new) == 1 == len(added(call, failed, Sort.OPTION))
        if call.has(gone) or call.piped != failed.piped:
            continue
        if not successors and leading_words(call)[:1] != leading_words(failed)[:1] != []:
            continue  # it may be another subcommand, though no list has it
        if successors or is_the_only_change:
            other = (successors or new)[0]
            if sets_another_thing(option, other.name):
                continue
            if is_a_habit(other.name, call) and not _is_akin(other.name, option, call):
                continue
            longer = len(call.arguments) - len(failed.arguments)
            if longer > 1 and not successors:
                continue  # it took more than that one word
            is_alike = (call.shares >= 30 or not longer) and not _may_ask_anything(failed)
            if not (successors or has_a_new_value) and _is_for_one_value(
                other.name, option, failed
            ):
                continue
            is_sure = bool(successors) or is_alike
            form = Form(call.program, call.action, (other,), (gone,))
            # As in `--format json` for `--json`, or `--default none` for `--disable-all`.
            its_value = value_of(other.name, call)
            modes = (_MODES if its_value != value else set()) | {option.lstrip("-")}
            said = [its_value.value] if its_value and its_value.value in modes else []
            return Remedy(
                " ".join([_less_its_value(other.name), *said]),
                form,
                call,
                attempt,
                proven=is_sure or bool(said),
            )
        if not new and call.shares >= 50 and not _makes_up_for_it(episode, attempt, call):
            moved = value in call.arguments and value and value.shape in ("id", "number", "secret")
            form = Form(call.program, call.action, (), (gone,))
            # An option that could just be dropped was a guess, until it is made again.
            return Remedy(AS_OPERAND if moved else LEFT_OUT, form, call, attempt, bool(moved))
    for attempt, call in episode.working():  # it is a subcommand of its own
        if call.program == failed.program and option.lstrip("-") in call.action:
            use = " ".join([call.program, *leading_words(call)[:2]])
            return Remedy(use, Form(call.program, call.action), call, attempt, proven=True)
    return None


def _is_akin(other: str, option: str, call: Invocation) -> bool:
    """As `--output-format` is to `--format`, `--reporter json` to `--json`, and a mode to a switch."""
    value = value_of(other, call)
    wanted, given = words_in(option), words_in(f"{other} {value.value if value else ''}")
    is_a_mode = value is not None and value.value in _MODES
    is_its_initial = len(other) == 2 and option.startswith(f"-{other}")
    return is_a_mode or is_its_initial or len(wanted & given) * 2 >= len(wanted) > 0


def _makes_up_for_it(episode: Episode, attempt: Attempt, call: Invocation) -> bool:
    """What the option was for is now done by a pattern, a query, a filter or a redirection."""
    failed = episode.failed
    given = {argument.value for argument in failed.arguments} - {""}
    new = [argument for argument in call.arguments if argument not in failed.arguments]
    had, has = (sum(not a.name for a in one.arguments) for one in (failed, call))
    has_a_file_more = has > had and any(a.shape in ("path", "file") for a in new)
    has_a_query = any(a.shape in _MAY_DO_ITS_WORK and a.value not in given for a in new)
    filters = _SELECT - {other.program for other in episode.beside}
    is_filtered = any(other.piped and other.program in filters for other in attempt.invocations)
    return has_a_file_more or has_a_query or is_filtered or call.redirection != failed.redirection


def _less_its_value(option: str) -> str:
    """As `-d1` and `-f%z` have, which was one task's."""
    has_one = (
        len(option) > 2 and option[1].isalpha() and not (option[2].isalpha() or option[2] in "-_:")
    )
    return option[:2] if has_one else option


def _is_for_one_value(other: str, option: str, failed: Invocation) -> bool:
    """`-S` does only what `--sort=size` does, and the lesson would not say so."""
    return len(other) == 2 and any(a.name == option and a.shape for a in failed.arguments)


def _may_ask_anything(call: Invocation) -> bool:
    """`git diff` is run with no data for many ends, so its next option may serve another."""
    has_data = any(a.shape not in ("", "flag") for a in call.arguments[len(call.action) :])
    is_everyday = (
        is_a_well_known_program(call.program) and not Command([call.program]).is_interpreter
    )
    return is_everyday and not has_data


def _takes_over(name: str, option: str, value: Argument | None, call: Invocation) -> bool:
    """It has the option's value, or its name made shorter or longer."""
    shorter, longer = sorted((name, option), key=len)
    has_its_name = len(shorter) > len("--x") and longer.removeprefix(shorter).isalpha()
    return has_its_name or bool(value and value.shape and value_of(name, call) == value)


def other_subcommand(words: list[str], episode: Episode) -> Remedy | None:
    failed = episode.failed
    rest = failed.arguments[len(words) :]
    for attempt, call in episode.working():
        kept = {argument.value for argument in rest}
        lead = list(takewhile(lambda word, kept=kept: word not in kept, leading_words(call)))  # type: ignore[misc]
        only_looks = call.activity <= activity.LOOK < failed.activity
        if call.program != failed.program or not lead or lead == words:
            continue
        if does_another_thing(words_in(" ".join(words)), words_in(" ".join(lead))):
            return None
        has_the_rest = bool(rest) and call.arguments[len(lead) :] == rest
        is_alike = (
            fuzz.token_set_ratio(" ".join(words), " ".join(lead)) >= 80 and lead != words[:-1]
        )
        if activity.names_a_test(words[-1]) and not (
            is_alike or words[-1] in words_in(" ".join(lead))
        ):
            continue  # only its name can show that another check is the same one
        if (
            has_the_rest
            or (is_alike and call.shares >= 30)
            or (call.shares >= 50 and not only_looks)
        ):
            form = Form(
                call.program, (), as_words(lead), as_words([w for w in words if w not in lead])
            )
            return Remedy(
                " ".join([call.program, *lead]), form, call, attempt, has_the_rest or is_alike
            )
    return None


def other_field(field: str, is_a_field: bool, episode: Episode) -> Remedy | None:
    failed, gone = episode.failed, Trait(Sort.WORD, field)
    for attempt, call in episode.working():  # another subcommand that has it
        has_it = any(field in argument.value for argument in call.arguments)
        if call.program == failed.program and call.action != failed.action and has_it:
            use = " ".join([call.program, *leading_words(call)[:2]])
            return Remedy(use, Form(call.program, call.action), call, attempt, proven=True)
    for attempt, call in retries(episode, shares=30):
        alike = [
            t
            for t in added(failed, call, Sort.WORD)
            if fuzz.partial_ratio(t.name.lower(), field.lower()) >= 80
        ]
        was_in_a_list = any(
            f",{field}," in f",{a.value}," != f",{field}," for a in failed.arguments
        )
        is_only_dropped = was_in_a_list and not added(failed, call, Sort.WORD)
        if not call.has(gone) and (alike or is_only_dropped):
            form = Form(call.program, call.action, tuple(alike[:1]), (gone,))
            return Remedy(alike[0].name if alike else LEFT_OUT, form, call, attempt, proven=True)
        # Nothing like it, but in its place. That will do for a codec, and not for a field.
        for option in () if is_a_field else failed.named(Sort.OPTION):
            old, new = value_of(option, failed), value_of(option, call)
            may_be_told = new and new.shape == "word" and not new.digest
            if old and new and old.value == field != new.value and may_be_told:
                form = Form(call.program, call.action, as_words([new.value]), (gone,))
                return Remedy(new.value, form, call, attempt)
    return None


def with_empty_suffix(episode: Episode) -> Remedy | None:
    for attempt, call in retries(episode):
        if call.has(NO_SUFFIX):
            return Remedy("sed -i ''", Form("sed", has=(NO_SUFFIX,)), call, attempt, proven=True)
    return None
