"""Reading stores: what waits, what is skipped, and what is said about it."""

import json
import os
import sqlite3

import pytest
import zstandard

from selfevod.detectors import run
from selfevod.reading import backfill, lines, reader, recorder, workers
from selfevod.reading.tasks import CALL_LIMIT
from tests.daemon.support import HostDatabase, append, linux_only, query
from tests.transcripts import entries, jsonl, missing, say, sh, user

PYTHON, PIP = missing("python", "python3"), missing("pip", "pip3", "list")
ORDER = [user("From now on, always indent with tabs."), say("Understood, tabs from now on.")]


def openclaw_status(home):
    hosts = json.loads(home.spawn("status", "--json").stdout)["hosts"]
    return next(host for host in hosts if host["host"] == "openclaw")


def test_a_half_written_line_waits_and_is_not_counted_as_bad(home):
    path = home.session(PYTHON[:3])
    content = path.read_bytes()
    path.write_bytes(content[:-40])
    assert home.json("scan").items() >= {"calls": 1, "skipped_lines": 0}.items()
    append(path, content[-40:])
    assert home.json("scan").items() >= {"calls": 2, "skipped_lines": 0}.items()


def test_a_last_line_with_no_newline_is_read_and_later_lines_keep_their_numbers(home):
    path = home.session([*PYTHON, *ORDER])
    rows = path.read_bytes().splitlines(keepends=True)
    for count in (1, 6):
        path.write_bytes(b"".join(rows[:count]).rstrip())
        totals = home.json("scan")
    assert totals["calls"] == 2
    path.write_bytes(b"".join(rows))
    home.run("scan")
    assert query(home.state, "SELECT line FROM tasks ORDER BY 1") == [(2,), (8,)]


@pytest.mark.parametrize(
    "bad",
    [
        b"\xff\xfe\x00 not JSON",
        b"[1, 2]",
        b'{"type": "message"}',
        b'{"type": "message", "message": {"role": "assistant", "content": [7]}}',
        b"[" * 100_000,
        b'{"a": "' + b"x" * lines.LINE_LIMIT + b'"}',
    ],
    ids=["binary", "array", "no message", "wrong type", "too deep", "too long"],
)
def test_a_bad_line_is_counted_and_what_follows_it_is_learned(home, bad):
    path = home.session(ORDER)
    header, rest = path.read_bytes().split(b"\n", 1)
    path.write_bytes(b"\n".join([header, bad, rest]))
    assert home.json("scan")["skipped_lines"] == 1
    assert "indent with tabs" in home.told()


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b"[" * 100_000, "line 2 is nested about 1,000 levels deep"),
        (b'{"a": "' + b"x" * lines.LINE_LIMIT + b'"}', "line 2 is longer than 16 MiB"),
    ],
    ids=["too deep", "too long"],
)
def test_a_line_past_a_limit_is_named_with_the_limit(home, bad, cause):
    path = home.session(ORDER)
    header, rest = path.read_bytes().split(b"\n", 1)
    path.write_bytes(b"\n".join([header, bad, rest]))
    assert f"{path}: {cause}" in home.spawn("scan").stderr.decode()
    assert cause in openclaw_status(home)["past_limits"][0]


@pytest.mark.parametrize(("commands", "is_refused"), [(200, False), (201, True)])
def test_a_call_of_too_many_commands_is_counted_and_is_no_remedy(home, commands, is_refused):
    line = " && ".join(["python3 report.py", *["date"] * (commands - 1)])
    home.session([*missing("python", "python3", "report.py")[:2], sh(line), say("Done.")])
    scan = home.spawn("scan", "--json")
    assert json.loads(scan.stdout)["calls"] == 2
    assert ("more than 200 commands" in scan.stderr.decode()) is is_refused
    assert ("python3" in home.told()) is not is_refused


