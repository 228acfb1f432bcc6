"""The ledger's tables. Migrations are only ever appended: `user_version` counts those applied."""

import sqlite3
from collections.abc import Callable

from selfevod.ledger.decisions import Decision
from selfevod.ledger.upgrade import to_version_2

_VERSION_1 = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TABLE projects (
        path TEXT PRIMARY KEY,
        revision INTEGER NOT NULL  -- rises whenever its evidence changes
    ) WITHOUT ROWID""",
    """CREATE TABLE cursors (
        path TEXT, part TEXT, stamp TEXT NOT NULL, body BLOB NOT NULL, PRIMARY KEY (path, part)
    ) WITHOUT ROWID""",
    # `size` ranks the copies of one task: only the most complete is stored.
    """CREATE TABLE tasks (
        id TEXT PRIMARY KEY, project TEXT NOT NULL, host TEXT NOT NULL, session TEXT NOT NULL,
        source TEXT NOT NULL, line INTEGER NOT NULL, time REAL NOT NULL, origin TEXT NOT NULL,
        size INTEGER NOT NULL, requested INTEGER NOT NULL, skipped INTEGER NOT NULL,
        language TEXT NOT NULL, outcome TEXT NOT NULL,
        skills TEXT, slow_steps TEXT,  -- JSON lists
        exchange BLOB                  -- only while a model is set up
    ) WITHOUT ROWID""",
    "CREATE INDEX tasks_by_project ON tasks (project, time, origin, language, skipped, outcome)",
    """CREATE INDEX tasks_with_notes ON tasks (project)
        WHERE skills IS NOT NULL OR slow_steps IS NOT NULL""",
    # A trimmed copy of a transcript holds some of a task's calls under another task, so calls
    # and signals are stored per task and counted by their own ids.
    """CREATE TABLE calls (
        task TEXT, id TEXT, failed INTEGER NOT NULL, PRIMARY KEY (task, id)
    ) WITHOUT ROWID""",
    """CREATE TABLE signals (
        row INTEGER PRIMARY KEY AUTOINCREMENT,
        task TEXT NOT NULL, id TEXT NOT NULL, project TEXT NOT NULL, session TEXT NOT NULL,
        kind TEXT NOT NULL, key TEXT NOT NULL, time REAL NOT NULL, lasting INTEGER NOT NULL,
        count INTEGER NOT NULL, body BLOB NOT NULL
    )""",
    "CREATE INDEX signals_by_task ON signals (task)",
    "CREATE INDEX signals_by_project ON signals (project, row)",
    """CREATE TABLE uses (
        row INTEGER PRIMARY KEY AUTOINCREMENT,
        task TEXT NOT NULL, project TEXT NOT NULL, session TEXT NOT NULL, program TEXT NOT NULL,
        marks TEXT NOT NULL, time REAL NOT NULL, failure_key TEXT NOT NULL
    )""",
    "CREATE INDEX uses_by_task ON uses (task)",
    "CREATE INDEX uses_by_program ON uses (project, program)",
    # `anchor` is a signal's id, so a lesson keeps its name when its key changes.
    """CREATE TABLE names (
        id TEXT PRIMARY KEY, project TEXT NOT NULL, key TEXT NOT NULL, anchor TEXT NOT NULL
    ) WITHOUT ROWID""",
    """CREATE TABLE reflections (
        project TEXT, id TEXT, body BLOB NOT NULL, PRIMARY KEY (project, id)
    ) WITHOUT ROWID""",
    "CREATE TABLE verdicts (subject TEXT PRIMARY KEY, body BLOB NOT NULL) WITHOUT ROWID",
)
_VERSION_3 = (
    "ALTER TABLE verdicts RENAME TO former_verdicts",
    # `project` is empty for a message, whose task says where it belongs.
    """CREATE TABLE verdicts (
        project TEXT, subject TEXT, body BLOB NOT NULL, PRIMARY KEY (project, subject)
    ) WITHOUT ROWID""",
    "INSERT INTO verdicts SELECT '', subject, body FROM former_verdicts WHERE subject NOT LIKE 'route.%'",
    # A route's key changes when its transcript is read again, and its first task does not.
    """INSERT OR IGNORE INTO verdicts SELECT project, 'route:' || task, former_verdicts.body
        FROM signals JOIN former_verdicts ON subject = key || '.' || substr(id, 1, 4)""",
    "DROP TABLE former_verdicts",
    # Of each model's claims, how many named something that their evidence lacked.
    """CREATE TABLE witnesses (
        name TEXT PRIMARY KEY, claims INTEGER NOT NULL, invented INTEGER NOT NULL
    ) WITHOUT ROWID""",
)
# What is derived is kept in memory, and has to learn of each row that goes. Only the latest
# removals stay on record, and none after a purge: whoever has missed one reads all again.
_VERSION_4 = (
    "CREATE INDEX failures_by_key ON signals (key) WHERE kind = 'failure'",
    "CREATE INDEX names_by_key ON names (project, key)",
    "CREATE INDEX names_by_anchor ON names (anchor)",
    "CREATE INDEX tasks_by_host ON tasks (project, host)",
    "CREATE INDEX tasks_in_chinese ON tasks (project, origin, skipped) WHERE language = 'zh'",
    """CREATE TABLE removals (
        row INTEGER PRIMARY KEY AUTOINCREMENT,
        project TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL, former_row INTEGER NOT NULL
    )""",
    """CREATE TRIGGER signal_removed AFTER DELETE ON signals BEGIN
        INSERT INTO removals VALUES (NULL, old.project, old.kind, old.key, old.row); END""",
    """CREATE TRIGGER use_removed AFTER DELETE ON uses BEGIN
        INSERT INTO removals VALUES (NULL, old.project, 'use', old.program, old.row); END""",
    """CREATE TRIGGER removal_noted AFTER INSERT ON removals BEGIN
        DELETE FROM removals WHERE row = new.row - 5000; END""",
    """CREATE TRIGGER project_removed AFTER DELETE ON projects BEGIN
        INSERT INTO removals VALUES (NULL, '', '', '', 0); DELETE FROM removals; END""",
)


def _running(statements: tuple[str, ...]) -> Callable[[sqlite3.Connection, list[Decision]], None]:
    def migrate(connection: sqlite3.Connection, decisions: list[Decision]) -> None:
        for statement in statements:
            connection.execute(statement)

    return migrate


MIGRATIONS = (_running(_VERSION_1), to_version_2, _running(_VERSION_3), _running(_VERSION_4))
