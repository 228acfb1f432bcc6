"""A real daemon, under the limits and accidents of a real machine."""

import json
import os
import shutil
import subprocess
import sys

import psutil

from tests.conftest import SELFEVOD, wait_for
from tests.daemon.support import (
    append,
    faults,
    linux_only,
    obey_permissions,
    pid_of_daemon,
    query,
    running,
)
from tests.transcripts import entries, jsonl, missing, say, sh, user

pytestmark = linux_only

PYTHON, PIP = missing("python", "python3"), missing("pip", "pip3", "list")


def calls_stored(home):
    return query(home.state, "SELECT count(*) FROM calls")[0][0]


def limit_file_size(daemon, size):
    """As a full disk does, it fails every write past `size` bytes. None lifts the limit."""
    process = psutil.Process(daemon.pid)
    _, hard = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (size or hard, hard))


def test_kills_in_the_middle_of_a_file_store_nothing_twice_and_reset_no_count(home):
    rows = entries("one", PYTHON * 3)
    path = home.session([], name="one")
    for end, calls in ((4, 1), (13, 4), (len(rows), 6)):
        path.write_bytes(jsonl(rows[:end]))
        with running(home):
            wait_for(lambda: calls_stored(home) == calls)  # noqa: B023
        if calls == 4:
            assert b"2 of 3" in home.spawn("status").stdout
    assert home.json("scan").items() >= {"tasks": 3, "calls": 6, "lessons": 1}.items()
    assert (home.workspace / "AGENTS.md").read_text().count("\n- ") == 1
    assert (home.workspace / ".learnings/HEALS.md").read_text().count("## [HEAL-") == 1


def test_scans_beside_the_daemon_count_once(home):
    with running(home):
        scans = []
        for _ in range(3):
            home.session(PYTHON)
            scans.append(subprocess.Popen([SELFEVOD, "scan"], stdout=subprocess.DEVNULL))
        assert [scan.wait() for scan in scans] == [0, 0, 0]
        assert not faults(home)
    assert home.lesson("python3")["occurrences"] == 3
    assert (home.workspace / ".learnings/HEALS.md").read_text().count("## [HEAL-") == 1


def test_it_says_when_it_cannot_write_at_all_and_goes_on_when_it_can(home):
    home.session(PIP)
    with running(home) as daemon:
        wait_for(lambda: "pip3" in home.told())
        limit_file_size(daemon, 400)
        home.session(PYTHON)
        wait_for(lambda: "learning is stuck" in faults(home))
        assert home.spawn("status").returncode == 1
        limit_file_size(daemon, None)
        wait_for(lambda: "python3" in home.told() and not faults(home))
    assert calls_stored(home) == 4


def test_more_faults_than_a_full_disk_has_room_for_leave_a_pulse_that_can_be_read(home):
    home.session(PIP)
    with running(home) as daemon:
        wait_for(lambda: "pip3" in home.told())
        limit_file_size(daemon, 400)
        (home.state / "config.toml").write_text(f"{'unknown' * 100} = 1\n")  # a long fault
        home.session(PYTHON)
        wait_for(lambda: "learning is stuck" in faults(home))
        assert pid_of_daemon(home) == daemon.pid
        assert home.spawn("stop").returncode == 0


def test_a_read_only_workspace_is_reported_and_written_once_it_can_be(home):
    home.session(PYTHON)
    home.workspace.chmod(0o500)
    with running(home, preexec_fn=obey_permissions):
        wait_for(lambda: "Permission denied" in faults(home))
        assert b"chmod" in home.spawn("doctor", preexec_fn=obey_permissions).stdout
        home.workspace.chmod(0o700)
        wait_for(lambda: "python3" in home.told() and not faults(home))


def test_three_thousand_folders_need_few_descriptors(home):
    projects = home.path / ".claude" / "projects"
    for number in range(3000):
        (projects / f"project-{number}").mkdir(parents=True)
        (projects / f"project-{number}" / "a.jsonl").write_text('{"type": "summary"}\n')

    def limit_descriptors():
        psutil.Process().rlimit(psutil.RLIMIT_NOFILE, (256, 256))

    with running(home, preexec_fn=limit_descriptors) as daemon:
        wait_for(lambda: query(home.state, "SELECT count(*) FROM cursors") == [(3000,)])
        home.session(PYTHON)
        wait_for(lambda: "python3" in home.told())
        assert psutil.Process(daemon.pid).num_fds() < 32


def test_a_burst_of_ten_thousand_events_starts_no_process_and_takes_little_memory(home):
    task = [user("Look."), *[sh("cat notes.txt", "x" * 500)] * 4, say("Done.")]
    rows = entries("burst", task * 1000)
    path = home.session([], day=0, name="burst")
    with running(home) as daemon:
        process = psutil.Process(daemon.pid)
        before = process.memory_info().rss
        for row in rows[1:]:
            append(path, jsonl([row]))
        wait_for(lambda: calls_stored(home) == 4000)
        assert process.memory_info().rss - before < 30e6
        assert process.children() == []


def test_workers_end_when_their_scan_is_killed(home):
    for _ in range(8):
        home.session([user("Hello."), say("x" * 4_000_000)])
    with_workers = "from selfevod.reading import backfill; backfill._cores = lambda: 2"
    program = f"{with_workers}; from selfevod.__main__ import main; main()"
    with subprocess.Popen([sys.executable, "-c", program, "scan"]) as scan:
        workers = wait_for(psutil.Process(scan.pid).children)
        scan.kill()
    wait_for(lambda: all(map(has_ended, workers)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_stops_when_its_own_folder_is_removed_as_nothing_could_stop_it_later(home):
    with running(home, stderr=subprocess.PIPE) as daemon:
        wait_for((home.state / "recall.index").exists)
        shutil.rmtree(home.state, ignore_errors=True)
        assert b"was removed" in daemon.communicate(timeout=30)[1]
        assert daemon.returncode == 1


def test_an_unknown_format_makes_status_exit_1(home):
    home.session([]).write_text('{"kind": "turn", "v": 9}\n' * 5)
    with running(home):
        wait_for(lambda: query(home.state, "SELECT 1 FROM cursors"))
        done = home.spawn("status", "--json")
    assert done.returncode == 1
    assert "not in a format" in json.loads(done.stdout)["problems"][0]


def test_no_secret_reaches_the_log_and_nothing_of_ours_is_readable_by_others(home):
    secret = "ghp_" + "a1B2" * 9
    home.session(missing("python", "python3", f"report.py --token {secret}"))
    with running(home, umask=0):
        wait_for(lambda: "session summary" in home.run("logs"))
        own = [home.state, *home.state.rglob("*")]
        assert [path for path in own if os.stat(path).st_mode & 0o077 and path.is_file()] == []
        assert home.state.stat().st_mode & 0o077 == 0
    assert not any(secret.encode() in content for content in home.files(home.state).values())


def test_with_no_settings_it_does_not_load_their_checker(home):
    home.session(PYTHON)
    with running(home) as daemon:
        wait_for(lambda: "python3" in home.told())

        def libraries():
            return " ".join(part.path for part in psutil.Process(daemon.pid).memory_maps())

        assert "pydantic" not in libraries()
        home.configure('policy = "eager"')
        wait_for(lambda: "pydantic" in libraries())
