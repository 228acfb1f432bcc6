"""Where selfevod's own folder is, and which project a folder belongs to.

The hook imports this module, so it uses `os.path` on strings: pathlib and platformdirs would
each cost it more than the rest of its work.
"""

import os
import sys

NO_PROJECT = ""
_TEMPORARY = ("/tmp", "/var/tmp", "/private/tmp")


def state_folder() -> str:
    """SELFEVOD_HOME, or the platform's folder for a user's application data."""
    if chosen := os.environ.get("SELFEVOD_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    elif sys.platform == "darwin":
        base = "~/Library/Application Support"
    else:
        base = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    return os.path.abspath(os.path.expanduser(os.path.join(base, "selfevod")))


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/\\") + os.sep)


def is_excluded(patterns: list[str], *names: str) -> bool:
    """A pattern is a host, an agent, a folder with all that is in it, or a glob for one."""
    return any(_matches(pattern, name) for pattern in patterns for name in names if name)


def _matches(pattern: str, name: str) -> bool:
    if not os.path.isabs(name):
        return name == pattern
    from fnmatch import fnmatch  # as few have a pattern, the hook need not wait for it

    return is_within(name, pattern) or fnmatch(name, pattern) or fnmatch(name, f"{pattern}/*")


def project_of(cwd: str, workspaces: "list[str] | tuple[str, ...]" = ()) -> str:
    """The workspace or repository that holds `cwd`; failing those, the folder itself."""
    if not cwd or "\0" in cwd:
        return NO_PROJECT
    if not os.path.isabs(cwd):  # recorded on another platform: a name, with nothing to look up
        return cwd
    cwd = os.path.realpath(cwd)
    if holders := [folder for folder in workspaces if is_within(cwd, folder)]:
        return max(holders, key=len)
    nowhere = (os.path.realpath(os.path.expanduser("~")), *_TEMPORARY)
    folder = cwd
    while folder not in nowhere and folder != os.path.dirname(folder):
        if os.path.exists(os.path.join(folder, ".git")):
            return _main_checkout(folder)
        folder = os.path.dirname(folder)
    parent = os.path.dirname(cwd)
    return NO_PROJECT if cwd in nowhere or parent in (cwd, "/home", "/Users") else cwd


def _main_checkout(checkout: str) -> str:
    """A worktree's `.git` is a file that points into the main checkout's."""
    try:
        with open(os.path.join(checkout, ".git"), encoding="utf-8", errors="replace") as pointer:
            target = pointer.read(4096).removeprefix("gitdir:").strip()
    except OSError:
        return checkout
    git_folder, marker, _ = os.path.realpath(os.path.join(checkout, target)).rpartition(
        f"{os.sep}worktrees{os.sep}"
    )
    if not marker:  # a submodule is a project of its own
        return checkout
    return os.path.dirname(git_folder) if os.path.basename(git_folder) == ".git" else git_folder
