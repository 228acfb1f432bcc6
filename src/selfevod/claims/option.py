"""A program lacks an option, a subcommand or a field, or needs one."""

import re

from selfevod.calls import activity
from selfevod.calls.command import is_a_well_known_program, names
from selfevod.calls.keys import key_of
from selfevod.calls.safety_checks import offers_a_way_past
from selfevod.calls.written_out import name_as_typed
from selfevod.claims.attribution import is_passed_on
from selfevod.claims.compare import (
    added,
    is_temporary,
    is_typo,
    leading_words,
    names_it,
    retries,
    scope_of,
    words_in,
)
from selfevod.claims.fix import IF_IT_RECURS, Fit, Fix, Form, Need, Remedy, Silence
from selfevod.claims.meanings import has_another_notation
from selfevod.claims.option_remedies import (
    AS_OPERAND,
    LEFT_OUT,
    NO_SUFFIX,
    as_a_program_of_its_own,
    as_words,
    other_field,
    other_option,
    other_subcommand,
    value_of,
    with_empty_suffix,
)
from selfevod.claims.particulars import answers_nothing
from selfevod.claims.value_rules import rule_in
from selfevod.model.episode import Episode, Invocation, Sort, Trait
from selfevod.model.signal import Failure, Scope
from selfevod.text.markdown import code
from selfevod.text.phrases import listed, say

OPTION, SUBCOMMAND, FIELD, REQUIRED, PREFIX, BSD = "option", "subcommand", "field", "required", "prefix", "bsd"  # fmt: skip
VALUE = "value"  # one that it does not know, such as a codec
RULE = "rule"  # the error says what an option's value must be
_PICK_A_PACKAGE = names("-w --workspace --filter --prefix -C --cwd")
_RUN_SCRIPTS = names("npm pnpm yarn bun")
_ANY_SCRIPT = names("main cli app run index")
_PASS_OPTIONS_ON = ("cargo test", "cargo run")
_NEED_NO_RUN = {("npm", "test"): "run test", ("npm", "start"): "run start"}
_ONLY_REHEARSE = names("--dry-run --dryrun --simulate --check --noop --diff --draft --preview")
# The option is one of several, or is needed only to overrule a doubt about this one call.
_OFFERS_A_CHOICE = re.compile(
    r"(?i)(?:\bor|或)\W{0,3}--|\bone of\b|\bif you\b|\bto (?:ignore|proceed|override|force|skip|have)\b"
)
_TAKES_NO_LONG_OPTION = "illegal option -- -"  # as BSD's programs say of the first
_IN_PLACE = (" -i ", " -i'' ", ' -i"" ', " -Ei ", " -ni ", " -ri ")
_TARGET = re.compile(r"(?:target [`'‘]|目[标標][“「])([^'’”」]{1,200})['’”」][.。]")
_PREFIXED = re.compile(r"([a-z]{1,12}[=:]|[@#])(.+)")


