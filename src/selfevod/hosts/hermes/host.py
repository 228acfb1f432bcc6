"""Where Hermes keeps things, and how selfevod is connected to it."""

import io
import json
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path

from selfevod.errors import UserError
from selfevod.hosts.base import (
    FileEdit,
    Host,
    Parser,
    State,
    Store,
    Wiring,
    first_existing,
    folder_from,
)
from selfevod.hosts.hermes import loader
from selfevod.hosts.hermes.parser import HermesDatabase, HermesParser

_PLUGIN = "selfevod"
_SECTION = f"plugins:\n  enabled:\n    - {_PLUGIN}\n"


class Hermes(Host):
    name = "hermes"
    title = "Hermes"
    variables = ("HERMES_HOME",)
    database = HermesDatabase()
    instruction_limit = 20_000

    def home(self) -> Path:
        return folder_from("HERMES_HOME", "~/.hermes")

    def stores(self) -> Iterator[Store]:
        for path in (self.home() / "state.db", *self.home().glob("profiles/*/state.db")):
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
        soul = self.home() / "SOUL.md"  # a new one would replace Hermes's default persona
        return soul if soul.is_file() else None

    def skill_folder(self, repository: Path | None) -> Path | None:
        return None if repository else self.home() / "skills"

    def other_learners_folders(self) -> list[Path]:
        return [self.home() / "skills"]

    def wiring(self, hook: list[str], own_folder: Path) -> Wiring:
        bundled, folder = resources.files(__package__) / "plugin", self.home() / "plugins" / _PLUGIN
        config = self.home() / "config.yaml"
        return Wiring(
            own_files={
                folder / "plugin.yaml": (bundled / "plugin.yaml").read_text("utf-8"),
                folder / "__init__.py": (bundled / "hooks.py.txt").read_text("utf-8"),
                folder / "command.json": json.dumps(hook),
            },
            edits=[
                FileEdit(
                    config,
                    add=lambda text: _with_plugin(config, text, enabled=True),
                    remove=lambda text: _with_plugin(config, text, enabled=False),
                )
            ],
            next_step="Restart Hermes to load the plugin.",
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
        raise UserError(f"{path} is not YAML with a list at plugins.enabled. Mend it.") from None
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
