"""What selfevod last wrote under a root, which is how it tells its own text from the user's."""

from enum import Enum, StrEnum
from pathlib import Path

import msgspec
from msgspec import Struct

from selfevod import files
from selfevod.errors import UserError
from selfevod.ledger.decisions import append_line, read_lines
from selfevod.messages import msg
from selfevod.model.task import identity

FOLDER = "written"
JOURNAL = "journal.jsonl"
FORMAT = 1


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


class Piece(Struct, omit_defaults=True):
    """One file, entry or rule line."""

    sort: Sort
    path: str  # relative to the root
    name: str
    lessons: list[str]
    marks: list[str] = []  # a hash of its text, or a rule's line; two while it is being changed
    settled: bool = True  # False from just before a write until just after
    status: str = ""  # an entry's, as it was written
    time: float = 0.0

    @property
    def key(self) -> tuple[Sort, str, str]:
        return self.sort, self.name, self.path if self.sort is Sort.RULE else ""


class SkillName(Struct):
    """Kept even while the skill is not, so that it comes back under its name."""

    name: str
    version: int = 0
    advice: str = ""  # a hash of what it says to do


class Block(Struct, omit_defaults=True):
    """How the rules block was added to a file, so that it can be taken out without a trace."""

    padding: int = 0  # line breaks
    created_file: bool = False


class Written(Struct):
    root: str
    project: str
    format: int = FORMAT
    pieces: list[Piece] = []
    skills: dict[str, SkillName] = {}
    blocks: dict[str, Block] = {}
    created: list[str] = []  # `.learnings` files that did not exist before
    ingested: list[str] = []  # the feed's signals
    has_aggregate: bool = False


class JournalLine(Struct):
    time: float
    project: str
    path: str
    action: str  # created, updated or removed
    lessons: list[str]  # those that this write added


def load(state: Path, root: Path, project: str) -> Written:
    return _read(_path(state, str(root))) or Written(str(root), project)


def load_all(state: Path) -> list[Written]:
    return list(filter(None, map(_read, sorted((state / FOLDER).glob("*.json")))))


def save(state: Path, written: Written) -> None:
    if written != Written(written.root, written.project) or _path(state, written.root).exists():
        files.write(_path(state, written.root), msgspec.json.encode(written))


def forget(state: Path, written: Written) -> None:
    _path(state, written.root).unlink(missing_ok=True)


def add_to_journal(state: Path, line: JournalLine) -> None:
    append_line(state / JOURNAL, line)


def journal(state: Path) -> list[JournalLine]:
    return read_lines(state / JOURNAL, JournalLine)


def _path(state: Path, root: str) -> Path:
    return state / FOLDER / f"{identity(root)}.json"


def _read(path: Path) -> Written | None:
    """With a damaged record, all that is on disk counts as the user's, which harms nothing."""
    try:
        raw = msgspec.json.decode(files.read(path) or b"")
        if isinstance(raw, dict) and raw.get("format", FORMAT) > FORMAT:
            raise UserError(
                msg("{path} was written by a newer selfevod. Upgrade selfevod.", path=path)
            )
        return msgspec.convert(raw, Written)
    except (ValueError, TypeError):
        return None
