"""From transcripts to entries, and from other people's entries to what the agent is told."""

import json

import pytest

from selfevod.errors import UserError
from selfevod.learnings.folder import Folder
from tests.learnings.samples import days_ago, entry, write
from tests.transcripts import missing, say, sh, tool_error, user

NOT_FOUND = "/bin/bash: line 1: python: command not found"
UNFIXED = [user("Run report.py."), sh("python report.py", NOT_FOUND, 127), say("I could not.")]
STANDING_ORDER = [
    user("Summarise the week."),
    say("Here it is, in a table."),
    user("No. From now on, always write summaries as bullet points."),
    say("Understood, I will use bullet points from now on."),
]
PNPM = entry(
    "LRN-20260401-001",
    "This project installs packages with pnpm workspaces.",
    title="knowledge_gap",
    body="### Suggested Action\nRun `pnpm install`.",
)


def recurring(count, first, last):
    metadata = (
        f"### Metadata\n- Recurrence-Count: {count}\n- First-Seen: {first}\n- Last-Seen: {last}\n"
    )
    return PNPM.replace("---\n", f"{metadata}\n---\n")


def entries(learnings):
    return Folder(learnings).entries()


def test_a_recovery_is_a_verified_heal_with_every_true_field(home, learnings):
    home.session(missing("python", "python3"))
    home.run("scan")
    (heal,) = entries(learnings)
    assert (heal.file, heal.status, heal.priority) == ("HEALS.md", "verified", "medium")
    assert b"**Trigger**: missing-capability\n**Area**: config\n" in heal.raw
    assert "command not found" in heal.text("error")
    assert "python3" in heal.text("fix")
    assert "session-1:" in heal.text("verification")
    assert heal.pattern_keys == ["shell.command-not-found.python"]
    assert (heal.value("related_files"), heal.value("tags")) == ("report.py", "selfevod, python")
    assert (home.workspace / heal.value("skill_path") / "SKILL.md").is_file()


def test_a_recurring_heal_is_one_entry_that_rises_and_is_handed_off(home, learnings):
    for _ in range(3):
        home.session(missing("python", "python3"))
        home.run("scan")
    (heal,) = entries(learnings)
    assert (heal.count, heal.priority) == (3, "high")
    assert (heal.value("first_seen"), heal.value("last_seen")) == ("2026-06-02", "2026-06-04")
    assert "python3" in (home.workspace / heal.value("promoted")).read_text()


def test_an_error_that_a_later_session_fixes_resolves_itself(home, learnings):
    home.session(UNFIXED)
    home.session(UNFIXED)
    home.run("scan")
    (error,) = entries(learnings)
    assert (error.status, error.priority, error.count) == ("pending", "high", 2)
    assert b"- Reproducible: yes" in error.raw
    home.session(missing("python", "python3"))
    home.run("scan")
    resolved, heal = entries(learnings)
    assert (resolved.id, resolved.status) == (error.id, "resolved")
    assert (resolved.see_also, heal.see_also) == ([heal.id], [error.id])
    assert resolved.value("resolved").startswith("2026-06-04")
    assert "python3" in resolved.text("fix")
    summary = (home.workspace / "memory" / "selfevod.md").read_text()
    assert "1 new, 1 closed, 0 ready to promote" in summary
    status = " ".join(home.spawn("status").stdout.decode().split())
    assert "1 new, 1 closed, 0 ready to promote" in status


def test_entries_are_in_the_owners_language(home, learnings):
    for _ in range(2):
        home.session([user("帮我跑一下销售报表"), *UNFIXED[1:]])
    home.run("scan")
    (error,) = entries(learnings)
    assert "失败" in error.summary
    assert "共 2 次（2 个会话）" in error.text("details")


def test_a_standing_order_is_a_promoted_correction(home, learnings):
    home.session(STANDING_ORDER)
    home.run("scan")
    (correction,) = entries(learnings)
    assert (correction.title, correction.status) == ("correction", "promoted")
    assert correction.value("source") == "user_feedback"
    assert "bullet points" in (home.workspace / correction.value("promoted")).read_text()


