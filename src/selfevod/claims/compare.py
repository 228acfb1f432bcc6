"""Ways in which a later call differs from a failed one, which several kinds of claim look for."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

from msgspec.structs import replace
from rapidfuzz.distance import OSA, Postfix

from selfevod.calls import activity
from selfevod.calls.command import Command, base_name, is_a_well_known_program, names, unversioned
from selfevod.calls.written_out import argument_text, path_as_typed, program_as_typed
from selfevod.claims.fix import Form, Remedy
from selfevod.model.episode import BY_XARGS, Argument, Attempt, Episode, Invocation, Sort, Trait
from selfevod.model.signal import Scope

# A program that is found only by its path or in an environment is still not there by its name.
ELSEWHERE = (Trait(Sort.SPELLING), Trait(Sort.SOURCED), Trait(Sort.VARIABLE, "PATH"))
# What a line has that activates an environment, for the hook, which has no traits.
ACTIVATES = ("bin/activate", "Scripts/activate", "\\activate", "\\Activate", "conda activate")
PUT_IT_ON_PATH = (Sort.SOURCED, Sort.SEARCHED)  # each is also a phrase
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_RUN_A_PROJECTS_OWN = names("npm pnpm yarn bun npx bunx make just task bundle poetry pipenv uv")
_PLAIN_PATH = re.compile(r"(?:\$HOME/|\w:)?[\w./\\~+ -]{1,120}")
_OF_NO_EFFECT = re.compile(
    r"(?i)^-(?-i:v{1,4}|q{1,2})$|verbose|quiet|silent|debug|trace|colou?r|log.?level|dry.?run|exit-zero"
)
_SET_VERBOSITY = names("-q -v --quiet --verbose --silent")
_DEPEND_ON_A_PROJECT = _RUN_A_PROJECTS_OWN | names("pytest flask django-admin rails")
_STAGES = names("prd live staging stage stg uat admin")
_STAND_IN_WORDS = 4


def retries(episode: Episode, shares: int = 50) -> Iterator[tuple[Attempt, Invocation]]:
    """The later calls of the same program and subcommand that worked on much the same data."""
    failed = episode.failed
    for attempt, call in episode.working():
        if call.name == failed.name and call.shares >= shares:
            yield attempt, call


def stand_in(episode: Episode) -> Remedy | None:
    """The failed call's very arguments, given to another program, path or runner."""
    failed = episode.failed
    for attempt, call in episode.working():
        lead = None if call.is_tool else _before_the_same_arguments(failed, call)
        if lead is None:
            continue
        spelling = call.named(Sort.SPELLING)
        is_plain = all(a.shape in ("", "word", "number") for a in lead[-_STAND_IN_WORDS:])
        is_changed = call.program != failed.program or spelling != failed.named(Sort.SPELLING)
        if (
            is_changed
            and is_plain
            and len(lead) <= _STAND_IN_WORDS
            and _can_stand_in(failed, call, lead)
            and not has_a_passing_path(call)
        ):
            if _is_the_same_program(failed, call, lead):
                lead = ()  # they are options of that one task's
            words = [program_as_typed(call), *map(argument_text, lead)]
            has = [Trait(Sort.SPELLING)] if spelling else []
            has += [Trait(Sort.WORD, a.value) for a in lead if a.shape == "word"]
            return Remedy(" ".join(words), Form(call.program, (), tuple(has)), call, attempt, True)
    return None


def has_a_passing_path(call: Invocation) -> bool:
    """As `/tmp/v/bin/gen` is, and `../tools/gen`, which needs the folder that it was run in."""
    paths = call.named(Sort.SPELLING)
    leads_up = any(path.startswith("..") for path in paths) and call.has(Trait(Sort.FOLDER))
    return leads_up or any(map(is_temporary, paths))


def is_temporary(path: str) -> bool:
    return f"{path}/".removeprefix("/private").startswith(("/tmp/", "/var/folders/"))


def _before_the_same_arguments(failed: Invocation, call: Invocation) -> tuple[Argument, ...] | None:
    """None if it lacks one of them. Among several, one more option makes no difference."""
    given = failed.arguments
    if Postfix.similarity(given, call.arguments) == len(given):
        return call.arguments[: len(call.arguments) - len(given)]
    without = tuple(a for a in call.arguments if a in given or not a.name)
    has_one_more = without == given and len(call.arguments) - 1 == len(given) > 1
    return () if has_one_more and call.activity > activity.LOOK else None


def _is_the_same_program(failed: Invocation, call: Invocation, lead: tuple[Argument, ...]) -> bool:
    """Under another name or path, and not as a module or a subcommand of another."""
    has_options_first = bool(lead) and lead[0].name not in ("", "-m")
    return has_options_first and unversioned(failed.program) in call.program


