"""A worktree belongs to its repository, also once it has been removed."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.hosts import stores
from tests.transcripts import say, user

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="it needs git")

STEPS = [
    user("Add a script."),
    say("Added."),
    user("From now on, always indent with two spaces."),
    say("Understood."),
]


def git(folder, *arguments):
    author = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *author, *map(str, arguments)], cwd=folder, check=True)


def repository(path):
    path.mkdir(parents=True)
    git(path, "init", "-q", "-b", "main")
    git(path, "commit", "-q", "--allow-empty", "-m", "start")
    return path


@pytest.fixture
def shop(home):
    repository(home.path / "work" / "blog")
    return repository(home.path / "work" / "shop")


def removed(shop, tree, branch="fix/login"):
    git(shop, "worktree", "add", "-q", "-b", branch, tree)
    git(shop, "worktree", "remove", tree)
    return tree


def project_of_a_session(home, cwd, first_rows=(), **marks):
    steps = [*({"row": row} for row in first_rows), *STEPS]
    stores.claude_code(home.path / ".claude", "one", steps, cwd=cwd, **marks)
    return project(home)


def project(home):
    home.run("scan")
    return Path(home.lesson("two spaces")["project"])


def test_one_that_was_seen_is_remembered_when_all_is_read_again(home, shop):
    tree = home.path / "scratch" / "x"
    git(shop, "worktree", "add", "-q", "--detach", tree)
    assert project_of_a_session(home, tree) == shop
    git(shop, "worktree", "remove", tree)
    home.configure('owners = ["42"]')
    assert project(home) == shop


@pytest.mark.parametrize(
    "place",
    ["work/shop-login", "work/shop-2", "work/login", "work/shop.worktrees/x", "work/shop/.trees/x"],
)
@pytest.mark.parametrize("inside", ["", "web"])
def test_one_removed_before_the_first_read_is_found_by_its_name_and_branch(
    home, shop, place, inside
):
    tree = removed(shop, home.path / place)
    assert project_of_a_session(home, tree / inside, gitBranch="fix/login") == shop


def test_a_branch_that_was_merged_and_deleted_still_counts(home, shop):
    tree = shop.with_name("shop-2")
    git(shop, "worktree", "add", "-q", "-b", "login", tree)
    git(tree, "commit", "-q", "--allow-empty", "-m", "more")
    for step in (["worktree", "remove", tree], ["merge", "-q", "login"], ["branch", "-d", "login"]):
        git(shop, *step)
    assert project_of_a_session(home, tree, gitBranch="login") == shop


def test_one_that_git_still_lists_needs_no_other_sign(home, shop):
    git(shop, "worktree", "add", "-q", "--detach", tree := shop.with_name("x"))
    shutil.rmtree(tree)
    assert project_of_a_session(home, tree) == shop


@pytest.mark.parametrize("keeps_its_folder", [False, True])
def test_a_tools_other_worktrees_show_where_the_repository_is(home, shop, keeps_its_folder):
    trees = home.path / ".tool" / "worktrees"
    git(shop, "worktree", "add", "-q", "--detach", trees / "a1" / "shop")
    tree = removed(shop, trees / "b2" / "shop")
    if not keeps_its_folder:
        tree.parent.rmdir()
    assert project_of_a_session(home, tree) == shop


def test_claude_code_records_where_a_worktree_came_from(home, shop):
    row = {"type": "worktree-state", "worktreeSession": {"originalCwd": str(shop)}}
    assert project_of_a_session(home, removed(shop, home.path / "a" / "b"), [row]) == shop
    (host,) = (
        h for h in json.loads(home.spawn("status", "--json").stdout)["hosts"] if h["transcripts"]
    )
    assert host["unknown_lines"] == 0


def test_claude_code_records_that_it_was_a_worktree(home, shop):
    admin = repository(shop.with_name("shop-admin"))
    attached = {"type": "environment", "snapshot": {"isWorktree": True}}
    row = {"type": "attachment", "attachment": attached}
    assert project_of_a_session(home, shop.with_name("shop-admin-2"), [row]) == admin


def test_codex_records_the_branch_too(home, shop):
    tree = removed(shop, shop.with_name("shop-2"))
    stores.codex(home.path / ".codex", "one", STEPS, cwd=str(tree), git={"branch": "fix/login"})
    assert project(home) == shop


def test_copilot_and_hermes_record_the_branch_too(home, shop, monkeypatch):
    monkeypatch.setattr(stores, "CWD", str(removed(shop, shop.with_name("shop-2"))))
    path = stores.copilot(home.path / ".copilot", "one", STEPS)
    path.write_text(path.read_text().replace('"cwd"', '"branch": "fix/login", "cwd"'))
    assert project(home) == shop
    for folder in (home.state, home.path / ".copilot"):
        shutil.rmtree(folder)
    with stores.database(stores.hermes(home.path / ".hermes", "two", STEPS)) as store:
        store.execute("ALTER TABLE sessions ADD COLUMN git_branch DEFAULT 'fix/login'")
    assert project(home) == shop


@pytest.mark.parametrize(
    ("name", "branch"),
    [
        ("shop-api", "main"),
        ("shop-api", "fix/api-only-2"),
        ("notes", "fix/login"),
        ("shopping", ""),
    ],
)
def test_a_deleted_project_of_its_own_is_given_to_no_neighbour(home, shop, name, branch):
    git(shop, "branch", "fix/login")
    gone = shop.with_name(name)
    assert project_of_a_session(home, gone, gitBranch=branch) == gone


def test_one_that_two_repositories_could_own_is_given_to_neither(home, shop):
    git(shop.with_name("blog"), "branch", "fix/login")
    git(repository(shop.with_name("storefront")), "branch", "fix/login")
    tree = removed(shop, shop.with_name("login"))
    assert project_of_a_session(home, tree, gitBranch="fix/login") == tree


def test_one_of_an_excluded_repository_is_excluded(home, shop):
    home.configure(f"exclude = [{json.dumps(str(shop))}]")
    tree = removed(shop, shop.with_name("shop-login"))
    stores.claude_code(home.path / ".claude", "one", STEPS, cwd=tree, gitBranch="fix/login")
    assert home.json("scan")["tasks"] == 0
