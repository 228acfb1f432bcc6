"""A fact about the machine has an id in each project that met it, and is decided on once."""

import pytest

from tests.hosts import stores
from tests.transcripts import missing


def meet_it(home, name):
    folder = home.path / name
    (folder / ".git").mkdir(parents=True)
    stores.claude_code(home.path / ".claude", name, missing("python", "python3", name), cwd=folder)
    home.run("scan")


def copies(home, field):
    return [lesson[field] for lesson in home.json("list", "--all")]


@pytest.fixture
def ids(home):
    meet_it(home, "shop")
    meet_it(home, "blog")
    return copies(home, "id")


def test_a_rejection_holds_everywhere_until_any_copy_is_brought_back(home, ids, hook):
    start = {"hook_event_name": "SessionStart", "source": "startup", "cwd": str(home.path / "new")}
    home.run("reject", ids[0])
    assert hook(start | {"session_id": "a"}) == ""
    meet_it(home, "later")
    assert copies(home, "state") == ["rejected"] * 3
    home.run("undo", ids[1])
    assert copies(home, "state") == ["live"] * 3
    assert "python3" in hook(start | {"session_id": "b"})


def test_a_rewording_and_a_scope_reach_every_copy(home, ids):
    home.run("edit", ids[0], "Run scripts with `python3`.")
    assert ["Run scripts" in told for told in copies(home, "told")] == [True, True]
    home.run("edit", ids[0], "--scope", "project")
    assert copies(home, "scope") == ["project", "project"]
    home.run("reject", ids[0])
    assert sorted(copies(home, "state")) == ["live", "rejected"]
