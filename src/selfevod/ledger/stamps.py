"""Values that change when the ledger does."""

from pathlib import Path

from selfevod import files
from selfevod.ledger.database import FILE_NAME
from selfevod.ledger.store import Ledger


def of_its_file(ledger: Ledger, state: Path) -> str:
    """The log is copied in first, or closing the ledger would change the file."""
    ledger.query("PRAGMA wal_checkpoint(PASSIVE)")
    return files.full_stamp(state / FILE_NAME)


def of_its_evidence(ledger: Ledger) -> object:
    last_rows = ledger.query("SELECT name, seq FROM sqlite_sequence ORDER BY name")
    return ledger.note("created"), ledger.revisions(), last_rows
