"""Where Codex keeps things, and how selfevod is connected to it."""

import tomllib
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
from selfevod.hosts.codex.parser import CodexParser
from selfevod.hosts.entries import Entry, decode, mapping
from selfevod.hosts.hooks_json import GUARD_EVENT, guard_edit, hooks_edit, hooks_fault
from selfevod.messages import Mendable, msg

_EVENTS = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "user_prompt_submit",
    "PostToolUse": "post_tool_use",
}
_APPROVE = msg("start `codex` in a terminal and approve selfevod's hooks when it asks")


class Codex(FolderHost):
    name = "codex"
    title = "Codex"
    variables = ("CODEX_HOME",)
    description_limit = 0  # it lists their names alone
    instruction_limit = 32 * 1024

    def home(self) -> Path:
        return folder_from("CODEX_HOME", "~/.codex")

    def watched_folders(self) -> list[Path]:
        return [self.home() / "sessions", self.home() / "archived_sessions"]

    def is_transcript(self, name: str) -> bool:
        return name.endswith((".jsonl", ".jsonl.zst"))

    def recognises(self, entry: Entry) -> bool:
        return "payload" in entry and "type" in entry

    def parser(self, store: Store, state: State, owners: Sequence[str]) -> Parser:
        return CodexParser(state, owners, Path(store.path))

    def instruction_file(self, root: Path, topic: str) -> Path:
        return first_existing(root, "AGENTS.override.md", "AGENTS.md")

    def size_of(self, text: str) -> int:
        return len(text.encode())

    def user_instruction_file(self) -> Path:
        return self.instruction_file(self.home(), "tools")

    def skill_folder(self, repository: Path | None) -> Path:
        return (repository / ".agents" if repository else self.home()) / "skills"

    def wiring(self, hook: list[str], own_folder: Path) -> Wiring:
        return Wiring(
            edits=[hooks_edit(self.home() / "hooks.json", hook, dict.fromkeys(_EVENTS, ""))],
            next_step=msg("Codex runs no hook until you approve it: {approve}.", approve=_APPROVE),
        )

    def guard_wiring(self, guard: list[str], own_folder: Path) -> GuardWiring:
        return GuardWiring(edits=[guard_edit(self.home() / "hooks.json", guard)])

    def hook_fault(self) -> str:
        return hooks_fault(self.home() / "hooks.json", self.name) or self._unapproved_hook()

    def hook_doubt(self, last_call: float) -> tuple[str, str] | None:
        """An approval is for a hash of the hook, and only Codex knows how that is made."""
        path = self.home() / "hooks.json"
        doubt = msg(
            "Codex has not called the hook since {path} changed. A changed hook needs approval again, and selfevod cannot tell if it has that.",
            path=path,
        )
        return (doubt, _APPROVE) if path.stat().st_mtime > last_call else None

    def _unapproved_hook(self) -> str:
        try:
            hooks = mapping(decode((self.home() / "hooks.json").read_bytes()).get("hooks"))
            config = tomllib.loads((self.home() / "config.toml").read_text("utf-8"))
        except (OSError, ValueError):
            return Mendable(msg("the hooks are not approved"), _APPROVE)
        trusted = mapping(mapping(config.get("hooks")).get("state"))
        for event, spelling in (_EVENTS | {GUARD_EVENT: "pre_tool_use"}).items():
            for at, group in enumerate(hooks.get(event, [])):
                key = f"{self.home() / 'hooks.json'}:{spelling}:{at}:0"
                if "selfevod" in str(group) and "trusted_hash" not in mapping(trusted.get(key)):
                    return Mendable(msg("the {event} hook is not approved", event=event), _APPROVE)
        return ""


HOST = Codex()
