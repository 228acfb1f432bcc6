"""Old evidence goes, and what is told, decided or written by someone stays."""

import contextlib
import json
import shutil

import pytest

from selfevod.app.learner import Learner
from selfevod.app.proof.holdout import read_deliveries
from selfevod.daemon.loop import Daemon
from selfevod.ledger import pruning
from selfevod.recall import deliveries
from selfevod.skillgen import forgetting, housekeeping, written
from tests.app.proof.histories import CHAT, MISTAKE, RIGHT_AT_ONCE, fails, shown, works
from tests.daemon.support import query
from tests.lessons.test_routes import statement
from tests.transcripts import entries, jsonl, missing, say, user

DAYS = 5
ORDER = [user("From now on, always answer in metric units."), say("Got it, I will.")]
ONE_OFF = [*works("ls in"), user("No, that's wrong. The other folder."), say("Sorry.")]
BROKEN = fails("tidectl sync", "tidectl: error: the harbour table is corrupt")
QUIET = [CHAT] * (DAYS + 1)


@pytest.fixture(autouse=True)
def short_memory(monkeypatch):
    monkeypatch.setattr(forgetting, "DAYS", DAYS)
    monkeypatch.setattr(forgetting, "SLACK_TASKS", 1)


def live(home, *sessions):
    """The first scan forgets, and the second writes what follows from that."""
    paths = [home.session(steps) for steps in sessions]
    home.run("scan")
    home.run("scan")
    return paths


def rows(home, table):
    return query(home.state, f"SELECT count(*) FROM {table}")[0][0]


def what_is_told(home):
    return {x["id"]: (x["state"], x["told"], x["rule"]) for x in home.json("list")}


def entries_text(home):
    return b"".join(home.files(home.workspace / ".learnings").values()).decode()


def test_the_ledger_and_the_entries_level_off(home):
    home.configure("[upkeep]\nstale_days = 1\narchive_days = 1\n[retirement]\nidle_days = 5\n")
    sizes = []
    for year in "abcd":
        broken = fails(f"tide{year} sync", f"tide{year}: error: the harbour table is corrupt")
        one_off = [*works("ls in"), user(f"No, that's wrong. Folder {year * 3}."), say("Sorry.")]
        for path in live(home, one_off, broken, broken, CHAT, CHAT):
            path.unlink()
        assert f"Folder {year * 3}" in home.files()[next(archives(home))].decode()
        tables = [rows(home, name) for name in ("tasks", "calls", "uses", "signals", "names")]
        (record,) = written.load_all(home.state)
        sizes.append(
            [*tables, rows(home, "cursors"), len(record.pieces), entries_text(home).count("## [")]
        )
    assert sizes[1] == sizes[2] == sizes[3]
    assert "tided" in entries_text(home)
    assert "tidec" not in entries_text(home)


def archives(home):
    return (path for path in home.files() if path.parent.name == "archive")


def test_a_busy_project_is_bounded_by_its_tasks(home, monkeypatch):
    monkeypatch.setattr(forgetting, "DAYS", 730)
    monkeypatch.setattr(forgetting, "TASKS", 20)
    live(home, *[works("date") * 10] * 6)
    assert rows(home, "tasks") == 20 + 4  # and one of each earlier day, by which lessons age


def test_what_is_told_keeps_its_id_its_words_and_its_evidence(home, monkeypatch):
    monkeypatch.setattr(forgetting, "DAYS", 730)
    routes = statement("harbour", "2026-04"), statement("mill", "2026-05")
    for path in live(home, ORDER, MISTAKE, MISTAKE, MISTAKE, *routes, *[works("date") * 3] * 9):
        path.unlink()
    before, text, tasks = what_is_told(home), home.told(), rows(home, "tasks")
    assert [state for state, _, _ in before.values()] == ["live"] * 3
    monkeypatch.setattr(forgetting, "DAYS", DAYS)
    live(home, CHAT, CHAT, CHAT)
    assert rows(home, "tasks") < tasks
    assert (what_is_told(home), home.told()) == (before, text)
    assert shown(home)["evidence"][0]["source"].endswith("session-2.jsonl")


def test_a_fix_that_is_followed_stays_alive_after_its_failure_has_aged_out(home):
    home.configure("[retirement]\nidle_days = 12\n")
    live(home, MISTAKE, BROKEN, *[CHAT] * 7, RIGHT_AT_ONCE + CHAT, *[CHAT] * 11)
    assert "python3" in home.told()
    assert query(home.state, "SELECT count(*) FROM signals WHERE kind = 'failure'") == [(1,)]
    live(home, CHAT)
    assert "python3" not in home.told()


def test_a_lesson_that_recurs_for_ever_keeps_its_first_and_latest_sightings(home):
    live(home, *[MISTAKE] * 80)
    lesson = home.lesson("command-not-found.python ")
    assert (lesson["state"], lesson["occurrences"]) == ("live", 65)
    assert lesson["id"].startswith("LSN-20260602-")


def test_a_lesson_that_would_lose_its_rule_keeps_all_of_its_evidence(home, monkeypatch):
    monkeypatch.setattr(forgetting, "_FIRST", 1)
    monkeypatch.setattr(forgetting, "_LATEST", 1)
    live(home, *[MISTAKE] * 4, BROKEN, *QUIET)
    lesson = home.lesson("command-not-found.python ")
    assert (bool(lesson["rule"]), lesson["occurrences"]) == (True, 4)
    assert rows(home, "signals") == 4


