"""Writing files that other programs may be writing too."""

import contextlib
import hashlib
import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from selfevod.errors import UserError
from selfevod.messages import msg

_BINARY = getattr(os, "O_BINARY", 0)
_LATE_WRITER_WAIT = 0.02  # seconds given to a writer that opened the file just before the swap
_EDIT_ATTEMPTS = 50
_PIECE = 2**16  # bytes


class ChangedMeanwhileError(OSError):
    """Someone else wrote to the file between our read and our write."""


def digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=8).hexdigest()


def read(path: Path) -> bytes | None:
    """The file's bytes, or None if there is no such file."""
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_again(path: Path, known: bytes) -> bytes | None:
    """As `read`. If it holds `known`, that very object is given, and no copy is made."""
    if _size(path) == len(known):
        with contextlib.suppress(FileNotFoundError), path.open("rb", buffering=0) as file:
            if _goes_on_with(file, known) and not file.read(1):
                return known
    return read(path)


def stamp(*paths: Path | str) -> str:
    """A value that differs whenever one of the files does."""
    parts = []
    for path in paths:
        try:
            status = os.stat(path)
            parts.append(f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}")
        except OSError:
            parts.append("-")
    return " ".join(parts)


def full_stamp(path: Path | str) -> str:
    """It also differs after a change of mode, or one that put the file's time back."""
    try:
        status = os.stat(path)
    except OSError:
        return "-"
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def identity(path: Path) -> tuple[int, int] | None:
    """A value that differs once the path names another file or folder, or none."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def write(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Atomically set the content of a file that only selfevod writes."""
    if _size(path) != len(content) or read(path) != content:
        os.replace(_stage(path, [content], mode), path)


def write_parts(path: Path, parts: Callable[[], Iterable[bytes]], mode: int = 0o600) -> None:
    """The same, for content that is too large to be in memory whole."""
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        if all(file.read(len(part)) == part for part in parts()) and not file.read(1):
            return
    os.replace(_stage(path, parts(), mode), path)


def pieces_of(file: BinaryIO, end: int) -> Iterator[bytes]:
    """From where it stands."""
    while piece := file.read(max(0, min(_PIECE, end - file.tell()))):
        yield piece


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:
        return None


def append(path: Path, content: bytes, mode: int = 0o600) -> None:
    """One O_APPEND write, which cannot overwrite another program's."""
    path = _behind_any_link(path)
    make_folder(path.parent)
    is_new = not path.exists()
    handle = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | _BINARY, mode)
    try:
        if is_new:
            _give_to_folders_owner(path)
        written = os.write(handle, content)
        if written < len(content):  # a full disk: half an entry is worse than none
            os.ftruncate(handle, os.fstat(handle).st_size - written)
            raise OSError(msg("no room to append to {path}", path=path))
        os.fsync(handle)
    finally:
        os.close(handle)


def replace(path: Path, before: bytes | None, after: bytes | None) -> None:
    """Turn `before` into `after` (None: no file), keeping what others append meanwhile."""
    path = _behind_any_link(path)  # a symlink stays a symlink
    if before is None:
        if after is not None:
            _create(path, after)
    elif after is None:
        if read(path) != before:
            raise ChangedMeanwhileError(msg("{path} changed while it was being removed", path=path))
        path.unlink()
    else:
        _swap(path, before, after)


def edit(path: Path, change: Callable[[bytes | None], bytes | None]) -> None:
    """Apply `change` to the file's bytes, starting over if someone else gets in between."""
    for _ in range(_EDIT_ATTEMPTS):
        before = read(path)
        after = change(before)
        if after == before:
            return
        with contextlib.suppress(ChangedMeanwhileError):
            replace(path, before, after)
            return
    raise UserError(msg("{path} keeps changing, so it was left alone. Try again.", path=path))


def require_writable(path: Path) -> None:
    if not path.stat().st_mode & stat.S_IWUSR:
        raise PermissionError(msg("{path} is read-only", path=path))


def remove_empty_folders(folder: Path, stop: Path) -> None:
    """Remove `folder` and its parents below `stop`, as far as they are empty."""
    with contextlib.suppress(OSError):
        while stop in folder.parents:
            folder.rmdir()
            folder = folder.parent