def test_a_task_past_the_call_limit_goes_on_as_another_and_loses_no_call(home):
    home.session([user("Look."), *[sh("date")] * (CALL_LIMIT + 1), *PYTHON[1:]])
    assert home.json("scan").items() >= {"tasks": 1, "calls": CALL_LIMIT + 3}.items()
    assert "python3" in home.told()


def test_a_rewrite_with_the_same_beginning_is_read_again_and_status_says_why(home):
    home.session([*ORDER, *PIP], day=1, name="same")
    home.run("scan")
    home.session([*ORDER, *PYTHON, *ORDER], day=1, name="same")
    home.run("scan")
    assert "python3" in home.told()
    assert openclaw_status(home)["resets"] == {"the file was rewritten": 1}


def test_a_damaged_archive_is_named_and_stops_nothing(home):
    home.session(PYTHON)
    (home.sessions / "a.jsonl.deleted.zst").write_bytes(b"no zstd frame")
    assert b"a.jsonl.deleted.zst: cannot be read" in home.spawn("scan").stderr
    assert "python3" in home.told()


def test_an_archive_that_was_still_being_written_is_read_whole_later(home):
    path = home.session(PYTHON)
    packed, archive = zstandard.compress(path.read_bytes()), home.sessions / "a.jsonl.zst"
    path.unlink()
    for content in (packed[:100], packed):
        archive.write_bytes(content)
        totals = home.json("scan")
    assert totals["calls"] == 2


@linux_only
def test_a_name_that_is_not_utf8_is_reported_and_stops_nothing(home):
    home.session(PYTHON)
    home.session(PIP).rename(home.sessions / os.fsdecode(b"caf\xe9.jsonl"))
    assert b"its name is not UTF-8" in home.spawn("scan").stderr
    assert "python3" in home.told()


def test_a_broken_detector_is_named_and_the_others_go_on(home, monkeypatch):
    monkeypatch.setattr(run, "DETECTORS", (lambda task, context: 1 / 0, *run.DETECTORS))
    home.session(PYTHON)
    home.run("scan")
    assert "python3" in home.told()
    assert "ZeroDivisionError" in openclaw_status(home)["blind"][0]


def test_a_task_that_cannot_be_recorded_is_named_and_the_next_is_learned(home, monkeypatch):
    monkeypatch.setattr(recorder, "_add_calls", lambda record, task: 1 / 0)
    home.session([*PYTHON, *ORDER])
    home.run("scan")
    assert "indent with tabs" in home.told()
    assert "the task at line 2 broke" in openclaw_status(home)["blind"][0]


def test_a_database_is_read_and_left_as_it_was(home, database):
    database.create_tables().add("a", entries("a", PYTHON))
    database.close()
    before = database.path.read_bytes()
    assert home.json("scan")["calls"] == 2
    assert database.path.read_bytes() == before


def test_a_trim_in_the_middle_of_a_task_counts_nothing_twice(home, database):
    rows = entries("a", [*PYTHON, *PIP])
    database.create_tables().add("a", rows)
    before = home.json("scan")
    database.rewrite("a", [rows[0], *rows[2:]])
    assert home.json("scan") == before
    assert home.lesson("python3")["occurrences"] == 1


def test_a_trim_does_not_take_from_a_correction_the_task_that_it_was_about(home, database):
    rows = entries("a", [*PYTHON, user("No, that's wrong. Use uv."), say("You're right, sorry.")])
    database.create_tables().add("a", rows)
    home.run("scan")
    corrections = "SELECT body FROM signals WHERE kind = 'correction'"
    (before,) = query(home.state, corrections)
    database.rewrite("a", [rows[0], *rows[-2:]])
    home.run("scan")
    assert query(home.state, corrections) == [before]


def test_a_database_of_an_unknown_shape_is_called_blind(home, database):
    database.connection.execute("CREATE TABLE transcript_rows (body)")
    home.run("scan")
    assert "this format is not known" in openclaw_status(home)["blind"][0]