class Option(Fix, frozen=True):
    name = "option"

    program: str
    action: tuple[str, ...]
    fault: str
    word: str
    where: Scope
    folder: str = ""  # of the package or the script, if that is not the project's own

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
            and "replaced by" not in failure.error
            and is_typo(word, remedy.use.removeprefix(f"{failed.program} "))
        )
        # A script that is being written may have the option by now.
        if episode.authored or misspelt or episode.then_wrote(*failed.name.split()):
            return Silence.SLIP
        action = () if fault == SUBCOMMAND else failed.action
        where = scope_of(failed)
        is_a_script = fault == SUBCOMMAND and where is Scope.PROJECT
        if is_a_script and not _PICK_A_PACKAGE.isdisjoint(failed.named(Sort.OPTION)):
            return None
        if word in _ONLY_REHEARSE and remedy and remedy.use not in _ONLY_REHEARSE | {"-n", "-l"}:
            remedy = None  # whatever worked without it did the thing itself
        folder = failed.folder if is_a_script or _is_its_folders_own(failed) else ""
        if "$" in folder:
            return None
        return cls(failed.program, action, fault, word, where, folder, remedy=remedy)

    @property
    def key(self) -> str:
        action = () if self.fault == PREFIX else self.action
        cause = (
            self.fault if self.fault in (REQUIRED, PREFIX, BSD, RULE) else f"unknown-{self.fault}"
        )
        word = _NEED_NO_RUN.get((self.program, self.word), self.word.lstrip("-"))
        return key_of("shell", cause, " ".join([self.program, *action]), word, self.folder)

    @property
    def subject(self) -> str:
        return next((word for word in self.action if "." in word), self.program)

    @property
    def fit(self) -> Fit:
        if self.fault == BSD:  # it has the same words for a slip in its script
            return Fit(line_has=_IN_PLACE, line_lacks=("i '' ", 'i "" '))
        return Fit(within=self.folder or ".") if self._is_a_script or self.folder else Fit()

    @property
    def _is_a_script(self) -> bool:
        """`npm` does have `test`: it is the project that has no such script."""
        return self.fault == SUBCOMMAND and self.where is Scope.PROJECT

    @property
    def scope(self) -> Scope:
        return self.where

    @property
    def alone(self) -> Need | None:
        """To say that an option is needed is to tell the remedy, which may be held."""
        return None if self.fault in (PREFIX, BSD, RULE, REQUIRED) else IF_IT_RECURS

    @property
    def failing(self) -> tuple[Form, ...]:
        option, asks = Trait(Sort.OPTION, self.word), Trait(Sort.HELP)
        if self.fault in (PREFIX, RULE):  # no trait shows what is wrong with a value
            return ()
        place = (Trait(Sort.FOLDER, self.folder),) if self.folder else ()
        if self.fault == REQUIRED:
            return (Form(self.program, self.action, place, (option, asks)),)
        has = (option,) if self.fault in (OPTION, BSD) else as_words(self.word.split())
        has += place
        lacks = (asks, Trait(Sort.SPELLING)) if self.where is Scope.MACHINE else (asks,)
        return (
            Form(
                self.program, self.action, has, (*lacks, NO_SUFFIX) if self.fault == BSD else lacks
            ),
        )

    @property
    def swap(self) -> tuple[str, str] | None:
        if (
            self.remedy is None
            or not self._has_a_twin
            or has_another_notation(self.program, self.word)
        ):
            return None
        return self.word, self.remedy.use

    @property
    def _has_a_twin(self) -> bool:
        return self.fault == OPTION and self.remedy is not None and self.remedy.use.startswith("-")

    def say(self, language: str, day: str) -> str:
        action = () if self.fault == PREFIX else self.action
        use = self.remedy.use if self.remedy else None
        phrase = ("script-in" if self.folder else "script") if self._is_a_script else self.fault
        words = (use or self.word).split() if self.fault == REQUIRED else [self.word]
        fact = say(
            language,
            f"{self.name}.{'option-there' if phrase == OPTION and self.folder else phrase}",
            folder=code(self.folder),
            command=code(name_as_typed(self.program, action, self.by_module)),
            word=listed(language, map(code, words)),
            use=code(use or ""),
        )
        if self.folder and not self._is_a_script:
            fact = say(language, f"{self.name}.in-folder", folder=code(self.folder), fact=fact)
        if self._has_a_twin and has_another_notation(self.program, self.word):
            return self.with_remedy(language, fact, "other-notation")
        if self.fault in (REQUIRED, PREFIX, RULE):
            return say(language, "fix.alone", fact=fact)
        phrases = {LEFT_OUT: "leave-out", AS_OPERAND: "as-operand"}
        return self.with_remedy(language, fact, phrases.get(use or LEFT_OUT, "use"))


def _is_its_folders_own(call: Invocation) -> bool:
    """The same words run something else in the next folder."""
    runs_a_script = call.program in _RUN_SCRIPTS and call.action[:1] in (("run",), ("test",))
    has_a_common_name = any(
        word.partition(".")[0] in _ANY_SCRIPT and "." in word for word in call.action
    )
    is_in_a_venv = any(path.startswith((".venv/", "venv/")) for path in call.named(Sort.SPELLING))
    is_lasting = "$" not in call.folder and not is_temporary(call.folder)
    return is_lasting and (runs_a_script or has_a_common_name or is_in_a_venv)


def _fault_in(failure: Failure, episode: Episode) -> tuple[str, str, Remedy | None] | None:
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
