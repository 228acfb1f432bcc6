"""Whose fault an error is. One that a call only passes on says nothing of this machine.

`make` gives the errors of its own shell, `.venv/bin/python` those of one environment, and `ssh`
those of another machine, all in the same words.
"""

import re

from selfevod.calls.command import program_name, unversioned
from selfevod.calls.remote import runs_remotely
from selfevod.model.episode import Episode, Invocation, Sort
from selfevod.model.signal import Failure

# What follows a script's name in bash, in its translations, in dash and in zsh.
_AT_A_LINE = r":(?: (?:line|[行列第]) \d| ?\d{1,9}: )"
_FROM_A_CHILD = re.compile(
    rf"^(?!\S*\b(?<!\.)(?:ba|z|da)?sh:|\(eval\):)\S+{_AT_A_LINE}|\bspawn \S+ ENOENT"
)
_VOICES = {
    "bash": ("bash: ",),
    "zsh": ("zsh:", "(eval):"),
    "dash": (": not found",),
    "powershell": ("cmdlet", "CategoryInfo"),
    "cmd": ("internal or external", "部或外部命令"),
}
_SHELLS_PROGRAMS = {"dash": ("sh", "dash"), "powershell": ("powershell", "pwsh")}


def voices_other_than(shell: str) -> tuple[str, ...]:
    """What shows the line of an error to be another shell's. Each host picks its own."""
    return tuple(voice for other, voices in _VOICES.items() if other != shell for voice in voices)


def may_be_remote(episode: Episode) -> bool:
    """It ran elsewhere, or a command beside it may have run the same program there."""
    failed = episode.failed
    others = (call for call in episode.beside if runs_remotely(call.name))
    return runs_remotely(failed.name) or any(_may_run(failed.program, call) for call in others)


def _may_run(program: str, runner: Invocation) -> bool:
    is_named = unversioned(program) in map(unversioned, runner.named(Sort.WORD))
    return is_named or any(argument.shape in ("text", "input") for argument in runner.arguments)


def is_from_another_shell(episode: Episode, shell: str) -> bool:
    """One that the line started, as `cmd /c` does."""
    programs = _SHELLS_PROGRAMS.get(shell, (shell,))
    return any(call.program in programs for call in (episode.failed, *episode.beside))


def is_missed_by_another(failure: Failure, episode: Episode) -> bool:
    """The line has the missing program, but a script, or another machine, was looking for it."""
    failed = episode.failed
    copies_to_another = failed.program == "rsync" and any(":" in a.value for a in failed.arguments)
    is_beside_a_remote = not runs_remotely(failed.name) and may_be_remote(episode)
    return copies_to_another or is_beside_a_remote or bool(_FROM_A_CHILD.search(failure.error))


def is_said_by(script: str, error: str) -> bool:
    return bool(re.search(re.escape(script) + _AT_A_LINE, error))


def was_typed(program: str, episode: Episode) -> bool:
    """On the line itself, and not in a script that the line ran."""
    line = (episode.failed, *episode.beside)
    is_in_sight = any(program in (call.program, *call.named(Sort.WRAPPER)) for call in line)
    return is_in_sight or not episode.failed.program  # a long line is not kept to its end


def is_passed_on(failure: Failure, failed: Invocation) -> bool:
    """From a program that it was given to run, as `grep` is in `find -exec grep`."""
    if runs_remotely(failed.name):
        return failure.subject not in failed.action
    speaker = program_name(failure.error.replace("：", ":").partition(":")[0])
    return speaker not in (failed.program, *failed.action) and speaker in failed.named(Sort.WORD)
