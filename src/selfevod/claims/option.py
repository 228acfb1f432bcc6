"""A program lacks an option, a subcommand or a field, or needs one."""

import re
from itertools import takewhile

from rapidfuzz import fuzz

from selfevod.calls import activity, tools
from selfevod.calls.command import base_name, is_a_well_known_program, names
from selfevod.calls.keys import key_of
from selfevod.calls.written_out import name_as_typed
from selfevod.claims.attribution import is_passed_on
from selfevod.claims.compare import (
    added,
    changes_nothing,
    is_typo,
    leading_words,
    names_it,
    retries,
    scope_of,
    words_in,
)
from selfevod.claims.fix import IF_IT_RECURS, Fix, Form, Need, Remedy, Silence
from selfevod.claims.value_rules import rule_in
from selfevod.model.episode import Argument, Episode, Invocation, Sort, Trait
from selfevod.model.signal import Failure, Scope
from selfevod.text.phrases import say

OPTION, SUBCOMMAND, FIELD, REQUIRED, PREFIX, BSD = "option", "subcommand", "field", "required", "prefix", "bsd"  # fmt: skip
VALUE = "value"  # one that it does not know, such as a codec
RULE = "rule"  # the error says what an option's value must be
_LEFT_OUT, _AS_OPERAND = "", "<value>"  # remedies that are no word
_NO_SUFFIX = Trait(Sort.WORD, "''")
_PICK_A_PACKAGE = names("-w --workspace --filter --prefix -C --cwd")
_ONLY_REHEARSE = names("--dry-run --dryrun --simulate --check --noop --diff")
# The option is one of several, or is needed only to overrule a doubt about this one call.
_OFFERS_A_CHOICE = re.compile(
    r"(?i)(?:\bor|或)\W{0,3}--|\bone of\b|\bif you\b|\bto (?:ignore|proceed|override|force|skip)\b"
)
_PREFIXED = re.compile(r"([a-z]{1,12}[=:]|[@#])(.+)")


class Option(Fix, frozen=True):
    name = "option"

    program: str
    action: tuple[str, ...]
    fault: str
    word: str
    where: Scope
    folder: str = ""  # whose scripts lack it, if that is not the project's own

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> Fix | Silence | None:
        failed = episode.failed
        is_anothers = failed.is_tool or is_passed_on(failure, failed)
        found = None if is_anothers else _fault_in(failure, episode)
        if found is None:
            return None
        fault, word, remedy = found
        misspelt = (
            fault in (OPTION, SUBCOMMAND, FIELD, VALUE)
            and remedy
            and is_typo(word, remedy.use.removeprefix(f"{failed.program} "))
        )
        if episode.authored or misspelt or _is_then_edited(episode):
            return Silence.SLIP
        action = () if fault == SUBCOMMAND else failed.action
        where = scope_of(failed)
        is_a_script = fault == SUBCOMMAND and where is Scope.PROJECT
        if is_a_script and not _PICK_A_PACKAGE.isdisjoint(failed.named(Sort.OPTION)):
            return None
        if word in _ONLY_REHEARSE and remedy and remedy.use not in _ONLY_REHEARSE | {"-n", "-l"}:
            remedy = None  # whatever worked without it did the thing itself
        folder = "".join(failed.named(Sort.FOLDER)) if is_a_script else ""
        if "$" in folder:
            return None
        return cls(failed.program, action, fault, word, where, folder, remedy=remedy)

    @property
    def key(self) -> str:
        action = () if self.fault == PREFIX else self.action
        cause = (
            self.fault if self.fault in (REQUIRED, PREFIX, BSD, RULE) else f"unknown-{self.fault}"
        )
        return key_of(
            "shell", cause, " ".join([self.program, *action]), self.word.lstrip("-"), self.folder
        )

    @property
    def subject(self) -> str:
        return next((word for word in self.action if "." in word), self.program)

    @property
    def scope(self) -> Scope:
        return self.where

    @property
    def alone(self) -> Need | None:
        return None if self.fault in (PREFIX, BSD, RULE) else IF_IT_RECURS

    @property
    def failing(self) -> tuple[Form, ...]:
        option, asks = Trait(Sort.OPTION, self.word), Trait(Sort.HELP)
        if self.fault in (PREFIX, RULE):  # no trait shows what is wrong with a value
            return ()
        if self.fault == REQUIRED:
            return (Form(self.program, self.action, (), (option, asks)),)
        has = (option,) if self.fault in (OPTION, BSD) else _words(self.word.split())
        has += (Trait(Sort.FOLDER, self.folder),) if self.folder else ()
        lacks = (asks, Trait(Sort.SPELLING)) if self.where is Scope.MACHINE else (asks,)
        return (
            Form(
                self.program, self.action, has, (*lacks, _NO_SUFFIX) if self.fault == BSD else lacks
            ),
        )

    @property
    def swap(self) -> tuple[str, str] | None:
        is_one_word = self.remedy and self.fault == OPTION and self.remedy.use.startswith("-")
        return (self.word, self.remedy.use) if self.remedy and is_one_word else None

    def say(self, language: str, day: str) -> str:
        action = () if self.fault == PREFIX else self.action
        use = self.remedy.use if self.remedy else None
        # `npm` does have `test`: it is the project that has no such script.
        is_a_script = self.fault == SUBCOMMAND and self.where is Scope.PROJECT
        fact = self.words(
            language,
            "script-in" if self.folder else "script" if is_a_script else self.fault,
            folder=self.folder,
            command=name_as_typed(self.program, action, self.by_module),
            word=self.word,
            use=use or "",
        )
        if self.fault in (REQUIRED, PREFIX, RULE):
            return say(language, "fix.alone", fact=fact)
        phrases = {_LEFT_OUT: "leave-out", _AS_OPERAND: "as-operand"}
        return self.with_remedy(language, fact, phrases.get(use or _LEFT_OUT, "use"))


