"""Merging, marking stale and archiving."""

import subprocess
import sys

import pytest

from selfevod.config import Upkeep
from selfevod.learnings import upkeep
from selfevod.learnings.dates import calendar_age
from selfevod.learnings.folder import Folder
from selfevod.learnings.parser import parse
from tests.learnings.samples import days_ago, entry, write
from tests.transcripts import missing, say, sh, user

KEY = {"Pattern-Key": "net.timeout"}


def actions(home, *options):
    return [(row["action"], row["id"]) for row in home.json("learnings", "tidy", *options)]


@pytest.mark.parametrize(
    ("status", "priority", "days", "metadata", "action"),
    [
        ("resolved", "high", 30, {}, None),
        ("resolved", "high", 31, {}, "archive"),
        ("wont_fix", "low", 31, {}, "archive"),
        ("promoted", "low", 31, {}, "archive"),
        ("resolved", "high", 200, {"Resolved": days_ago(5)}, None),
        ("pending", "low", 60, {}, None),
        ("pending", "low", 61, {}, "stale"),
        ("pending", "low", 200, {"Last-Seen": days_ago(5)}, None),
        ("pending", "medium", 200, {}, None),
        ("in_progress", "low", 200, {}, None),
        ("active", "low", 200, {}, None),
        ("stale", "low", 200, {"Stale-Since": days_ago(30)}, None),
        ("stale", "low", 200, {"Stale-Since": days_ago(31)}, "archive"),
        ("stale", "low", 90, {}, None),
        ("stale", "low", 91, {}, "archive"),
    ],
)
def test_the_30_60_and_90_day_rules(home, learnings, status, priority, days, metadata, action):
    text = entry("ERR-001", "x", status, priority, days_ago(days), metadata=metadata)
    path = write(learnings, "ERRORS.md", text)
    expected = [(action, "ERR-001")] if action else []
    assert actions(home, "--dry-run") == expected
    assert path.read_bytes() == text.encode()
    assert actions(home) == expected
    assert actions(home) == []


def test_an_archived_entry_moves_whole_to_its_month_in_that_files_encoding(home, learnings):
    closed = entry("ERR-001", "潮汐", "resolved", logged="2025-03-09").encode("gbk")
    path = write(learnings, "ERRORS.md", "# Errors\n\n", closed, entry("ERR-002"), "_footer_")
    home.run("learnings", "tidy")
    assert path.read_text() == f"# Errors\n\n{entry('ERR-002')}_footer_"
    assert closed.decode("gbk").strip() in (learnings / "archive" / "2025-03.md").read_text("utf-8")


def test_an_entry_in_a_read_only_file_is_not_copied_to_the_archive(home, learnings):
    write(learnings, "ERRORS.md", entry("ERR-001", "x", "resolved", logged="2025-03-09")).chmod(
        0o444
    )
    assert b"read-only" in home.spawn("learnings", "tidy", "--dir", learnings).stderr
    assert not (learnings / "archive").exists()


def test_equal_pattern_keys_merge(home, learnings):
    write(
        learnings,
        "ERRORS.md",
        entry("ERR-001", priority="low", logged=days_ago(5), metadata=KEY),
        entry("ERR-002", "Maps", logged=days_ago(9), metadata=KEY | {"Recurrence-Count": 2}),
        entry("ERR-003", "Fares", priority="critical", logged=days_ago(1), metadata=KEY),
    )
    assert actions(home) == [("merge", "ERR-002"), ("merge", "ERR-003")]
    (kept,) = Folder(learnings).entries()
    assert (kept.count, kept.see_also, kept.priority) == (4, ["ERR-002", "ERR-003"], "critical")
    assert (kept.value("first_seen"), kept.value("last_seen")) == (days_ago(9), days_ago(1))
    assert {e.summary for e in Folder(learnings).entries(archived=True)} == {"Maps", "Fares"}


