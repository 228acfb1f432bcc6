"""A link to a folder: a symbolic one, or a junction where Windows does not allow that."""

import os
import sys
from pathlib import Path

_PRIVILEGE_NOT_HELD = 1314  # without Developer Mode or elevation


def make(link: Path, target: Path) -> None:
    try:
        link.symlink_to(target, target_is_directory=True)
    except OSError as error:
        if sys.platform == "win32" and error.winerror == _PRIVILEGE_NOT_HELD:
            import _winapi

            _winapi.CreateJunction(_in_full(link, target), str(link))
        else:
            raise


def is_link(path: Path) -> bool:
    return bool(_target_of(path))


def points_elsewhere(link: Path, target: Path) -> bool:
    return _target_of(link) not in ("", _in_full(link, target))


def _target_of(link: Path) -> str:
    """`is_symlink` is false for a junction, but `readlink` reads one, with a prefix."""
    try:
        return _in_full(link, Path(os.readlink(link).removeprefix("\\\\?\\")))
    except (OSError, ValueError):
        return ""


def _in_full(link: Path, target: Path) -> str:
    return os.path.abspath(link.parent / target)
