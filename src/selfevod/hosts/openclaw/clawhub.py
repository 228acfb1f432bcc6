"""ClawHub, reached only through OpenClaw's own command."""

import json
import re

from selfevod.errors import UserError
from selfevod.hosts import commands
from selfevod.hosts.entries import Entry
from selfevod.messages import msg

_WARNINGS = {"not-scanned-by-clawhub": "ClawHub has not scanned it: read it before you install it."}


def search(words: str, limit: int) -> list[Entry]:
    """Each result has `ref`, which is what to install it by (slugs are not unique), and `warning`."""
    options = ["--limit", str(limit), "--json"]
    printed = commands.run(["openclaw", "skills", "search", *options, "--", words])
    start = re.search(r"(?m)^\{", printed)  # plugins can log before it
    try:
        answer, _ = json.JSONDecoder().raw_decode(printed, start.start() if start else 0)
        return [
            {
                **result,
                "ref": result.get("installRef") or result["slug"],
                "warning": _WARNINGS.get(result.get("trustState"), ""),
            }
            for result in answer["results"]
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UserError(
            msg("`openclaw skills search` did not answer with a list of results.")
        ) from None


def install(ref: str) -> str:
    return commands.run(["openclaw", "skills", "install", "--", ref]).strip()
