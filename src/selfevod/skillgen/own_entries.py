"""Which entries in a `.learnings` folder are selfevod's, and what has become of each."""

import functools
import operator

from selfevod import files
from selfevod.learnings.entry import Entry
from selfevod.learnings.folder import ARCHIVE, Folder
from selfevod.learnings.vocabulary import CLOSED, FILES
from selfevod.lessons.fold import first
from selfevod.lessons.table import Place, Table
from selfevod.skillgen.entry_file import EntryFile
from selfevod.skillgen.written import Piece, Presence, Sort


class OwnEntries:
    def __init__(self, folder: Folder) -> None:
        self.pieces: Table[Piece] = Table()  # by the entry's id
        self.unusual: Table[Presence] = Table()  # those that are not as written
        self.others: list[Entry] = []
        self.files = {
            name: EntryFile(folder.path, name, functools.partial(_is_in, self.pieces, name))
            for name in sorted(FILES.values())
        }
        self._folder = folder
        self._recorded: list[Piece] = []
        self._parsed: dict[str, Entry] = {}
        self._archives: dict[str, tuple[str, EntryFile]] = {}  # each with its stamp
        self._archived: set[str] = set()
        self._given_up: dict[str, Entry] = {}  # in the archive, and no less so for being there

    def update(self, recorded: list[Piece]) -> None:
        self._follow(recorded)
        due, pieces = set(self.pieces.changes(self)), self.pieces.rows
        for name, file in self.files.items():
            file.read_again()
            doubted = (id_ for id_ in due if id_ in file.unparsed and id_ not in file.news)
            file.parse_too([i for i in doubted if not _is_in(self.pieces, name, i, file.part(i))])
        ids = {entry.id for file in self.files.values() for entry in file.parsed if entry.id}
        for file in self.files.values():
            file.parse_too(ids)
            due |= file.news
            file.news = set()
        due |= self._parsed.keys()
        self._parsed, self.others = {}, []
        for entry in (entry for file in self.files.values() for entry in file.parsed):
            if entry.id and entry.id in pieces and entry.id not in self._parsed:
                self._parsed[entry.id] = entry
            else:
                self.others.append(entry)
        due |= self._parsed.keys()
        if self.unusual.rows or any(id_ in pieces and not self._is_there(id_) for id_ in due):
            due |= self._read_archives()
        for id_ in due:
            presence = self._presence(pieces[id_]) if id_ in pieces else Presence.OURS
            self.unusual.put(id_, None if presence is Presence.OURS else presence)

    def presence(self, id_: str) -> Presence:
        usual = Presence.OURS if id_ in self.pieces.rows else Presence.UNWRITTEN
        return self.unusual.rows.get(id_, usual)

    def touched_by_hand(self) -> list[Piece]:
        return [self.pieces.rows[id_] for (id_,) in self.unusual.places(_if_by_hand)]

    def closed(self) -> list[Entry]:
        """Those that are as they were written, and with a status that leads to the archive."""
        ids = (p.name for p in self.pieces.ranked(_if_closed) if p.name not in self.unusual.rows)
        return sorted(filter(None, map(self.entry, ids)), key=lambda e: (e.file, e.start))

    def of_lesson(self, id_: str) -> list[Piece]:
        return list(self.pieces.ranked(_by_lesson, id_))

    def entry(self, id_: str) -> Entry | None:
        holders = (file for file in self.files.values() if id_ in file.unparsed)
        read = (file.read(id_) for file in holders)
        return self._parsed.get(id_) or next(read, None) or self._given_up.get(id_)

    def _follow(self, recorded: list[Piece]) -> None:
        """A record's pieces are never changed in place, so those that are the same objects stand."""
        before, self._recorded = self._recorded, list(recorded)
        same = first(map(operator.is_not, before, recorded), min(len(before), len(recorded)))
        old, new = (
            dict(zip(map(id, side), side, strict=True)) for side in (before[same:], recorded[same:])
        )
        gone, come = (
            {
                one[at].name: one[at]
                for at in one.keys() - other.keys()
                if one[at].sort is Sort.ENTRY
            }
            for one, other in ((old, new), (new, old))
        )
        for name in gone.keys() | come.keys():
            self.pieces.put(name, come.get(name))

    def _is_there(self, id_: str) -> bool:
        return id_ in self._parsed or any(id_ in file.unparsed for file in self.files.values())

    def _presence(self, piece: Piece) -> Presence:
        if entry := self._parsed.get(piece.name):
            return piece.presence_in(entry.raw)
        if self._is_there(piece.name):
            return Presence.OURS
        if (entry := self._given_up.get(piece.name)) and entry.status != piece.status:
            return Presence.EDITED
        return Presence.ARCHIVED if piece.name in self._archived else piece.presence_in(None)

    def _read_archives(self) -> set[str]:
        """Gives the ids that have come, gone or been given up."""
        stamps = {
            path.name: files.stamp(path) for path in self._folder.path.glob(f"{ARCHIVE}/*.md")
        }
        if stamps == {name: stamp for name, (stamp, _) in self._archives.items()}:
            return set()
        known, self._archives = self._archives, {}
        before, self._archived = self._archived, set()
        for name, stamp in stamps.items():
            is_ours = functools.partial(_is_in, self.pieces, "")
            read_at, file = known.get(name) or (
                "",
                EntryFile(self._folder.path, f"{ARCHIVE}/{name}", is_ours),
            )
            if read_at != stamp:
                file.read_again()
            self._archives[name] = stamp, file
            self._archived.update(file.unparsed, (entry.id for entry in file.parsed if entry.id))
        edited = (entry for _, file in self._archives.values() for entry in file.parsed)
        were_given_up = self._given_up
        self._given_up = {e.id: e for e in edited if e.id and e.status in ("wont_fix", "abandoned")}
        return (before ^ self._archived) | (were_given_up.keys() ^ self._given_up.keys())


def _is_in(pieces: Table[Piece], file: str, id_: str, text: bytes) -> bool:
    """Whether this is an entry that was written to that file, or to any if none is named."""
    piece = pieces.rows.get(id_)
    return piece is not None and piece.path.endswith(file) and piece.is_in(text)


def _by_lesson(piece: Piece) -> Place:
    return piece.lessons[0], piece.name


def _if_closed(piece: Piece) -> Place | None:
    return (piece.name,) if piece.status in (*CLOSED, "stale") else None


def _if_by_hand(presence: Presence) -> list[Place]:
    return [()] if presence in (Presence.EDITED, Presence.REMOVED) else []
