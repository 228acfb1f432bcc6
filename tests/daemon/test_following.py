"""The daemon's passes, while the world changes under it."""

import errno
import os
import shutil
import time

import psutil
import pytest
from watchdog.observers.api import BaseObserver

from selfevod.app.learner import Learner
from selfevod.daemon import follower, instance, loop, watch
from selfevod.hosts import databases
from selfevod.reading import reader
from tests.conftest import posix_only, wait_for
from tests.daemon.support import append, faults, learns, linux_only, query
from tests.transcripts import entries, jsonl, missing, say, user

PYTHON, PIP = missing("python", "python3"), missing("pip", "pip3", "list")


@pytest.fixture(autouse=True)
def _no_sweep_by_the_clock(monkeypatch):
    """What a test waits for has to be noticed, and not just swept up in the end."""
    monkeypatch.setattr(follower, "_SWEEP_SECONDS", (600, 600))


def test_it_waits_for_a_host_to_appear(home, daemon):
    daemon.run_once()
    assert not (home.path / ".openclaw").exists()
    home.session(PYTHON)
    learns(home, daemon, "python3")


def test_a_workspace_that_appears_late_gets_the_skills(home, daemon):
    home.session(PYTHON)
    home.workspace.rmdir()
    daemon.run_once()
    assert not home.workspace.exists()
    home.workspace.mkdir()
    learns(home, daemon, "python3")


def test_a_new_agent_is_followed(home, daemon):
    home.session(PIP)
    daemon.run_once()
    home.sessions = home.path / ".openclaw/agents/work/sessions"
    home.workspace = home.path / ".openclaw/workspace-work"
    home.session(PYTHON)
    learns(home, daemon, "python3")


def test_a_writer_that_never_closes_is_followed_with_no_events(home, daemon, monkeypatch):
    monkeypatch.setattr(follower.Watcher, "note", lambda *_: None)
    with home.session([], day=1, name="open").open("ab", buffering=0) as file:
        daemon.run_once()
        file.write(jsonl(entries("open", PYTHON, 1)[1:]))
        learns(home, daemon, "python3")


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda path: path.rename(f"{path}.old")])
def test_a_folder_that_is_made_again_is_still_followed(home, daemon, remove):
    home.session(PIP)
    daemon.run_once()
    remove(home.sessions)
    home.session(PYTHON)
    learns(home, daemon, "python3")
    home.session(missing("node", "nodejs", "app.js"))
    learns(home, daemon, "nodejs")


def test_with_no_watches_left_it_polls(home, daemon, monkeypatch):
    def exhausted(*_, **__):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(BaseObserver, "schedule", exhausted)
    home.session(PIP)
    daemon.run_once()
    home.session(PYTHON)
    learns(home, daemon, "python3")
    assert not faults(home)


def test_a_half_made_database_is_harmless(home, daemon, database):
    daemon.run_once()
    database.connection.execute("CREATE TABLE schema_meta (version)")
    daemon.run_once()
    assert home.json("scan")["sessions"] == 0
    assert not faults(home)
    database.create_tables().add("a", entries("a", PYTHON))
    learns(home, daemon, "python3")


def test_a_locked_database_stops_no_other_store_and_is_read_later(
    home, daemon, database, monkeypatch
):
    monkeypatch.setattr(databases, "_BUSY_SECONDS", 0.01)
    database.create_tables("DELETE").add("a", entries("a", PYTHON))
    database.connection.execute("BEGIN EXCLUSIVE")
    home.session(PIP)
    learns(home, daemon, "pip3")
    assert b"database is locked" in home.spawn("status").stdout
    database.connection.execute("ROLLBACK")
    learns(home, daemon, "python3")


def test_a_half_saved_host_config_is_reported_and_loses_nothing(home, daemon):
    home.session(PIP)
    daemon.run_once()
    config = home.path / ".openclaw/openclaw.json"
    config.write_text("{agents: {")
    home.session(PYTHON)
    wait_for(lambda: daemon.run_once() or "JSON5" in faults(home))
    assert "pip3" in home.told()
    config.write_text("{agents: {}}")
    learns(home, daemon, "python3")
    wait_for(lambda: daemon.run_once() or not faults(home))  # the next sweep clears it


@posix_only
def test_a_named_pipe_among_the_transcripts_is_never_opened(home, daemon):
    home.session(PIP)
    daemon.run_once()
    os.mkfifo(home.sessions / "pipe.jsonl")
    home.session(PYTHON)
    learns(home, daemon, "python3")