@pytest.fixture
def in_parallel(home, monkeypatch):
    monkeypatch.setattr(backfill, "PARALLEL_FROM", 1)
    monkeypatch.setattr(backfill, "_CHUNK_STORES", 2)
    monkeypatch.setattr(backfill, "_cores", lambda: 2)
    for _ in range(7):
        path = home.session([*PYTHON, *PIP])
    path.with_suffix(".jsonl.bak").write_bytes(path.read_bytes())


@pytest.mark.usefixtures("in_parallel")
def test_workers_count_what_one_process_counts(home):
    assert home.json("scan").items() >= {"sessions": 7, "tasks": 14, "calls": 28}.items()
    assert home.lesson("python3")["occurrences"] == 7


@pytest.mark.usefixtures("in_parallel")
def test_workers_share_one_database(home, database):
    database.create_tables()
    for name in "abcde":
        database.add(name, entries(name, PYTHON))
    database.close()
    assert home.json("scan")["sessions"] == 7 + 5
    assert openclaw_status(home)["unread"] == 0


@pytest.mark.usefixtures("in_parallel")
def test_a_killed_worker_is_reported_and_the_next_scan_goes_on(home, monkeypatch):
    start = workers._start

    def start_and_kill():
        (process := start()).kill()
        return process

    with monkeypatch.context() as patch:
        patch.setattr(workers, "_start", start_and_kill)
        with pytest.raises(OSError, match="a reading process was killed"):
            home.run("scan")
    assert home.json("scan")["calls"] == 28


def test_a_failed_commit_moves_no_cursor(home, monkeypatch):
    monkeypatch.setattr(reader, "BATCH_BYTES", 500)
    home.run("scan")
    home.session([*PYTHON, *PIP])
    refusal = "SELECT RAISE(ABORT, 'no')"
    query(home.state, f"CREATE TRIGGER fail BEFORE INSERT ON signals BEGIN {refusal}; END")
    with pytest.raises(sqlite3.Error):
        home.run("scan")
    assert query(home.state, "SELECT * FROM cursors") == []
    query(home.state, "DROP TRIGGER fail")
    assert home.json("scan")["calls"] == 4


def test_only_the_last_few_tasks_are_read_again_after_a_restart(home, monkeypatch):
    chat = [user("Hello."), say("Hello.")] * 200
    path = home.session(chat, day=1, name="long")
    home.run("scan")
    append(path, jsonl(entries("long", [*chat, *PYTHON], 1)[401:]))
    starts, from_position = [], lines.from_position
    monkeypatch.setattr(
        lines, "from_position", lambda file, at: starts.append(at) or from_position(file, at)
    )
    assert home.json("scan")["calls"] == 2
    assert min(starts) > 0.95 * path.stat().st_size


def closed_database(home):
    database = HostDatabase(home.path).create_tables()
    database.add("one", entries("one", PYTHON))
    database.close()
    return database.path


@pytest.mark.parametrize("is_named", [False, True])
def test_reading_a_closed_database_leaves_nothing_beside_it(home, is_named):
    path = closed_database(home)
    path = path.rename(path.with_name("copy.db")) if is_named else path
    before = home.files(path.parent)
    assert home.json("scan", *[path] * is_named)["calls"] == 2
    assert home.files(path.parent) == before


@pytest.mark.parametrize("stays_open", [False, True])
def test_a_host_that_opens_its_database_during_a_read_loses_nothing(home, monkeypatch, stays_open):
    closed_database(home)
    hosts, tables_in = [], reader.tables_in

    def while_the_host_writes(connection):
        tables = tables_in(connection)
        if not hosts:
            hosts.append(HostDatabase(home.path))
            for day in range(1, 30):
                hosts[0].add(f"later-{day}", entries(f"later-{day}", PIP, day))
            if not stays_open:
                hosts[0].close()
        return tables

    monkeypatch.setattr(reader, "tables_in", while_the_host_writes)
    assert home.json("scan").items() >= {"calls": 60, "skipped_lines": 0}.items()
    assert openclaw_status(home)["blind"] == []
    hosts[0].close()
