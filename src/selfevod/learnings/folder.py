"""A `.learnings` folder: reads its entries, and changes them while agents may be appending."""

import contextlib
import functools
import hashlib
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

from selfevod import files
from selfevod.errors import UserError
from selfevod.learnings import editing, limits, vocabulary
from selfevod.learnings.entry import Entry
from selfevod.learnings.parser import parse
from selfevod.messages import msg, series
from selfevod.text.encodings import Saved

FOLDER_NAME = ".learnings"
ARCHIVE = "archive"
_HEADING = b"## ["  # counted in an instant, where a file past the limit takes long to parse


class EntryChangedError(UserError):
    """Someone edited an entry between our read and our write."""


@functools.lru_cache(maxsize=8)
def entries_in(data: bytes, file: str) -> list[Entry]:
    """Parsed once for each content. The list is shared, so it is not to be changed."""
    return parse(data, file)


def prefix_of(file: str) -> str:
    return next((prefix for prefix, name in vocabulary.FILES.items() if name == file), "Archive")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def data(self, file: str) -> bytes:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            limits.check_size(self.path / file, (self.path / file).stat().st_size)
        return Saved(files.read(self.path / file) or b"").view

    def entries_of(self, file: str) -> list[Entry]:
        data = self.data(file)
        limits.check_entries(self.path / file, data.count(_HEADING))
        entries = entries_in(data, file)
        limits.check_entries(self.path / file, len(entries))
        return entries

    def entries(self, archived: bool = False) -> list[Entry]:
        """By file name, then position."""
        names = list(vocabulary.FILES.values())
        if archived:
            names = [f"{ARCHIVE}/{path.name}" for path in self.path.glob(f"{ARCHIVE}/*.md")]
        return [entry for name in sorted(names) for entry in self.entries_of(name)]

    def unread(self) -> Iterator[str]:
        """A message for each file that is partly in UTF-16, which passes for UTF-8."""
        for file in vocabulary.FILES.values():
            data = self.data(file)
            if (at := data.find(b"\0")) >= 0:
                yield msg(
                    "{path}:{line} has NUL bytes, as in UTF-16 that PowerShell's `>>` adds. That text is not read.",
                    path=self.path / file,
                    line=data.count(b"\n", 0, at) + 1,
                )

    def find(self, name: str) -> Entry:
        """By id, or by place, as in `ERRORS.md:12`."""
        wanted = name.strip("[]").lower()
        found = [e for e in self.entries() if wanted in (e.name.lower(), e.where.lower())]
        if not found:
            raise UserError(
                msg(
                    "There is no entry {name} in {path}. See `selfevod learnings list`.",
                    name=name,
                    path=self.path,
                )
            )
        if len(found) > 1:
            places = series(
                (msg("{file} line {line}", file=entry.file, line=entry.line) for entry in found),
                msg(" and "),
            )
            names = " or ".join(entry.where for entry in found)
            raise UserError(
                msg(
                    "{name} matches {places}. Name one by its place: {names}.",
                    name=name,
                    places=places,
                    names=names,
                )
            )
        return found[0]

    def append(self, file: str, texts: list[bytes]) -> None:
        raw = files.read(self.path / file) or b""
        saved = Saved(raw)
        view = saved.view + editing.appendix(saved.view, prefix_of(file), texts)
        whole = saved.with_view(view)
        limits.check_size(self.path / file, len(whole))
        limits.check_entries(self.path / file, view.count(_HEADING))
        files.append(self.path / file, whole[len(raw) :], mode=0o644)

    def rewrite(self, file: str, changes: list[tuple[Entry, bytes]]) -> None:
        """Give each entry its new bytes, all or none. Raises EntryChangedError."""

        def swap(data: bytes) -> bytes:
            return editing.splice(data, [(self._located(e, data), new) for e, new in changes])

        if changes:
            self._edit(file, swap)

    def new_id(self, prefix: str, day: str, seed: str) -> str:
        """Not a counter, which would collide with an agent's next id, or a teammate's."""
        taken = {entry.id for entry in (*self.entries(), *self.entries(archived=True))}
        digests = (hashlib.sha256(ascii((seed, n)).encode()).hexdigest() for n in itertools.count())
        ids = (f"{prefix}-{day.replace('-', '')}-{digest[:3].upper()}" for digest in digests)
        return next(id_ for id_ in ids if id_ not in taken and not id_[-3:].isdigit())

    def _located(self, entry: Entry, data: bytes) -> Entry:
        """The entry as it stands in `data`, where another's edit may have moved it."""
        if data[entry.start : entry.end] == entry.raw:
            return entry
        same = [other for other in entries_in(data, entry.file) if other.raw == entry.raw]
        if len(same) != 1:
            raise EntryChangedError(
                msg("{entry} has just been edited by someone. Try again.", entry=entry.name)
            )
        return same[0]

    def _edit(self, file: str, change: Callable[[bytes], bytes]) -> None:
        def in_its_codec(raw: bytes | None) -> bytes:
            saved = Saved(raw or b"")
            return saved.with_view(change(saved.view))

        files.edit(self.path / file, in_its_codec)
