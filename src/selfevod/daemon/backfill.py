"""Reads many stores, on several cores when there is enough to be worth starting them."""

import os
import time
from collections.abc import Callable, Iterable, Iterator

from selfevod.daemon.reader import Job, Reader
from selfevod.daemon.transcript import Batch
from selfevod.daemon.workers import read_in_workers

PARALLEL_FROM = 24 * 2**20  # bytes waiting
_MAX_WORKERS = 4
_CHUNK_BYTES = 4 * 2**20
_CHUNK_STORES = 500
_COMMIT_RECORDS = 2000  # a commit rewrites pages all over the ledger, so a few large ones cost less
_COMMIT_SECONDS = 1.0

Progress = Callable[[int, int], None]  # bytes done, bytes in all


def read_stores(
    reader: Reader, jobs: list[Job], progress: Progress | None = None
) -> Iterator[Batch]:
    """Batches to commit, in an order that keeps each store's own in sequence."""
    # Copies of a transcript have names that start alike, and so end up with the same reader.
    chunks = list(_chunks(sorted(jobs, key=lambda job: job[0].path)))
    total, done = sum(size for size, _ in chunks), 0
    workers = min(_cores(), _MAX_WORKERS, len(chunks))
    if workers > 1 and total >= PARALLEL_FROM:
        chunks.sort(key=lambda chunk: -(chunk[0] // _CHUNK_BYTES))  # a huge file must not be last
        batches = read_in_workers(reader.reading, [chunk for _, chunk in chunks], workers)
    else:
        batches = _read_here(reader, jobs)
    for batch in _merged(batches):
        yield batch
        done += batch.size
        if progress:
            progress(min(done, total), total)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _read_here(reader: Reader, jobs: list[Job]) -> Iterator[Batch]:
    with reader.skipping_copies():
        yield from reader.read_all(jobs)


def _bytes_waiting(job: Job) -> int:
    store, cursors = job
    try:
        size = os.path.getsize(store.path)
    except OSError:
        return 0
    if store.is_database:
        return 0 if cursors else size
    return max(0, size - sum(cursor.position for cursor in cursors))


def _chunks(jobs: list[Job]) -> Iterator[tuple[int, list[Job]]]:
    chunk: list[Job] = []
    size = 0
    for job in jobs:
        chunk.append(job)
        size += _bytes_waiting(job)
        if size >= _CHUNK_BYTES or len(chunk) >= _CHUNK_STORES:
            yield size, chunk
            chunk, size = [], 0
    if chunk:
        yield size, chunk


def _merged(batches: Iterable[Batch]) -> Iterator[Batch]:
    merged, due = Batch(), time.monotonic() + _COMMIT_SECONDS
    for batch in batches:
        merged.extend(batch)
        if len(merged.records) >= _COMMIT_RECORDS or time.monotonic() >= due:
            yield merged
            merged, due = Batch(), time.monotonic() + _COMMIT_SECONDS
    if merged.cursors:
        yield merged
