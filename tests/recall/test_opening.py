"""What a session is given at its start, by files and hook together, and where."""

import json
import subprocess

import pytest

from selfevod.errors import UserError
from selfevod.hosts import registry
from selfevod.text.words import token_count
from tests.conftest import posix_only
from tests.hosts import stores
from tests.recall.test_hook import event, failure
from tests.safety.histories import mended, order
from tests.transcripts import missing, say, tool_error, user

pytestmark = posix_only

MONEY = order("From now on never use floats for money.")
GENERAL = order("In all my projects, always write commit messages in the imperative.")
SCRIPT = mended("npm test", 'npm error Missing script: "test"', "npm run test:unit")
NO_KEY = [user("Look it up."), tool_error("web_search", {"query": "a"}, "missing_brave_api_key: web_search needs an API key"), say("No.")]  # fmt: skip
HOSTS = ["claude-code", "codex", "copilot", "hermes"]


@pytest.fixture
def work(home):
    """Writes sessions of Claude Code's in a repository, and gives its folder."""
    days = iter(range(1000))

    def in_repository(name, *sessions):
        root = home.path / name
        if not root.exists():
            subprocess.run(["git", "init", "-q", root], check=True)
        for steps in sessions:
            stores.claude_code(home.path / ".claude", f"s{(day := next(days))}", steps, day, root)
        return root

    return in_repository


@pytest.fixture
def opening(hook):
    sessions = iter(range(1000))

    def of(cwd, host="claude-code", prompt="Hello."):
        name = f"s{next(sessions)}"
        payloads = {
            "copilot": [{"sessionId": name, "cwd": str(cwd), **more} for more in ({"source": "new"}, {"prompt": prompt})],
            "hermes": [event("pre_llm_call", cwd, name, extra={"user_message": prompt})],
            "openclaw": [{"event": "prompt", "session": name, "cwd": str(cwd), "prompt": prompt}],
        }.get(host, [event("SessionStart", cwd, name), event("UserPromptSubmit", cwd, name, prompt=prompt)])  # fmt: skip
        answers = (hook(payload, host) for payload in payloads)
        return "".join(a if host == "openclaw" else str(json.loads(a or '""')) for a in answers)

    return of


def first_request(opening, root, host, prompt="Hello."):
    """The hook's answers, the instruction files, and as much of each description as is shown."""
    host = registry.named(host)
    rules = [host.user_instruction_file(), host.instruction_file(root, "work")]
    folders = filter(None, [host.skill_folder(None), host.skill_folder(root)])
    skills = [path.read_text("utf-8") for folder in folders for path in folder.glob("*/SKILL.md")]
    descriptions = (text.split('description: "')[-1].split("\n")[0] for text in skills)
    return "\n".join(
        [
            opening(root, host.name, prompt),
            *(path.read_text("utf-8") for path in rules if path and path.exists()),
            *(text[: host.description_limit] for text in descriptions),
        ]
    )


@pytest.mark.parametrize("init", [None, [], ["--private"]], ids=["bare", "init", "private"])
@pytest.mark.parametrize("host", HOSTS)
def test_each_lesson_is_in_the_first_request_once_and_only_in_its_scope(
    home, work, opening, host, init
):
    shop = work("shop", MONEY, GENERAL, SCRIPT, SCRIPT, missing("python", "python3"))
    blog = work("blog", [user("Hello."), say("Hi.")])
    home.run("scan")
    home.run("connect", host)
    if init is not None:
        assert home.spawn("init", *init, cwd=shop).returncode == 0
    marks = ("floats for money", "in the imperative", "test:unit", "python3")
    prompt = "Add up the money with floats, and write commit messages."
    here, there = (first_request(opening, root, host, prompt) for root in (shop, blog))
    assert [here.count(mark) for mark in marks] == [1, 1, 1, 1], here
    assert [there.count(mark) for mark in marks] == [0, 1, 0, 1], there


@pytest.mark.parametrize(
    ("words", "scope"),
    [
        ("From now on never use floats for money.", "project"),
        ("From now on never install packages globally.", "project"),
        ("From now on always lint every project in the solution.", "project"),
        ("In all my projects, always indent with tabs.", "owner"),
        ("From now on always indent with tabs. That goes for every repo.", "owner"),
        ("以后我所有项目都用中文写注释。", "owner"),
        ("以后这个项目一律用中文写注释。", "project"),
    ],
)
def test_an_order_has_the_scope_that_it_names(home, work, words, scope):
    work("shop", order(words))
    home.run("scan")
    (lesson,) = home.lessons()
    assert (lesson["state"], lesson["scope"]) == ("live", scope)
    assert f"  {scope}  " in home.run("list")
    assert f"Scope: {scope}" in home.run("show", lesson["id"])


