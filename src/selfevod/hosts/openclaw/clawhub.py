"""ClawHub, reached only through OpenClaw's own command."""

import json
import shutil
import subprocess

from selfevod.errors import UserError
from selfevod.hosts.entries import Entry, mapping


def search(words: str, limit: int) -> list[Entry]:
    """Each result has `ref`, which is what to install it by: slugs are not unique."""
    printed = _openclaw("search", "--limit", str(limit), "--json", "--", words)
    try:
        results = json.JSONDecoder().raw_decode(printed[printed.index("{") :])[0]["results"]
        return [{**mapping(r), "ref": r.get("installRef") or r["slug"]} for r in results]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UserError("`openclaw skills search` did not answer with a list of results.") from None


def install(ref: str) -> str:
    return _openclaw("install", "--", ref).strip()


def _openclaw(*arguments: str) -> str:
    program = shutil.which("openclaw")
    if not program:
        raise UserError("ClawHub is reached through the openclaw command, which is not on PATH.")
    try:
        done = subprocess.run(
            [program, "skills", *arguments],
            capture_output=True,
            timeout=300,
            stdin=subprocess.DEVNULL,
        )
    except subprocess.TimeoutExpired:
        raise UserError(f"`openclaw skills {arguments[0]}` did not finish in 5 minutes.") from None
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()[-400:]
        raise UserError(f"`openclaw skills {arguments[0]}` failed: {said}")
    return done.stdout.decode(errors="replace")
