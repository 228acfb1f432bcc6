"""The owner's edits, removals and decisions win."""

import shutil

import pytest
from skills_ref import validate

from selfevod.calls import fingerprint, keys
from selfevod.errors import UserError
from tests.transcripts import missing, say, sh, tool, user

PROGRAMS = {"python": "python3", "fd": "fdfind", "bat": "batcat"}


def learn(home, times=1, programs=PROGRAMS):
    for _ in range(times):
        home.session([step for wrong, right in programs.items() for step in missing(wrong, right)])
    home.run("scan")


def skill_of(home, program):
    return next((path for path in home.skills() if f"-{program}-" in path.parent.name), None)


def test_edited_deleted_and_rejected_skills_are_not_overwritten_or_brought_back(home):
    learn(home)
    edited = skill_of(home, "python")
    edited.write_text(mine := edited.read_text() + "\nMy own note.\n")
    shutil.rmtree(skill_of(home, "fd").parent)
    home.run("reject", home.lesson("batcat")["id"])
    learn(home, times=3)
    assert (home.skills(), edited.read_text()) == ([edited], mine)
    assert [home.lesson(right)["state"] for right in PROGRAMS.values()] == [
        "live",
        "paused",
        "rejected",
    ]
    assert "fdfind" not in home.told()
    assert "batcat" not in str(home.files())


@pytest.mark.parametrize("how", ["the text is back", "approve"])
def test_a_paused_lesson_comes_back(home, how):
    learn(home)
    skill = skill_of(home, "fd")
    text = skill.read_bytes()
    skill.unlink()
    home.run("scan")
    if how == "approve":
        home.run("approve", home.lesson("fdfind")["id"])
    else:
        skill.write_bytes(text)
        home.run("scan")
    assert (home.lesson("fdfind")["state"], skill.exists()) == ("live", True)


def test_a_removed_rule_line_stays_removed_and_an_edited_one_stays_edited(home):
    learn(home, times=3)
    agents = home.workspace / "AGENTS.md"
    lines = [line for line in agents.read_text().splitlines() if "fdfind" not in line]
    agents.write_text(
        mine := "\n".join(lines).replace("use `python3`.", "use `python3` (3.12).") + "\n"
    )
    learn(home)
    assert agents.read_text() == mine
    assert [home.lesson(name)["state"] for name in ("python3", "fdfind")] == ["live", "paused"]


def test_removing_a_rule_line_is_seen_when_the_user_has_added_a_line_like_it(home):
    learn(home, times=3, programs={"fd": "fdfind"})
    agents = home.workspace / "AGENTS.md"
    agents.write_text(
        agents.read_text().replace("There is no `fd` here: use `fdfind`.", "Be brief.")
    )
    home.run("scan")
    assert home.lesson("fdfind")["state"] == "paused"
    assert "- Be brief." in agents.read_text()


def test_a_status_changed_in_an_entry_changes_the_lesson(home):
    learn(home, programs={"fd": "fdfind"})
    heals = home.workspace / ".learnings/HEALS.md"
    heals.write_text(heals.read_text().replace("verified", "abandoned"))
    home.run("scan")
    assert (home.lesson("fdfind")["state"], home.skills()) == ("retired", [])


def test_a_preference_learned_after_its_skill_was_edited_gets_a_skill_of_its_own(home):
    home.session([user("Never use exclamation marks in my emails."), say("Sent.")])
    home.run("scan")
    (first,) = home.skills()
    first.write_text(mine := first.read_text() + "More.\n")
    home.session([user("Always quote prices in euros."), say("12 euros.")])
    home.run("scan")
    assert first.read_text() == mine
    assert "euros" in home.told()


def test_undo_of_a_rule_keeps_the_users_later_edit(home):
    home.workspace.mkdir(parents=True)
    agents = home.workspace / "AGENTS.md"
    agents.write_text("# Mine\n")
    learn(home, times=3, programs={"python": "python3"})
    agents.write_text("# First\n" + agents.read_text() + "Added later.\n")
    home.run("undo")
    assert agents.read_text() == "# First\n# Mine\nAdded later.\n"
    learn(home, programs={"python": "python3"})
    assert "python3" not in home.told()


def test_undo_takes_back_the_last_decision(home):
    learn(home)
    home.run("reject", home.lesson("fdfind")["id"])
    home.run("undo")
    assert "fdfind" in home.told()


def test_an_entrys_id_names_its_lesson(home):
    learn(home)
    id_ = home.lesson("fdfind")["id"]
    assert home.json("show", id_.replace("LSN", "HEAL"))["id"] == id_
    with pytest.raises(UserError, match="no lesson LSN-1"):
        home.run("show", "LSN-1")


