"""OpenClaw's copy of the calls that Codex makes for it reads as its own calls do."""

import json
import shlex
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfevod.hosts.openclaw import calls
from tests.transcripts import entries, jsonl, missing, say, sh, user

SESSIONS = [
    missing("python", "python3"),
    [
        user("Find the order numbers."),
        sh("grep -oP '[0-9]+' orders.txt", "grep: invalid option -- P", 2),
        sh("grep -oE '[0-9]+' orders.txt", "17"),
        sh("grep -n TODO orders.txt", code=1),
        say("There is one."),
    ],
]


def mirrored(row, workspace):
    """Codex's shell is in front of a command, and a result has no details."""
    message = row.get("message", {})
    if message.get("stopReason") == "toolUse":
        (call,) = message["content"]
        command = shlex.join(["/bin/bash", "-lc", call["arguments"]["command"]])
        call.update(name="bash", arguments={"command": command, "cwd": str(workspace)})
    elif message.get("role") == "toolResult":
        code, text = message.pop("details")["exitCode"], message["content"][0]["text"]
        text = silent("failed" if code else "completed", code) if text == "(no output)" else text
        content = [{"type": "toolResult", "content": text, "text": text}]
        message.update(toolName="bash", isError=bool(code), content=content)
    return row


def silent(status, code):
    return json.dumps({"status": status, "exitCode": code, "durationMs": 3}, indent=2)


def learned(home):
    home.run("scan")
    lessons = home.json("list", "--all")
    return sorted((lesson["key"], lesson["summary"], lesson["state"]) for lesson in lessons)


def test_the_same_sessions_give_the_same_lessons(home):
    paths = [home.session(steps) for steps in SESSIONS]
    bare = learned(home)
    assert [state for _, _, state in bare] == ["live", "live"]
    for folder in (home.state, home.workspace):
        shutil.rmtree(folder)
    home.workspace.mkdir()
    for day, (path, steps) in enumerate(zip(paths, SESSIONS, strict=True), 1):
        rows = entries(path.stem, steps, day, str(home.workspace))
        path.write_bytes(jsonl(mirrored(row, home.workspace) for row in rows))
    assert learned(home) == bare


@pytest.mark.parametrize(
    ("printed", "typed"),
    [
        # The first three are from Codex's app-server.
        ("/bin/bash -lc 'python stats.py --week 12'", "python stats.py --week 12"),
        ("/bin/bash -lc \"grep -n 'zz' a.txt\"", "grep -n 'zz' a.txt"),
        (
            r"""/bin/bash -lc "echo \"it's "'$HOME" `date +%Y` '"\\n"'! | grep -P '"'x\\d'"""
            + '\nfalse"',
            r"""echo "it's $HOME" `date +%Y` \n! | grep -P 'x\d'""" + "\nfalse",
        ),
        ("/opt/homebrew/bin/zsh -c pwd", "pwd"),
        (r""""C:\\Program Files\\PowerShell\\7\\pwsh.exe" -NoProfile -Command 'dir a'""", "dir a"),
    ],
)
def test_codexs_shell_comes_off_a_command(printed, typed):
    call = calls.neutral("bash", {"command": printed, "cwd": "/work/app/blog"})
    assert call == ("shell", {"command": typed, "workdir": "/work/app/blog"})


@given(st.text("ab '\"\\$`\n中", min_size=1))
def test_any_script_comes_back_whole(script):
    printed = shlex.join(["/bin/sh", "-c", script])
    assert calls.neutral("bash", {"command": printed})[1] == {"command": script}


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("exec", "/bin/bash -lc 'nvm use'"),
        ("bash", "bash -lc 'nvm use'"),
        ("bash", "/bin/bash -lc 'nvm use' && npm test"),
        ("bash", "/usr/bin/python3 -c 'print(1)'"),
    ],
)
def test_a_shell_that_the_agent_called_stays(tool, command):
    assert calls.neutral(tool, {"command": command})[1] == {"command": command}


@pytest.mark.parametrize(
    ("status", "code", "outcome"),
    [("failed", 130, "failed"), ("declined", None, "refused"), ("completed", 0, "ok")],
)
def test_a_silent_command_has_its_status_and_no_output(status, code, outcome):
    result = {"isError": outcome != "ok", "content": silent(status, code)}
    assert calls.read_result("bash", result) == (outcome, "", code, "")


def test_a_patch_names_its_file():
    changes = [{"path": "/work/app/a.py", "kind": {"type": "update"}, "diff": "+b = 1"}]
    tool, args = calls.neutral("apply_patch", {"changes": changes})
    assert (tool, args["path"]) == ("edit", "/work/app/a.py")
    assert "+b = 1" in args["text"]
