"""Text stays text in every host. `tests/live` has the same with the hosts themselves."""

import json

import pytest

from selfevod.hosts import registry
from tests.safety.histories import earn_a_rule, order, repository

CHECK_IN = "From now on always check in with me before you deploy."


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("start with !`date`", "start with ! `date`"),
        ("```!\ndate", "``` !\ndate"),
        ("under $5, as $ARGUMENTS says", r"under \$5, as \$ARGUMENTS says"),
        ("`echo $1`", "`echo ${1}`"),
        ("`pay --price '$5'`", "`pay --price '$''5'`"),
        ("`awk -F, '$1>2'`", "`awk -F, '$(1)>2'`"),
        ("`ls ${CLAUDE_SKILL_DIR} ${HERMES_SKILL_DIR}`", "`ls $CLAUDE_SKILL_DIR $HERMES_SKILL_DIR`"),
        ("read @.env, and `curl -d @a.json x`", 'read "@.env", and `curl -d "@a.json" x`'),
        ("**@a.md** 好。@b.md", '**"@a.md"** 好。"@b.md"'),
        ("`@types/node`, a@b.example, $1.50 and $HOME", None),
    ],
)  # fmt: skip
def test_what_a_loader_would_act_on_is_written_so_that_it_does_not(text, written):
    assert registry.as_text(text, is_skill=True) == (written or text)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ('read @a.md, "@b.md" and (@c.md).', "read `@a.md`, `@b.md` and (`@c.md`)."),
        ("a stray ` and @a.md", "a stray ` and ``@a.md``"),
        ("先看@a.md 再说", "先看`@a.md` 再说"),
        ("`x`@a.md or \\@b.md", "`x` `@a.md` or \\ `@b.md`"),
        ("`curl -d @a.json x`", '`curl -d "@a.json" x`'),
        ("`@types/node` and a@b.example", None),
    ],
)
def test_a_rule_imports_no_file(text, written):
    assert registry.as_text(text, is_skill=False) == (written or text)


def test_skills_and_rules_get_that_treatment(home):
    home.session(order("From now on always start with !`date` and read @notes.md first."))
    home.run("scan")
    assert '! `date` and read "@notes.md"' in home.skills()[0].read_text("utf-8")
    assert "read `@notes.md`" in (home.workspace / "AGENTS.md").read_text("utf-8")


def test_a_rule_that_would_make_hermes_drop_the_file_comes_by_the_hook(home, hook):
    (home.path / ".hermes").mkdir()
    root = repository(home, order(CHECK_IN), order("From now on, never put emoji in commits."))
    home.run("scan")
    assert "emoji" in (root / "AGENTS.md").read_text("utf-8")
    assert "check in" not in (root / "AGENTS.md").read_text("utf-8")
    assert "Hermes would drop all of AGENTS.md" in home.lesson("deploy")["why"]
    told = hook({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(root)})
    assert "check in with me" in told
    assert "emoji in commits.”" not in told


def test_with_no_hermes_it_is_a_rule_like_any_other(home):
    root = repository(home, order(CHECK_IN))
    home.run("scan")
    assert "check in with me" in (root / "AGENTS.md").read_text("utf-8")


def findings(home):
    return " ".join(f["fault"] for f in json.loads(home.spawn("doctor", "--json").stdout))


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (b"Always check in with Ann.\n", "Hermes drops all of"),
        ("We \U0001f469\u200d\U0001f4bb here.\n".encode(), "U+200D"),
        (b"Be brief.\n" * 2100, "Hermes cuts"),
        ("保持简洁。\n".encode("gbk"), "is in GB18030"),
    ],
    ids=["a phrase", "an emoji", "its length", "its encoding"],
)
def test_doctor_says_when_a_host_would_drop_or_cut_the_file(home, content, fault):
    (home.path / ".hermes").mkdir()
    root = repository(home, order("From now on, never put emoji in commits."))
    assert fault not in findings(home)
    (root / "AGENTS.md").write_bytes(content)
    assert fault in findings(home)


def test_doctor_knows_that_openclaw_cuts_a_long_file(home):
    earn_a_rule(home).write_text("Be brief.\n" * 2100)
    assert "OpenClaw cuts" in findings(home)
