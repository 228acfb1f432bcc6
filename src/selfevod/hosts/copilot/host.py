"""Where Copilot CLI keeps things, and how selfevod is connected to it."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from selfevod.hosts.base import (
    FolderHost,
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
        quoted = " ".join("'" + word.replace("'", "''") + "'" for word in hook)
        hooks = {
            event: [
                {
                    "type": "command",
                    "bash": shlex.join([*hook, event]),
                    "powershell": f"& {quoted} {event}",
                    "timeoutSec": HOOK_TIMEOUT,
                }
            ]
            for event in _EVENTS
        }
        text = json.dumps({"version": 1, "hooks": hooks}, indent=2, ensure_ascii=False) + "\n"
        return Wiring(
            own_files={self.home() / "hooks" / "selfevod.json": text},
            next_step="Sessions that start from now on use the hooks.",
        )


HOST = Copilot()
