"""Finds OpenClaw's state folders, agents and workspaces the way that OpenClaw does."""

import os
from pathlib import Path

import pyjson5
from msgspec import Struct

from selfevod.hosts.base import folder_from
from selfevod.hosts.entries import Entry, mapping, string
from selfevod.messages import msg
from selfevod.text.encodings import Saved

DATABASE_NAME = "openclaw-agent.sqlite"
_INCLUDE_DEPTH = 10


class Agent(Struct, frozen=True):
    id: str
    workspace: Path
    session_folders: tuple[Path, ...]
    database: Path


def state_folder() -> Path:
    home = folder_from("OPENCLAW_HOME", "~")
    if chosen := os.environ.get("OPENCLAW_STATE_DIR"):
        return _path(chosen)
    if (profile := os.environ.get("OPENCLAW_PROFILE", "default")) not in ("", "default"):
        return home / f".openclaw-{profile}"
    current, legacy = home / ".openclaw", home / ".clawdbot"
    return legacy if legacy.is_dir() and not current.is_dir() else current


def config_file(state: Path) -> Path:
    if state == state_folder() and (chosen := os.environ.get("OPENCLAW_CONFIG_PATH")):
        return _path(chosen)
    current, legacy = state / "openclaw.json", state / "clawdbot.json"
    return legacy if legacy.is_file() and not current.is_file() else current


def state_folders() -> list[Path]:
    """The active state folder, then every profile's. A chosen folder is the only one."""
    if os.environ.get("OPENCLAW_STATE_DIR"):
        return [state_folder()]
    home = folder_from("OPENCLAW_HOME", "~")
    others = sorted(path.parent for path in home.glob(".openclaw*/agents"))
    profiles = [path for path in others if path.name.partition("-")[0] == ".openclaw"]
    return list(dict.fromkeys([state_folder(), *profiles]))


def read_config(path: Path, depth: int = 0) -> Entry:
    """The JSON5 config with its includes. Raises ValueError if it cannot be read."""
    try:
        config = pyjson5.loads(Saved(path.read_bytes()).text)
    except FileNotFoundError:
        return {}
    except (OSError, pyjson5.Json5Exception) as error:
        raise ValueError(msg("{path} cannot be read as JSON5", path=path)) from error
    return mapping(_with_includes(config, path.parent, depth))


def agents(state: Path) -> list[Agent]:
    config = read_config(config_file(state))
    section = mapping(config.get("agents"))
    listed = section.get("list")
    entries = {
        string(mapping(entry).get("id")).lower(): mapping(entry)
        for entry in (listed if isinstance(listed, list) else ())
    }
    entries |= {name.lower(): mapping(e) for name, e in mapping(section.get("entries")).items()}
    marked = (name for name, entry in entries.items() if entry.get("default"))
    default = next(marked, "main" if "main" in entries else next(iter(entries), "main"))
    on_disk = sorted(path.name for path in state.glob("agents/*") if path.is_dir())
    shared = string(mapping(section.get("defaults")).get("workspace"))
    store = string(mapping(config.get("session")).get("store"))
    found = []
    for name in filter(None, dict.fromkeys([default, *entries, *on_disk])):
        entry, own = entries.get(name, {}), state / "agents" / name
        if chosen := string(entry.get("workspace")):
            workspace = _path(chosen)
        elif name == default:
            workspace = _default_workspace(state, shared)
        else:
            nested = [_path(shared) / name] if shared else []
            workspace = _first_folder([*nested, state / f"workspace-{name}"])
        moved = [_path(store.replace("{agentId}", name)).parent] if store else []
        agent_folder = _path(folder) if (folder := string(entry.get("agentDir"))) else own / "agent"
        folders = tuple(dict.fromkeys([own / "sessions", *moved]))
        found.append(Agent(name, workspace.resolve(), folders, agent_folder / DATABASE_NAME))
    return found


def _default_workspace(state: Path, configured: str) -> Path:
    is_active = state == state_folder()
    if chosen := configured or (is_active and os.environ.get("OPENCLAW_WORKSPACE_DIR")):
        return _path(chosen)
    # Up to 2026.6, workspaces stayed under ~/.openclaw wherever the state folder was.
    profile = state.name.removeprefix(".openclaw") if state.name.startswith(".openclaw-") else ""
    older = folder_from("OPENCLAW_HOME", "~") / ".openclaw" / f"workspace{profile}"
    return _first_folder([state / "workspace", older])


def _first_folder(candidates: list[Path]) -> Path:
    return next((path for path in candidates if path.is_dir()), candidates[0])


def _path(text: str) -> Path:
    text = os.path.expandvars(text.strip().replace("\0", ""))
    if text == "~" or text.startswith(("~/", "~\\")):
        return folder_from("OPENCLAW_HOME", "~") / text[2:]
    return Path(os.path.abspath(text))


def _with_includes(value: object, folder: Path, depth: int) -> object:
    if isinstance(value, list):
        return [_with_includes(item, folder, depth) for item in value]
    if not isinstance(value, dict):
        return value
    own = {key: _with_includes(item, folder, depth) for key, item in value.items()}
    included = own.pop("$include", [])
    merged: Entry = {}
    for name in included if isinstance(included, list) else [included]:
        if depth < _INCLUDE_DEPTH:
            merged = _merge(merged, read_config(folder / string(name), depth + 1))
    return _merge(merged, own)


def _merge(base: Entry, over: Entry) -> Entry:
    merged = dict(base)
    for key, value in over.items():
        old = merged.get(key)
        if isinstance(old, dict) and isinstance(value, dict):
            value = _merge(old, value)
        elif isinstance(old, list) and isinstance(value, list):
            value = old + value
        merged[key] = value
    return merged
