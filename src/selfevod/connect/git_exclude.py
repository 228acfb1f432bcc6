"""Hides links from git in a repository's own exclude file, which is never committed."""

import re
import subprocess
from pathlib import Path

from selfevod import files
from selfevod.connect.record import Connection


def file_of(repository: Path) -> Path | None:
    if (repository / ".git").is_dir():
        return repository / ".git" / "info" / "exclude"
    command = ["git", "rev-parse", "--git-path", "info/exclude"]  # as for a submodule
    try:
        done = subprocess.run(command, cwd=repository, capture_output=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return repository / done.stdout.decode(errors="surrogateescape").strip()


def hide(connection: Connection, links: dict[str, list[Path]]) -> None:
    """Of this host's links, git is to overlook these and no others. They are by repository."""
    for repository in sorted({*connection.hidden_in, *links}):
        if Path(repository).is_dir() and (file := file_of(Path(repository))):
            paths = [link.relative_to(repository).as_posix() for link in links.get(repository, ())]
            _set_block(file, connection.host, paths)
    connection.hidden_in = sorted(links)


def _set_block(file: Path, host: str, paths: list[str]) -> None:
    begin, end = (f"# selfevod:{mark} {host}" for mark in ("begin", "end"))
    # It brings its own line break, so that the file is as it was once the block has gone.
    block = "".join(f"\n{line}" for line in (begin, *(f"/{path}" for path in paths), f"{end}\n"))
    old = re.compile(rf"\n{begin}\n.*?\n{end}\n".encode(), re.DOTALL)

    def edit(data: bytes | None) -> bytes | None:
        new = block.encode() if paths else b""
        if data and old.search(data):
            return old.sub(lambda _: new, data, count=1) or None
        return (data or b"") + new if new else data

    files.edit(file, edit)
