"""Links on a Windows that allows no symbolic ones. A junction is played by an absolute link."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from selfevod.connect import folder_links, links
from selfevod.connect.record import Connection
from tests.conftest import posix_only

pytestmark = posix_only


@pytest.fixture
def windows(monkeypatch):
    """Gives the error that making a symbolic link raises."""
    error, readlink = OSError("A required privilege is not held by the client"), os.readlink
    error.winerror = 1314

    def refuse(*_, **__):
        raise error

    monkeypatch.setattr(folder_links, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setitem(sys.modules, "_winapi", SimpleNamespace(CreateJunction=os.symlink))
    monkeypatch.setattr(Path, "symlink_to", refuse)
    monkeypatch.setattr(Path, "is_symlink", lambda _: False)
    monkeypatch.setattr(os, "readlink", lambda path: "\\\\?\\" + readlink(path))
    return error


@pytest.mark.usefixtures("windows")
def test_a_junction_is_made_kept_moved_and_removed(home):
    connection, link = Connection("claude-code"), home.path / "skills" / "auto-a"
    for name in ("one", "two"):
        (home.path / name).mkdir()
        (home.path / name / "SKILL.md").write_text(name)
        links.set_links(connection, {link: Path("..", name)})
        assert (link / "SKILL.md").read_text() == name
        assert not folder_links.points_elsewhere(link, Path("..", name))
    links.set_links(connection, {})
    assert not os.path.lexists(link)
    assert (home.path / "two" / "SKILL.md").is_file()


def test_any_other_fault_is_not_hidden(home, windows):
    windows.winerror = 5
    with pytest.raises(OSError, match="privilege"):
        folder_links.make(home.path / "link", home.path)
