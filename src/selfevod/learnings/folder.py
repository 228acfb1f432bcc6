"""A `.learnings` folder: reads its entries, and changes them while agents may be appending."""

import functools
from collections.abc import Callable
from pathlib import Path

from selfevod import files
from selfevod.errors import UserError
from selfevod.learnings import editing, markup, vocabulary
from selfevod.learnings.parser import Entry, parse

FOLDER_NAME = ".learnings"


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
        return markup.utf8_view(files.read(self.path / file) or b"")[0]

    def entries(self, archived: bool = False) -> list[Entry]:
        """By file name, then position."""
        names = sorted(vocabulary.FILES.values())
        if archived:
            names = [f"archive/{path.name}" for path in sorted(self.path.glob("archive/*.md"))]
        return [entry for name in names for entry in entries_in(self.data(name), name)]

    def find(self, name: str) -> Entry:
        """By id, or by place, as in `ERRORS.md:12`."""
        found = [
            e
            for e in self.entries()
            if name.strip("[]").lower() in ((e.id or "").lower(), e.where.lower())
        ]
        if not found:
            raise UserError(
                f"There is no entry {name} in {self.path}. See `selfevod learnings list`."
            )
        if len(found) > 1:
            places = " and ".join(f"{entry.where} (line {entry.line})" for entry in found)
            raise UserError(
                f"{name} matches {places}. Name one by its place, as in {found[0].where}."
            )
        return found[0]

    def append(self, file: str, texts: list[bytes]) -> None:
        data, codec = markup.utf8_view(files.read(self.path / file) or b"")
        addition = editing.appendix(data, prefix_of(file), texts)
        files.append(self.path / file, markup.in_codec(addition, codec), mode=0o644)

    def edit(self, file: str, change: Callable[[bytes], bytes]) -> None:
        def in_its_codec(raw: bytes | None) -> bytes | None:
            data, codec = markup.utf8_view(raw or b"")
            return None if raw is None else markup.in_codec(change(data), codec)

        files.edit(self.path / file, in_its_codec)

    def text_of(self, entry: Entry) -> bytes:
        return self.data(entry.file)[entry.start : entry.end]

    def rewrite(self, file: str, changes: list[tuple[bytes, bytes]]) -> None:
        """Swap each entry's old bytes for its new. One that has changed meanwhile is left."""

        def swap(data: bytes) -> bytes:
            waiting: dict[bytes, list[bytes]] = {}
            for old, new in changes:
                waiting.setdefault(old, []).append(new)
            found = ((e, waiting.get(data[e.start : e.end])) for e in entries_in(data, file))
            return editing.splice(data, [(entry, new.pop(0)) for entry, new in found if new])

        self.edit(file, swap)

    def next_id(self, prefix: str, day: str) -> str:
        taken = {entry.id for entry in (*self.entries(), *self.entries(archived=True))}
        ids = (
            f"{prefix}-{day.replace('-', '')}-{number:03}" for number in range(1, len(taken) + 2)
        )
        return next(id_ for id_ in ids if id_ not in taken)
