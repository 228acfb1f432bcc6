"""A scan with nothing new derives nothing, and any change to what it reads is something new."""

import os
import time

import pytest

from selfevod.app.pipeline import Pipeline
from tests.learnings.samples import entry
from tests.transcripts import missing


@pytest.fixture
def surveyed(home, monkeypatch):
    """The projects that have been surveyed since a first scan."""
    for _ in range(3):
        home.session(missing("python", "python3"))
    home.run("scan")
    paths, survey = [], Pipeline.survey

    def noting(self, project, *rest):
        paths.append(project.path)
        return survey(self, project, *rest)

    monkeypatch.setattr(Pipeline, "survey", noting)
    return paths


def test_it_says_the_same_without_a_survey(home, surveyed, monkeypatch):
    (skill,) = home.skills()
    skill.unlink()
    monkeypatch.setenv("LANGUAGE", "zh")
    home.run("scan")
    (home.state / "last-scan.json").unlink()
    derived, totals = home.spawn("scan"), home.json("scan")
    surveyed.clear()
    assert home.json("scan") == totals
    assert not surveyed
    again = home.spawn("scan")
    assert (again.stdout, again.stderr) == (derived.stdout, derived.stderr)
    assert "暂停" in again.stderr.decode()


def test_the_very_next_scan_has_nothing_to_do_and_shows_the_lessons(home, surveyed):
    assert "use `python3`" in home.run("scan")
    assert not surveyed


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def edit_unseen_by_size_and_time(home):
    path = home.workspace / ".learnings" / "HEALS.md"
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"verified", b"wont_fix"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "a task": lambda home: home.session(missing("lua", "lua5")),
    "a setting": lambda home: home.configure('policy = "review"'),
    "a decision": lambda home: put(home.state / "decisions.jsonl", '{"action":"keep","time":1}'),
    "a skill of ours": lambda home: home.skills()[0].unlink(),
    "a skill of theirs": lambda home: put(home.workspace / "skills/mine/SKILL.md", "Use python3."),
    "the instructions": lambda home: put(home.workspace / "AGENTS.md", "Be brief."),
    "a new entry": lambda home: put(home.workspace / ".learnings/ERRORS.md", entry()),
    "the archive": lambda home: put(home.workspace / ".learnings/archive/2026-04.md", entry()),
    "a reflection": lambda home: put(home.workspace / "memory/reflections/a.json", "{}"),
    "the index": lambda home: put(home.state / "recall.index", ""),
    "the record": lambda home: next(home.state.glob("written/*")).unlink(),
    "a damaged receipt": lambda home: put(home.state / "last-scan.json", "{"),
}
if os.name == "posix":  # elsewhere a file has no time of its last change of any kind
    CHANGES["an entry, by stealth"] = edit_unseen_by_size_and_time


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_is_seen(home, surveyed, change):
    change(home)
    home.run("scan")
    assert surveyed


def test_so_is_another_day(home, surveyed, monkeypatch):
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    home.run("scan")
    assert surveyed


def test_a_purge_leaves_no_lesson_in_what_the_last_scan_kept(home, surveyed):
    home.run("purge", home.workspace, "--yes")
    assert not [path for path, data in home.files(home.state).items() if b"python3" in data]