def test_a_wish_is_a_feature_request(home, learnings):
    home.session([user("I wish you could read my calendar."), say("I cannot do that yet.")])
    home.run("scan")
    (wish,) = entries(learnings)
    assert (wish.file, wish.value("frequency")) == ("FEATURE_REQUESTS.md", "first_time")
    assert "calendar" in wish.summary


def test_a_failure_that_only_the_owner_can_fix_leads_the_insights(home, learnings):
    search = tool_error(
        "web_search", {"query": "tides"}, "missing_brave_api_key: set BRAVE_API_KEY"
    )
    for _ in range(3):
        home.session([user("Look up the tides."), search, say("I could not search.")])
        home.session(UNFIXED)
    home.session(UNFIXED)
    home.run("scan")
    first, second = home.json("insights")["next_steps"]
    assert first.startswith("Only you can fix: web_search")
    assert second.startswith("Urgent fix: python")


def test_the_summary_keeps_the_five_latest_sessions_that_taught_and_status_says_what_is_ready(
    home, learnings
):
    for program in ("aa", "bb", "cc", "dd", "ee", "ff", "ff"):
        home.session(missing(f"{program}tool", f"{program}tool3"))
    home.run("scan")
    summary = (home.workspace / "memory" / "selfevod.md").read_text()
    assert summary.count("\n## ") == 5
    assert "0 new" not in summary
    assert b"0 new, 0 closed, 1 ready to promote" in home.spawn("status").stdout
    assert "bbtool3" in summary
    assert "aatool3" not in summary


def test_after_a_scan_each_labelled_folder_starts_with_its_old_bytes(home, learnings, shared):
    home.session(missing("node", "nodejs", "app.js"))
    for steps in (UNFIXED, UNFIXED, STANDING_ORDER):
        home.session(steps)
    for case in sorted((shared / "cases" / "learnings").glob("*/.learnings")):
        out, old = home.path / case.parent.name, home.files(case)
        for name, data in old.items():
            write(out / ".learnings", name, data)
        before = {(e.file, e.start, e.id, e.status) for e in entries(out / ".learnings")}
        home.run("scan", home.sessions, "--out", out)
        new = home.files(out / ".learnings")
        assert all(new[name].startswith(data) for name, data in old.items()), case
        after = {(e.file, e.start, e.id, e.status) for e in entries(out / ".learnings")}
        assert before <= after, case
        assert len(after - before) == 3, case


def test_an_entry_that_says_it_already_is_not_logged_again(home, learnings):
    theirs = entry(metadata={"Pattern-Key": "shell.command_not_found.python"})
    path = write(learnings, "ERRORS.md", theirs)
    home.session(UNFIXED)
    home.session(UNFIXED)
    home.run("scan")
    assert path.read_text() == theirs


def test_our_entry_links_to_someone_elses_that_reads_alike(home, learnings):
    write(learnings, "FEATURE_REQUESTS.md", entry("FEAT-001", "Read the shared calendar aloud"))
    home.session([user("I wish you could read my calendar."), say("I cannot do that yet.")])
    home.run("scan")
    assert entries(learnings)[1].see_also == ["FEAT-001"]


def test_someone_elses_entry_is_recalled_as_a_note_and_not_as_the_owners_words(home, learnings):
    write(learnings, "LEARNINGS.md", PNPM)
    told = home.run("recall", "install the packages of the pnpm workspaces")
    assert "pnpm install" in told
    assert "LRN-20260401-001" in told
    assert "owner said" not in told


def test_someone_elses_fix_is_recalled_on_its_failure(home, learnings):
    body = f"### Error\n```\n{NOT_FOUND}\n```\n### Suggested Fix\nUse `uv run`."
    write(learnings, "ERRORS.md", entry(summary="There is no python.", body=body))
    call = json.dumps({"command": "python x.py"})
    assert "uv run" in home.run("recall", "--tool", "exec", "--input", call, "--error", NOT_FOUND)


