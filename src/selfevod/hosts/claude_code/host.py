"""Where Claude Code keeps things, and how selfevod is connected to it."""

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
from selfevod.hosts.claude_code import loader
from selfevod.hosts.claude_code.parser import ClaudeCodeParser
from selfevod.hosts.entries import Entry
from selfevod.hosts.hooks_json import guard_edit, hooks_edit, hooks_fault
from selfevod.messages import msg

# PostToolUse is for the failures that a pipe hides.
_EVENTS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PostToolUseFailure": "",
    "PostToolUse": "Bash",
}


class ClaudeCode(FolderHost):
    name = "claude-code"
    title = "Claude Code"
    variables = ("CLAUDE_CONFIG_DIR",)

    def home(self) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")

    def watched_folders(self) -> list[Path]:
        return [self.home() / "projects"]

    def is_transcript(self, name: str) -> bool:
        return name.endswith(".jsonl")

    def is_copy_or_log(self, path: str) -> bool:
        return path.endswith(".jsonl.record")

    def recognises(self, entry: Entry) -> bool:
        return ("sessionId" in entry or "leafUuid" in entry) and "type" in entry

    def parser(self, store: Store, state: State, owners: Sequence[str]) -> Parser:
        return ClaudeCodeParser(state, owners)

    def instruction_file(self, root: Path, topic: str) -> Path:
        # It drops AGENTS.md once a Claude file exists, so none is ever created.
        return first_existing(
            root, "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"
        )

    def as_text(self, markdown: str, is_skill: bool) -> str:
        return loader.as_text(markdown, is_skill)

    def user_instruction_file(self) -> Path:
        return self.home() / "rules" / "selfevod.md"

    def skill_folder(self, repository: Path | None) -> Path:
        return (repository / ".claude" if repository else self.home()) / "skills"

    def wiring(self, hook: list[str], own_folder: Path) -> Wiring:
        return Wiring(
            edits=[hooks_edit(self.home() / "settings.json", hook, _EVENTS)],
            next_step=msg("Sessions that start from now on use the hooks."),
        )

    def guard_wiring(self, guard: list[str], own_folder: Path) -> GuardWiring:
        return GuardWiring(edits=[guard_edit(self.home() / "settings.json", guard)])

    def hook_fault(self) -> str:
        return hooks_fault(self.home() / "settings.json", self.name)


HOST = ClaudeCode()
