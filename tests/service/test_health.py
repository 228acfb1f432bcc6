"""What `status` and `doctor` say, and that the commands which `doctor` prints do mend."""

import json
import os
import subprocess
import time

import pytest
from click.testing import CliRunner

from selfevod.cli.app import selfevod
from tests.conftest import SELFEVOD, posix_only
from tests.daemon.support import append, write_claude_session
from tests.hosts import stores
from tests.transcripts import missing, say, sh, user

PYTHON = missing("python", "python3")
ENTRY = "## [LRN-20260601-001] correction\n**Status**: pending\n\n### Summary\n{}\n\n---\n"


def report(command):
    result = CliRunner().invoke(selfevod, [command, "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


def finding(words):
    return next((found for found in report("doctor") if words in found["fault"]), None)


def assert_its_command_mends(words):
    path = os.pathsep.join([os.path.dirname(SELFEVOD), os.environ["PATH"]])
    subprocess.run(finding(words)["mend"], shell=True, check=True, env=os.environ | {"PATH": path})
    assert finding(words) is None


def test_status_gives_each_hosts_last_event_lag_and_lines_not_understood(home):
    path = home.session(PYTHON)
    append(path, b'garbage\n{"type": "hologram"}\n')
    home.run("scan")
    home.session(PYTHON)
    os.utime(home.sessions / "session-2.jsonl", (1e9, 1e9))
    (host,) = (host for host in report("status")["hosts"] if host["transcripts"])
    assert host["last_event"].startswith("2026-06-02")
    assert (host["unread"], host["skipped_lines"], host["unknown_lines"]) == (1, 1, 1)
    assert host["lag_seconds"] > 86_400


def test_status_and_doctor_create_nothing(home):
    assert report("status")["running"] is False
    assert str(home.path / ".openclaw") in finding("No transcripts found")["fault"]
    assert list(home.path.iterdir()) == []


def test_an_excluded_hosts_unknown_format_is_no_problem(home):
    home.session([]).write_text('{"kind": "turn"}\n' * 5)
    home.run("scan")
    assert "upgrade selfevod" in finding("blind")["mend"]
    home.configure('exclude = ["openclaw"]\n')
    assert report("status")["problems"] == []


def test_a_held_fix_is_pointed_to_review(home):
    denied = sh("apt install jq", "E: Could not open lock file (13: Permission denied)", 100)
    home.session([PYTHON[0], denied, sh("sudo apt install jq", "done"), PYTHON[-1]])
    home.session([PYTHON[0], denied, sh("sudo apt install jq", "done"), PYTHON[-1]])
    home.run("scan")
    assert finding("wait for your approval")["mend"] == "selfevod review"


@posix_only
def test_a_missing_workspace_is_mended(home):
    home.session(PYTHON)
    home.workspace.rmdir()
    home.run("scan")
    assert_its_command_mends("does not exist")


@posix_only
@pytest.mark.parametrize("words", ["is not connected", "no longer mention selfevod"])
def test_a_missing_hook_is_mended(home, words):
    write_claude_session(home.path / ".claude", str(home.path / "app"))
    if "mention" in words:
        home.run("connect", "claude-code")
        (home.path / ".claude/settings.json").write_text("{}")
    assert_its_command_mends(words)


@posix_only
def test_a_skill_that_its_host_does_not_load_is_mended(home):
    (repository := home.path / "my app").mkdir()
    (repository / ".git").mkdir()
    steps = [user("Ship the site."), sh("./ship.sh --to /srv/site", "ok"), say("Shipped.")]
    for day in range(3):
        stores.claude_code(home.path / ".claude", f"s{day}", steps, day, repository)
    home.run("scan")
    assert_its_command_mends("is not loaded by Claude Code")


@posix_only
def test_ignored_entries_that_git_still_tracks_are_mended(home):
    home.session(PYTHON)
    home.run("scan")
    for command in (["init", "-q"], ["add", ".learnings"]):
        subprocess.run(["git", *command], cwd=home.workspace, check=True)
    (home.workspace / ".gitignore").write_text(".learnings/\n")
    assert_its_command_mends("git still tracks it")


def test_entries_that_share_an_id_are_located(home):
    home.session([])
    (home.workspace / ".learnings").mkdir()
    text = ENTRY.format("Use tabs.") + ENTRY.format("Deploy on Mondays.")
    (home.workspace / ".learnings/LEARNINGS.md").write_text(text)
    assert "LEARNINGS.md:1, LEARNINGS.md:8" in finding("is the id of 2 entries")["fault"]


def test_status_names_a_projects_unreadable_entries_and_goes_on(home):
    home.session(missing("python", "python3"))
    home.run("scan")
    (home.workspace / ".learnings" / "ERRORS.md").mkdir()
    problems = json.loads(home.spawn("status", "--json").stdout)["problems"]
    assert any("ERRORS.md" in problem for problem in problems)


def test_codexs_approval_is_not_taken_to_outlast_a_change_of_its_hooks(home, hook):
    home.run("connect", "codex")
    hooks = home.path / ".codex/hooks.json"
    events = ("session_start", "user_prompt_submit", "post_tool_use")
    keys = (json.dumps(f"{hooks}:{event}:0:0") for event in events)
    approvals = (f'[hooks.state.{key}]\ntrusted_hash = "sha256:0"\n' for key in keys)
    hooks.with_name("config.toml").write_text("".join(approvals))
    hook({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(home.path)}, "codex")
    assert finding("Codex") is None
    hooks.write_text(hooks.read_text().replace("hook codex", "hook  codex"))
    os.utime(hooks, (time.time() + 2,) * 2)  # past any coarse clock of the disk
    assert "approve" in finding("Codex has not called the hook since")["mend"]
