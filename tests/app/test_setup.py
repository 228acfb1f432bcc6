"""One command from nothing to delivering, and two to leave."""

import json
import os
import subprocess
import sys

import pytest

from selfevod.daemon import instance
from selfevod.service import process
from tests.conftest import SELFEVOD, posix_only
from tests.connect.test_connect import THEIRS, install_openclaw, outside_state, plant
from tests.hosts import stores
from tests.recall.test_hook import ORDER, event
from tests.transcripts import missing

pytestmark = posix_only


@pytest.fixture(autouse=True)
def machine(home, monkeypatch):
    """All five hosts, a history, and no service manager on the PATH."""
    install_openclaw(home, monkeypatch)
    for host in THEIRS:
        plant(home, host)
    for _ in range(3):
        home.session(missing("python", "python3"))
    (home.workspace / "AGENTS.md").write_text("# Mine\n")
    stores.claude_code(home.path / ".claude", "one", ORDER)
    yield
    process.stop(home.state)


def connected(home):
    status = json.loads(home.spawn("status", "--json").stdout)
    return [host["host"] for host in status["hosts"] if host["connected"]]


def at_a_terminal(answer):
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    done = subprocess.run([SELFEVOD, "setup"], stdin=terminal, capture_output=True, timeout=120)
    for descriptor in (keyboard, terminal):
        os.close(descriptor)
    return done


def test_a_dry_run_shows_the_lessons_and_every_step_and_changes_nothing(home):
    before = outside_state(home)
    said = " ".join(home.run("setup", "--dry-run").split())
    for words in ("use `python3`", "finance key", "workspace/AGENTS.md", ".codex/hooks.json"):
        assert words in said
    assert outside_state(home) == before
    assert not home.state.exists()


def test_it_delivers_can_be_run_again_and_leaves_without_a_trace(home, hook):
    before = outside_state(home)
    done = home.spawn("setup", "--yes")
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith(b"selfevod service uninstall\n  selfevod purge --all\n")
    assert len(connected(home)) == 5
    assert instance.is_running(home.state)
    assert "finance key" in hook(event("SessionStart", stores.CWD))
    set_up = outside_state(home)
    assert home.spawn("setup", "--yes").stdout.count(b"keep Hermes connected") == 1
    assert outside_state(home) == set_up
    assert home.spawn("service", "uninstall").returncode == 0
    assert home.spawn("purge", "--all", "--yes").returncode == 0
    assert outside_state(home) == before
    assert not home.state.exists()


def test_it_offers_a_model_with_its_cost_and_never_turns_one_on(home):
    said = " ".join(home.spawn("setup", "--yes").stdout.decode().split())
    for words in ("selfevod model --use openclaw", "tokens a day", "Sent, with secrets masked"):
        assert words in said
    assert json.loads(home.spawn("status", "--json").stdout)["model"] is None


def test_it_learns_what_a_scan_would(home):
    home.spawn("setup", "--yes")
    by_setup = home.lessons()
    home.spawn("purge", "--all", "--yes")
    home.run("scan")
    assert len(by_setup) == 2
    assert home.lessons() == by_setup


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for systemd")
def test_it_installs_the_service_where_there_is_a_manager(home):
    manager = home.path / "bin" / "systemctl"
    manager.write_text(f'#!/bin/sh\necho "$@" >> {home.path}/asked\n')
    manager.chmod(0o755)
    assert home.spawn("setup", "--yes").returncode == 0
    assert "enable --now selfevod.service" in (home.path / "asked").read_text()
    assert not instance.is_running(home.state)
    assert b"selfevod service uninstall" in home.spawn("purge", "--all", "--yes").stdout.replace(
        b"\n ", b""
    )


@pytest.mark.parametrize(("answer", "hosts"), [(b"y\n", 5), (b"n\n", 0)])
def test_it_asks_once(home, answer, hosts):
    done = at_a_terminal(answer)
    assert (done.returncode, done.stdout.count(b"Go ahead?")) == (0, 1)
    assert len(connected(home)) == hosts


def test_with_nobody_to_ask_it_changes_nothing(home):
    done = home.spawn("setup")
    assert (done.returncode, b"Pass --yes" in done.stderr) == (2, True)
    assert not home.state.exists()


def test_one_hosts_fault_is_named_and_does_not_stop_the_rest(home):
    (home.path / THEIRS["codex"][0]).write_text("{broken")
    home.configure('exclude = ["hermes"]')
    done = home.spawn("setup", "--yes")
    assert (done.returncode, b"Codex was not connected" in done.stderr) == (1, True)
    assert sorted(connected(home)) == ["claude-code", "copilot", "openclaw"]


def test_with_no_host_it_says_where_it_looked(home, monkeypatch):
    (bare := home.path / "bare").mkdir()
    monkeypatch.setenv("HOME", str(bare))
    done = home.spawn("setup", "--yes")
    assert (done.returncode, str(bare / ".claude") in done.stderr.decode()) == (0, True)
    assert list(bare.iterdir()) == []
