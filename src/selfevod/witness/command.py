"""Gives one prompt to a command on its stdin."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

from selfevod.config import Model
from selfevod.recall.hook import SILENCE
from selfevod.witness.answer import ANSWER_LIMIT, Answer, ModelError, timed_out


def ask(model: Model, prompt: str, folder: Path) -> Answer:
    """The command may be an agent. It runs in `folder`, whose sessions are never learned from."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    program, *arguments = model.command
    try:
        process = subprocess.Popen(
            [os.path.expanduser(program), *arguments],
            cwd=folder,
            env=os.environ | {SILENCE: "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError as error:
        raise ModelError(f"{program} cannot be run: {error.strerror}") from None
    with process:
        try:
            printed, _ = process.communicate(prompt.encode(), timeout=model.timeout_seconds)
        except subprocess.TimeoutExpired:
            _kill_with_children(process)
            raise timed_out(model.timeout_seconds) from None
        except KeyboardInterrupt:  # in a session of its own, it does not get the Ctrl-C
            _kill_with_children(process)
            raise
    if process.returncode:
        raise ModelError(f"{program} exited with {process.returncode}")
    return Answer(printed[:ANSWER_LIMIT].decode(errors="replace"))


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    if hasattr(os, "killpg"):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
