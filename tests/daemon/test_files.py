"""Writing files that others write too."""

import os

import pytest

from selfevod import files
from selfevod.errors import UserError
from tests.conftest import posix_only
from tests.daemon.support import append


@pytest.fixture
def path(home):
    (path := home.path / "notes.md").write_bytes(b"one\n")
    return path


def test_what_another_program_appends_during_an_edit_is_kept(path):
    def change(content):
        append(path, b"two\n")
        return content.upper()

    files.edit(path, change)
    assert path.read_bytes() == b"ONE\ntwo\n"


def test_an_edit_starts_over_if_the_file_is_rewritten_meanwhile(path):
    def change(content):
        path.write_bytes(b"other\n")
        return content.upper()

    files.edit(path, change)
    assert path.read_bytes() == b"OTHER\n"
    assert os.listdir(path.parent) == [path.name]


def test_a_file_that_never_holds_still_is_left_alone(path):
    def change(content):
        path.write_bytes(b"+" + content)
        return b"ours"

    with pytest.raises(UserError, match="keeps changing"):
        files.edit(path, change)
    assert path.read_bytes().endswith(b"+one\n")


@posix_only
def test_an_edit_keeps_a_link_and_the_files_mode(path):
    path.chmod(0o640)
    (link := path.with_name("link.md")).symlink_to(path)
    files.edit(link, bytes.upper)
    assert link.is_symlink()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"ONE\n", 0o640)


def test_an_append_that_only_half_fits_is_taken_back(path, monkeypatch):
    write = os.write
    monkeypatch.setattr(os, "write", lambda handle, content: write(handle, content[:3]))
    with pytest.raises(OSError, match="no room"):
        files.append(path, b"a whole entry\n")
    assert path.read_bytes() == b"one\n"
