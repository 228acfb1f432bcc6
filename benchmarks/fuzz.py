"""Fuzzes the transcript readers or the `.learnings` parser. It needs `pip install atheris`.

    python -m benchmarks.fuzz readers CORPUS_FOLDER -max_total_time=120
    python -m benchmarks.fuzz learnings CORPUS_FOLDER -max_total_time=120

Put a few lines of real transcripts, or a few real entries, in each file of the corpus.
"""

import sys

import atheris

with atheris.instrument_imports(include=["selfevod"]):
    import msgspec

    from selfevod.config import Settings
    from selfevod.hosts import registry
    from selfevod.hosts.base import Store
    from selfevod.learnings import as_lessons
    from selfevod.learnings.folder import entries_in
    from selfevod.ledger import database
    from selfevod.ledger.rows import Rows
    from selfevod.ledger.store import Ledger
    from selfevod.model.record import Cursor
    from selfevod.reading.settings import Reading
    from selfevod.reading.transcript import Transcript

_READING = Reading(Settings(), own_folder="/nowhere", keep_exchanges=True)
_LEDGER = Ledger(database.scratch_copy(None))


def readers(data: bytes) -> None:
    """Any bytes give a batch that the ledger takes, and break no detector."""
    lines = data.split(b"\n")
    host = registry.writer_of(lines) or registry.named("hermes")  # its rows name no format
    store = Store(host.name, "/nowhere/a.jsonl")
    transcript = Transcript(store, Cursor(store.path, "", host.name), _READING, {})
    for number, line in enumerate(lines):
        transcript.feed(number, number + 1, line)
    batch = transcript.batch("", "")
    assert not transcript.cursor.fault, transcript.cursor.fault
    batch = msgspec.msgpack.decode(msgspec.msgpack.encode(batch), type=type(batch))
    _LEDGER.commit(Rows.of(batch.cursors, batch.records))
    assert list(_LEDGER.cursors(store.path)) == batch.cursors


def learnings(data: bytes) -> None:
    """Any bytes give entries that lie in order inside the file, and lessons from those."""
    entries = entries_in(data, "LEARNINGS.md")
    edges = [0, *(edge for entry in entries for edge in (entry.start, entry.end)), len(data)]
    assert edges == sorted(edges), edges
    as_lessons.lessons_from(entries, "project")


if __name__ == "__main__":
    atheris.Setup(
        [sys.argv[0], *sys.argv[2:]], {"readers": readers, "learnings": learnings}[sys.argv[1]]
    )
    atheris.Fuzz()