@pytest.mark.parametrize(
    ("count", "first", "last", "is_rule"),
    [
        (3, "2026-04-01", "2026-04-20", True),
        (2, "2026-04-01", "2026-04-20", False),
        (3, "2026-04-01", "2026-04-01", False),
        (3, "2026-04-01", "2026-06-01", False),
    ],
)
def test_someone_elses_entry_earns_a_rule_like_any_lesson_and_is_not_edited(
    home, learnings, count, first, last, is_rule
):
    path = write(learnings, "LEARNINGS.md", recurring(count, first, last))
    home.run("scan")
    assert home.lesson("pnpm")["occurrences"] == count
    rules = "".join(path.read_text() for path in home.workspace.glob("*.md"))
    assert ("pnpm install" in rules) == is_rule
    assert path.read_text() == recurring(count, first, last)


def test_the_upkeep_setting_lets_a_scan_write_the_promotion_back(home, learnings):
    home.configure("[upkeep]\nothers_entries = true\n")
    write(learnings, "LEARNINGS.md", recurring(3, days_ago(9), days_ago(1)))
    home.run("scan")
    assert entries(learnings)[0].value("promoted") == "AGENTS.md"


def test_promote_writes_the_rule_and_the_entry_and_tidy_keeps_both(home, learnings):
    path = write(learnings, "LEARNINGS.md", PNPM)
    home.run("promote", "LRN-20260401-001")
    (promoted,) = entries(learnings)
    assert (promoted.status, promoted.value("promoted")) == ("promoted", "AGENTS.md")
    path.write_text(path.read_text().replace(days_ago(0), days_ago(40)))
    home.run("learnings", "tidy")
    home.run("scan")
    assert "pnpm install" in (home.workspace / "AGENTS.md").read_text()


def test_extract_makes_a_skill_of_a_resolved_entry_and_writes_its_path_back(home, learnings):
    write(learnings, "LEARNINGS.md", PNPM)
    with pytest.raises(UserError, match="does not recur"):
        home.run("extract", "pnpm-install", "--from", "LRN-20260401-001")
    home.run("learnings", "set", "LRN-20260401-001", "--status", "resolved")
    home.run("extract", "pnpm-install", "--from", "LRN-20260401-001")
    (extracted,) = entries(learnings)
    assert extracted.status == "promoted_to_skill"
    skill = home.workspace / extracted.value("skill_path") / "SKILL.md"
    assert "pnpm install" in skill.read_text()


@pytest.mark.parametrize(
    "text",
    [
        PNPM.replace("pending", "wont_fix"),
        PNPM.replace("pnpm install", "sudo pnpm install --force"),
    ],
    ids=["given up", "dangerous"],
)
def test_an_entry_that_is_given_up_or_dangerous_is_not_told(home, learnings, text):
    write(learnings, "LEARNINGS.md", text)
    home.run("scan")
    assert "pnpm" not in home.told() + home.run("recall", "install packages with pnpm workspaces")


def test_a_status_set_on_our_entry_changes_its_lesson(home, learnings):
    home.session(missing("python", "python3"))
    home.run("scan")
    home.run("learnings", "set", entries(learnings)[0].id, "--status", "abandoned")
    home.run("scan")
    assert home.skills() == []
    assert entries(learnings)[0].status == "abandoned"


@pytest.mark.parametrize(
    ("choice", "ignored"),
    [
        ("local", ".learnings/\n"),
        ("shared", ""),
        ("mixed", ".learnings/*.md\n!.learnings/.gitkeep\n"),
    ],
)
def test_init_takes_each_gitignore_choice_once(home, monkeypatch, choice, ignored):
    repository = home.path / "shop"
    (repository / ".git").mkdir(parents=True)
    (repository / ".gitignore").write_text("dist/\n")
    monkeypatch.chdir(repository)
    for _ in range(2):
        home.run("init", "--gitignore", choice)
    home.run("learnings", "add", "Count the till twice")
    assert (repository / ".gitignore").read_text() == f"dist/\n{ignored}"
    assert [e.summary for e in entries(repository / ".learnings")] == ["Count the till twice"]
