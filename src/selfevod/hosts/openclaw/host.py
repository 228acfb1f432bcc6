"""Where OpenClaw keeps things, and how selfevod is connected to it."""

import functools
import json
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path

import msgspec

from selfevod import files
from selfevod.errors import UserError
from selfevod.hosts import commands
from selfevod.hosts.base import (
    GuardWiring,
    Host,
    OnError,
    Parser,
    State,
    Store,
    Wiring,
    files_under,
    overlook,
)
from selfevod.hosts.databases import for_a_look, tables_in
from selfevod.hosts.entries import Entry, mapping
from selfevod.hosts.openclaw import layout, runtimes
from selfevod.hosts.openclaw.database import OpenClawDatabase
from selfevod.hosts.openclaw.parser import OpenClawParser
from selfevod.messages import Mendable, message_of, msg

_PLUGIN_FILES = ("index.js", "package.json", "openclaw.plugin.json")
_CONSENT_SINCE = (2026, 7)


class OpenClaw(Host):
    name = "openclaw"
    title = "OpenClaw"
    variables = (
        "OPENCLAW_HOME",
        "OPENCLAW_STATE_DIR",
        "OPENCLAW_CONFIG_PATH",
        "OPENCLAW_PROFILE",
        "OPENCLAW_WORKSPACE_DIR",
    )
    database = OpenClawDatabase()
    follows_links = False
    instruction_limit = 20_000
    keeps_the_end = True  # about 3,000 characters; it cuts the middle out

    def home(self) -> Path:
        return layout.state_folder()

    def watched_folders(self) -> list[Path]:
        return [
            folder
            for agent in _agents()
            for folder in (*agent.session_folders, agent.database.parent)
        ]

    def stores(self, on_error: OnError = overlook) -> Iterator[Store]:
        for agent in _agents():
            workspace = str(agent.workspace)
            for folder in agent.session_folders:
                for path in files_under(folder, 1, on_error):  # cold storage is one level down
                    if ".jsonl" in os.path.basename(path) and not self.is_copy_or_log(path):
                        yield Store(self.name, path, False, workspace, agent.id)
            if agent.database.is_file():
                yield Store(self.name, str(agent.database), True, workspace, agent.id)

    def store_at(self, path: str) -> Store | None:
        folder, name = os.path.split(path)
        is_database = name == layout.DATABASE_NAME
        if is_database or (".jsonl" in name and not self.is_copy_or_log(path)):
            for agent in _agents():
                if Path(folder) in (*agent.session_folders, agent.database.parent):
                    return Store(self.name, path, is_database, str(agent.workspace), agent.id)
        return None

    def is_copy_or_log(self, path: str) -> bool:
        name = os.path.basename(path)
        return ".trajectory" in name or name.endswith((".lock", ".tmp"))

    def recognises(self, entry: Entry) -> bool:
        kind = entry.get("type")
        return (kind == "session" and "id" in entry) or (
            kind == "message" and "role" in mapping(entry.get("message"))
        )

    def parser(self, store: Store, state: State, owners: Sequence[str]) -> Parser:
        if not (state.get("key") or store.is_database):  # the index may have named it since
            folder, name = os.path.split(store.path)
            session = name.partition(".")[0]  # for a file that has lost its header
            index = Path(folder, "sessions.json")
            key = _session_keys(index, files.stamp(index)).get(session.partition("-topic-")[0], "")
            state.update(session=state.get("session", session), key=key)
        return OpenClawParser(state, owners)

    def workspaces(self) -> dict[str, str]:
        return {str(agent.workspace): agent.id for agent in reversed(_agents())}

    def agents(self) -> list[str]:
        return [agent.id for agent in _agents()]

    def instruction_file(self, root: Path, topic: str) -> Path:
        if topic == "manner" and (root / "SOUL.md").is_file():
            return root / "SOUL.md"
        if topic == "tools" and (root / "TOOLS.md").is_file() and _loads_tools_file(root):
            return root / "TOOLS.md"
        return root / "AGENTS.md"

    def other_learners_folders(self) -> list[Path]:
        workshops = [agent.database.parent / "workshop-skills" for agent in _agents()]
        return [*workshops, self.home() / "skills"]

    def skill_folder(self, repository: Path | None) -> Path | None:
        return None if repository else self.home() / "skills"

    def wiring(self, hook: list[str], own_folder: Path) -> Wiring:
        plugin = _plugin(own_folder)
        plugin[own_folder / "command.json"] = json.dumps(hook)
        install = ["openclaw", "plugins", "install", "--link", str(own_folder)]
        steps = [install]
        if _asks_for_consent():
            install += ["--force", "--accept-capabilities"]
            setting = "plugins.entries.selfevod.hooks.allowConversationAccess"
            steps.append(["openclaw", "config", "set", setting, "true"])
        config = layout.config_file(self.home())
        # Its own backup has to go back with the config: it takes a config that lacks the backup's
        # `meta` block for a damaged one, and restores the backup, plugin and all.
        # Each change also pushes the older ones along, and the oldest out.
        backups = [
            config.with_name(f"{config.name}.bak{age}") for age in ("", ".1", ".2", ".3", ".4")
        ]
        return Wiring(
            own_files=plugin,
            commands=steps,
            undo_commands=[["openclaw", "plugins", "uninstall", "selfevod", "--force"]],
            changed_by_commands=[config, *backups],
            next_step=msg("Restart the gateway to load the plugin: openclaw gateway restart"),
        )

    def guard_wiring(self, guard: list[str], own_folder: Path) -> GuardWiring:
        return GuardWiring(
            {own_folder / "guard.json": json.dumps(guard)}, read_by=_plugin(own_folder)
        )

    def undelivered(self, connected: list[str]) -> list[tuple[str, str]]:
        try:
            config = layout.read_config(layout.config_file(self.home()))
        except ValueError:  # `hook_fault` says so
            return []
        return runtimes.undelivered(config, connected)

    def hook_fault(self) -> str:
        try:
            plugins = mapping(layout.read_config(layout.config_file(self.home())).get("plugins"))
        except ValueError as error:
            return message_of(error)
        ours = mapping(plugins.get("entries")).get("selfevod")
        if ours is None or mapping(ours).get("enabled") is False:
            return Mendable(
                msg("the plugin is missing or switched off"), "selfevod connect openclaw"
            )
        return ""


