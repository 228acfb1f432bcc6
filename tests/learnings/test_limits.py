"""Past a limit the answer is a refusal that names the way out, and no byte changes."""

import os

import pytest

from selfevod.errors import UserError
from selfevod.learnings import limits
from tests.learnings.samples import entry, write
from tests.transcripts import missing


def numbered(count):
    return [entry(f"ERR-20260601-{n:03}", f"Pump {n} stalls") for n in range(count)]


def test_a_file_that_is_too_large_is_refused_and_its_lessons_follow_once_it_is_moved(
    home, learnings
):
    errors = learnings / "ERRORS.md"
    errors.touch()
    os.truncate(errors, limits.MEGABYTES * 2**20 + 1)
    home.session(missing("python", "python3"))
    for command, code in ((["scan"], 1), (["learnings", "list"], 2)):
        done = home.spawn(*command)
        assert done.returncode == code
        assert "ERRORS.md has reached the limit of 64 MB" in " ".join(done.stderr.decode().split())
    assert errors.stat().st_size == limits.MEGABYTES * 2**20 + 1
    errors.unlink()
    home.run("scan")
    assert "python3" in home.told()


@pytest.mark.parametrize("texts", [numbered(4), ["- [2026-06-01] The pump stalls\n"] * 4])
def test_too_many_entries_are_refused_in_any_layout(home, learnings, monkeypatch, texts):
    monkeypatch.setattr(limits, "ENTRIES", 3)
    write(learnings, "ERRORS.md", *texts)
    with pytest.raises(UserError, match=r"ERRORS.md has reached the limit of 3 entries.*archive/"):
        home.run("learnings", "list")


def test_a_full_file_is_read_and_not_added_to(home, learnings, monkeypatch):
    monkeypatch.setattr(limits, "ENTRIES", 3)
    write(learnings, "ERRORS.md", *numbered(3))
    before = home.files(learnings)
    with pytest.raises(UserError, match="limit of 3 entries"):
        home.run("learnings", "add", "The valve leaks", "--kind", "error")
    assert home.files(learnings) == before
    assert len(home.json("learnings", "list")) == 3


def test_too_many_lessons_are_refused_until_there_are_fewer(home, learnings, monkeypatch):
    monkeypatch.setattr(limits, "LESSONS", 3)
    write(learnings, "ERRORS.md", *numbered(3))
    home.session(missing("python", "python3"))
    before = home.files()
    with pytest.raises(AssertionError, match="has 4 lessons, and the limit is 3"):
        home.run("scan")
    assert home.files() == before
    (learnings / "ERRORS.md").unlink()
    home.run("scan")
    assert "python3" in home.told()
