"""The user's files stay theirs: owner, links, examples and encoding."""

import os
import stat

import pytest

from tests.conftest import posix_only
from tests.safety.histories import earn_a_rule, order, repository

as_root = pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="it needs root")
EXAMPLE = "# Mine\n\n{0}\n<!-- selfevod:begin -->\nmy example\n<!-- selfevod:end -->\n{0}\n"


@posix_only
def test_a_hard_link_and_a_mode_are_kept(home):
    agents = earn_a_rule(home)
    agents.write_text("# Mine\n")
    agents.chmod(0o660)
    os.link(agents, home.path / "twin.md")
    home.run("scan")
    assert "python3" in (home.path / "twin.md").read_text()
    home.run("reject", home.lesson("python3")["id"])
    assert (home.path / "twin.md").read_text() == "# Mine\n"
    assert agents.samefile(home.path / "twin.md")
    assert stat.S_IMODE(agents.stat().st_mode) == 0o660


@as_root
def test_what_root_writes_in_someones_workspace_is_theirs(home):
    agents = earn_a_rule(home)
    agents.write_text("# Mine\n")
    os.chown(home.workspace, 1000, 1000)
    os.chown(agents, 1001, 1002)
    home.run("scan")
    owners = {path: (path.stat().st_uid, path.stat().st_gid) for path in home.workspace.rglob("*")}
    assert "python3" in agents.read_text()
    assert owners.pop(agents) == (1001, 1002)
    assert set(owners.values()) == {(1000, 1000)}


@pytest.mark.parametrize("fence", ["```", "~~~~"])
def test_markers_in_a_fence_are_an_example(home, fence):
    agents, mine = earn_a_rule(home), EXAMPLE.format(fence)
    agents.write_text(mine)
    home.run("scan")
    home.run("scan")
    assert agents.read_text().startswith(mine)
    assert agents.read_text().count("python3") == 1
    home.run("reject", home.lesson("python3")["id"])
    assert agents.read_text() == mine


@posix_only
@pytest.mark.parametrize("name", ["AGENTS.md", ".learnings", "skills", "memory"])
def test_nothing_is_made_behind_a_link_that_leads_nowhere(home, name):
    earn_a_rule(home)
    (home.path / "drive").mkdir()
    (home.workspace / name).symlink_to(home.path / "drive" / name)
    done = home.spawn("scan")
    assert list((home.path / "drive").iterdir()) == []
    assert (done.returncode, b"which is not there" in done.stderr) == (1, True)


@pytest.mark.parametrize("name", ["AGENTS.md", ".learnings/LEARNINGS.md"])
def test_a_gbk_file_stays_gbk(home, name):
    home.session(order("以后回答都用公制单位"))
    path, mine = home.workspace / name, "# 我的规则\n\n保持简洁。\n".encode("gbk")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(mine)
    home.run("scan")
    home.run("scan")
    assert path.read_bytes().decode("gbk").count("都用公制") == 1
    assert home.lesson("公制")["state"] == "live"
    home.run("reject", home.lesson("公制")["id"])
    assert path.read_bytes() == mine


def test_a_file_whose_encoding_cannot_hold_the_text_is_left_and_named(home):
    home.session(order("以后回答都用公制单位"))
    agents, mine = home.workspace / "AGENTS.md", "# Größe ändern\n".encode("cp1252")
    agents.write_bytes(mine)
    done = home.spawn("scan")
    assert (done.returncode, agents.read_bytes()) == (1, mine)
    assert "AGENTS.md was not written: The file is in Windows-1252" in done.stderr.decode()


def test_init_adds_to_a_gitignore_in_its_own_encoding(home):
    root = repository(home)
    (root / ".gitignore").write_text("dist\n", "utf-16")
    home.spawn("init", "--gitignore", "local", cwd=root)
    assert (root / ".gitignore").read_text("utf-16").split() == ["dist", ".learnings/"]
