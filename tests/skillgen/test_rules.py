import sqlite3
import subprocess

import pytest

from selfevod.skillgen import rules_block
from selfevod.skillgen.written import Block
from tests.conftest import posix_only
from tests.transcripts import missing, say, user

RULE = "- There is no `python` here: use `python3`."


@pytest.fixture
def agents(home):
    """The instruction file of a workspace whose history has earned a rule."""
    for _ in range(3):
        home.session(missing("python", "python3"))
    return home.workspace / "AGENTS.md"


@pytest.mark.parametrize(
    "original",
    [
        b"# Mine\n",
        b"\xef\xbb\xbf# \xe2\x80\x9cMine\xe2\x80\x9d\r\nBe brief.\r\n",
        b"no last newline",
        b"# \xc4\xe3\xba\xc3 in GBK\n\n\n",
        "# Mine\r\n".encode("utf-16"),
        b"",
    ],
)
def test_bytes_outside_the_block_never_change(home, agents, original):
    agents.write_bytes(original)
    home.run("scan")
    after = agents.read_bytes()
    assert after.startswith(original)
    assert RULE in after.decode("utf-16" if original[:1] == b"\xff" else "latin-1")
    if b"\r\n" in original:
        assert after.count(b"\n") == after.count(b"\r\n")
    home.run("reject", home.lesson("python3")["id"])
    assert agents.read_bytes() == original


def test_a_file_that_only_held_the_block_goes_with_it(home, agents):
    home.run("scan")
    home.run("reject", home.lesson("python3")["id"])
    assert not agents.exists()


@posix_only
def test_a_symlink_stays_a_symlink(home, agents):
    real = home.path / "dotfiles.md"
    real.write_text("# Mine\n")
    agents.symlink_to(real)
    home.run("scan")
    assert agents.is_symlink()
    assert RULE in real.read_text()


@pytest.mark.parametrize(
    "markers", [["begin"], ["end"], ["end", "begin"], ["begin", "end", "begin", "end"]]
)
def test_broken_markers_mean_no_write_and_a_message(home, agents, markers):
    broken = "".join(f"<!-- selfevod:{marker} -->\nMine.\n" for marker in markers)
    agents.write_text(broken)
    done = home.spawn("scan")
    assert agents.read_text() == broken
    assert "AGENTS.md" in done.stderr.decode()
    assert "selfevod:begin" in done.stderr.decode()
    assert home.skills()


def test_the_block_has_at_most_fifteen_lines(home):
    for _ in range(3):
        home.session(
            [step for n in "abcdefghijklmnopq" for step in missing(f"{n}tool", f"{n}tool-ng")]
        )
    home.run("scan")
    assert len(rules_block.lines_in((home.workspace / "AGENTS.md").read_bytes())) == 15


@pytest.mark.parametrize(("has_sqlite_store", "target"), [(False, "TOOLS.md"), (True, "AGENTS.md")])
def test_tools_md_takes_the_rule_only_where_the_host_still_loads_it(
    home, agents, has_sqlite_store, target
):
    (home.workspace / "TOOLS.md").write_text("# Tools\n")
    if has_sqlite_store:
        (folder := home.sessions.with_name("agent")).mkdir()
        connection = sqlite3.connect(folder / "openclaw-agent.sqlite")
        connection.execute("CREATE TABLE transcript_events (session_id, seq, event_json)")
        connection.close()
    home.run("scan")
    assert [path.name for path in home.workspace.glob("*.md") if RULE in path.read_text()] == [
        target
    ]


def test_asking_which_release_it_is_leaves_no_file_beside_the_hosts_database(home, agents):
    (home.workspace / "TOOLS.md").write_text("# Tools\n")
    (folder := home.sessions.with_name("agent")).mkdir()
    connection = sqlite3.connect(folder / "openclaw-agent.sqlite")
    connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE auth (profile)")
    connection.close()
    home.run("scan")
    assert RULE in (home.workspace / "TOOLS.md").read_text()
    assert [path.name for path in folder.iterdir()] == ["openclaw-agent.sqlite"]


def test_a_rule_about_manner_goes_to_soul_md(home):
    home.session([user("From now on call me Sam."), say("Got it.")])
    (home.workspace / "SOUL.md").write_text("# Soul\n")
    home.run("scan")
    assert "call me Sam" in (home.workspace / "SOUL.md").read_text()


def test_the_block_goes_first_in_a_file_that_the_host_would_cut():
    long, block = b"x" * 100 + b"\n", Block()
    added = rules_block.with_lines(long, [RULE], "en", block, limit=120)
    assert added.startswith(rules_block.BEGIN)
    assert rules_block.with_lines(added, [], "en", block) == long


def test_a_tracked_file_gets_no_personal_path(home):
    for _ in range(3):
        home.session(missing("pytest", "/home/ana/x/.venv/bin/pytest"))
    (home.workspace / "AGENTS.md").write_text("# Team\n")
    for command in (["init", "-q"], ["add", "AGENTS.md"]):
        subprocess.run(["git", *command], cwd=home.workspace, check=True)
    home.run("scan")
    assert (home.workspace / "AGENTS.md").read_text() == "# Team\n"
    assert "~/x/.venv/bin/pytest" in home.told()
    assert "/home/ana" not in str(home.files())
