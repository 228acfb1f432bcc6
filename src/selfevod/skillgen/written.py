"""What selfevod last wrote under a root, which is how it tells its own text from the user's."""

import copy
import sys
from enum import Enum, StrEnum
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from selfevod import files
from selfevod.errors import UserError
from selfevod.ledger.decisions import append_line, read_lines
from selfevod.messages import msg
from selfevod.model.task import identity
from selfevod.text.encodings import BOM, Saved

FOLDER = "written"
JOURNAL = "journal.jsonl"
FORMAT = 1
_BATCH = 100
_FORMER_OF_A_SORT = 100


class Sort(StrEnum):
    FILE = "file"
    ENTRY = "entry"
    RULE = "rule"


class Presence(Enum):
    OURS = "as it was written"
    EDITED = "changed by someone else, and so theirs"
    REMOVED = "removed by someone else"
    UNWRITTEN = "never written, as the write was cut short"
    ARCHIVED = "moved to the archive"

    @property
    def is_ours_to_change(self) -> bool:
        return self is Presence.OURS or self is Presence.UNWRITTEN


class Piece(Struct, frozen=True, omit_defaults=True, gc=False):
    """One file, entry or rule line."""

    sort: Sort
    path: str  # relative to the root
    name: str
    lessons: tuple[str, ...]
    marks: tuple[
        str, ...
    ] = ()  # a hash of its text, or a rule's line; two while it is being changed
    settled: bool = True  # False from just before a write until just after
    status: str = ""  # an entry's, as it was written
    time: float = 0.0

    @property
    def key(self) -> tuple[Sort, str, str]:
        return self.sort, self.name, self.path if self.sort is Sort.RULE else ""

    @property
    def is_carried(self) -> bool:
        """It came on record from another file, and has never been written to this one."""
        return not self.time

    def carried_to(self, path: str) -> "Piece":
        return replace(self, path=path, time=0.0)

    def is_in(self, text: bytes) -> bool:
        """Whether this is the text of the file or the entry."""
        return mark_of(text) in self.marks or _mark_of_version_1(text) in self.marks

    def presence_in(self, text: bytes | None) -> Presence:
        """With None, it is not there."""
        if text is None:
            return Presence.REMOVED if self.settled else Presence.UNWRITTEN
        return Presence.OURS if self.is_in(text) else Presence.EDITED


class SkillName(Struct, frozen=True):
    """Kept even while the skill is not, so that it comes back under its name."""

    name: str
    version: int = 0
    advice: str = ""  # a hash of what it says to do


class Block(Struct, omit_defaults=True):
    """How the rules block was added to a file, so that it can be taken out without a trace."""

    padding: int = 0  # line breaks
    created_file: bool = False


class Written(Struct, dict=True):
    root: str
    project: str
    format: int = FORMAT
    pieces: list[Piece] = []
    skills: dict[str, SkillName] = {}
    blocks: dict[str, Block] = {}
    created: list[str] = []  # `.learnings` files that did not exist before
    ingested: list[str] = []  # the feed's signals
    has_aggregate: bool = False
    former: list[Piece] = []  # earlier skills and rule lines, which git can bring back, by hashes

    def __post_init__(self) -> None:
        self.last_seen: tuple[str, Written] | None = None  # its file's stamp, and what was in it
        self.batches: dict[int, tuple[list[Piece], msgspec.Raw]] = {}  # as they were last encoded

    def of_sort(self, sort: Sort) -> list[Piece]:
        return [piece for piece in self.pieces if piece.sort is sort]

    def note_as_former(self, piece: Piece) -> None:
        if piece.sort is not Sort.ENTRY and piece.lessons:
            alike = [p for p in self.former if p.sort is piece.sort and p.marks != piece.marks]
            others = [p for p in self.former if p.sort is not piece.sort]
            self.former = [*others, *alike[1 - _FORMER_OF_A_SORT :], piece]


class JournalLine(Struct):
    time: float
    project: str
    path: str
    action: str  # created, updated or removed
    lessons: list[str]  # those that this write added


def mark_of(text: bytes) -> str:
    """An editor or git may change the encoding, and a formatter the layout. Neither is an edit."""
    view = Saved(text).view.removeprefix(BOM).lstrip()
    if view.startswith(b"---"):
        front_matter, rule, body = view.partition(b"\n---")
        view = front_matter.replace(b"'", b'"') + rule + body
    return files.digest(unformatted(view))