@pytest.mark.parametrize("jump", [-400 * 86_400, 400 * 86_400])
def test_a_clock_jump_changes_nothing(home, daemon, monkeypatch, jump):
    path = home.session(PIP, day=1, name="same")
    daemon.run_once()
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + jump)
    home.session([*PIP, *PYTHON], day=1, name="same")
    os.utime(path, (time.time(),) * 2)
    learns(home, daemon, "python3")
    assert "pip3" in home.told()
    assert abs(instance.seconds_since_beat(home.state)) < instance.STUCK_SECONDS


def test_turning_rules_off_while_it_runs_stops_their_writing(home, daemon):
    home.session(PYTHON)
    daemon.run_once()
    home.configure("[rules]\nenabled = false\n")
    for _ in range(3):
        home.session(PYTHON)
    wait_for(lambda: daemon.run_once() or home.lesson("python3")["occurrences"] == 4)
    assert not (home.workspace / "AGENTS.md").exists()
    home.configure("")
    daemon.run_once()
    assert "python3" in (home.workspace / "AGENTS.md").read_text()


def test_a_bad_config_leaves_the_old_one_in_force_and_says_so(home, daemon):
    home.configure('language = "zh"\n')
    daemon.run_once()
    home.configure('langauge = "en"\n')
    home.session(PYTHON)
    learns(home, daemon, "何时使用")
    assert "the old settings stay in force" in faults(home)
    assert "unknown setting langauge" in home.run("logs")
    home.configure("")
    learns(home, daemon, "When to use")
    assert not faults(home)


def test_a_fault_in_one_project_stops_no_other(home, daemon, monkeypatch):
    home.session(PIP)
    broken, survey = str(home.workspace), Learner.survey
    monkeypatch.setattr(
        Learner, "survey", lambda self, path: 1 / 0 if path == broken else survey(self, path)
    )
    home.sessions = home.path / ".openclaw/agents/work/sessions"
    home.workspace = home.path / ".openclaw/workspace-work"
    home.session(PYTHON)
    learns(home, daemon, "python3")
    assert "ZeroDivisionError" in faults(home)


def test_an_edit_that_lands_during_a_pass_is_seen_by_the_next(home, daemon, monkeypatch):
    home.session(PYTHON)
    sync = Learner.sync

    def sync_then_edit(learner, paths):
        synced = sync(learner, paths)
        shutil.rmtree(home.skills()[0].parent)
        return synced

    with monkeypatch.context() as patch:
        patch.setattr(Learner, "sync", sync_then_edit)
        daemon.run_once()
    index = (home.state / "recall.index").read_bytes()
    daemon.run_once()
    assert b"python3" in index
    assert b"python3" not in (home.state / "recall.index").read_bytes()


def test_a_ledger_that_is_deleted_under_it_is_made_again(home, daemon):
    home.session(PIP)
    daemon.run_once()
    for path in home.state.glob("ledger.sqlite*"):
        path.unlink()
    home.session(PYTHON)
    learns(home, daemon, "python3")
    assert query(home.state, "SELECT count(*) FROM tasks") == [(2,)]


def test_an_idle_pass_opens_no_transcript_not_even_an_unparsable_one(home, daemon, monkeypatch):
    home.session(PYTHON)
    (home.sessions / "broken.jsonl").write_bytes(b"not JSON\n" * 9)
    monkeypatch.setattr(follower, "_SWEEP_SECONDS", (0, 0))
    for _ in range(3):  # it takes a second look at what it has written
        daemon.run_once()
    used = []
    monkeypatch.setattr(reader.Reader, "read", lambda *given: used.append(given) or ())
    monkeypatch.setattr(Learner, "survey", lambda *given: used.append(given))
    for _ in range(3):
        daemon.run_once()
    assert used == []


@linux_only
def test_an_appended_line_costs_only_its_own_bytes(home, daemon):
    rows = entries("big", [user("Hello."), say("x" * 500_000)] * 12 + PIP + PYTHON)
    path = home.session([], name="big")
    path.write_bytes(jsonl(rows[:-6]))
    learns(home, daemon, "pip3")
    before = psutil.Process().io_counters().read_chars
    append(path, jsonl(rows[-6:]))
    daemon.run_once()
    assert psutil.Process().io_counters().read_chars - before < 400_000
    assert "python3" in home.told()


@linux_only
def test_it_looks_less_often_when_all_is_quiet_and_every_folder_is_watched(
    home, daemon, monkeypatch
):
    pauses = []
    monkeypatch.setattr(daemon._wake, "wait", pauses.append)
    home.session(PYTHON)
    learns(home, daemon, "python3")
    daemon._rest()
    monkeypatch.setattr(loop, "_QUIET_AFTER_SECONDS", 0)
    daemon._rest()
    monkeypatch.setattr(watch.Watcher, "is_complete", False)
    daemon._rest()
    assert pauses == [1, 3, 1]
