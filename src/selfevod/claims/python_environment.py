"""Facts about Python here: pip refuses, a module is lacking, it is old, or it needs a variable."""

from collections.abc import Sequence
from typing import Self

from msgspec.structs import replace

from selfevod.calls import activity
from selfevod.calls.command import names, unversioned
from selfevod.calls.keys import key_of
from selfevod.calls.written_out import argument_text, program_as_typed
from selfevod.claims.attribution import may_be_remote
from selfevod.claims.compare import (
    ACTIVATES,
    ELSEWHERE,
    added,
    has_a_passing_path,
    is_local,
    is_temporary,
    runs_it_as_a_module,
    sourced_for,
)
from selfevod.claims.fix import AT_ONCE, IF_IT_RECURS, Fit, Fix, Form, Need, Remedy, Silence
from selfevod.model.episode import ENVIRONMENT, Attempt, Episode, Invocation, Sort, Trait
from selfevod.model.signal import Failure, Scope
from selfevod.text.phrases import say

MANAGED, MODULE, ENCODING = "managed-environment", "module-missing", "text-encoding"
NO_USER, OLD, NO_PIP = "no-user-entry", "old-python", "no-pip"
_PYTHONS = ("python", "python3", "py")
_INSTALLERS = (Form("pip", ("install",)), Form("pip3", ("install",)), *(Form(p, ("pip",), (Trait(Sort.WORD, "install"),)) for p in _PYTHONS))  # fmt: skip
_ANY_INSTALLER = (*_INSTALLERS, Form("uv", ("pip",)), *(Form(p, ("install",)) for p in ("conda", "mamba", "apt", "apt-get")))  # fmt: skip
_NOT_INTO_THE_SYSTEM = tuple(
    Trait(Sort.OPTION, name) for name in ("--break-system-packages", "--target", "-t", "--prefix")
)
_UV = "uv"  # which refuses for want of an environment, whatever the system's pip would do
_RUNNERS = ("uv", "poetry", "conda", "pipenv")
_CONDAS = names("conda mamba micromamba")
_SEARCH_PATH = Trait(Sort.VARIABLE, "PYTHONPATH")
_MODULE_SESSIONS = 4
# Those that Python documents for each fault.
_VARIABLES = {
    ENCODING: {"PYTHONIOENCODING": "PYTHONIOENCODING=utf-8", "PYTHONUTF8": "PYTHONUTF8=1"},
    NO_USER: {"USER": "USER=<name>", "LOGNAME": "USER=<name>"},
}
_UTF8_MODE = (Trait(Sort.OPTION, "-X"), Trait(Sort.WORD, "utf8"))
_IN_AN_ENVIRONMENT = ("env/bin/", "env/Scripts/", "env\\Scripts\\")
_ANOTHER_PYTHON = (
    *(f"{folder}py" for folder in _IN_AN_ENVIRONMENT),
    *(f"{runner} run " for runner in _RUNNERS),
    *ACTIVATES,
)
_A_PROJECTS_OWN = names("src app lib utils tests scripts config main core models common tools")