def make_folder(folder: Path) -> None:
    """With its parents. A link that leads nowhere is an error, as its drive may only be away."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _give_to_folders_owner(folder)


def _behind_any_link(path: Path) -> Path:
    for link in (path, *path.parents):
        if link.exists():
            break
        # A link to a file beside it that is yet to be made is a way of giving one file two names.
        if link.is_symlink() and (link != path or link.resolve().parent != link.parent.resolve()):
            raise FileNotFoundError(
                msg(
                    "{link} is a link to {target}, which is not there",
                    link=link,
                    target=link.readlink(),
                )
            )
    return Path(os.path.realpath(path))


def _give_to_folders_owner(path: Path) -> None:
    """What root makes in someone's workspace, as from outside a container, has to be theirs."""
    if sys.platform != "win32" and os.geteuid() == 0:
        folder = path.parent.stat()
        with contextlib.suppress(OSError):  # a file system with no owners
            os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def _stage(path: Path, parts: Iterable[bytes], mode: int) -> Path:
    make_folder(path.parent)
    prefix = f".{path.name[:40]}.selfevod-"
    for leftover in path.parent.glob(".*.selfevod-*.tmp"):  # of a process that was killed
        with contextlib.suppress(OSError):
            if time.time() - leftover.stat().st_mtime > 60:
                leftover.unlink()
    handle, name = tempfile.mkstemp(prefix=prefix, suffix=".tmp", dir=path.parent)
    try:
        with os.fdopen(handle, "wb") as staged:
            staged.writelines(parts)
            staged.flush()
            os.fsync(handle)
        os.chmod(name, mode)
        _give_to_folders_owner(Path(name))
    except OSError:
        os.unlink(name)
        raise
    return Path(name)


def _create(path: Path, content: bytes) -> None:
    staged = _stage(path, [content], 0o644)
    try:
        os.link(staged, path)  # unlike a rename, this fails if the file has appeared meanwhile
    except FileExistsError:
        raise ChangedMeanwhileError(
            msg("{path} appeared while it was being created", path=path)
        ) from None
    except OSError:  # a file system with no hard links
        os.replace(staged, path)
    finally:
        staged.unlink(missing_ok=True)


def _swap(path: Path, before: bytes, after: bytes) -> None:
    require_writable(path)
    staged = _stage(path, [after], stat.S_IMODE(path.stat().st_mode))
    try:
        if not _can_stand_in(staged, path):
            _overwrite(path, before, after)
            return
        with path.open("rb", buffering=0) as old:
            if not _goes_on_with(old, before):
                raise ChangedMeanwhileError(
                    msg("{path} changed while it was being edited", path=path)
                )
            if os.name == "nt":  # an open file cannot be replaced there
                late = old.readall()
                old.close()
                os.replace(staged, path)
            else:
                os.replace(staged, path)
                time.sleep(_LATE_WRITER_WAIT)
                late = old.readall()
        if late:
            append(path, late)
    finally:
        staged.unlink(missing_ok=True)


def _goes_on_with(file: BinaryIO, content: bytes) -> bool:
    """A piece at a time, so that a large file is not in memory once more."""
    pieces = (content[at : at + _PIECE] for at in range(0, len(content), _PIECE))
    return all(file.read(len(piece)) == piece for piece in pieces)


def _can_stand_in(staged: Path, path: Path) -> bool:
    """Gives it the file's owner, group and attributes, if a rename would then lose nothing."""
    old = path.stat()
    try:
        if sys.platform != "win32":
            os.chown(staged, old.st_uid, old.st_gid)
        shutil.copystat(path, staged)
        os.utime(staged)
    except OSError:
        return False
    return old.st_nlink == 1


def _overwrite(path: Path, before: bytes, after: bytes) -> None:
    """In place, which is not atomic: the staged copy is there if this is cut short."""
    with path.open("r+b") as file:
        now = file.read()
        if not now.startswith(before):
            raise ChangedMeanwhileError(msg("{path} changed while it was being edited", path=path))
        file.seek(0)
        file.write(after + now[len(before) :])
        file.truncate()
        os.fsync(file.fileno())
