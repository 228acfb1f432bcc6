"""The seam between a host and everything else."""

import contextlib
import os
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct

from selfevod.hosts.entries import Entry
from selfevod.model.events import Event

# What a parser remembers between entries: `session`, `cwd`, and details of its dialect. It is
# stored with the cursor, so it holds plain values and none of the conversation's text.
State = dict[str, Any]
OnError = Callable[[OSError], None]


def overlook(error: OSError) -> None:
    """For a caller that only wants what can be found."""


class Store(Struct, frozen=True):
    """A file that holds transcripts."""

    host: str
    path: str
    is_database: bool = False
    workspace: str = ""  # the project, where the host fixes it; otherwise the cwd decides
    agent: str = ""


class Parser(ABC):
    def __init__(self, state: State, owners: Sequence[str]) -> None:
        self.state = state
        self.owners = owners

    @abstractmethod
    def parse(self, entry: Entry) -> Sequence[Event] | None:
        """The entry's events, or None if it is not an entry of a known kind."""


class Conversation(Struct):
    """One transcript inside a database."""

    id: str
    generation: str  # changes when rows that were already read have been rewritten
    last_row: int
    state: State


class Database(Protocol):
    table: str  # having it is what makes a database this host's

    def conversations(self, connection: sqlite3.Connection) -> list[Conversation]: ...

    def pages(
        self, connection: sqlite3.Connection, conversation: Conversation, first: int, size: int
    ) -> Iterator[list[tuple[int, bytes]]]:
        """Row numbers from `first` to its last row, each with its entry as JSON."""


class FileEdit(Struct):
    """A change to one of the host's config files. Both functions are idempotent."""

    path: Path
    add: Callable[[str], str]
    remove: Callable[[str], str]


class Wiring(Struct):
    """Everything that `connect` does for one host."""

    own_files: dict[Path, str] = {}
    edits: list[FileEdit] = []
    commands: list[list[str]] = []
    undo_commands: list[list[str]] = []
    changed_by_commands: list[Path] = []  # its settings, and then its backups of them
    next_step: str = ""


class GuardWiring(Struct):
    """What is there only while a lesson is enforced on the host."""

    own_files: dict[Path, str] = {}
    edits: list[FileEdit] = []
    read_by: dict[Path, str] = {}  # the files of `connect` that have to be of this release


class Host(ABC):
    name: str
    title: str
    variables: tuple[str, ...]  # those that say where its files are
    database: Database | None = None
    follows_links: bool = True  # to a skill's folder
    description_limit: int = 1024  # characters of a skill's description that the model is shown
    instruction_limit: int | None = None  # characters of an instruction file that it loads
    keeps_the_end: bool = False  # of a longer one

    @abstractmethod
    def home(self) -> Path:
        """Its own folder, whether or not that exists."""

    @abstractmethod
    def stores(self, on_error: OnError = overlook) -> Iterator[Store]:
        """`on_error` hears of each folder that cannot be listed."""

    @abstractmethod
    def parser(self, store: Store, state: State, owners: Sequence[str]) -> Parser: ...

    @abstractmethod
    def wiring(self, hook: list[str], own_folder: Path) -> Wiring:
        """`hook` is the command to call; `own_folder` can hold files that need no other place."""

    @abstractmethod
    def guard_wiring(self, guard: list[str], own_folder: Path) -> GuardWiring:
        """The host has to let a call through when `guard` fails, or is no longer there."""

    def recognises(self, entry: Entry) -> bool:
        return False

    def watched_folders(self) -> list[Path]:
        return [self.home()]

    def store_at(self, path: str) -> Store | None:
        """The store at a path under `watched_folders`, if the path is one."""
        return next((store for store in self.stores() if store.path == path), None)

    def is_copy_or_log(self, path: str) -> bool:
        """A file that looks like a transcript of this host's, and is none."""
        return False

    def workspaces(self) -> dict[str, str]:
        """Folders that the host keeps for its agents to write in, each with its agent's name."""
        return {}

    def agents(self) -> list[str]:
        return []

    def as_text(self, markdown: str, is_skill: bool) -> str:
        """A skill's body or a rule, changed so that its loader runs, fills in and imports nothing."""
        return markdown

    def refused_in(self, text: str) -> str:
        """What would make it drop an instruction file that has this text, or ""."""
        return ""

    def size_of(self, text: str) -> int:
        """As `instruction_limit` counts."""
        return len(text)

    def instruction_file(self, root: Path, topic: str) -> Path:
        """The file that it loads in `root`, for a rule about "tools", "manner" or "work"."""
        return root / "AGENTS.md"

    def user_instruction_file(self) -> Path | None:
        return None

    def skill_folder(self, repository: Path | None) -> Path | None:
        """Where it looks for a repository's skills, or with None for the user's."""
        return None

    def other_learners_folders(self) -> list[Path]:
        """Where it writes skills of its own making."""
        return []

    def undelivered(self, connected: list[str]) -> list[tuple[str, str]]:
        """What the hook cannot tell the agent as the hosts are set up, each with what helps."""
        return []

    def hook_fault(self) -> str:
        """Why a connected hook would not run, and what to do about it."""
        return ""

    def hook_doubt(self, last_call: float) -> tuple[str, str] | None:
        """Why a hook that has run may no longer, where that cannot be checked, and what helps."""
        return None


def columns_of(connection: sqlite3.Connection, table: str) -> set[str]:
    return {row[1] for row in connection.execute(f"PRAGMA table_info({table})").fetchall()}


def in_pages(
    connection: sqlite3.Connection, query: str, conversation: Conversation, first: int, size: int
) -> Iterator[list[Any]]:
    """`query` takes a session, a first and a last row and a limit, and selects the row's number first.

    Rows that come meanwhile are left for the next read, as the query was made without them in view.
    """
    last = conversation.last_row
    while page := connection.execute(query, (conversation.id, first, last, size)).fetchall():
        yield page
        first = page[-1][0] + 1


def folder_from(variable: str, default: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or default)))


def files_under(folder: Path | str, depth: int, on_error: OnError) -> Iterator[str]:
    """Paths of the files in `folder` and up to `depth` levels below, with one folder open."""
    below = []
    with _reporting(on_error), os.scandir(folder) as scan:
        for entry in scan:
            try:
                if entry.is_file():
                    yield entry.path
                elif depth and entry.is_dir():
                    below.append(entry.path)
            except OSError as error:  # a link that cannot be followed
                on_error(error)
    for path in below:
        yield from files_under(path, depth - 1, on_error)


@contextlib.contextmanager
def _reporting(on_error: OnError) -> Iterator[None]:
    """A folder that is not there has nothing in it."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        on_error(error)


class FolderHost(Host):
    """A host whose transcripts are the JSONL files under a few folders."""

    @abstractmethod
    def is_transcript(self, name: str) -> bool: ...

    def stores(self, on_error: OnError = overlook) -> Iterator[Store]:
        for folder in self.watched_folders():
            yield from filter(None, map(self.store_at, files_under(folder, 5, on_error)))

    def store_at(self, path: str) -> Store | None:
        return Store(self.name, path) if self.is_transcript(os.path.basename(path)) else None


def first_existing(root: Path, *names: str) -> Path:
    """The first of the files that exists, or else the last."""
    return next((root / name for name in names if (root / name).is_file()), root / names[-1])