class PythonEnvironment(Fix, frozen=True):
    name = "python-environment"

    fault: str
    what: str = ""  # the module, the encoding, or an installer other than pip
    comes_and_goes: bool = False  # as a module does, where sessions get different environments
    script: tuple[str, ...] = ()  # that ran once the module was installed, so it does import it
    is_installable: bool = False  # or it may be the project's own, and a stranger's in the index

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> Fix | Silence | None:
        failed = episode.failed
        if may_be_remote(episode):
            return None
        if failure.cause == MANAGED and failed.program == _UV:
            return cls(MANAGED, _UV)
        if failure.cause == MANAGED and unversioned(failed.program) in ("pip", *_PYTHONS):
            return cls(MANAGED, remedy=_other_installer(episode))
        if _lacks_pip(failure, failed) and (remedy := _by_uv(episode)):
            return cls(NO_PIP, remedy=remedy)
        if failure.cause == ENCODING and "encode" in failure.error:
            remedy = _with_variable(ENCODING, episode)
            # Addresses and headers have to be ASCII anywhere.
            may_be_the_code = failure.subject == "ascii" or failed.activity == activity.TEST
            is_shown = remedy or not may_be_the_code
            return cls(ENCODING, failure.subject, remedy=remedy) if is_shown else None
        if failure.cause == NO_USER and "getpwuid" in failure.error:
            return cls(NO_USER, remedy=_with_variable(NO_USER, episode))
        if failure.cause == OLD and _is_the_default_python(failed):
            return cls(OLD, remedy=_other_interpreter(episode))
        if failure.cause != MODULE or "No module named" not in failure.error:
            return None
        module = failure.subject
        if module in _A_PROJECTS_OWN or f"{module}." in failure.error:  # its package was found
            return None
        if not _is_the_default_python(failed):
            return None
        changes = (t for _, call in episode.working() for t in added(failed, call, *ENVIRONMENT))
        if any(trait.name in (_SEARCH_PATH.name, "PYTHONHOME") for trait in changes):
            return None  # it was there all along
        installed = any(_installs(call) for _, call in episode.working())
        as_a_module = (call for _, call in episode.working() if runs_it_as_a_module(failed, call))
        if not installed and any(map(_is_the_default_python, as_a_module)):
            return None  # it is the project's own
        remedy = None if installed else _other_interpreter(episode)
        script = _script_that_ran(episode) if installed else ()
        return cls(MODULE, module, script=script, remedy=remedy, was_repaired=installed)

    @property
    def key(self) -> str:
        return key_of("shell", self.fault, self.what)

    @property
    def subject(self) -> str:
        return (self.what or "pip") if self.fault in (MANAGED, NO_PIP) else "python"

    @property
    def fit(self) -> Fit:
        use = self.remedy.use if self.remedy else ""
        is_a_command = "/" in use or use.startswith((f"{_UV} ", "pipx"))
        taken = (use,) if is_a_command else ()
        if self.fault == ENCODING:
            return Fit(error_has=("encode",), line_lacks=(use or "PYTHONIOENCODING=utf-8",))
        if self.fault == MANAGED and not self.what:
            return Fit(error_lacks=("No virtual environment",), call_lacks=taken)
        if self.fault not in (MODULE, OLD):
            return Fit(call_lacks=taken)
        # An environment's pip may come earlier on a line whose Python is still the default one.
        fit = Fit(call_lacks=(*taken, *_IN_AN_ENVIRONMENT), line_lacks=_ANOTHER_PYTHON)
        of_the_module = replace(
            fit, error_has=("No module named",), error_lacks=(f"'{self.what}.",)
        )
        return of_the_module if self.fault == MODULE else fit

    @property
    def scope(self) -> Scope:
        is_local_remedy = self._activates or (self.remedy and is_local(self.remedy.use))
        is_own = self.fault == MODULE or is_local_remedy
        return Scope.PROJECT if is_own else Scope.MACHINE

    @property
    def _activates(self) -> bool:
        return self.remedy is not None and any(t.sort is Sort.SOURCED for t in self.remedy.form.has)

    @property
    def alone(self) -> Need:
        if self.fault == MODULE:  # two sessions are often one job that was left unfinished
            return Need(_MODULE_SESSIONS, fewer_after_a_repair=True)
        return IF_IT_RECURS if self.fault in (NO_USER, OLD) else AT_ONCE

    @property
    def failing(self) -> tuple[Form, ...]:
        if self.fault == MANAGED and self.what:
            return ()  # it works wherever there is an environment, as the sentence says
        if self.fault == MANAGED:
            lacks = (*ELSEWHERE, *_NOT_INTO_THE_SYSTEM, Trait(Sort.VARIABLE), Trait(Sort.HELP))
            return tuple(Form(f.program, f.action, f.has, lacks) for f in _INSTALLERS)
        if self.fault == NO_PIP:
            by_path = (Trait(Sort.SPELLING),)
            return (Form("pip", has=by_path), *(Form(p, ("pip",), by_path) for p in _PYTHONS))
        if self.fault != MODULE:
            return ()
        imports = (Trait(Sort.IMPORT, self.what),)
        # A script may answer `--help` before it imports anything.
        otherwise = (*ELSEWHERE, _SEARCH_PATH, Trait(Sort.HELP))
        scripts = (Form(p, self.script, (), otherwise) for p in _PYTHONS if self.script)
        return (*(Form(p, (), imports, ELSEWHERE) for p in _PYTHONS), *scripts)

    @property
    def repairs(self) -> tuple[Form, ...]:
        return _ANY_INSTALLER if self.fault == MODULE else ()

    def merged(self, earlier: Sequence[Self]) -> Self:
        return replace(self, is_installable=any(c.was_repaired for c in (self, *earlier)))

    def with_exceptions(self) -> Self:
        return replace(self, comes_and_goes=self.fault == MODULE)

    def say(self, language: str, day: str) -> str:
        if self.fault == MANAGED and self.what:
            return self.words(language, "no-environment")
        fault = "module-not-always" if self.comes_and_goes else self.fault
        is_unnamed = self.what == "charmap"  # Python's word for any of Windows' code pages
        fact = self.words(language, "code-page" if is_unnamed else fault, what=self.what)
        if self.remedy is None:
            is_a_guess = self.fault == MODULE and not self.is_installable
            return say(
                language, "fix.alone" if is_a_guess else f"{self.name}.{fault}-alone", fact=fact
            )
        phrase = {MANAGED: "use", NO_PIP: "use", MODULE: "run-with", OLD: "run-with"}.get(
            self.fault, "set"
        )
        if self.remedy.form.has == (Trait(Sort.SOURCED),):
            phrase = "in-conda"
        elif self._activates:
            phrase = "sourced"
        elif self.fault == MANAGED and "venv" in self.remedy.use:
            phrase = "in-a-venv"
        elif self.remedy.form.has == _UTF8_MODE:
            phrase = "run-with"
        elif self.remedy.use.startswith(("pipx", "uv tool")):  # what it installs cannot be imported
            phrase = "for-a-program"
        return self.with_remedy(language, fact, phrase)


