"""`run`, `start`, `stop`, `restart` and `status`, as real processes."""

import json
import os
import signal
import subprocess

import psutil
import pytest

from selfevod.daemon import instance
from selfevod.service import process
from tests.conftest import SELFEVOD, posix_only, wait_for
from tests.daemon.support import SLOW, pid_of_daemon, running
from tests.transcripts import missing

pytestmark = posix_only


@pytest.fixture(autouse=True)
def _leave_no_daemon(home):
    yield
    process.stop(home.state)


def processes_of(home):
    return [
        found.pid
        for found in psutil.process_iter(["cmdline"])
        if "--detach" in (found.info["cmdline"] or ()) and home_of(found) == str(home.state)
    ]


def home_of(found):
    try:
        return found.environ().get("SELFEVOD_HOME")
    except psutil.Error:
        return None


def test_nohup_outlives_its_shell_and_start_works_after_a_kill(home):
    script = 'nohup "$0" run >/dev/null 2>&1 & echo $!'
    shell = subprocess.run(["sh", "-c", script, SELFEVOD], stdout=subprocess.PIPE, check=True)
    pid = int(shell.stdout)
    wait_for(lambda: pid_of_daemon(home) == pid)
    os.kill(pid, signal.SIGHUP)
    home.session(missing("python", "python3"))
    wait_for(lambda: "python3" in home.told())
    assert home.spawn("status").returncode == 0
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not instance.is_running(home.state))
    assert home.spawn("status").returncode == 3
    assert home.run("start").startswith("Started")
    assert home.json("status")["pid"] not in (pid, None)


def test_restart_replaces_the_daemon_and_stop_ends_it(home):
    home.run("start")
    first = pid_of_daemon(home)
    assert home.run("start") == f"Running already (pid {first}).\n"
    home.run("restart")
    assert pid_of_daemon(home) != first
    assert [home.run("stop"), home.run("stop")] == ["Stopped.\n", "It was not running.\n"]
    events = [json.loads(line)["event"] for line in home.run("logs").splitlines()]
    assert events == ["started", "stopped"] * 2
    wait_for(lambda: not processes_of(home))


def test_many_starts_at_once_give_one_daemon(home):
    count = 20 if SLOW else 5
    starts = [subprocess.Popen([SELFEVOD, "start"], stdout=subprocess.PIPE) for _ in range(count)]
    said = sorted(start.communicate()[0].split()[0] for start in starts)
    assert said == [b"Running"] * (count - 1) + [b"Started"]
    wait_for(lambda: processes_of(home) == [pid_of_daemon(home)])
    assert psutil.Process(pid_of_daemon(home)).children() == []


def test_a_second_run_is_refused_and_leaves_the_first_alone(home):
    with running(home) as first:
        second = home.spawn("run")
        assert second.returncode == 2
        assert b"running already" in second.stderr
        assert pid_of_daemon(home) == first.pid


def test_a_daemon_that_hangs_shows_as_stuck_and_can_be_stopped(home, monkeypatch):
    monkeypatch.setattr(process, "_STOP_SECONDS", 0.5)
    with running(home) as daemon:
        daemon.send_signal(signal.SIGSTOP)
        os.utime(home.state / instance.PULSE, (1, 1))
        done = home.spawn("status")
        assert done.returncode == 1
        assert b"stuck" in done.stdout
        home.run("stop")
        assert daemon.wait() == -signal.SIGKILL


def test_start_names_a_bad_config_and_starts_nothing(home):
    home.configure("policy = 3\n")
    done = home.spawn("start")
    assert done.returncode == 2
    assert b"config.toml: policy" in done.stderr
    assert not instance.is_running(home.state)


def test_a_relative_host_folder_still_holds_after_detaching(home, monkeypatch):
    home.session(missing("python", "python3"))
    monkeypatch.setenv("OPENCLAW_STATE_DIR", ".openclaw")
    home.run("start")
    wait_for(lambda: "python3" in home.told())
