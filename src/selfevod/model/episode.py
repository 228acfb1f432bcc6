"""The facts of a failed call and of what followed it. Every text has had its secrets masked."""

from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct


class Sort(StrEnum):
    """What a trait says of a call."""

    OPTION = "option"  # it has this option, or this key
    SHAPE = "shape"  # the key's value is of this shape
    CHOICE = "choice"  # the key, option or variable has this short value
    WORD = "word"  # a plain word among its operands
    PATH = "path"  # the file that it reads
    SPELLING = "spelling"  # the program was given by this path
    WRAPPER = "wrapper"  # it ran under this, as under `timeout`
    VARIABLE = "variable"  # this was set for it
    UNSET = "unset"  # this was taken out of its environment; with no name, `env` did more than that
    SOURCED = "sourced"  # this script was sourced before it
    EXPORTS_ALL = "exports-all"  # `set -a` came before it, so a sourced file needs no `export`
    BY_DOT = "by-dot"  # the script was sourced with `.`, so the shell may have no `source`
    SEARCHED = "searched"  # this folder was put on PATH for it
    FOLDER = "folder"  # it ran here, not in the session's own folder
    SYNTAX = "syntax"  # its line has this, which not every shell takes
    IMPORT = "import"  # its script imports this
    HELP = "help"  # it only asks how to call the program


EMPTY = '""'  # the choice of a variable that was set to nothing
ENVIRONMENT = (Sort.VARIABLE, Sort.UNSET)


class Trait(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    sort: Sort
    name: str = ""
    value: str = ""


BY_XARGS = Trait(Sort.EXPORTS_ALL, "xargs")  # a file that may be no valid script
_ONLY_ASKS = Trait(Sort.HELP)


class Argument(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    name: str  # an option, or a tool's dotted key; empty for an operand
    shape: str = ""  # word, number, path, text and so on; empty for an option with no value
    value: str = ""  # empty for prose and scripts, which no lesson needs
    digest: str = ""  # in place of such a value, so that two can be compared


class Result(StrEnum):
    WORKED = "worked"
    FAILED = "failed"
    REFUSED = "refused"
    UNKNOWN = "unknown"  # it never ran, is still running, or its errors were hidden


class Invocation(Struct, frozen=True, omit_defaults=True):
    """One simple command, or one call of a tool that is no shell."""

    program: str
    result: Result
    action: tuple[str, ...] = ()  # its subcommands, script or `action`
    traits: tuple[Trait, ...] = ()
    arguments: tuple[Argument, ...] = ()
    is_tool: bool = False
    activity: int = 0  # from `calls.activity`
    piped: bool = False
    redirection: str = ""  # of its input or output, as in "> out/schema.json"; never to a log
    shares: int = 0  # how much of the failed call's data it has too, in percent

    @property
    def name(self) -> str:
        return " ".join([self.program, *self.action])

    @property
    def folder(self) -> str:
        """Empty for the session's own."""
        return "".join(self.named(Sort.FOLDER))

    @property
    def worked(self) -> bool:
        return self.result is Result.WORKED and _ONLY_ASKS not in self.traits

    @property
    def runs_a_module(self) -> bool:
        is_python = self.program.startswith("py") and bool(self.action)
        return is_python and [argument.name for argument in self.arguments[:1]] == ["-m"]

    def has(self, wanted: Trait) -> bool:
        """A trait with no name stands for any of its sort."""
        if wanted.name:
            return wanted in self.traits
        return any(trait.sort is wanted.sort for trait in self.traits)

    def named(self, sort: Sort) -> list[str]:
        return [trait.name for trait in self.traits if trait.sort is sort]

    def choice(self, name: str) -> str:
        return next((t.value for t in self.traits if (t.sort, t.name) == (Sort.CHOICE, name)), "")


class Attempt(Struct, frozen=True, omit_defaults=True):
    """One call: for a shell, a whole line."""

    line: int
    time: float
    invocations: tuple[Invocation, ...]
    failure_key: str = ""
    subject: str = ""  # of its error
    echoes: bool = False  # its output names what the first error said was missing
    # The hazard in its whole text, which is not stored. None is looked for in a call that led to no
    # success (`aims.length_of_way_out`), so such a call must not be told as a step.
    risk: str = ""
    writes: tuple[str, ...] = ()  # of the programs and files that the failed call named


class Episode(Struct, frozen=True, omit_defaults=True):
    failed: Invocation  # the one that the error is about
    beside: tuple[Invocation, ...] = ()  # the others on its line
    following: tuple[Attempt, ...] = ()
    reached: int = 0  # the line of the later call that got what the failed one was after
    shell: str = ""  # that gave the error
    pitfalls: tuple[str, ...] = ()  # on its line, for some shell
    authored: bool = False  # it ran a script that this task had written

    def working(self) -> Iterator[tuple[Attempt, Invocation]]:
        for attempt in self.following:
            yield from ((attempt, call) for call in attempt.invocations if call.worked)

    def then_wrote(self, *names: str) -> bool:
        """Whether a later call made or changed one of these, as the failed call names them."""
        return any(name in attempt.writes for attempt in self.following for name in names)


def renewal_of(program: str) -> str:
    """What stands for the program in a use that does not run it, but shows that it is there now."""
    return f">{_as_one_word(program)}"


def upgrade_of(program: str) -> str:
    """The same for one that shows it to be newly installed, and so perhaps of another version."""
    return f">{renewal_of(program)}"


def removal_of(name: str) -> str:
    """The same for a use that shows a program to be gone, or a path, which has a slash."""
    return f"<{_as_one_word(name)}"


def _as_one_word(name: str) -> str:
    return "_".join(name.lower().split())


def program_in(name: str) -> str:
    """The program or path that a use is about, whether it runs, renews or removes it."""
    return name.lstrip("<>")


class Use(Struct, frozen=True, gc=False):
    """A call that a claim may be checked against. It has traits and no arguments."""

    time: float
    call: Invocation
    failure_key: str = ""
    subject: str = ""  # of its error: the missing program, the unknown option
    task: str = ""
    session: str = ""