def _is_the_default_python(call: Invocation) -> bool:
    """Not one of an environment, nor one that a program has brought along."""
    is_a_script = call.program.endswith(".py")
    is_the_systems = is_a_script or call.named(Sort.SPELLING) == ["/usr/bin/python3"]
    chosen = (t for t in ELSEWHERE if not (is_the_systems and t.sort is Sort.SPELLING))
    return (is_a_script or call.program in (*_PYTHONS, "pytest")) and not any(map(call.has, chosen))


def _lacks_pip(failure: Failure, failed: Invocation) -> bool:
    """As an environment that uv has made does."""
    is_the_projects = any(map(is_local, failed.named(Sort.SPELLING)))
    return is_the_projects and failure.cause == MODULE and failure.subject == "pip"


def _by_uv(episode: Episode) -> Remedy | None:
    for attempt, call in episode.working():
        if call.name.startswith("uv pip") and call.shares >= 50:
            return Remedy("uv pip", Form(_UV, ("pip",)), call, attempt, proven=True)
    return None


def _installs(call: Invocation) -> bool:
    words = [argument.value for argument in call.arguments if not argument.name]
    return activity.installs(words) and call.activity == activity.EVERYDAY


def _script_that_ran(episode: Episode) -> tuple[str, ...]:
    """After an install of a kind that would be known again in a later session."""
    failed, working = episode.failed, [call for _, call in episode.working()]
    is_known = any(form.matches(call) for form in _ANY_INSTALLER for call in working)
    has_run = is_known and any(call.name == failed.name for call in working)
    is_scratch = any(is_temporary(argument.value) for argument in failed.arguments[:1])
    return failed.action if has_run and failed.name.endswith(".py") and not is_scratch else ()


