"""Looks up the ids that lessons have been given."""

import json

from selfevod.ledger.store import Ledger, Name

_NAMES = "SELECT id, project, key, anchor FROM names"


def with_key(ledger: Ledger, project: str, key: str) -> list[Name]:
    rows = ledger.query(f"{_NAMES} WHERE project = ? AND key = ? ORDER BY id DESC", project, key)
    return [Name(*row) for row in rows]


def with_id(ledger: Ledger, id_: str) -> Name | None:
    return next((Name(*row) for row in ledger.query(f"{_NAMES} WHERE id = ?", id_)), None)


def by_anchor(ledger: Ledger, project: str, anchors: list[str]) -> dict[str, str]:
    rows = ledger.query(
        "SELECT anchor, id FROM names INDEXED BY names_by_anchor"
        " WHERE anchor IN (SELECT value FROM json_each(?)) AND project = ?",
        json.dumps(anchors),
        project,
    )
    return dict(sorted(rows))