def test_transcripts_that_are_read_again_or_copied_count_once(home):
    paths = live(home, ORDER, MISTAKE, MISTAKE, *[BROKEN + CHAT] * 2, *QUIET, *QUIET)
    before = home.json("list"), home.json("scan"), entries_text(home)
    assert not home.lessons("tidectl")
    for path in paths:
        shutil.copy(path, path.with_name(f"copy-{path.name}"))
    live(home)
    assert (home.json("list"), home.json("scan"), entries_text(home).replace("copy-", "")) == before


def test_an_old_order_in_a_transcript_that_turns_up_late_is_learned(home):
    live(home, *QUIET, *QUIET)
    home.session(ORDER, day=-100)
    live(home)
    assert "metric units" in home.told()


def test_a_rejection_outlives_the_evidence_around_it(home):
    live(home, statement("harbour", "2026-04"), statement("mill", "2026-05"))
    rejected = home.lesson("sendbill")["id"]
    home.run("reject", rejected)
    live(home, *QUIET, *QUIET)
    live(home, statement("quay", "2026-06"), statement("dock", "2026-07"))
    assert "sendbill" not in home.told()
    assert home.json("show", rejected)["state"] == "rejected"


def test_what_was_skipped_stays_skipped(home):
    old = home.session(ORDER + CHAT)
    home.run("scan", "--from-now")
    live(home, *QUIET, *QUIET)
    shutil.copy(old, old.with_name("copy.jsonl"))
    live(home)
    assert "metric" not in home.told()


def test_an_order_that_was_rewound_does_not_return_with_a_copy_from_before(home):
    path = home.session([])
    branches = [row | {"parentId": "root"} for row in entries("one", [*ORDER, *CHAT])]
    path.write_bytes(jsonl(branches))
    live(home, *QUIET, *QUIET)
    path.with_name("copy.jsonl").write_bytes(jsonl(branches[:3]))
    live(home)
    assert not home.lessons("metric")


def test_what_people_wrote_or_edited_stays(home):
    live(home, BROKEN, BROKEN)
    errors = home.workspace / ".learnings" / "ERRORS.md"
    errors.write_text(
        errors.read_text("utf-8").replace("### Error", "Ask Ana.\n\n### Error"), "utf-8"
    )
    theirs = errors.parent / "archive" / "2020-01.md"
    theirs.parent.mkdir()
    theirs.write_text("## [ERR-20200101-001] tides\n\n**Status**: resolved\n")
    before = home.files(errors.parent), what_is_told(home)
    live(home, *QUIET, *QUIET)
    assert (home.files(errors.parent), what_is_told(home)) == before


def test_a_failure_that_another_project_builds_on_is_kept(home):
    absent = fails("jq . tides.json", "/bin/bash: line 1: jq: command not found", 127)
    home.session(absent)
    other = home.path / ".openclaw" / "agents" / "other" / "sessions"
    other.mkdir(parents=True)
    (other / "a.jsonl").write_bytes(jsonl(entries("a", absent, 3, str(home.path / "shop"))))
    live(home)
    (before,) = (x for x in home.json("list") if x["state"] == "live")
    live(home, *QUIET, *QUIET)
    assert [x for x in home.json("list") if x["state"] == "live"] == [before]


@pytest.mark.parametrize(
    ("module", "step"), [(pruning, "drop_names"), (pruning, "give_space_back"), (housekeeping, "withdraw_from_archive")]
)  # fmt: skip
def test_a_scan_that_is_stopped_part_way_is_finished_by_the_next(home, monkeypatch, module, step):
    def stopped(*arguments):
        real(*arguments)
        raise SystemExit(9)

    home.configure("[upkeep]\nstale_days = 1\narchive_days = 1\n")
    live(home, ONE_OFF, MISTAKE, CHAT, CHAT, CHAT)
    assert next(archives(home))
    real = getattr(module, step)
    with monkeypatch.context() as patch:
        patch.setattr(module, step, stopped)
        with pytest.raises(AssertionError):
            live(home, CHAT, CHAT)
    live(home)
    (lesson,), (record,) = home.json("list"), written.load_all(home.state)
    assert {id_ for piece in record.pieces for id_ in piece.lessons} == {lesson["id"]}
    assert (list(archives(home)), rows(home, "names")) == ([], 1)


def test_the_daemon_forgets_too(home):
    for steps in (BROKEN, BROKEN, *QUIET):
        home.session(steps)
    with contextlib.closing(Daemon(Learner.open(), echo=False)) as daemon:
        daemon.run_once()
        assert "tidectl" in entries_text(home)
        daemon.run_once()
    assert "tidectl" not in entries_text(home)
    assert rows(home, "signals") == 0


def test_the_file_shrinks(home):
    def size():
        query(home.state, "PRAGMA wal_checkpoint(TRUNCATE)")
        return (home.state / "ledger.sqlite").stat().st_size

    live(home, works("date") * 800)
    before = size()
    live(home, *[CHAT * 15] * len(QUIET))
    assert size() < before / 2


def test_a_long_log_keeps_its_latest_whole_lines(home, monkeypatch):
    monkeypatch.setattr(housekeeping, "LOG_BYTES", dict.fromkeys(housekeeping.LOG_BYTES, 2000))
    home.state.mkdir()
    for number in range(50):
        deliveries.Session(str(home.state), "codex", "a").record([f"LSN-{number}"], [], "result")
    live(home, *(missing(f"tide{letter}", f"tide{letter}3") for letter in "abcdefghijkl"))
    for log in (deliveries.LOG, written.JOURNAL):
        raw = (home.state / log).read_bytes()
        assert 0 < len(raw) <= 1000
        assert all(json.loads(line) for line in raw.strip().splitlines())
    assert "LSN-49" in read_deliveries(home.state)
