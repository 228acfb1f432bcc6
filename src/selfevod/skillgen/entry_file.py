"""Follows one `.learnings` file, and parses only what selfevod has not written itself.

The file is cut before each entry's heading. A part that is, byte for byte, an entry of ours needs
no parsing, and a part that is as it was the last time needs no second look.
"""

import bisect
import contextlib
import functools
import itertools
import re
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from selfevod import files
from selfevod.learnings import limits, markup, vocabulary
from selfevod.learnings.entry import Entry
from selfevod.learnings.parser import parse, parse_one
from selfevod.text.encodings import Saved

_HEADING = re.compile(rf"## \[({vocabulary.ID})\]".encode())
_NEXT_HEADING = re.compile(b"\n" + _HEADING.pattern)
_OTHER, _LEFT_OPEN = (
    "",
    " ",
)  # in place of an id: a part that is not ours, and one with an open fence
_parse_one = functools.lru_cache(maxsize=256)(parse_one)


class EntryFile:
    def __init__(self, folder: Path, name: str, is_ours: Callable[[str, bytes], bool]) -> None:
        self.path, self.name, self._is_ours = folder / name, name, is_ours
        self.view = b""
        self.saved: Saved | None = None  # if it is not all UTF-8
        self.unparsed: dict[str, int] = {}  # our own by id, each with its place among the parts
        self.parsed: list[Entry] = []  # all the others
        self.news: set[str] = set()  # the ids of the unparsed that came, changed or went
        self.has_an_open_fence = False
        self._raw: bytes | None = b""
        self._ids: list[str] = []
        self._sizes = array("Q")
        self._line_counts: list[int] = []
        self._starts = array("Q", [0])
        self._twice: set[str] = set()
        self._abridged: tuple[bytes, list[Entry]] = b"", []

    def read_again(self) -> None:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            limits.check_size(self.path, self.path.stat().st_size)
        self.update(files.read_again(self.path, self.view) or b"")

    def update(self, raw: bytes) -> None:
        if raw == self._raw:
            return
        # Counted in an instant, where a file past the limit takes long to parse.
        limits.check_entries(self.path, raw.count(b"## [", len(self.view)))
        self._raw = None
        try:
            self._cut(raw, errors="strict")
            self.saved = None
        except UnicodeDecodeError:
            self.saved = Saved(raw)
            self._cut(self.saved.view, errors="replace")
        self._parse()
        limits.check_entries(self.path, len(self.unparsed) + len(self.parsed))
        self._raw = raw

    def parse_too(self, ids: Iterable[str]) -> None:
        """These are no longer known to be ours, or they are there twice."""
        if places := [self.unparsed[id_] for id_ in ids if id_ in self.unparsed]:
            for at in places:
                self.news.add(self._ids[at])
                del self.unparsed[self._ids[at]]
                self._ids[at] = _OTHER
            self._parse()

    def part(self, id_: str) -> bytes:
        """An unparsed entry, with the blank lines after it."""
        at = self.unparsed[id_]
        return self.view[self._starts[at] : self._starts[at + 1]]

    def located(self, id_: str) -> Entry:
        """An unparsed entry with its bytes and its place, and nothing read from them."""
        start, part = self._starts[self.unparsed[id_]], self.part(id_)
        lines = part.splitlines(keepends=True)
        raw = b"".join(lines[: len(part.rstrip().splitlines())])
        return Entry(id_, self.name, 0, "", start, start + len(raw), raw)

    def read(self, id_: str) -> Entry:
        where = self.located(id_)
        line = 1 + sum(self._line_counts[: self.unparsed[id_]])
        return replace(
            _parse_one(where.raw, self.name), line=line, start=where.start, end=where.end
        )

    def _cut(self, view: bytes, errors: str) -> None:
        ids: list[str] = []
        sizes = array("Q")
        line_counts: list[int] = []
        fresh, at = set(), 0
        while at < len(view):
            heading = _HEADING.match(view, at)
            id_ = sys.intern(heading[1].decode()) if heading else _OTHER
            same = self._unchanged(view, at, id_)
            if same:
                ids += self._ids[same.start : same.stop]
                sizes += self._sizes[same.start : same.stop]
                line_counts += self._line_counts[same.start : same.stop]
                at += self._starts[same.stop] - self._starts[same.start]
                continue
            following = _NEXT_HEADING.search(view, at)
            part = view[at : following.start() + 1 if following else None]
            part.decode(errors=errors)
            if id_ and id_ not in self._twice and self._is_ours(id_, part):
                fresh.add(id_)
            else:
                id_ = _LEFT_OPEN if markup.scan(part).left_open else _OTHER
            ids.append(id_)
            sizes.append(len(part))
            line_counts.append(len(part.splitlines()))
            at += len(part)
        self.view, self._sizes, self._line_counts = view, sizes, line_counts
        self._starts = array("Q", itertools.accumulate(sizes, initial=0))
        self._take(ids, fresh)

    def _take(self, ids: list[str], fresh: set[str]) -> None:
        places = dict(zip(ids, itertools.count()))
        self.has_an_open_fence = _LEFT_OPEN in places
        places.pop(_OTHER, None)
        if self.has_an_open_fence:  # what follows it may be quoted, so all is read as one text
            ids, places = [_OTHER] * len(ids), {}
        elif len(places) + ids.count(_OTHER) < len(ids):
            self._twice |= {id_ for id_, times in Counter(ids).items() if id_ and times > 1}
            ids = [_OTHER if id_ in self._twice else id_ for id_ in ids]
            places = {id_: at for id_, at in places.items() if id_ not in self._twice}
        self.news |= fresh | (self.unparsed.keys() - places.keys())
        self._ids, self.unparsed = ids, places

    def _unchanged(self, view: bytes, at: int, id_: str) -> range:
        """The old parts that stand at `at` as they were, if the first of them is `id_`."""
        if (first := self.unparsed.get(id_)) is None:
            return range(0)
        old, starts = memoryview(self.view), self._starts
        shift, end, stride = at - starts[first], first, 1
        while stride:
            stop = end + stride
            if stop < len(starts) and view.startswith(
                old[starts[end] : starts[stop]], starts[end] + shift
            ):
                end, stride = stop, stride * 2
            else:
                stride //= 2
        after = starts[end] + shift
        ends_there = after == len(view) or _NEXT_HEADING.match(view, after - 1)
        return range(first, end if ends_there else end - 1)

    def _parse(self) -> None:
        """The text between our entries, as if only one of those stood in each gap."""
        texts, offsets, shifts = [], [], []
        size = lines = done = lines_left_out = 0
        for kept in self._stretches():
            lines_left_out += sum(self._line_counts[done : kept.start])
            offsets.append(size)
            shifts.append((self._starts[kept.start] - size, lines_left_out))
            texts.append(self.view[self._starts[kept.start] : self._starts[kept.stop]])
            size, done = size + len(texts[-1]), kept.stop
        if (text := b"".join(texts)) != self._abridged[0]:
            self._abridged = text, parse(text, self.name)
        self.parsed, twice = [], set()
        for entry in self._abridged[1]:
            by, lines = shifts[bisect.bisect_right(offsets, entry.start) - 1]
            if entry.id and entry.id in self.unparsed:
                is_itself = entry.start + by == self._starts[self.unparsed[entry.id]]
                twice |= set() if is_itself or entry.is_one_line else {entry.id}
            elif by:
                place = {"start": entry.start + by, "end": entry.end + by}
                self.parsed.append(replace(entry, line=entry.line + lines, **place))
            else:
                self.parsed.append(entry)
        self.parse_too(twice)

    def _stretches(self) -> Iterator[range]:
        """Each ends with an entry of ours, as a heading is read by what follows it."""
        ids, start = self._ids, 0
        while start < len(ids):
            stop = start
            while stop < len(ids) - 1 and not ids[stop]:
                stop += 1
            yield range(start, stop + 1)
            try:
                start = ids.index(_OTHER, stop + 1)
            except ValueError:
                return
