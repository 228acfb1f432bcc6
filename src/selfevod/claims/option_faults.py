"""Finds which of a call's options, subcommands or fields its error is about, and what is wrong with it."""

import re

from selfevod.calls import activity
from selfevod.calls.command import is_a_well_known_program
from selfevod.calls.safety_checks import offers_a_way_past
from selfevod.claims.compare import (
    added,
    leading_words,
    names_it,
    retries,
    words_in,
)
from selfevod.claims.fix import Form, Remedy
from selfevod.claims.option_remedies import (
    NO_SUFFIX,
    as_a_program_of_its_own,
    other_field,
    other_option,
    other_subcommand,
    value_of,
    with_empty_suffix,
)
from selfevod.claims.particulars import answers_nothing
from selfevod.claims.value_rules import rule_in
from selfevod.model.episode import Episode, Invocation, Sort, Trait
from selfevod.model.signal import Failure

OPTION, SUBCOMMAND, FIELD, REQUIRED, PREFIX, BSD = "option", "subcommand", "field", "required", "prefix", "bsd"  # fmt: skip
VALUE = "value"  # one that it does not know, such as a codec
RULE = "rule"  # the error says what an option's value must be
_PASS_OPTIONS_ON = ("cargo test", "cargo run")
# The option is one of several, or serves only this one call: "to force it", "to have it merged later".
_OFFERS_A_CHOICE = re.compile(
    r"(?i)(?:\bor|或)\W{0,3}--|\bone of\b|\bif you\b|\bto (?:ignore|proceed|override|force|skip|have)\b"
)
_TAKES_NO_LONG_OPTION = "illegal option -- -"  # as BSD's programs say of the first
_TARGET = re.compile(r"(?:target [`'‘]|目[标標][“「])([^'’”」]{1,200})['’”」][.。]")
_PREFIXED = re.compile(r"([a-z]{1,12}[=:]|[@#])(.+)")


def fault_in(failure: Failure, episode: Episode) -> tuple[str, str, Remedy | None] | None:
    failed, cause, named = episode.failed, failure.cause, failure.subject.lstrip("-")
    if failure.error.endswith(_TAKES_NO_LONG_OPTION):
        named = next((o[2:] for o in failed.named(Sort.OPTION) if o.startswith("--")), "")
    if cause == "bsd-syntax" and failed.has(Trait(Sort.OPTION, "-i")) and failed.program == "sed":
        return None if failed.has(NO_SUFFIX) else (BSD, "-i", with_empty_suffix(episode))
    if failed.name.startswith("docker compose") and cause.startswith("unknown-"):
        # Without that plugin, docker takes the options for its own.
        if remedy := as_a_program_of_its_own(episode):
            return SUBCOMMAND, "compose", remedy
        if "shorthand" in failure.error:
            return None
    if cause in ("unknown-option", "unknown-subcommand", "bsd-syntax") and named:
        options = [o for o in failed.named(Sort.OPTION) if o.lstrip("-") in (named, f"no-{named}")]
        if options and (
            _is_misplaced(options[0], episode) or _may_be_anothers(options[0], failure, episode)
        ):
            return None
        if options:
            return OPTION, options[0], other_option(options[0], episode)
        lead = leading_words(failed)
        if named in lead:
            words = lead[: lead.index(named) + 1]
            return SUBCOMMAND, " ".join(words), other_subcommand(words, episode)
    if cause == "no-project" and _lacks_the_target(failure, episode):
        words = leading_words(failed)[:1]
        return SUBCOMMAND, words[0], other_subcommand(words, episode)
    if cause == "unknown-field" and named in failed.named(Sort.WORD):
        is_a_field = not words_in(failure.error).isdisjoint(("field", "key", "keys"))
        return FIELD if is_a_field else VALUE, named, other_field(named, is_a_field, episode)
    is_demanded = cause in ("option-missing", "bad-arguments") or (
        cause == "error" and "--" in failure.error
    )
    if is_demanded and not (
        _OFFERS_A_CHOICE.search(failure.error) or offers_a_way_past(failure.error)
    ):
        for attempt, call in retries(episode):
            if demanded := _demanded(failure, failed, call):
                form = Form(call.program, call.action, demanded)
                use = " ".join(option.name for option in demanded)
                return REQUIRED, demanded[0].name, Remedy(use, form, call, attempt, True)
    return _without_prefix(failure, episode) or _within_its_rule(failure, episode)