def test_an_order_given_in_two_projects_holds_in_a_third_until_one_is_rejected(home, work, opening):
    shop = work("shop", MONEY)
    home.run("scan")
    home.spawn("init", cwd=shop)
    assert "floats" in (shop / "AGENTS.md").read_text()
    work("blog", order("Never use floats for money, from now on."))
    home.run("scan")
    first, second = home.lessons()
    assert first["scope"] == second["scope"] == "owner"
    assert not (shop / "AGENTS.md").exists()
    assert [opening(root).count("floats") for root in (shop, work("wiki"))] == [1, 1]
    home.run("reject", first["id"])
    assert "floats" not in opening(work("wiki")) + opening(first["project"])
    assert second["project"] == str(shop)
    assert "floats" in (shop / "AGENTS.md").read_text()


def test_an_order_for_this_repository_stays_there_however_often_it_is_given(home, work):
    for name in ("shop", "blog"):
        work(name, order("In this repo, always use pnpm from now on."))
    home.run("scan")
    assert [lesson["scope"] for lesson in home.lessons()] == ["project", "project"]


def test_a_projects_own_order_comes_before_a_general_one_until_a_later_general_one(
    home, work, opening
):
    shop = work("shop", order("In all my projects, always use yarn."))
    blog = work("blog", order("From now on always use pnpm."))
    home.run("scan")
    assert ["yarn" in opening(root) for root in (shop, blog, work("wiki"))] == [True, False, True]
    work("wiki", order("In all my projects, always use bun."))
    home.run("scan")
    for told in map(opening, (shop, blog)):
        assert ("bun" in told, "yarn" in told, "pnpm" in told) == (True, False, False)


def test_a_fact_about_a_hosts_tool_reaches_no_other_host(home, work, opening, hook):
    for _ in range(3):
        home.session(NO_KEY)
    home.run("scan")
    home.run("connect", "claude-code")
    assert home.json("show", home.lesson("web_search")["id"])["hosts"] == ["openclaw"]
    assert "web_search" not in first_request(opening, work("shop"), "claude-code")
    assert "web_search" in opening(work("shop"), "openclaw")
    assert not hook(failure(tool_name="web_search", tool_input={"query": "a"}, error=NO_KEY[1]["details"]["error"]))  # fmt: skip


def test_the_owner_can_move_a_lesson_and_take_that_back(home, work, opening):
    work("shop", MONEY, missing("python", "python3"))
    blog = work("blog")
    home.run("scan")
    assert home.json("edit", home.lesson("floats")["id"], "--scope", "owner")["scope"] == "owner"
    home.run("edit", home.lesson("python3")["id"], "--scope", "project")
    assert ("floats" in opening(blog), "python3" in opening(blog)) == (True, False)
    home.run("undo")
    assert "python3" in opening(blog)
    home.run("edit", home.lesson("floats")["id"], "Keep money in cents.", "--scope", "host")
    assert ["in cents" in opening(blog, host) for host in ("claude-code", "codex")] == [True, False]


def test_moving_a_lesson_does_not_approve_it(home, work, opening):
    home.configure('policy = "review"')
    shop = work("shop", MONEY)
    home.run("scan")
    assert home.json("edit", home.lesson("floats")["id"], "--scope", "owner")["state"] == "review"
    assert not opening(shop)


def test_what_a_purged_or_excluded_project_taught_is_told_nowhere(home, work, opening):
    shop, _ = work("shop", GENERAL), work("blog", missing("python", "python3"))
    home.run("scan")
    home.run("connect", "claude-code")
    home.run("purge", shop, "--yes")
    home.configure('exclude = ["~/blog"]')
    home.run("scan")
    told = first_request(opening, work("wiki"), "claude-code")
    assert "imperative" not in told
    assert "python3" not in told


THINGS = "invoices receipts drafts charts slides memos maps logos quotes tickets menus forms"


def test_orders_come_before_claims_and_status_names_those_over_the_budget(home, work, opening):
    home.configure("[skills]\nmax_tokens = 200")
    orders = [order(f"From now on the {x} always need a {x[::-1]} stamp.") for x in THINGS.split()]
    shop = work("shop", *orders, SCRIPT, SCRIPT)
    home.run("scan")
    home.run("connect", "claude-code")
    told = opening(shop)
    left_out = [x["told"] for x in json.loads(home.spawn("status", "--json").stdout)["undelivered"]]
    assert 150 < token_count(told) < 260  # with the answer's JSON round it
    assert "stamp" not in told.partition("test:unit")[2]
    assert left_out
    assert [x for x in THINGS.split() if (x in told) == (x in str(left_out))] == []


