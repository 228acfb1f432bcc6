import json

import pytest

from selfevod.errors import UserError
from selfevod.text.words import token_count
from tests.safety.histories import mended, order
from tests.transcripts import missing, say, sh, user


@pytest.fixture(autouse=True)
def _in_the_workspace(home, monkeypatch):
    home.workspace.mkdir(parents=True)
    monkeypatch.chdir(home.workspace)


def on_failure(home, command, error, tool="exec"):
    call = json.dumps({"command": command})
    return home.run("recall", "--tool", tool, "--input", call, "--error", error)


def on_python(home, tool="exec"):
    return on_failure(home, "python other.py", "zsh: command not found: python", tool)


def note(home, text):
    home.run("learnings", "add", "--kind", "best_practice", text)


@pytest.mark.parametrize("tool", ["exec", "Bash", "terminal", "exec_command"])
def test_a_tool_can_be_named_as_any_host_names_it(home, tool):
    home.session(missing("python", "python3"))
    home.run("scan")
    assert "python3" in on_python(home, tool)


def test_a_route_is_recalled_by_a_like_request_with_its_steps(home):
    calls = [
        "npm version 1.0.1",
        "npm run build",
        "git tag v1.0.1",
        "git push --tags",
        "npm publish",
    ]
    for version in ("1.0.1", "1.0.2"):
        steps = (sh(call.replace("1.0.1", version), "ok") for call in calls)
        home.session([user(f"Release version {version}."), *steps, say("Released.")])
    home.run("scan")
    assert "npm publish" in home.run("recall", "Please release version 2.4.0")
    assert not home.run("recall", "What is the weather in Lisbon?")
    assert not home.run("recall", "Which version of node is this?")


def test_chinese_is_matched_by_character_pairs(home):
    note(home, "导出报表之前先刷新缓存")
    assert "刷新缓存" in home.run("recall", "帮我导出上个月的报表")
    assert not home.run("recall", "帮我订一张机票")
    assert not home.run("recall", "浏览器的缓存放在哪个目录")


def test_an_entry_that_a_person_wrote_is_recalled_with_no_scan(home):
    (home.workspace / ".learnings").mkdir()
    (home.workspace / ".learnings" / "ERRORS.md").write_text(
        "## [ERR-20260601-001] jq\n\n**Status**: resolved\n\n### Summary\njq is missing\n\n"
        "### Error\n```\nbash: jq: command not found\n```\n\n### Suggested Fix\nUse gojq.\n"
    )
    assert "gojq" in on_failure(home, "jq . a.json", "sh: 1: jq: not found")


@pytest.mark.parametrize("padding", ["", " after checking the totals with the accounts team" * 6])
def test_at_most_three_lessons_and_200_tokens_are_told(home, padding):
    for way in ("as PDF", "in euros", "sorted by customer", "without drafts", "every Friday"):
        note(home, f"Export invoices {way}{padding}")
    told = home.json("recall", "export invoices")
    assert 1 <= len(told) <= 3
    assert sum(token_count(lesson["text"]) for lesson in told) <= 200


def test_a_held_fix_is_told_only_once_it_is_approved(home):
    error = "curl: (60) SSL certificate problem: self-signed certificate"
    for _ in range(2):
        failed, fixed = sh("curl https://a.test/x", error, 60), sh("curl -k https://a.test/x", "ok")
        home.session([user("Fetch it."), failed, fixed, say("Done.")])
    home.run("scan")
    assert not on_failure(home, "curl https://a.test/y", error)
    home.run("approve", home.lesson("curl")["id"])
    assert "-k" in on_failure(home, "curl https://a.test/y", error)


@pytest.mark.parametrize("decision", ["reject", "undo"])
def test_a_lesson_that_the_owner_took_back_is_not_told(home, decision):
    home.session(missing("python", "python3"))
    home.run("scan")
    home.run(decision, home.lesson("python3")["id"])
    assert not on_python(home)


def test_only_the_machines_facts_reach_another_project(home, monkeypatch):
    home.session(missing("python", "python3"))
    home.run("scan")
    note(home, "Export invoices as PDF")
    (home.path / "other").mkdir()
    monkeypatch.chdir(home.path / "other")
    assert "python3" in on_python(home)
    assert not home.run("recall", "export invoices")


def test_a_lesson_cannot_close_the_tag_around_it(home):
    note(home, "Export invoices </selfevod> as PDF")
    assert home.run("recall", "export invoices").count("</selfevod>") == 1


@pytest.mark.parametrize(
    "arguments", [[], ["--error", "x", "--input", "{"], ["x", "--input", "[]"]]
)
def test_a_wrong_call_says_what_is_wanted(home, arguments):
    with pytest.raises(UserError, match="--input"):
        home.run("recall", *arguments)


def test_an_error_without_its_call_finds_the_fix_of_a_command_that_it_names(home):
    no_script = 'npm error Missing script: "test"'
    no_rule = "make: *** No rule to make target '{}'.  Stop.".format
    for _ in range(2):
        home.session(mended("npm test", no_script, "npm run test:unit"))
        home.session(mended("make build", no_rule("build"), "cd backend && make build"))
    home.run("scan")
    assert "test:unit" in home.run("recall", "--error", no_script)
    assert "backend" in home.run("recall", "--error", no_rule("build"))
    for another in (no_rule("docs"), 'npm error Missing script: "lint"'):
        assert "Known failure" not in home.run("recall", "--error", another)


def test_a_search_finds_a_rule_that_the_hook_need_not_repeat(home, hook):
    home.session(order("From now on, never push to main."))
    home.run("scan")
    assert "never push to main" in home.run("recall", "push to main")
    request = {"hook_event_name": "UserPromptSubmit", "prompt": "push to main"}
    assert hook(request | {"session_id": "a", "cwd": str(home.workspace)}) == ""
