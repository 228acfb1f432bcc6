import json
import sys

import psutil
import pytest

from tests.conftest import posix_only, wait_for
from tests.transcripts import entries, jsonl, missing, say, user
from tests.witness.loopback import RULE, UNCUED, exchange, model_status

ANSWER = [{"id": "M1", "kind": "correction", "lasting": True, "rule": RULE}]
ANSWER.append({"id": "M2", "kind": "none"})
ANSWERING = f"""
import sys
open("prompt.txt", "wb").write(sys.stdin.buffer.read())
print({json.dumps(ANSWER)!r})
"""
HANGING = """
import subprocess, sys
child = subprocess.Popen(["sleep", "600"])
open("child.txt", "w").write(str(child.pid))
child.wait()
"""


def scan_with(home, command, lines=""):
    home.configure(f"[model]\ncommand = {json.dumps(command)}\n{lines}")
    home.session(exchange(UNCUED))
    home.run("scan")


def python(source):
    return [sys.executable, "-S", "-c", source]


def test_a_command_takes_the_prompt_on_stdin(home):
    scan_with(home, python(ANSWERING))
    assert UNCUED in (home.state / "model" / "prompt.txt").read_text("utf-8")
    assert RULE in home.told()
    assert model_status(home)["tokens_today"] > 0


def test_a_command_can_take_the_prompt_as_an_argument(home):
    source = f"import sys; assert {UNCUED!r} in sys.argv[1]; print({json.dumps(ANSWER)!r})"
    scan_with(home, [*python(source), "{prompt}"])
    assert RULE in home.told()


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (python("raise SystemExit(3)"), "exited with 3"),
        (python("raise SystemExit('Error: not in a repository')"), "1: Error: not in a repository"),
        (python("print('hello')"), "malformed"),
        (["no-such-model-program"], "cannot be run"),
    ],
)
def test_a_commands_fault_shows_in_status(home, command, said):
    scan_with(home, command)
    assert said in model_status(home)["fault"]


@posix_only
def test_a_command_that_hangs_is_killed_with_its_children(home):
    scan_with(home, python(HANGING), "timeout_seconds = 2")
    assert "timed out" in model_status(home)["fault"]
    child = int((home.state / "model" / "child.txt").read_text())
    wait_for(lambda: not _is_running(child))


def _is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_sessions_of_a_command_that_is_an_agent_are_never_learned_from(home):
    scan_with(home, python(ANSWERING))
    before, folder = home.json("scan"), home.state / "model"
    prompt = (folder / "prompt.txt").read_text("utf-8")
    work = missing("rg", "grep", "total notes.txt")
    home.session([user(prompt), *work[1:], user("From now on, answer in JSON."), say("I will.")])
    (home.sessions / "in-its-folder.jsonl").write_bytes(jsonl(entries("x", work, 9, str(folder))))
    assert home.json("scan") == before
    assert (folder / "prompt.txt").read_text("utf-8") == prompt