def _other_installer(episode: Episode) -> Remedy | None:
    """The same packages, put somewhere that takes them."""
    made_here = any("venv" in call.action for a in episode.following for call in a.invocations)
    for attempt, call in episode.working():
        if not (_installs(call) and call.shares >= 50):
            continue
        spelling = call.named(Sort.SPELLING)
        if call.program in ("uv", "pipx", "conda", "poetry"):
            return Remedy(call.name, Form(call.program, call.action), call, attempt, proven=True)
        if spelling and not is_temporary(spelling[0]):
            use = program_as_typed(call) + (" -m pip" if call.program in _PYTHONS else "")
            form = Form(call.program, call.action, (Trait(Sort.SPELLING),))
            # An environment that was made for one task may not be there for the next.
            is_usual = spelling[0].startswith((".venv", "venv", "~")) or not made_here
            return Remedy(use, form, call, attempt, proven=is_usual)
    return None


def _other_interpreter(episode: Episode) -> Remedy | None:
    """The same script, run by another Python."""
    failed = episode.failed
    script = next((a for a in failed.arguments if not a.name), None)
    for attempt, call in episode.working():
        if script not in call.arguments or script is None or call.shares < 80:
            continue
        spelling, sourced = call.named(Sort.SPELLING), call.named(Sort.SOURCED)
        if call.program in _RUNNERS and call.program != failed.program:
            if call.activity == activity.TEST != failed.activity:
                continue  # it is given to a linter, and not run
            lead = call.arguments[: call.arguments.index(script)]
            use = " ".join(
                [call.program, *(argument_text(a) for a in lead if a.name not in ("-c", "-m"))]
            )
            return Remedy(use, Form(call.program, ("run",)), call, attempt, proven=True)
        is_other = (spelling, call.program) != (failed.named(Sort.SPELLING), failed.program)
        if (
            unversioned(call.program) == unversioned(failed.program)
            and call.action == failed.action
            and is_other
            and not (sourced or has_a_passing_path(call))
        ):
            form = Form(call.program, has=tuple(Trait(Sort.SPELLING, path) for path in spelling))
            return Remedy(program_as_typed(call), form, call, attempt, proven=True)
        is_the_same = call.program in (*_PYTHONS, failed.program) and call.action == failed.action
        if is_the_same and sourced and (remedy := _in_an_environment(failed, attempt, call)):
            return remedy
    return None


def _in_an_environment(failed: Invocation, attempt: Attempt, call: Invocation) -> Remedy | None:
    """Conda's is only named, as how it can be activated depends on the shell."""
    for other in reversed(attempt.invocations[: attempt.invocations.index(call)]):
        words = other.named(Sort.WORD)
        if other.program in _CONDAS and len(words) == 2 and words[0] == "activate":
            form = Form(call.program, has=(Trait(Sort.SOURCED),))
            return Remedy(words[1], form, call, attempt, proven=True)
    script = sourced_for(failed, attempt, call)
    if script is None or not script.use.rstrip('"').endswith(ACTIVATES):
        return None
    return replace(script, form=replace(script.form, action=()), proven=True)


def _with_variable(fault: str, episode: Episode) -> Remedy | None:
    for attempt, call in episode.working():
        for variable in added(episode.failed, call, Sort.VARIABLE):
            if use := _VARIABLES[fault].get(variable.name):
                form = Form(call.program, has=(variable,))
                return Remedy(use, form, call, attempt, proven=True)
        if fault == ENCODING and all(map(call.has, _UTF8_MODE)):
            form = Form(call.program, has=_UTF8_MODE)
            return Remedy(f"{program_as_typed(call)} -X utf8", form, call, attempt, proven=True)
    return None
