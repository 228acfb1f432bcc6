"""The rows that concern the optional model: messages kept for it, its verdicts and its record."""

from typing import NamedTuple

import msgspec

from selfevod.ledger.store import Ledger
from selfevod.model.lesson import DAY
from selfevod.model.record import Exchange
from selfevod.model.verdict import Verdict

_OF_ITS_MESSAGES = "verdicts.project = '' AND subject = tasks.id AND tasks.project = ?1"


class Message(NamedTuple):
    task: str
    session: str
    time: float
    exchange: Exchange | None  # it is stored only while a model is set up


class Place(NamedTuple):
    """Where a task was last read from."""

    host: str
    source: str
    session: str


def in_project(ledger: Ledger, project: str) -> dict[str, Verdict]:
    """By subject."""
    rows = ledger.query(
        f"SELECT subject, body FROM verdicts CROSS JOIN tasks WHERE {_OF_ITS_MESSAGES}"
        " UNION ALL SELECT subject, body FROM verdicts WHERE project = ?1",
        project,
    )
    return {subject: msgspec.json.decode(body, type=Verdict) for subject, body in rows}


def judged_tasks(ledger: Ledger, project: str) -> list[tuple[str, str, float]]:
    """The id, session and time of each task that has a verdict."""
    return ledger.query(
        f"SELECT id, session, time FROM verdicts CROSS JOIN tasks WHERE {_OF_ITS_MESSAGES}", project
    )


def put(ledger: Ledger, project: str, subject: str, verdict: Verdict) -> None:
    body = msgspec.json.encode(verdict)
    ledger.query("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", project, subject, body)


def messages(ledger: Ledger, project: str) -> list[Message]:
    """The owner's that were kept for a model, or in which the rules found something. Oldest first."""
    rows = ledger.query(
        "SELECT id, session, time, exchange FROM tasks WHERE project = ?1 AND (exchange IS NOT NULL"
        " OR id IN (SELECT task FROM signals WHERE project = ?1"
        " AND kind IN ('correction', 'knowledge_gap'))) ORDER BY time, id",
        project,
    )
    return [
        Message(task, session, time, msgspec.json.decode(body, type=Exchange) if body else None)
        for task, session, time, body in rows
    ]


def forget_messages(ledger: Ledger) -> None:
    ledger.query("UPDATE tasks SET exchange = NULL WHERE exchange IS NOT NULL")
    ledger.query("PRAGMA wal_checkpoint(TRUNCATE)")


def place_of(ledger: Ledger, task: str) -> Place | None:
    rows = ledger.query("SELECT host, source, session FROM tasks WHERE id = ?", task)
    return Place(*rows[0]) if rows else None


def count_claims(ledger: Ledger, witness: str, claims: int, invented: int) -> None:
    ledger.query(
        "INSERT INTO witnesses VALUES (?1, ?2, ?3)"
        " ON CONFLICT DO UPDATE SET claims = claims + ?2, invented = invented + ?3",
        witness,
        claims,
        invented,
    )


def records(ledger: Ledger) -> dict[str, tuple[int, int]]:
    """Each model's claims, and how many of them were invented."""
    rows = ledger.query("SELECT name, claims, invented FROM witnesses")
    return {name: (claims, invented) for name, claims, invented in rows}


def messages_a_day(ledger: Ledger, days: int) -> float:
    """The owner's, over the latest days on which there were any."""
    counts = ledger.query(
        "SELECT count(*) FROM tasks WHERE origin = 'owner' AND requested"
        f" GROUP BY CAST(time / {DAY} AS INTEGER) ORDER BY max(time) DESC LIMIT ?",
        days,
    )
    return sum(count for (count,) in counts) / len(counts) if counts else 0.0