def _is_then_edited(episode: Episode) -> bool:
    """The script is being written, and may have the option by now."""
    edits = (call for _, call in episode.working() if call.program == tools.EDIT)
    paths = (argument.value for call in edits for argument in call.arguments)
    return not {*episode.failed.name.lower().split()}.isdisjoint(
        base_name(p).lower() for p in paths
    )


def _fault_in(failure: Failure, episode: Episode) -> tuple[str, str, Remedy | None] | None:
    failed, cause, named = episode.failed, failure.cause, failure.subject.lstrip("-")
    if cause == "bsd-syntax" and failed.has(Trait(Sort.OPTION, "-i")) and failed.program == "sed":
        return None if failed.has(_NO_SUFFIX) else (BSD, "-i", _with_empty_suffix(episode))
    if failed.name.startswith("docker compose") and cause.startswith("unknown-"):
        # Without that plugin, docker takes the options for its own.
        if remedy := _as_a_program_of_its_own(episode):
            return SUBCOMMAND, "compose", remedy
        if "shorthand" in failure.error:
            return None
    if cause in ("unknown-option", "unknown-subcommand", "bsd-syntax") and named:
        options = [o for o in failed.named(Sort.OPTION) if o.lstrip("-") in (named, f"no-{named}")]
        if options:
            return OPTION, options[0], _other_option(options[0], episode)
        lead = leading_words(failed)
        if named in lead:
            words = lead[: lead.index(named) + 1]
            return SUBCOMMAND, " ".join(words), _other_subcommand(words, episode)
    if cause == "unknown-field" and named in failed.named(Sort.WORD):
        is_a_field = not words_in(failure.error).isdisjoint(("field", "key", "keys"))
        return FIELD if is_a_field else VALUE, named, _other_field(named, is_a_field, episode)
    is_demanded = cause in ("option-missing", "bad-arguments") or (
        cause == "error" and "--" in failure.error
    )
    if is_demanded and not _OFFERS_A_CHOICE.search(failure.error):
        for attempt, call in retries(episode):
            for option in added(failed, call, Sort.OPTION):
                if len(option.name) > 3 and names_it(failure.error, option.name):
                    form = Form(call.program, call.action, (option,))
                    return REQUIRED, option.name, Remedy(option.name, form, call, attempt, True)
    return _without_prefix(failure, episode) or _within_its_rule(failure, episode)


def _as_a_program_of_its_own(episode: Episode) -> Remedy | None:
    program = f"{episode.failed.program}-{episode.failed.action[0]}"
    same = program, episode.failed.arguments[1:]
    found = ((a, call) for a, call in episode.working() if (call.program, call.arguments) == same)
    return next((Remedy(program, Form(program), c, a, proven=True) for a, c in found), None)