def _plugin(folder: Path) -> dict[Path, str]:
    bundled = resources.files(__package__) / "plugin"
    return {folder / name: (bundled / name).read_text("utf-8") for name in _PLUGIN_FILES}


class _IndexEntry(msgspec.Struct, rename="camel"):
    session_id: str = ""
    usage_family_session_ids: list[str] = []


@functools.lru_cache(maxsize=4)
def _session_keys(index: Path, _stamp: str) -> dict[str, str]:
    """Session id to session key, which tells a group or a subagent from a direct chat."""
    try:
        entries = msgspec.json.decode(index.read_bytes(), type=dict[str, _IndexEntry])
    except (OSError, ValueError):
        return {}
    return {
        session: key
        for key, entry in entries.items()
        for session in (entry.session_id, *entry.usage_family_session_ids)
    }


def _agents() -> list[layout.Agent]:
    return [agent for state in layout.state_folders() for agent in layout.agents(state)]


def _loads_tools_file(workspace: Path) -> bool:
    """The releases that keep transcripts in SQLite are those that ignore TOOLS.md."""
    for agent in _agents():
        if agent.workspace == workspace and agent.database.is_file():
            path = str(agent.database)
            try:
                with for_a_look(path) as connection:
                    return OpenClawDatabase.table not in tables_in(connection)
            except (OSError, sqlite3.Error):
                return False
    return True


def _asks_for_consent() -> bool:
    """Whether plugins need leave to read prompts. An unknown release is taken for a current one."""
    try:
        version = re.search(r"(\d{4})\.(\d+)", commands.run(["openclaw", "--version"]))
    except UserError:
        return True
    return version is None or (int(version[1]), int(version[2])) >= _CONSENT_SINCE


HOST = OpenClaw()
