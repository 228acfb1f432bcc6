"""Runs a host or the owner's command for one prompt."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

from msgspec import Struct

from selfevod.calls.errors import is_complaint
from selfevod.calls.output import output_lines
from selfevod.config import Model
from selfevod.recall.hook import SILENCE
from selfevod.witness.answer import ANSWER_LIMIT, ModelError, quoted, timed_out


class Done(Struct):
    program: str
    code: int
    stdout: str
    stderr: str

    def checked(self) -> str:
        """What it printed, if it succeeded."""
        if self.code:
            raise self.fault(f"exited with {self.code}")
        return self.stdout

    def fault(self, what: str, said: str = "", was_spent: bool = False) -> ModelError:
        """With the program's own error."""
        lines = output_lines(self.stderr) or output_lines(self.stdout)
        said = said or next(filter(is_complaint, reversed(lines)), "".join(lines[-1:]))
        return ModelError(f"{self.program} {what}{quoted(said)}", was_spent=was_spent)


def search_path(model: Model) -> str:
    folders = [os.environ.get("PATH", os.defpath), *map(os.path.expanduser, model.path)]
    return os.pathsep.join(folders)


def run(command: list[str], stdin: str, model: Model, folder: Path) -> Done:
    """The command may be an agent. It runs in `folder`, whose sessions are never learned from."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    (program, *arguments), path = command, search_path(model)
    named = os.path.expanduser(program)
    found = shutil.which(named, path=path) or named
    if found.lower().endswith((".cmd", ".bat")) and not stdin:
        raise ModelError(
            f"{program} is a batch file, which would run parts of a prompt in an argument"
        )
    try:
        process = subprocess.Popen(
            [found, *arguments],
            cwd=folder,
            env=os.environ | {SILENCE: "1", "PATH": path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise ModelError(f"{program} cannot be run: {error.strerror}") from None
    with process:
        try:
            printed = process.communicate(stdin.encode(), timeout=model.timeout_seconds)
        except subprocess.TimeoutExpired:
            _kill_with_children(process)
            raise timed_out(model.timeout_seconds) from None
        except KeyboardInterrupt:  # in a session of its own, it does not get the Ctrl-C
            _kill_with_children(process)
            raise
    stdout, stderr = (text[:ANSWER_LIMIT].decode(errors="replace") for text in printed)
    return Done(program, process.returncode, stdout, stderr)


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    if hasattr(os, "killpg"):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
