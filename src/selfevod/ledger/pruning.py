"""Removes a project's old rows. Which of them a lesson needs is for the caller to say.

A task that is removed leaves no tombstone. No count outlives its rows, so one that is read again is
stored again, counts once, and goes with the next pruning.
"""

import contextlib
import json
import sqlite3
from collections.abc import Iterable

from msgspec import Struct

from selfevod.ledger.store import Ledger
from selfevod.model.lesson import DAY
from selfevod.model.verdict import Topic

_SESSIONS_SHARED = 5  # more than any claim waits for
_FREE_SHARE = 0.3  # of the file. Less than this is soon used again
# A skipped task's row is all that keeps a copy of it from teaching.
_OWN = "FROM tasks WHERE project = :project AND NOT skipped"
_DAY = f"CAST(time / {DAY} AS INTEGER)"
_LISTED = "(SELECT value FROM json_each(:{}))"

# An order never expires, and nor does what may have ended one: an older copy could hold the order
# alone. Of two paths, `json_extract` gives a list.
_OWNERS_WORD = """
    kind IN ('feature_request', 'skill_request', 'rewind') OR (kind IN ('correction', 'knowledge_gap')
    AND (lasting OR json_extract(CAST(body AS TEXT), '$.withdraws', '$.agreed') != '[null,null]'))
"""
# What is true of the machine may be told in another project on the strength of these.
_FIRST_OF_SHARED_FAILURES = f"""
    SELECT row FROM (
        SELECT row, rank() OVER (PARTITION BY key ORDER BY first) AS place FROM (
            SELECT row, key, min(time) AS first FROM signals WHERE project = :project AND kind = 'failure'
            AND key IN (SELECT key FROM signals WHERE kind = 'failure' AND project != :project)
            GROUP BY key, session
        )
    ) WHERE place <= {_SESSIONS_SHARED}
"""
# Beside max(), SQLite gives the other columns of the same row.
_LANDMARKS = f"""
    SELECT id FROM (SELECT id, max(time) {_OWN} GROUP BY host, skills)
    UNION SELECT id FROM (
        SELECT id, max(time) {_OWN} AND origin = 'owner' GROUP BY {_DAY} ORDER BY 2 DESC LIMIT :days
    )
"""


class Spared(Struct):
    """What stays, however old it is."""

    active_days: int  # a task of the owner's on each of the latest, as lessons age by them
    signals: set[int] = set()  # by row
    tasks: set[str] = set()


def task_count(ledger: Ledger, project: str) -> int:
    return int(
        ledger.connection.execute(f"SELECT count(*) {_OWN}", {"project": project}).fetchone()[0]
    )


def horizon(ledger: Ledger, project: str, days: int, tasks: int) -> float | None:
    """The midnight after which the project has this many days or tasks, if any came before it."""
    counts = ledger.connection.execute(
        f"SELECT {_DAY}, count(*) {_OWN} GROUP BY 1 ORDER BY 1 DESC", {"project": project}
    ).fetchall()
    for day, count in counts[:-1]:
        days, tasks = days - 1, tasks - count
        if days <= 0 or tasks <= 0:
            return float(day * DAY)
    return None


def drop_before(ledger: Ledger, project: str, moment: float, spared: Spared) -> None:
    """Call it in a transaction. A task stays, with its calls, while any of its signals does."""
    run, old = ledger.connection.execute, f"SELECT id {_OWN} AND time < :moment"
    values = {
        "project": project,
        "moment": moment,
        "days": spared.active_days,
        "signals": json.dumps(list(spared.signals)),
        "tasks": json.dumps(list(spared.tasks)),
    }
    run(
        f"DELETE FROM signals WHERE task IN ({old}) AND NOT ({_OWNERS_WORD})"
        f" AND row NOT IN {_LISTED.format('signals')} AND row NOT IN ({_FIRST_OF_SHARED_FAILURES})",
        values,
    )
    gone = run(
        f"{old} AND id NOT IN {_LISTED.format('tasks')} AND id NOT IN ({_LANDMARKS})"
        " AND NOT EXISTS (SELECT 1 FROM signals WHERE task = tasks.id)",
        values,
    ).fetchall()
    many = ledger.connection.executemany
    many("DELETE FROM calls WHERE task = ?", gone)
    many("DELETE FROM uses WHERE task = ?", gone)
    many("DELETE FROM tasks WHERE id = ?", gone)
    topics = {Topic.MESSAGE: "", Topic.DRAFT: project, Topic.ROUTE: project}
    many(
        "DELETE FROM verdicts WHERE project = ? AND subject = ?",
        ((holder, topic.subject(task)) for (task,) in gone for topic, holder in topics.items()),
    )
    ledger.touch(project)


def drop_names(ledger: Ledger, ids: Iterable[str]) -> None:
    ledger.connection.executemany("DELETE FROM names WHERE id = ?", [(id_,) for id_ in ids])


def drop_reflections(ledger: Ledger, project: str, ids: Iterable[str]) -> None:
    ledger.connection.executemany(
        "DELETE FROM reflections WHERE project = ? AND id = ?", [(project, id_) for id_ in ids]
    )


def give_space_back(ledger: Ledger) -> None:
    pages, free = (ledger.query(f"PRAGMA {name}_count")[0][0] for name in ("page", "freelist"))
    if free > pages * _FREE_SHARE:
        with contextlib.suppress(sqlite3.OperationalError):  # no room for the copy that it makes
            ledger.query("VACUUM")
    ledger.query("PRAGMA wal_checkpoint(TRUNCATE)")
