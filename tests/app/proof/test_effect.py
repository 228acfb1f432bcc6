import json
import sqlite3
from contextlib import closing

import pytest

from selfevod.lessons.effect import interval
from tests.app.proof.histories import (
    CHAT,
    FIX_FAILS,
    MISTAKE,
    OLD_WAY_WORKS,
    RIGHT_AT_ONCE,
    fails,
    live_through,
    shown,
    works,
)
from tests.transcripts import jsonl, missing, say, sh, tool, tool_error, user


def counts(tally):
    return tally["avoided"], tally["repeated"], tally["contradicted"]


def recalled(home):
    call = json.dumps({"command": "python a.py"})
    return home.run("recall", "--tool=exec", f"--input={call}", "--error=python: command not found")


def test_a_lesson_that_helps_is_measured_with_no_word_from_the_owner(home):
    live_through(home, MISTAKE, *[RIGHT_AT_ONCE] * 10)
    effect = shown(home)["effect"]
    assert counts(effect["before"]) == (0, 1, 0)
    assert counts(effect["after"]) == (10, 0, 0)
    assert effect["before"]["interval"] is None
    assert effect["after"]["interval"] == pytest.approx([0.722, 1], abs=0.001)


def test_show_gives_counts_and_claims_no_cause(home):
    live_through(home, MISTAKE, *[RIGHT_AT_ONCE] * 5)
    text = " ".join(home.run("show", shown(home)["id"]).split())
    assert "0 avoided, 1 repeated, 0 contradicted (share avoided: too little data)" in text
    assert "5 avoided, 0 repeated, 0 contradicted (share avoided: 57% to 100%" in text
    assert "shows no cause" in text


def test_an_ignored_lesson_counts_its_repeats_and_their_calls_and_stays(home):
    slow = [*MISTAKE[:2], sh("ls /usr/bin", "awk"), sh("ls /opt", "tools"), *MISTAKE[2:]]
    live_through(home, MISTAKE, *[slow] * 6)
    lesson = shown(home)
    assert lesson["state"] == "live"
    assert counts(lesson["effect"]["after"]) == (0, 6, 0)
    assert lesson["effect"]["calls_to_fix"] == {
        "before": {"mean": 1, "fixes": 1},
        "after": {"mean": 3, "fixes": 6},
    }


def test_a_lesson_that_goes_out_of_date_retires_and_returns_with_its_failure(home, monkeypatch):
    live_through(home, MISTAKE)
    monkeypatch.chdir(home.workspace)
    first = shown(home)
    assert first["state"] == "live"

    live_through(home, OLD_WAY_WORKS)
    assert shown(home)["state"] == "retired"
    assert shown(home)["why"] == "contradicted: what failed has worked since"
    assert "python3" not in home.told() + recalled(home)

    live_through(home, MISTAKE)
    assert (shown(home)["id"], shown(home)["state"]) == (first["id"], "live")
    assert "python3" in home.told()
    assert "python3" in recalled(home)


def test_the_owner_can_ask_for_more_contradictions_running(home):
    home.configure("[retirement]\ncontradictions = 2")
    live_through(home, MISTAKE, OLD_WAY_WORKS, MISTAKE, OLD_WAY_WORKS)
    assert shown(home)["state"] == "live"
    assert counts(shown(home)["effect"]["after"]) == (0, 1, 2)


def test_a_fix_that_fails_twice_retires_until_it_works_again(home):
    live_through(home, MISTAKE, FIX_FAILS, FIX_FAILS)
    assert shown(home)["state"] == "retired"
    live_through(home, MISTAKE)
    assert shown(home)["state"] == "live"


def test_a_remedy_that_seldom_works_retires(home):
    live_through(home, MISTAKE, *[FIX_FAILS] * 4, MISTAKE)
    assert shown(home)["state"] == "retired"
    assert shown(home)["why"] == "its remedy worked in 1 of 5 uses"


def test_an_unused_lesson_ages_in_active_days_and_returns_with_its_failure(home):
    home.configure("[retirement]\nidle_days = 3")
    home.session(MISTAKE, day=0)
    for day in (100, 150):
        home.session(CHAT, day=day)
    live_through(home)
    assert shown(home)["state"] == "live"

    home.session(CHAT, day=160)
    live_through(home)
    assert shown(home)["why"] == "no occasion in 3 active days"

    home.session(MISTAKE, day=161)
    live_through(home)
    assert shown(home)["state"] == "live"


def test_a_preference_never_expires_and_counts_how_often_it_is_said_again(home):
    home.configure("[retirement]\nidle_days = 2")
    order = [user("From now on, always use pnpm."), say("Understood, I will always use pnpm.")]
    live_through(home, order, order, *[CHAT] * 4)
    lesson = shown(home, "pnpm")
    assert (lesson["state"], lesson["effect"]["said_again"]) == ("live", 1)


@pytest.mark.parametrize(
    "unrelated",
    [
        fails("pytest tests", "FAILED tests/test_a.py::test_sum - AssertionError"),
        fails("python3 sales.py", "Traceback (most recent call last):\nKeyError: 'total'"),
        works("echo python is great"),
    ],
    ids=["another program fails", "the script crashes", "the program is only mentioned"],
)
def test_an_unrelated_call_moves_no_score(home, unrelated):
    live_through(home, MISTAKE, RIGHT_AT_ONCE)
    before = shown(home)
    live_through(home, *[unrelated] * 3)
    assert shown(home) == before