def _words(words: list[str]) -> tuple[Trait, ...]:
    return tuple(Trait(Sort.WORD, word) for word in words)


def _value_of(option: str, call: Invocation) -> Argument | None:
    for argument, following in zip(call.arguments, (*call.arguments[1:], None), strict=True):
        if argument.name == option:
            value = argument if argument.shape else following
            return value and Argument("", value.shape, value.value, value.digest)
    return None


def _other_option(option: str, episode: Episode) -> Remedy | None:
    failed, gone = episode.failed, Trait(Sort.OPTION, option)
    value = _value_of(option, failed)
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
            longer = len(call.arguments) - len(failed.arguments)
            if longer > 1 and not successors:
                continue  # it took more than that one word
            is_sure = bool(successors) or call.shares >= 30 or not longer
            form = Form(call.program, call.action, (other,), (gone,))
            # As in `--format json` for `--json`.
            its_value = _value_of(other.name, call)
            said = [its_value.value] if its_value and its_value.value == option.lstrip("-") else []
            return Remedy(" ".join([other.name, *said]), form, call, attempt, proven=is_sure)
        if not new and call.shares >= 50:
            moved = value in call.arguments and value and value.shape in ("id", "number", "secret")
            form = Form(call.program, call.action, (), (gone,))
            # An option that could just be dropped was a guess, until it is made again.
            return Remedy(_AS_OPERAND if moved else _LEFT_OUT, form, call, attempt, bool(moved))
    for attempt, call in episode.working():  # it is a subcommand of its own
        if call.program == failed.program and option.lstrip("-") in call.action:
            use = " ".join([call.program, *leading_words(call)[:2]])
            return Remedy(use, Form(call.program, call.action), call, attempt, proven=True)
    return None


def _takes_over(name: str, option: str, value: Argument | None, call: Invocation) -> bool:
    """It has the option's value, or its name made shorter or longer."""
    shorter, longer = sorted((name, option), key=len)
    has_its_name = len(shorter) > len("--x") and longer.removeprefix(shorter).isalpha()
    return has_its_name or bool(value and value.shape and _value_of(name, call) == value)


def _other_subcommand(words: list[str], episode: Episode) -> Remedy | None:
    failed = episode.failed
    rest = failed.arguments[len(words) :]
    for attempt, call in episode.working():
        kept = {argument.value for argument in rest}
        lead = list(takewhile(lambda word, kept=kept: word not in kept, leading_words(call)))  # type: ignore[misc]
        only_looks = call.activity <= activity.LOOK < failed.activity
        if call.program != failed.program or not lead or lead == words:
            continue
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
            form = Form(call.program, (), _words(lead), _words([w for w in words if w not in lead]))
            return Remedy(
                " ".join([call.program, *lead]), form, call, attempt, has_the_rest or is_alike
            )
    return None


def _other_field(field: str, is_a_field: bool, episode: Episode) -> Remedy | None:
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
        if not call.has(gone) and (alike or was_in_a_list):
            form = Form(call.program, call.action, tuple(alike[:1]), (gone,))
            return Remedy(alike[0].name if alike else _LEFT_OUT, form, call, attempt, proven=True)
        # Nothing like it, but in its place. That will do for a codec, and not for a field.
        for option in () if is_a_field else failed.named(Sort.OPTION):
            old, new = _value_of(option, failed), _value_of(option, call)
            may_be_told = new and new.shape == "word" and not new.digest
            if old and new and old.value == field != new.value and may_be_told:
                form = Form(call.program, call.action, _words([new.value]), (gone,))
                return Remedy(new.value, form, call, attempt)
    return None


def _with_empty_suffix(episode: Episode) -> Remedy | None:
    for attempt, call in retries(episode):
        if call.has(_NO_SUFFIX):
            return Remedy("sed -i ''", Form("sed", has=(_NO_SUFFIX,)), call, attempt, proven=True)
    return None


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
                        if (v := _value_of(o, call)) and v.value == parts[2]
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
            if _value_of(option, call) not in (None, _value_of(option, failed)):
                form = Form(call.program, call.action, (Trait(Sort.OPTION, option),))
                return RULE, option, Remedy(rule, form, call, attempt)
    return None