def test_a_better_fingerprint_does_not_bring_back_what_was_rejected(home, monkeypatch):
    learn(home, programs={"fd": "fdfind"})
    before = home.json("reject", home.lesson("fdfind")["id"])
    monkeypatch.setattr(fingerprint, "VERSION", fingerprint.VERSION + 1)
    monkeypatch.setattr(keys, "slug", lambda text: f"{text}2" if text else "")
    home.run("scan")
    after = home.lesson("fdfind")
    assert after["key"] != before["key"]
    assert (after["id"], after["state"]) == (before["id"], "rejected")


def test_edit_rewords_a_lesson(home):
    learn(home, programs={"fd": "fdfind"})
    home.run("edit", home.lesson("fdfind")["id"], "Debian calls fd fdfind.")
    assert 'description: "Debian calls fd fdfind."' in home.told()
    assert "There is no" not in home.told()


def test_promote_makes_a_rule_now_but_not_of_a_held_fix(home):
    learn(home, programs={"fd": "fdfind", "iotop": "sudo /usr/sbin/iotop"})
    assert home.json("promote", home.lesson("fdfind")["id"])["rule"].endswith("AGENTS.md")
    with pytest.raises(UserError, match="held: uses sudo"):
        home.run("promote", home.lesson("iotop")["id"])


def test_review_lists_what_waits_and_approval_makes_it_live(home):
    home.configure('policy = "review"')
    learn(home, programs={"fd": "fdfind"})
    (waiting,) = home.json("review")
    assert (waiting["state"], home.skills()) == ("review", [])
    home.run("approve", waiting["id"])
    assert (home.json("review"), len(home.skills())) == ([], 1)


def test_the_owners_own_skill_is_changed_only_when_asked(home):
    skill = home.workspace / "skills/report/SKILL.md"
    home.session(
        [user("Report."), tool("read", {"path": str(skill)}), *missing("python", "python3")[1:]]
    )
    skill.parent.mkdir(parents=True)
    skill.write_text(text := "---\nname: report\n---\nA python script.\n1. `python report.py`\n")
    home.run("scan")
    (proposal,) = home.json("review")
    assert "-1. `python report.py`\n+1. `python3 report.py`" in proposal["diff"]
    assert skill.read_text() == text
    home.run("approve", proposal["id"], "--patch")
    assert skill.read_text() == text.replace("`python ", "`python3 ")
    assert home.json("review") == []


def test_extract_gives_a_lesson_a_named_skill(home):
    learn(home)
    assert "name: find-with-fdfind" in home.run("extract", "find-with-fdfind", "--dry-run")
    assert not (folder := home.workspace / "skills/find-with-fdfind").exists()
    home.run("extract", "find-with-fdfind")
    assert (validate(folder), skill_of(home, "fd")) == ([], None)
    assert (
        "**Skill-Path**: skills/find-with-fdfind"
        in (home.workspace / ".learnings/HEALS.md").read_text()
    )


@pytest.mark.parametrize(
    ("name", "cause"), [("../Up", "no skill name"), ("run-pytest", "path in your home")]
)
def test_extract_has_a_quality_gate(home, name, cause):
    learn(home, programs={"pytest": "/home/ana/bin/pytest"})
    with pytest.raises(UserError, match=cause):
        home.run("extract", name)


def test_a_dry_run_shows_the_diff_and_leaves_no_trace(home):
    home.session(missing("python", "python3"))
    assert "+1. `python3 <file>`" in home.run("scan", "--dry-run")
    assert (home.files(), home.state.exists()) == ({}, False)


@pytest.mark.parametrize("what", ["--all", "project"])
def test_purge_leaves_the_users_files_as_they_were(home, what):
    (home.workspace / ".learnings").mkdir(parents=True)
    (home.workspace / "AGENTS.md").write_text("# Mine")
    (home.workspace / ".learnings/HEALS.md").write_text(
        "# Heals\n\n## [HEAL-20260101-001] mine\nText.\n"
    )
    before = home.files()
    learn(home, times=3)
    home.session([user("Always quote prices in euros."), sh("ls"), say("OK.")])
    home.run("scan")
    home.run("purge", home.workspace if what == "project" else what, "--yes")
    assert home.files() == before
    assert sorted(path.name for path in home.workspace.iterdir()) == [".learnings", "AGENTS.md"]
    if what == "project":
        assert home.json("scan")["lessons"] == 1  # the user's own entry
        assert b"fdfind" not in b"".join(home.files(home.state).values())
    else:
        assert not home.state.exists()


def test_purge_asks_first(home):
    learn(home)
    with pytest.raises(UserError, match="Nothing was removed"):
        home.run("purge", "--all")
    assert home.skills()
