"""A program lacks an option, a subcommand or a field, or needs one."""

from selfevod.calls.activity import RUN_SCRIPTS
from selfevod.calls.command import FILTERS, names
from selfevod.calls.keys import key_of
from selfevod.calls.written_out import name_as_typed
from selfevod.claims.attribution import is_passed_on
from selfevod.claims.compare import (
    is_temporary,
    is_typo,
    scope_of,
)
from selfevod.claims.fix import IF_IT_RECURS, Fit, Fix, Form, Need, Silence
from selfevod.claims.meanings import has_another_notation
from selfevod.claims.option_faults import (
    BSD,
    FIELD,
    OPTION,
    PREFIX,
    REQUIRED,
    RULE,
    SUBCOMMAND,
    VALUE,
    fault_in,
)
from selfevod.claims.option_remedies import (
    AS_OPERAND,
    LEFT_OUT,
    NO_SUFFIX,
    as_words,
)
from selfevod.model.episode import Episode, Invocation, Sort, Trait, upgrade_of
from selfevod.model.signal import Failure, Scope
from selfevod.text.markdown import code
from selfevod.text.phrases import listed, say

_PICK_A_PACKAGE = names("-w --workspace --filter --prefix -C --cwd")
_ANY_SCRIPT = names("main cli app run index")
_NEED_NO_RUN = {("npm", "test"): "run test", ("npm", "start"): "run start"}
_ONLY_REHEARSE = names("--dry-run --dryrun --simulate --check --noop --diff --draft --preview")
_IN_PLACE = (" -i ", " -i'' ", ' -i"" ', " -Ei ", " -ni ", " -ri ")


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
        found = None if is_anothers else fault_in(failure, episode)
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
        lacks: tuple[Trait, ...] = (
            (asks, Trait(Sort.SPELLING)) if self.where is Scope.MACHINE else (asks,)
        )
        if self.fault == SUBCOMMAND and self.remedy:  # `envelope list` is no `list`
            typed = self.remedy.use.split()
            group = typed[1 : typed.index(self.word)] if self.word in typed else []
            lacks = (*lacks, *as_words(group))
        return (
            Form(
                self.program, self.action, has, (*lacks, NO_SUFFIX) if self.fault == BSD else lacks
            ),
        )

    @property
    def renewals(self) -> tuple[str, ...]:
        """A newer version may have what this one lacked."""
        is_a_lack = self.fault in (OPTION, SUBCOMMAND, FIELD) and self.where is Scope.MACHINE
        is_the_systems = self.program in FILTERS  # Homebrew's `grep` comes as `ggrep`
        return (upgrade_of(self.program),) if is_a_lack and not is_the_systems else ()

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
    runs_a_script = call.program in RUN_SCRIPTS and call.action[:1] in (("run",), ("test",))
    has_a_common_name = any(
        word.partition(".")[0] in _ANY_SCRIPT and "." in word for word in call.action
    )
    is_in_a_venv = any(path.startswith((".venv/", "venv/")) for path in call.named(Sort.SPELLING))
    is_lasting = "$" not in call.folder and not is_temporary(call.folder)
    return is_lasting and (runs_a_script or has_a_common_name or is_in_a_venv)