def unformatted(markdown: bytes) -> bytes:
    """Less what a formatter changes: spacing, line breaks, and how emphasis is written or escaped."""
    alike = markdown.replace(b"_", b"*").replace(b"\\*", b"*")
    return b" ".join(alike.split())


def _mark_of_version_1(text: bytes) -> str:
    return files.digest(Saved(text).view.replace(b"\r\n", b"\n").removeprefix(BOM).strip())


def load(state: Path, root: Path, project: str) -> Written:
    return _read(path_of(state, str(root))) or Written(str(root), project)


def damage(state: Path) -> list[str]:
    """A message for each record that cannot be read. The next write replaces it."""
    return [
        msg(
            "{path} is damaged, so what selfevod has written in one project now counts as yours and is no longer kept up. Delete that text and this file to have it written again.",
            path=path,
        )
        for path in sorted((state / FOLDER).glob("*.json"))
        if not _is_json(files.read(path) or b"")
    ]


def _is_json(data: bytes) -> bool:
    try:
        msgspec.json.decode(data, type=_Versioned)
    except ValueError:
        return False
    return True


def current(state: Path, known: Written) -> Written:
    """The same record, unless it or its file has changed since it was loaded or saved."""
    return known if _is_saved(state, known) else load(state, Path(known.root), known.project)


def load_all(state: Path) -> list[Written]:
    return list(filter(None, map(_read, sorted((state / FOLDER).glob("*.json")))))


def save(state: Path, written: Written) -> None:
    path = path_of(state, written.root)
    has_anything = written != Written(written.root, written.project)
    if not _is_saved(state, written) and (has_anything or path.exists()):
        files.write(path, _encoded(written))
        _note_as_saved(written, files.full_stamp(path))


def forget(state: Path, written: Written) -> None:
    path_of(state, written.root).unlink(missing_ok=True)


def add_to_journal(state: Path, line: JournalLine) -> None:
    append_line(state / JOURNAL, line)


def journal(state: Path) -> list[JournalLine]:
    return read_lines(state / JOURNAL, JournalLine)


def path_of(state: Path, root: str) -> Path:
    return state / FOLDER / f"{identity(root)}.json"


def _encoded(written: Written) -> bytes:
    """It is saved twice for each write, so only the batches of pieces that differ are encoded."""
    before, written.batches = written.batches, {}
    for at in range(0, len(written.pieces), _BATCH):
        batch = written.pieces[at : at + _BATCH]
        is_same = at in before and before[at][0] == batch
        written.batches[at] = (
            before[at] if is_same else (batch, msgspec.Raw(msgspec.json.encode(batch)[1:-1]))
        )
    return msgspec.json.encode(
        replace(written, pieces=[raw for _, raw in written.batches.values()])
    )


def _is_saved(state: Path, written: Written) -> bool:
    return written.last_seen == (files.full_stamp(path_of(state, written.root)), written)


def _note_as_saved(written: Written, stamp: str) -> None:
    written.last_seen = (
        stamp,
        replace(
            written,
            pieces=list(written.pieces),
            skills=dict(written.skills),
            blocks=copy.deepcopy(written.blocks),
            created=list(written.created),
            ingested=list(written.ingested),
        ),
    )


class _Versioned(Struct):
    format: int = FORMAT


def _read(path: Path) -> Written | None:
    """With a damaged record, all that is on disk counts as the user's, which harms nothing."""
    stamp, data = files.full_stamp(path), files.read(path) or b""
    try:
        if msgspec.json.decode(data, type=_Versioned).format > FORMAT:
            raise UserError(
                msg("{path} was written by a newer selfevod. Upgrade selfevod.", path=path)
            )
        written = msgspec.json.decode(data, type=Written)
    except (ValueError, TypeError):
        return None
    for at, piece in enumerate(written.pieces):
        written.pieces[at] = _with_shared_strings(piece)
    _note_as_saved(written, stamp)
    return written


def _with_shared_strings(piece: Piece) -> Piece:
    path, name, status = map(sys.intern, (piece.path, piece.name, piece.status))
    lessons = tuple(map(sys.intern, piece.lessons))
    return replace(piece, path=path, name=name, status=status, lessons=lessons)
