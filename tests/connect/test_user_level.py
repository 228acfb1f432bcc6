"""A host's user-level files change under a connection."""

import json
import shutil

import pytest

from tests.hosts import stores
from tests.safety.histories import order
from tests.transcripts import missing, say, sh, user

PNPM = "From now on, in all projects, always use pnpm instead of npm."


def work(home, name, *sessions, first_day=0):
    (home.path / name / ".git").mkdir(parents=True, exist_ok=True)
    for day, steps in enumerate(sessions, first_day):
        stores.claude_code(home.path / ".claude", f"{name}{day}", steps, day, home.path / name)
    home.run("scan")


def faults(home):
    return " ".join(found["fault"] for found in json.loads(home.spawn("doctor", "--json").stdout))


@pytest.fixture
def rules(home):
    work(home, "shop", order(PNPM), *[missing("python", "python3")] * 3)
    home.run("connect", "claude-code")
    return home.path / ".claude/rules/selfevod.md"


def test_a_program_that_has_since_run_in_another_project_leaves_the_rules(home, rules, hook):
    assert "no `python`" in rules.read_text()
    work(home, "blog", [user("Run it."), sh("python a.py", "ok"), say("Done.")], first_day=9)
    assert "no `python`" not in rules.read_text()
    start = {"hook_event_name": "SessionStart", "source": "startup"}
    for name, is_told in (("shop", True), ("blog", False)):
        said = hook(start | {"session_id": name, "cwd": str(home.path / name)})
        assert ("no `python`" in said) == is_told


def test_rules_that_have_all_gone_are_named_and_connect_writes_them_again(home, rules):
    rules.write_text("# From my dotfiles\n")
    home.run("scan")
    assert "The rules are gone" in faults(home)
    home.run("connect", "claude-code")
    assert PNPM in rules.read_text()


def test_the_rules_move_to_the_file_that_the_host_now_loads(home):
    work(home, "shop", order(PNPM))
    home.run("connect", "codex")
    override = home.path / ".codex/AGENTS.override.md"
    override.write_text("# Mine\n")
    home.run("scan")
    assert PNPM in override.read_text()
    assert not override.with_name("AGENTS.md").exists()
    override.unlink()
    home.run("scan")
    assert PNPM in override.with_name("AGENTS.md").read_text()


def test_doctor_misses_no_hook(home, rules):
    path = home.path / ".claude/settings.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["SessionStart"][0]["hooks"][0]["timeout"] = 15
    path.write_text(json.dumps(settings))
    assert "is gone" not in faults(home)
    del settings["hooks"]["SessionStart"]
    path.write_text(json.dumps(settings))
    assert "A part of selfevod is gone" in faults(home)


def test_hooks_that_outlived_their_record_are_taken_out_again(home, rules):
    shutil.rmtree(home.state)
    home.run("connect", "claude-code")
    home.run("disconnect", "claude-code")
    assert "selfevod" not in (home.path / ".claude/settings.json").read_text()


def test_purge_takes_back_a_connection_that_did_not_finish(home):
    work(home, "shop", order(PNPM))
    settings = home.path / ".claude/settings.json"
    settings.write_text("{}")
    settings.chmod(0o444)
    before = home.files(settings.parent)
    assert home.spawn("connect", "claude-code").returncode
    home.run("purge", "--all", "--yes")
    assert home.files(settings.parent) == before


def test_a_rule_that_was_deleted_stays_so_through_a_connect_and_a_move(home):
    work(home, "shop", order(PNPM))
    home.run("connect", "codex")
    agents, override = home.path / ".codex/AGENTS.md", home.path / ".codex/AGENTS.override.md"
    agents.write_text("".join(x for x in agents.read_text().splitlines(True) if "pnpm" not in x))
    home.run("connect", "codex")
    override.write_text("# Mine\n")
    home.run("scan")
    assert "pnpm" not in agents.read_text() + override.read_text()
