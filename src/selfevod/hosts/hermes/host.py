"""Where Hermes keeps things, and how selfevod is connected to it."""

import io
import json
import sys
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path

from selfevod import files
from selfevod.errors import UserError
from selfevod.hosts.base import (
    FileEdit,
    GuardWiring,
    Host,
    OnError,
    Parser,
    State,
    Store,
    Wiring,
    first_existing,
    folder_from,
    overlook,
)
from selfevod.hosts.hermes import loader
from selfevod.hosts.hermes.parser import HermesDatabase, HermesParser
from selfevod.messages import Mendable, msg

_PLUGIN = "selfevod"
_SECTION = f"plugins:\n  enabled:\n    - {_PLUGIN}\n"


class Hermes(Host):
    name = "hermes"
    title = "Hermes"
    variables = ("HERMES_HOME",)
    database = HermesDatabase()
    description_limit = 57
    instruction_limit = 20_000

    def home(self) -> Path:
        windows = folder_from("LOCALAPPDATA", "~/AppData/Local") / "hermes"
        return folder_from("HERMES_HOME", str(windows) if sys.platform == "win32" else "~/.hermes")

    def _profiles(self) -> list[Path]:
        """Each has a config, plugins, skills and a store of its own. The first is the default."""
        return [self.home(), *sorted(p for p in self.home().glob("profiles/[!.]*") if p.is_dir())]

    def _active_profile(self) -> Path:
        name = (files.read(self.home() / "active_profile") or b"").decode(errors="replace").strip()
        return next((path for path in self._profiles()[1:] if path.name == name), self.home())

    def stores(self, on_error: OnError = overlook) -> Iterator[Store]:
        for path in (profile / "state.db" for profile in self._profiles()):
            if path.is_file():
                yield Store(self.name, str(path), is_database=True)

    def parser(self, store: Store, state: State, owners: Sequence[str]) -> Parser:
        return HermesParser(state, owners)

    def instruction_file(self, root: Path, topic: str) -> Path:
        # Only the first of these is loaded.
        order = (".hermes.md", "HERMES.md", "AGENTS.md", "CLAUDE.md", ".cursorrules", "AGENTS.md")
        return first_existing(root, *order)

    def as_text(self, markdown: str, is_skill: bool) -> str:
        return loader.as_text(markdown, is_skill)

    def refused_in(self, text: str) -> str:
        return loader.refused_in(text)

    def user_instruction_file(self) -> Path | None:
        soul = (
            self._active_profile() / "SOUL.md"
        )  # a new one would replace Hermes's default persona
        return soul if soul.is_file() else None

    def skill_folder(self, repository: Path | None) -> Path | None:
        return None if repository else self._active_profile() / "skills"

    def other_learners_folders(self) -> list[Path]:
        return [profile / "skills" for profile in self._profiles()]

    def wiring(self, hook: list[str], own_folder: Path) -> Wiring:
        plugin = {
            "plugin.yaml": _bundled("plugin.yaml"),
            "__init__.py": _bundled("hooks.py.txt"),
            "command.json": json.dumps(hook),
        }
        return Wiring(
            own_files={f / name: text for f in self._plugins() for name, text in plugin.items()},
            edits=[_enabling(profile / "config.yaml") for profile in self._profiles()],
            next_step=msg("Restart Hermes to load the plugin."),
        )

    def guard_wiring(self, guard: list[str], own_folder: Path) -> GuardWiring:
        return GuardWiring(
            {folder / "guard.json": json.dumps(guard) for folder in self._plugins()},
            read_by={
                folder / "__init__.py": _bundled("hooks.py.txt") for folder in self._plugins()
            },
        )

    def hook_fault(self) -> str:
        for folder in self._plugins():
            if not folder.is_dir():
                return Mendable(
                    msg("the profile {name} has no plugin", name=folder.parents[1].name),
                    "selfevod connect hermes",
                )
        return ""

    def _plugins(self) -> list[Path]:
        return [profile / "plugins" / _PLUGIN for profile in self._profiles()]


def _bundled(name: str) -> str:
    return (resources.files(__package__) / "plugin" / name).read_text("utf-8")


def _enabling(config: Path) -> FileEdit:
    return FileEdit(
        config,
        add=lambda text: _with_plugin(config, text, enabled=True),
        remove=lambda text: _with_plugin(config, text, enabled=False),
    )


def _with_plugin(path: Path, text: str, enabled: bool) -> str:
    from ruamel.yaml import YAML  # slow to import, and only `connect` needs it
    from ruamel.yaml.error import YAMLError

    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    if "\n  - " in text or "\n    - " in text:
        yaml.indent(mapping=2, sequence=4, offset=2)
    try:
        config = yaml.load(text) or {}
        plugins = config.get("plugins") or {}
        listed = plugins.get("enabled") or []
        if (_PLUGIN in listed) == enabled:
            return text
        (listed.append if enabled else listed.remove)(_PLUGIN)
    except (YAMLError, AttributeError, TypeError):
        raise UserError(
            msg("{path} is not YAML with a list at plugins.enabled. Mend it.", path=path)
        ) from None
    # Writing YAML out again changes its layout, so a section that is ours alone is spliced.
    if "plugins" not in config and not text.lstrip().startswith("{"):
        return text + ("\n" if text and not text.endswith("\n") else "") + _SECTION
    if plugins == {"enabled": []} and _SECTION in text:
        return text.replace(_SECTION, "")
    plugins["enabled"], config["plugins"] = listed, plugins
    written = io.StringIO()
    yaml.dump(config, written)
    return written.getvalue()


HOST = Hermes()
