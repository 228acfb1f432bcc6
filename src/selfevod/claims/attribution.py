"""Whose fault an error is. One that a call only passes on says nothing of this machine.

`make` gives the errors of its own shell, `.venv/bin/python` those of one environment, and `ssh`
those of another machine, all in the same words.
"""

from selfevod.calls.command import program_name
from selfevod.calls.remote import runs_remotely
from selfevod.model.episode import Episode, Invocation, Sort
from selfevod.model.signal import Failure

_SHELLS_PROGRAMS = {"dash": ("sh", "dash"), "powershell": ("powershell", "pwsh")}


def may_be_remote(episode: Episode) -> bool:
    """Anywhere on its line, as an error that names no speaker may be blamed on the wrong command."""
    return any(runs_remotely(call.name) for call in (episode.failed, *episode.beside))


def is_from_another_shell(episode: Episode, shell: str) -> bool:
    """One that the call started, as `cmd /c` does."""
    failed = episode.failed
    return runs_remotely(failed.name) or failed.program in _SHELLS_PROGRAMS.get(shell, (shell,))


def was_typed(program: str, episode: Episode) -> bool:
    """On the line itself, and not in a script that the line ran."""
    line = (episode.failed, *episode.beside)
    is_in_sight = any(program in (call.program, *call.named(Sort.WRAPPER)) for call in line)
    return is_in_sight or not episode.failed.program  # a long line is not kept to its end


def is_passed_on(failure: Failure, failed: Invocation) -> bool:
    """From a program that it was given to run, as `grep` is in `find -exec grep`."""
    speaker = program_name(failure.error.partition(":")[0])
    is_its_own = speaker in (failed.program, *failed.action)
    return runs_remotely(failed.name) or (not is_its_own and speaker in failed.named(Sort.WORD))