def _demanded(failure: Failure, failed: Invocation, call: Invocation) -> tuple[Trait, ...]:
    """The added options that the error names. One of no known kind may only be offering them."""
    return tuple(
        option
        for option in sorted(added(failed, call, Sort.OPTION), key=lambda trait: trait.name)
        if len(option.name) > 3
        and names_it(failure.error, option.name)
        and (failure.cause != "error" or not answers_nothing(option, failed, call, failure))
    )


def _is_misplaced(option: str, episode: Episode) -> bool:
    """It belongs before the subcommand, or after the `--` of a program that runs another."""
    failed = episode.failed
    has_worked = (
        call.program == failed.program
        and set(failed.action) <= {*call.action, *call.named(Sort.WORD)}
        and any(a.name == option for a in call.arguments)
        for _, call in episode.working()
        if call.named(Sort.SPELLING) == failed.named(Sort.SPELLING)
    )
    return failed.name in _PASS_OPTIONS_ON or any(has_worked)


def _may_be_anothers(option: str, failure: Failure, episode: Episode) -> bool:
    """As in `node -v; java -v`, where the error names neither."""
    program, given = episode.failed.program, Trait(Sort.OPTION, option)
    has_a_rival = any(call.program != program and call.has(given) for call in episode.beside)
    return has_a_rival and program not in failure.error


def _lacks_the_target(failure: Failure, episode: Episode) -> bool:
    """`make` says the same where there is no makefile, so another target has to work there."""
    failed, lead = episode.failed, leading_words(episode.failed)
    if not lead or _TARGET.findall(failure.error) != lead[:1]:
        return False
    made = [call for _, call in episode.working() if call.program == failed.program]
    others = (call for _, call in episode.working() if call.program != failed.program)
    if any(call.activity > activity.LOOK for call in others):  # it may have made the makefile
        return False
    is_found_later = any(lead[0] in call.named(Sort.WORD) for call in made)
    here = (c for c in made if c.named(Sort.FOLDER) == failed.named(Sort.FOLDER))
    return not is_found_later and any(not call.has(Trait(Sort.OPTION)) for call in here)


def _without_prefix(failure: Failure, episode: Episode) -> tuple[str, str, Remedy] | None:
    """The error quotes a value, and the same call works with its label taken off."""
    if is_a_well_known_program(episode.failed.program):
        return None  # whose prefixes mean something, as `@` does to curl
    for argument in episode.failed.arguments:
        parts = _PREFIXED.fullmatch(argument.value)
        if parts and argument.value in failure.error:
            for attempt, call in retries(episode, shares=0):
                if any(other.value == parts[2] for other in call.arguments):
                    options = [
                        o
                        for o in call.named(Sort.OPTION)
                        if (v := value_of(o, call)) and v.value == parts[2]
                    ]
                    form = Form(call.program, has=tuple(Trait(Sort.OPTION, o) for o in options[:1]))
                    return (
                        PREFIX,
                        parts[1],
                        Remedy((options or ["<value>"])[0], form, call, attempt, True),
                    )
    return None


def _within_its_rule(failure: Failure, episode: Episode) -> tuple[str, str, Remedy] | None:
    """The error says what an option's value must be, and another value works."""
    failed, rule = episode.failed, rule_in(failure.error)
    said = words_in(failure.error) if rule else set()
    named = [o for o in failed.named(Sort.OPTION) if len(o) > 3 and set() < words_in(o) <= said]
    for option in named:
        for attempt, call in retries(episode, shares=30):
            if value_of(option, call) not in (None, value_of(option, failed)):
                form = Form(call.program, call.action, (Trait(Sort.OPTION, option),))
                return RULE, option, Remedy(rule, form, call, attempt)
    return None
