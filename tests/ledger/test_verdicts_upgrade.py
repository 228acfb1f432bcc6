"""Verdicts that the first release stored."""

import contextlib
import json
import sqlite3

from tests.ledger import version_1
from tests.witness.loopback import subjects_in

RULE = "Make exports that open in Numbers."


def test_they_keep_their_effect_and_are_not_asked_again(home):
    version_1.restore(home)
    with contextlib.closing(sqlite3.connect(home.state / "ledger.sqlite")) as ledger, ledger:
        (task,) = ledger.execute("SELECT id FROM tasks ORDER BY time").fetchone()
        (route,) = ledger.execute(
            "SELECT key FROM names WHERE key LIKE 'route.bumpver%'"
        ).fetchone()
        stored = {
            task: {
                "kind": "correction",
                "lasting": True,
                "rule": RULE,
                "words": "they use Numbers",
            },
            route: {"rule": "Cutting a release.", "title": "cut a release"},
        }
        rows = [(subject, json.dumps(body).encode()) for subject, body in stored.items()]
        ledger.executemany("INSERT INTO verdicts VALUES (?, ?)", rows)
    home.run("scan")
    assert RULE in home.told()
    assert home.json("show", home.lesson(RULE)["id"])["worded_by"] == "unnamed"
    assert "Cutting a release" in home.lesson("bumpver")["told"]

    home.configure('[model]\ncommand = ["never-run"]')
    packets = subjects_in(home.run("model", "--dry-run"))
    first, said = version_1.HISTORY[0][0], [step for steps in version_1.HISTORY for step in steps]
    assert [packet.get("message") for packet in packets].count(first["user"]) == said.count(
        first
    ) - 1
    assert not any("steps" in packet for packet in packets)