def _can_stand_in(failed: Invocation, call: Invocation, lead: tuple[Argument, ...]) -> bool:
    stem = unversioned(failed.program)
    is_a_lookup = call.program in ("which", "where", "type", "command", "whereis", "man")
    if is_a_lookup or (activity.installs([a.value for a in lead]) and lead):
        return False
    if any(stem == unversioned(base_name(argument.value)) for argument in lead):
        return call.activity > activity.LOOK or call.activity == failed.activity  # through a runner
    is_a_relative = call.program.startswith(stem) or (len(stem) > 2 and stem in call.program)
    if is_a_relative or call.program in stem or activity.do_the_same_job(stem, call.program):
        return True
    if only_checks(failed):
        return False
    # Any program takes a file: `cat a.pdf` does not do what `pdftotext a.pdf` would have done.
    runs_scripts = [Command([program]).is_interpreter for program in (failed.program, call.program)]
    is_special = call.activity == activity.NOTABLE and runs_scripts[0] == runs_scripts[1]
    if len(failed.arguments) > 1:
        return is_special or call.activity == failed.activity
    return bool(failed.arguments) and is_special and not lead


def runs_it_as_a_module(failed: Invocation, call: Invocation) -> bool:
    """Which puts the working directory on Python's path."""
    name = (failed.action or (failed.program,))[0].removesuffix(".py")
    is_the_same = call.runs_a_module and call.action[0].rpartition(".")[2] == name
    return is_the_same and not failed.runs_a_module


def only_checks(call: Invocation) -> bool:
    """What runs next on the same files is the work going on, and no other way to check them."""
    return call.activity == activity.TEST or call.program.endswith(("lint", "check", "fmt"))


def changes_nothing(trait: Trait) -> bool:
    """It alters what is shown, or what is called a success. A retry that had it worked by chance."""
    return bool(_OF_NO_EFFECT.search(trait.name))


def new_after(options: set[str], failed: Invocation, call: Invocation) -> list[Argument]:
    """What follows one of these in `call`, and `failed` lacked: it may be that option's value."""
    following = (after for one, after in pairwise(call.arguments) if one.name in options)
    return [after for after in following if after not in failed.arguments]


def less_its_verbosity(failed: Invocation, call: Invocation) -> Invocation:
    """Agents add and drop such options as they go, beside the change that matters."""
    idle = {trait.name for trait in added(failed, call, Sort.OPTION)} & _SET_VERBOSITY
    if not idle or any(not after.name for after in new_after(idle, failed, call)):
        return call
    traits = tuple(t for t in call.traits if not (t.sort is Sort.OPTION and t.name in idle))
    return replace(
        call, traits=traits, arguments=tuple(a for a in call.arguments if a.name not in idle)
    )


def is_a_stranger(failed: Invocation, call: Invocation) -> bool:
    """Nothing is known of what it does, and it was given none of the failed call's values."""
    if call.is_tool:
        is_known = call.activity < activity.EVERYDAY
    else:
        is_known = (
            call.activity != activity.NOTABLE  # which is also what any unknown program is
            or is_a_well_known_program(call.program.partition("-")[0])  # `ssh-add` too
            or scope_of(call) is Scope.PROJECT
        )
    return not is_known and _values(failed).isdisjoint(_values(call))


def only_speaks_of(failed: Invocation, call: Invocation) -> bool:
    """Its prose may have all of the failed call's words, as a notice of the failure does."""
    return is_a_stranger(failed, call) and any(a.shape == "text" for a in call.arguments)


def _values(call: Invocation) -> set[str]:
    data = (
        a for a in call.arguments if a.shape not in ("", "flag", "number") and a.name != "action"
    )
    return {argument.digest or argument.value for argument in data}


def is_typo(wrong: str, right: str) -> bool:
    """`7zz`, `gtimeout` and `python3` are other programs, and `--json` is not `-j` misspelt."""
    wrong, right = wrong.lstrip("-"), right.lstrip("-")
    is_relative = unversioned(wrong) == unversioned(right) or right in (
        f"g{wrong}",
        wrong + wrong[-1:],
    )
    is_a_pun = len(wrong) == len(right) < 5 and sorted(wrong) != sorted(right)  # exa and eza
    longest = max(len(wrong), len(right))
    slips = 2 if longest >= 7 and wrong not in right and right not in wrong else 1
    return not (is_relative or is_a_pun) and longest > 2 and 0 < OSA.distance(wrong, right) <= slips


def words_in(text: str) -> set[str]:
    """With camelCase and snake_case taken apart."""
    return {word.lower() for word in _WORD.findall(text)}


def names_it(error: str, name: str) -> bool:
    """The error has the option's or the key's name as a word."""
    bare = re.escape(name.lstrip("-").rpartition(".")[2].removesuffix("[]"))
    return bool(bare and re.search(rf"(?<![a-z0-9_]){bare}(?![a-z0-9_])", error, re.IGNORECASE))


