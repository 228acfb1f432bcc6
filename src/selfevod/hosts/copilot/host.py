"""Where Copilot CLI keeps things, and how selfevod is connected to it."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from selfevod.hosts.base import (
    FolderHost,
    GuardWiring,
    Parser,
    State,
    Store,
    Wiring,
    first_existing,
    folder_from,
)
from selfevod.hosts.copilot import loader
from selfevod.hosts.copilot.parser import CopilotParser
from selfevod.hosts.entries import Entry, string
from selfevod.hosts.hooks_json import HOOK_TIMEOUT
from selfevod.messages import msg

_EVENTS = ("sessionStart", "userPromptSubmitted", "postToolUse", "postToolUseFailure", "preCompact")


class Copilot(FolderHost):
    name = "copilot"
    title = "Copilot CLI"
    variables = ("COPILOT_HOME",)

    def home(self) -> Path:
        return folder_from("COPILOT_HOME", "~/.copilot")

    def watched_folders(self) -> list[Path]:
        return [self.home() / "session-state"]

    def is_transcript(self, name: str) -> bool:
        return name == "events.jsonl"

    def recognises(self, entry: Entry) -> bool:
        return "data" in entry and "." in string(entry.get("type")) and "parentId" in entry

    def parser(self, store: Store, state: State, owners: Sequence[str]) -> Parser:
        return CopilotParser(state, owners)

    def as_text(self, markdown: str, is_skill: bool) -> str:
        return loader.as_text(markdown, is_skill)

    def instruction_file(self, root: Path, topic: str) -> Path:
        own = ".github/copilot-instructions.md"
        return first_existing(root, own, "AGENTS.md", "CLAUDE.md", own)

    def user_instruction_file(self) -> Path:
        return self.home() / "copilot-instructions.md"

    def skill_folder(self, repository: Path | None) -> Path:
        return (repository / ".agents" if repository else self.home()) / "skills"

    def wiring(self, hook: list[str], own_folder: Path) -> Wiring:
        lines = {e: (shlex.join([*hook, e]), f"{_in_powershell(hook)} {e}") for e in _EVENTS}
        return Wiring(
            own_files={self.home() / "hooks" / "selfevod.json": _hooks_file(lines)},
            next_step=msg("Sessions that start from now on use the hooks."),
        )

    def guard_wiring(self, guard: list[str], own_folder: Path) -> GuardWiring:
        # It denies every call whose hook fails, as one does once selfevod has been uninstalled.
        bash = f"{shlex.join(guard)} || exit 0"
        powershell = f"try {{ {_in_powershell(guard)} }} catch {{}}; exit 0"
        text = _hooks_file({"preToolUse": (bash, powershell)})
        return GuardWiring({self.home() / "hooks" / "selfevod-guard.json": text})


def _in_powershell(command: list[str]) -> str:
    return "& " + " ".join("'" + word.replace("'", "''") + "'" for word in command)


def _hooks_file(lines: dict[str, tuple[str, str]]) -> str:
    hooks = {
        event: [
            {"type": "command", "bash": bash, "powershell": powershell, "timeoutSec": HOOK_TIMEOUT}
        ]
        for event, (bash, powershell) in lines.items()
    }
    return json.dumps({"version": 1, "hooks": hooks}, indent=2, ensure_ascii=False) + "\n"


HOST = Copilot()
