"""Which copy of a task is stored does not depend on how the copies fall into commits."""

import contextlib
import itertools
import sqlite3

import pytest

from selfevod.ledger import database
from selfevod.ledger.rows import Rows
from selfevod.ledger.store import TABLES_BY_PROJECT, Ledger
from selfevod.model.record import Cursor, TaskRecord
from selfevod.model.signal import Kind, Signal


def copy(size, session):
    return TaskRecord(
        "task", "/project", "openclaw", session, "source", 1, 1.0, "owner", size, requested=True,
        calls=[(f"call {n}", False) for n in range(size)],
        signals=[Signal(f"{size}{session}", Kind.CORRECTION, "key", 1, 1.0, "")],
    )  # fmt: skip


@pytest.fixture
def ledger(tmp_path):
    with contextlib.closing(Ledger(database.connect(tmp_path / "state"))) as opened:
        yield opened


@pytest.mark.parametrize("cut", range(3))
@pytest.mark.parametrize("copies", list(itertools.permutations([(1, "a"), (2, "b"), (2, "c")])))
def test_the_longest_copy_of_the_first_session_is_stored_once(ledger, copies, cut):
    for share in (copies[:cut], copies[cut:]):
        ledger.commit(Rows.of([], itertools.starmap(copy, share)))
    assert ledger.query("SELECT id FROM signals") == [("2b",)]
    assert ledger.totals() == {"sessions": 1, "tasks": 1, "calls": 2, "failures": 0}


def test_a_commit_that_fails_at_its_last_row_changes_nothing(ledger):
    ledger.commit(Rows.of([], [copy(1, "a")]))
    ledger.query(
        "CREATE TRIGGER full BEFORE INSERT ON cursors BEGIN SELECT RAISE(ABORT, 'no'); END"
    )
    before = list(ledger.connection.iterdump())
    with pytest.raises(sqlite3.Error):
        ledger.commit(Rows.of([Cursor("source", "", "openclaw")], [copy(2, "a")]))
    assert list(ledger.connection.iterdump()) == before


def test_no_table_is_overlooked_when_a_project_moves_or_is_forgotten(home):
    with contextlib.closing(Ledger(database.connect(home.state))) as ledger:
        found = ledger.query(
            "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c"
            " WHERE t.type = 'table' AND c.name = 'project'"
        )
    assert {name for (name,) in found} == {*TABLES_BY_PROJECT, "tasks", "removals"}
