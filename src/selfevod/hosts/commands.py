"""Runs a host's own command, or git, and turns its faults into a message."""

import os
import re
import shlex
import shutil
import subprocess

from selfevod.errors import UserError
from selfevod.messages import msg
from selfevod.text.redact import redact

_SECONDS = 300
_QUOTED = 600  # characters of what a failed command said


def command_line(words: list[str], on_windows: bool = os.name == "nt") -> str:
    """On Windows it may go to Git Bash, which drops backslashes, or to cmd, which knows no '."""
    if not on_windows:
        return shlex.join(words)
    forward = (word.replace("\\", "/") for word in words)
    return " ".join(word if re.fullmatch(r"[\w./:=-]+", word) else f'"{word}"' for word in forward)


def find(program: str) -> str:
    path = shutil.which(program)
    if not path:
        raise UserError(
            msg(
                "The {program} command is not on PATH. Install it, or add it to PATH.",
                program=program,
            )
        )
    return path


def run(command: list[str]) -> str:
    """The command's stdout."""
    shown = redact(command_line(command))
    try:
        done = subprocess.run(
            [find(command[0]), *command[1:]],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise UserError(
            msg("`{shown}` did not finish in {seconds} s.", shown=shown, seconds=_SECONDS)
        ) from None
    if done.returncode:
        said = redact((done.stderr or done.stdout).decode(errors="replace").strip())
        raise UserError(msg("`{shown}` failed:\n{said}", shown=shown, said=said[-_QUOTED:]))
    return done.stdout.decode(errors="replace")