def test_status_names_a_live_lesson_until_it_has_a_way_to_its_agent(home, work):
    shop = work("shop", MONEY, missing("python", "python3"))
    home.run("scan")

    def named():
        said = home.spawn("status").stdout.decode().partition("not reaching Claude Code")[2]
        return [word for word in ("floats", "python3") if home.lesson(word)["id"] in said]

    assert named() == ["floats", "python3"]
    home.spawn("init", cwd=shop)
    assert named() == ["python3"]
    home.run("connect", "claude-code")
    assert named() == []


def test_a_host_that_keeps_no_answer_is_given_the_orders_at_every_turn(home, work, hook):
    work("shop", GENERAL)
    home.run("scan")
    turn = {"event": "prompt", "session": "s", "prompt": "Hello.", "lastsOneTurn": True}
    assert [hook(turn, "openclaw").count("imperative") for _ in range(2)] == [1, 1]
    assert home.json("show", home.lesson("imperative")["id"])["effect"]["deliveries"] == 1


def test_the_orders_come_again_after_a_compaction(home, work, hook):
    session = {"sessionId": "s", "cwd": str(work("shop", MONEY))}
    home.run("scan")
    events = [
        {"source": "new"},
        {"prompt": "Hi."},
        {"hook_event_name": "PreCompact"},
        {"prompt": "Hi."},
    ]
    assert ["floats" in hook(session | e, "copilot") for e in events] == [True, False, False, True]


def git_sees(root):
    command = ["git", "status", "--porcelain", "--untracked-files=all"]
    return sorted(
        line[3:] for line in subprocess.check_output(command, cwd=root, text=True).splitlines()
    )


@pytest.mark.parametrize("mode", ["shared", "local", "mixed"])
def test_init_lists_every_file_first_and_shares_nothing_of_one_person_or_machine(home, work, mode):
    shop = work("shop", MONEY, GENERAL, SCRIPT, SCRIPT, *[missing("python", "python3")] * 3)
    home.run("scan")
    home.run("connect", "claude-code")
    before = home.files(shop), home.lessons()
    planned = home.spawn("init", "--dry-run", "--gitignore", mode, cwd=shop).stdout.decode()
    assert (home.files(shop), home.lessons()) == before
    done = home.spawn("init", "--gitignore", mode, cwd=shop).stdout.decode()
    made = [p for p in shop.rglob("*") if ".git" not in p.parts and (p.is_file() or p.is_symlink())]
    for said in (planned, done):
        listed = [line.split()[1] for line in said.splitlines() if line.startswith("  ") and len(line.split()) == 2]  # fmt: skip
        assert sorted(listed) == sorted(str(path.relative_to(shop)) for path in made)
    shared = "".join(
        (shop / name).read_text() for name in git_sees(shop) if (shop / name).is_file()
    )
    assert [word in shared for word in ("floats", "test:unit", "imperative", "python")] == [True, True, False, False]  # fmt: skip


def test_git_sees_nothing_of_a_private_init_even_after_a_shared_one(home, work):
    shop = work("shop", MONEY)
    (shop / "CLAUDE.md").write_text("# Ours\n")
    exclude = (shop / ".git/info/exclude").read_bytes()
    home.run("scan")
    for host in ("claude-code", "codex", "copilot"):
        home.run("connect", host)
    home.spawn("init", cwd=shop)
    assert len(git_sees(shop)) > 3
    said = home.spawn("init", "--private", cwd=shop).stdout
    assert (b"update .git/info/exclude" in said, b"update CLAUDE.md" in said) == (True, True)
    assert len(list(shop.glob(".*/skills/*/SKILL.md"))) == 2
    work("shop", SCRIPT, SCRIPT)
    home.run("scan")
    assert len(list(shop.glob(".*/skills/*/SKILL.md"))) == 4
    assert (git_sees(shop), (shop / "CLAUDE.md").read_text()) == (["CLAUDE.md"], "# Ours\n")
    home.run("purge", "--all", "--yes")
    assert (shop / ".git/info/exclude").read_bytes() == exclude
    assert sorted(path.name for path in shop.iterdir()) == [".git", "CLAUDE.md"]


def test_a_private_init_takes_no_gitignore_mode(home, work, monkeypatch):
    monkeypatch.chdir(work("shop"))
    with pytest.raises(UserError, match="leave --gitignore out"):
        home.run("init", "--private", "--gitignore", "local")