def calls_it_invalid(error: str, key: str) -> bool:
    """As "invalid replyTo" does, which is said of the key's value."""
    return bool(key) and bool(re.search(rf"(?i)\b(?:invalid|bad) \W?{re.escape(key)}\b", error))


def leading_words(call: Invocation) -> list[str]:
    lead = takewhile(
        lambda a: not a.name and a.shape == "word" and not a.digest, call.arguments[:4]
    )
    return [argument.value for argument in lead]


def shared_action(actions: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    """The words that all of them start with."""
    columns = takewhile(lambda words: len(set(words)) == 1, zip(*actions, strict=False))
    return tuple(words[0] for words in columns)


def added(before: Invocation, after: Invocation, *sorts: Sort) -> list[Trait]:
    """The traits that only `after` has. A cluster such as `-oE` counts as its letters."""
    new = [t for t in after.traits if t.sort in sorts and t not in before.traits]
    clusters = [t for t in new if _is_cluster(t, before)]
    spelt_out = {f"-{letter}" for t in new if t not in clusters and t.name[1:].isalpha() and len(t.name) > 2 and t.name[:1] == "-" for letter in t.name[1:]}  # fmt: skip
    return [t for t in new if t not in clusters and t.name not in spelt_out]


def set_up_for(failed: Invocation, call: Invocation, *sorts: Sort) -> Trait | None:
    """The one script or folder that only the later call was given, if it can be named."""
    new = added(failed, call, *sorts)
    path = new[0].name if len(new) == 1 else ""
    is_from_elsewhere = call.has(Trait(Sort.FOLDER)) and path[:1] not in "/~$"
    is_unfit = names_a_stage(path) or is_temporary(path) or is_from_elsewhere
    may_be_told = _PLAIN_PATH.fullmatch(path) and not is_unfit
    return new[0] if may_be_told else None


def as_run_in(folder: str, form: Form) -> Form:
    """No folder stands for the working directory."""
    place = Trait(Sort.FOLDER, folder)
    return replace(form, has=(*form.has, place)) if folder else replace(form, lacks=(place,))


def names_a_stage(text: str) -> bool:
    """What worked with production's settings, or an administrator's, is no general advice."""
    return "prod" in text.lower() or not _STAGES.isdisjoint(words_in(text))


def sourced_for(failed: Invocation, attempt: Attempt, call: Invocation) -> Remedy | None:
    """The one script that only the later call was given, with the command that reads it."""
    script = set_up_for(failed, call, Sort.SOURCED)
    folders = (c.folder for c in attempt.invocations if c.program in ("source", "."))
    if script is None or (any(folders) and script.name[0] not in "/~$"):
        return None
    exports = added(failed, call, Sort.EXPORTS_ALL)
    use = f"{'.' if call.has(Trait(Sort.BY_DOT)) else 'source'} {path_as_typed(script.name)}"
    if BY_XARGS in exports:
        use = f"export $(grep -v '^#' {path_as_typed(script.name)} | xargs)"
    elif exports:
        use = f"set -a; {use}; set +a"
    return Remedy(use, Form(call.program, call.action, (script, *exports)), call, attempt)


def is_local_path(remedy: Remedy) -> bool:
    """What it sources, or puts on PATH, is in this project."""
    paths = (t.name for t in remedy.form.has if t.sort in PUT_IT_ON_PATH)
    return any(path[0] not in "/~$" and ":" not in path for path in paths)


def _is_cluster(trait: Trait, other: Invocation) -> bool:
    name = trait.name
    if trait.sort is not Sort.OPTION or len(name) < 3 or name[0] != "-" or not name[1:].isalpha():
        return False
    # `find -name` has one option, and `grep -rnE` has three if `-rnP` went before it.
    rivals = (set(option[1:]) for option in other.named(Sort.OPTION) if option[1:].isalpha())
    return len(name) < 4 or any(len(set(name[1:]) - rival) == 1 for rival in rivals)


def scope_of(call: Invocation) -> Scope:
    """Of a claim about how this call behaves."""
    if call.is_tool:
        return Scope.HOST
    is_a_script = "." in call.name.replace(call.program, unversioned(call.program), 1)
    is_own = (
        is_a_script
        or call.program in _DEPEND_ON_A_PROJECT
        or any(map(is_local, call.named(Sort.SPELLING)))
    )
    return Scope.PROJECT if is_own else Scope.MACHINE


def is_local(command: str) -> bool:
    """It runs only in this project: by a relative path, or in the project's own environment."""
    first = command.lstrip('& "').replace("$HOME", "~").partition(" ")[0]
    is_relative = ("/" in first or "\\" in first) and first[0] not in "/~" and ":" not in first
    return is_relative or first in _RUN_A_PROJECTS_OWN or "venv" in first