def test_similar_summaries_and_unclassified_keys_are_only_pointed_out(home, learnings):
    unclassified = {"Pattern-Key": "runtime.error"}
    text = entry("ERR-001", "Caching map tiles made loading faster", metadata=unclassified)
    text += entry("ERR-002", "Caching map tiles made loading slower", metadata=unclassified)
    path = write(learnings, "ERRORS.md", text)
    assert "compare ERR-002 with ERR-001" in home.run("learnings", "tidy")
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("copies", "status", "days", "reasons"),
    [
        (50, "pending", 90, []),
        (51, "pending", 1, ["ERRORS.md has 51 pending entries"]),
        (51, "resolved", 1, ["ERRORS.md has 51 closed entries"]),
        (1, "pending", 91, ["1 pending entries are over 90 days old"]),
    ],
)
def test_the_triggers(copies, status, days, reasons):
    entries = parse(entry(status=status, logged=days_ago(days)).encode() * copies, "ERRORS.md")
    assert upkeep.reasons_to_tidy(entries, calendar_age(days_ago(0)), Upkeep()) == reasons


def test_a_scan_tidies_other_peoples_entries_only_by_the_setting_and_a_trigger(home, learnings):
    closed = entry("ERR-001", status="resolved", logged=days_ago(40))
    neglected = entry("ERR-002", "Maps", priority="low", logged=days_ago(91))

    def statuses_after_a_scan(*texts):
        write(learnings, "ERRORS.md", *texts)
        home.run("scan")
        return [row["status"] for row in home.json("learnings", "list")]

    assert statuses_after_a_scan(closed, neglected) == ["resolved", "pending"]
    home.configure("[upkeep]\nothers_entries = true\n")
    assert statuses_after_a_scan(closed) == ["resolved"]
    assert statuses_after_a_scan(closed, neglected) == ["stale"]


def test_a_scan_archives_its_own_closed_entries_in_active_days(home, learnings):
    home.configure("[upkeep]\narchive_days = 2\n")
    failure = sh("python report.py", "/bin/bash: line 1: python: command not found", 127)
    for _ in range(2):
        home.session([user("Run report.py."), failure, say("I could not.")])
    home.session(missing("python", "python3"))
    home.session([user("Hello."), say("Hello.")], day=300)  # a holiday ages nothing
    home.run("scan")
    assert [e.status for e in Folder(learnings).entries()] == ["resolved", "verified"]
    for day in (301, 302):
        home.session([user("Hello."), say("Hello.")], day=day)
    home.run("scan")
    home.run("scan")
    assert [e.status for e in Folder(learnings).entries()] == ["verified"]
    assert [e.status for e in Folder(learnings).entries(archived=True)] == ["resolved"]
    home.run("purge", home.workspace, "--yes")
    assert home.files() == {}


KILLED_TIDY = """
import os, sys
from selfevod.cli.app import selfevod
from selfevod.learnings.folder import Folder

setattr(Folder, sys.argv[1], lambda *_: os._exit(9))
selfevod(["learnings", "tidy"])
"""


@pytest.mark.parametrize(("killed_before", "copies"), [("append", 0), ("rewrite", 2)])
def test_a_kill_between_the_two_files_loses_and_doubles_nothing(
    home, learnings, killed_before, copies
):
    text = entry("ERR-001", metadata=KEY) + entry("ERR-002", "Maps", metadata=KEY)
    text += entry("ERR-003", "Fares", "resolved")
    path, folder = write(learnings, "ERRORS.md", text), Folder(learnings)
    assert subprocess.run([sys.executable, "-c", KILLED_TIDY, killed_before]).returncode == 9
    assert path.read_text() == text
    assert len(folder.entries(archived=True)) == copies
    home.run("learnings", "tidy")
    assert [(e.id, e.count) for e in folder.entries()] == [("ERR-001", 2)]
    assert [e.id for e in folder.entries(archived=True)] == ["ERR-002", "ERR-003"]
