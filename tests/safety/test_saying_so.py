"""What could not be done, or may not have been meant, is said."""

import json
import shutil

import pytest

from tests.hosts import stores
from tests.recall.test_hook import failure
from tests.safety.histories import earn_a_rule, holding, said_by
from tests.transcripts import missing

REPORTERS = ("scan", "status", "doctor")
SPELLINGS = ["~/work/secret/", "$HOME/work/secret", "${HOME}/work/*", "work/secret", "./work/secret/", "secret", "*/secret/", " ~/work "]  # fmt: skip


@pytest.mark.parametrize("pattern", SPELLINGS)
def test_an_excluded_project_is_not_learned_from_and_gets_no_answer(home, hook, pattern):
    secret = home.path / "work/secret/app"
    stores.claude_code(home.path / ".claude", "s", missing("fd", "fdfind"), cwd=str(secret))
    home.session(missing("python", "python3"))
    home.configure(f'exclude = ["{pattern}"]')
    assert "`exclude`" not in said_by(home, "scan")
    assert holding(home, "fdfind") == []
    assert hook(failure(cwd=secret)) == ""
    assert "python3" in hook(failure(cwd=home.path / "work2"))


def test_an_agents_name_is_not_taken_for_a_folders(home, hook):
    home.session(missing("fd", "fdfind"))
    stores.claude_code(home.path / ".claude", "s", missing("python", "python3"), cwd="/srv/main/a")
    home.configure('exclude = ["main"]')
    home.run("scan")
    assert [lesson["project"] for lesson in home.lessons()] == ["/srv/main/a"]
    assert hook(failure(cwd=home.workspace)) == ""


@pytest.mark.parametrize("command", REPORTERS)
def test_an_exclusion_that_matches_nothing_is_reported(home, command):
    home.session(missing("python", "python3"))
    home.configure('exclude = ["~/wrok", "codex"]')
    said = said_by(home, command)
    assert "wrok, which matches no host" in said
    assert "codex, which" not in said


def test_scan_exits_1_and_counts_no_skill_that_it_could_not_write(home):
    home.session(missing("python", "python3"))
    (home.workspace / "skills").write_text("a file")
    done = home.spawn("scan", "--json")
    assert (done.returncode, json.loads(done.stdout)["skills"]) == (1, 0)
    (home.workspace / "skills").unlink()
    assert home.json("scan")["skills"] == 1


@pytest.mark.parametrize("command", REPORTERS)
def test_a_lesson_that_a_stale_save_has_paused_is_named(home, command):
    agents = earn_a_rule(home)
    home.run("scan")
    agents.write_text("# As it was in the editor\n")
    assert f"{home.lesson('python3')['id']} is paused" in said_by(home, command)


def test_a_rule_that_a_formatter_has_been_over_is_still_ours(home):
    agents = earn_a_rule(home)
    home.run("scan")
    agents.write_text(agents.read_text().replace("\n- ", "\n\n*   "))
    assert "Left in" not in said_by(home, "reject", home.lesson("python3")["id"])
    assert "python3" not in agents.read_text()


@pytest.mark.parametrize("command", ["reject", "purge"])
@pytest.mark.parametrize("why", ["edited", "its record is lost"])
def test_reject_and_purge_name_what_they_had_to_leave(home, command, why):
    agents = earn_a_rule(home)
    home.run("scan")
    (skill,) = home.skills()
    if why == "edited":
        agents.write_text(agents.read_text().replace("`python3`.", "`python3`, always."))
        skill.write_text(skill.read_text() + "Mine.\n")
    else:
        shutil.rmtree(home.state)
        home.run("scan")
    what = [home.lesson("python3")["id"]] if command == "reject" else [home.workspace, "--yes"]
    said = said_by(home, command, *what)
    named = {
        path for path in map(home.workspace.joinpath, home.files()) if f"Left in {path}" in said
    }
    assert {agents, skill} <= named
    assert all(b"python" in path.read_bytes() for path in named)


def test_purge_removes_a_ledger_that_was_set_aside(home):
    home.session(missing("python", "python3", "acmeclient.py"))
    home.run("scan")
    ledger = home.state / "ledger.sqlite"
    ledger.write_bytes(bytes(100) + ledger.read_bytes()[100:])
    home.spawn("scan")
    assert "corrupt" in said_by(home, "purge", home.workspace, "--yes")
    assert holding(home, "acmeclient") == []


@pytest.fixture
def decided(home):
    """The file of decisions, which ends with a rejection."""
    earn_a_rule(home)
    home.spawn("scan")
    home.run("reject", home.lesson("python3")["id"])
    return home.state / "decisions.jsonl"


@pytest.mark.parametrize("kept", [5, 60, -2])
def test_a_cut_line_is_reported_and_brings_back_no_rejected_lesson(home, decided, kept):
    decided.write_bytes(decided.read_bytes()[:kept])
    for command in REPORTERS:
        assert "decisions.jsonl has a cut line (2)" in said_by(home, command)
    assert "python3" not in home.told()


def test_with_no_copy_a_rejection_is_made_out_from_what_is_left(home, decided):
    (home.state / "decisions.jsonl.copy").unlink()
    decided.write_bytes(decided.read_bytes().partition(b'"key"')[0])
    assert "has a cut line" in said_by(home, "scan")
    assert home.lesson("python3")["state"] == "rejected"


def test_an_undo_after_a_cut_line_does_not_take_back_the_rejection_before_it(home, decided):
    (home.state / "decisions.jsonl.copy").unlink()
    decided.write_bytes(decided.read_bytes() + b'\n{"action":"appr\n{"action":"undo","time":1}')
    assert home.lesson("python3")["state"] == "rejected"


def test_a_decision_that_the_owner_takes_out_of_the_file_stays_out(home, decided):
    decided.write_bytes(b"\xef\xbb\xbf\r\n")
    assert "cut line" not in said_by(home, "scan")
    assert "python3" in home.told()
