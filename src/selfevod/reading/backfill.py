"""Reads many stores, on several cores when there is enough to be worth starting them."""

import contextlib
import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator

from selfevod.reading.parcel import Parcel
from selfevod.reading.reader import Job, Reader
from selfevod.reading.workers import read_in_workers
from selfevod.text import lazy

PARALLEL_FROM = 24 * 2**20  # bytes waiting
_LONG_READ = 2**20
_MAX_WORKERS = 4
_CHUNK_BYTES = 4 * 2**20
_CHUNK_STORES = 500
# A commit rewrites pages all over the ledger: at 700 tasks each, 1 GB takes 1.5 times the CPU.
_COMMIT_TASKS, _COMMIT_SECONDS = 4000, 5.0

Progress = Callable[[int, int], None]  # bytes done, bytes in all


def read_stores(
    reader: Reader, jobs: list[Job], progress: Progress | None = None
) -> Iterator[Parcel]:
    """Parcels to commit, in an order that keeps each store's own in sequence."""
    # Copies of a transcript have names that start alike, and so end up with the same reader.
    cores = min(_cores(), _MAX_WORKERS)
    jobs = [
        part for job in sorted(jobs, key=lambda j: j.store.path) for part in _shares(job, cores)
    ]
    chunks = list(_chunks(jobs))
    total = sum(size for size, _ in chunks)
    if total >= _LONG_READ:
        lazy.allow_screens()
    workers = min(cores, len(chunks))
    if workers > 1 and total >= PARALLEL_FROM:
        chunks.sort(key=lambda chunk: -(chunk[0] // _CHUNK_BYTES))  # a huge file must not be last
        parcels = read_in_workers(reader.reading, [chunk for _, chunk in chunks], workers)
    else:
        parcels = _read_here(reader, jobs)
    with contextlib.closing(parcels):  # so that the workers end at once on an error
        yield from _merged(_reported(parcels, total, progress) if progress else parcels)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _read_here(reader: Reader, jobs: list[Job]) -> Generator[Parcel, None, None]:
    with reader.in_one_pass():
        yield from reader.read_all(jobs)


def _shares(job: Job, count: int) -> list[Job]:
    """A whole history can be one database. After its shares, it still has to be read as one."""
    if job.store.is_database and count > 1 and _bytes_waiting(job) >= PARALLEL_FROM:
        return [Job(job.store, job.cursors, (number, count)) for number in range(count)]
    return [job]


def _bytes_waiting(job: Job) -> int:
    try:
        size = os.path.getsize(job.store.path)
    except OSError:
        return 0
    if not job.store.is_database:
        return max(0, size - sum(cursor.position for cursor in job.cursors))
    if job.cursors:  # nothing cheap says how much of it is new
        return 0
    return size // job.share[1] if job.share else size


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


def _reported(parcels: Iterable[Parcel], total: int, progress: Progress) -> Iterator[Parcel]:
    done = 0
    for parcel in parcels:
        yield parcel
        done += parcel.size
        progress(min(done, total), total)


def _merged(parcels: Iterable[Parcel]) -> Iterator[Parcel]:
    merged, due = Parcel(), time.monotonic() + _COMMIT_SECONDS
    for parcel in parcels:
        merged.extend(parcel)
        if len(merged.rows.tasks) >= _COMMIT_TASKS or time.monotonic() >= due:
            yield merged
            merged, due = Parcel(), time.monotonic() + _COMMIT_SECONDS
    if merged.rows.cursors:
        yield merged
