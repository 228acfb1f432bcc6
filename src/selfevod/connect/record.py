"""What a connection changed, kept so that it can be undone."""

from pathlib import Path

import msgspec
from msgspec import Struct

from selfevod import files, hosts

FOLDER = "connections"


class Touched(Struct):
    existed: bool
    after: str = ""  # a hash of the file as `connect` left it
    names_us: bool = True  # a host's backup of its settings may be from before


class Connection(Struct):
    host: str
    hook: list[str] = []
    own_files: dict[str, str] = {}  # each with its hash
    configs: dict[str, Touched] = {}
    new_folders: list[str] = []
    undo_commands: list[list[str]] = []
    links: list[str] = []
    hidden_in: list[str] = []  # the repositories where git is told to overlook its links
    rule_file: str = ""
    is_complete: bool = False
    is_guarded: bool = False  # it has a hook before each call


def load(state: Path, host: str) -> Connection | None:
    try:
        return msgspec.json.decode(files.read(path_of(state, host)) or b"", type=Connection)
    except ValueError:
        return None


def connected(state: Path) -> list[Connection]:
    return [c for host in hosts.NAMES if (c := load(state, host)) and c.is_complete]


def save(state: Path, connection: Connection) -> None:
    files.write(path_of(state, connection.host), msgspec.json.encode(connection))


def path_of(state: Path, host: str) -> Path:
    return state / FOLDER / f"{host}.json"


def note_new_folders(connection: Connection, path: Path) -> None:
    missing = [str(folder) for folder in path.parents if not folder.exists()]
    connection.new_folders += [folder for folder in missing if folder not in connection.new_folders]