def test_a_step_that_must_come_first_is_not_contradicted_when_it_is_not_needed(home):
    error = 'Error: @prisma/client did not initialize yet. Please run "prisma generate"'
    prepare, serve = sh("npx prisma generate", "Generated"), sh("node server.js", "listening")
    mistake = [user("Start it."), sh("node server.js", error, 1), prepare, serve, say("Up.")]
    live_through(home, mistake, mistake, *[[user("Start it."), prepare, serve, say("Up.")]] * 2)
    assert counts(shown(home, "→ npx prisma")["effect"]["after"]) == (2, 0, 0)
    live_through(home, *[works("node server.js")] * 2)
    assert shown(home, "→ npx prisma")["state"] == "live"


def test_other_inline_code_that_works_does_not_show_that_a_module_has_arrived(home):
    code = '-c "import yaml; print(yaml.__name__)"'
    mistake = [
        user("Check the parser."),
        sh(f"python3 {code}", "ModuleNotFoundError: No module named 'yaml'", 1),
        sh(f"uv run --with pyyaml python {code}", "yaml"),
        say("It works."),
    ]
    live_through(home, mistake, *[works('python3 -c "print(1)"')] * 3)
    assert shown(home, "module-missing")["state"] == "live"


def test_the_old_mistake_with_other_values_is_a_repeat_and_not_a_failed_fix(home):
    def opening(site):
        right = {"action": "open", "url": f"https://{site}.test"}
        failure = tool_error("browser", right | {"profile": "chrome"}, "Unknown profile")
        return [user("Open it."), failure, tool("browser", right, "opened"), say("Open.")]

    live_through(home, opening("a"), opening("b"), opening("c"))
    assert counts(shown(home, "browser")["effect"]["after"]) == (0, 2, 0)


def test_a_shells_syntax_is_not_judged_by_the_programs_on_the_line(home):
    error = "The token '&&' is not a valid statement separator in this version."
    failure = sh("cd shop && git status", error, 1)
    mistake = [user("Look."), failure, sh("git -C shop status", "clean"), say("Clean.")]
    again = fails("ls && git -C shop status", error)
    live_through(home, mistake, again, *[works("git status")] * 2)
    assert counts(shown(home, "dialect")["effect"]["after"]) == (0, 1, 0)


def test_lessons_and_their_scores_outlive_their_transcripts(home):
    transcripts = [home.session(MISTAKE), home.session(RIGHT_AT_ONCE)]
    live_through(home)
    for path in transcripts:
        path.unlink()
    live_through(home, missing("rg", "grep", "-n total notes.txt"))
    assert counts(shown(home)["effect"]["after"]) == (1, 0, 0)
    assert len(home.skills()) == 2


def test_a_skills_use_is_seen_in_each_hosts_form(home):
    live_through(home, MISTAKE)
    (skill,) = home.skills()
    name = skill.parent.name
    _use_in_claude_code(home, name)
    _use_in_hermes(home, name)
    live_through(home, [user("Go."), tool("read", {"path": str(skill)}, "# python"), say("Read.")])
    assert shown(home)["effect"]["skill_uses"] == 3


def _use_in_claude_code(home, name):
    messages = [
        ("user", "Run the report."),
        (
            "assistant",
            [{"type": "tool_use", "id": "t1", "name": "Skill", "input": {"skill": name}}],
        ),
        ("user", [{"type": "tool_result", "tool_use_id": "t1", "content": "Launching skill"}]),
        ("assistant", [{"type": "text", "text": "Done."}]),
    ]
    rows = [
        {
            "type": role,
            "uuid": f"u{n}",
            "sessionId": "s",
            "cwd": str(home.workspace),
            "timestamp": f"2026-06-09T10:00:0{n}.000Z",
            "message": {"role": role, "content": content},
        }
        for n, (role, content) in enumerate(messages)
    ]
    folder = home.path / ".claude" / "projects" / "workspace"
    folder.mkdir(parents=True)
    (folder / "s.jsonl").write_bytes(jsonl(rows))


def _use_in_hermes(home, name):
    call = {"id": "c1", "function": {"name": "skill_view", "arguments": json.dumps({"name": name})}}
    messages = [
        ("user", "Run the report again.", None, None, None),
        ("assistant", "", json.dumps([call]), None, None),
        ("tool", '{"success": true}', None, "c1", "skill_view"),
        ("assistant", "Done.", None, None, None),
    ]
    (home.path / ".hermes").mkdir()
    with closing(sqlite3.connect(home.path / ".hermes" / "state.db")) as database, database:
        database.executescript(
            "CREATE TABLE sessions (id, source, cwd, parent_session_id);"
            "CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content,"
            " tool_calls, tool_call_id, tool_name, timestamp)"
        )
        database.execute("INSERT INTO sessions VALUES ('h', 'cli', ?, NULL)", [str(home.workspace)])
        database.executemany(
            "INSERT INTO messages VALUES (NULL, 'h', ?, ?, ?, ?, ?, ?)",
            [(*message, 1_781_100_000 + n) for n, message in enumerate(messages)],
        )


@pytest.mark.parametrize(
    ("part", "whole", "expected"), [(0, 5, (0, 0.434)), (5, 10, (0.237, 0.763)), (4, 4, None)]
)
def test_the_interval_is_wilsons_and_needs_five_occasions(part, whole, expected):
    assert interval(part, whole) == (expected and pytest.approx(expected, abs=0.001))
