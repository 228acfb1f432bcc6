"""Codex's hook events have the shape of Claude Code's, less a command's exit code and folder."""

import os

from selfevod.calls import tools
from selfevod.hosts.claude_code import hook as claude_code
from selfevod.hosts.payload import RESULT, Args, HookEvent, fields
from selfevod.text import quick_json

TOOLS = {
    "exec_command": tools.SHELL,
    "shell": tools.SHELL,
    "shell_command": tools.SHELL,
    "apply_patch": tools.EDIT,
    "write_stdin": tools.POLL,
}
_TAIL = 256 * 1024  # bytes of the transcript in which the call is looked for

answer, read_call, deny = claude_code.answer, claude_code.read_call, claude_code.deny


def read_event(payload: Args, name: str) -> HookEvent | None:
    event = claude_code.read_event(payload, name)
    if event and event.kind == RESULT and event.tool == tools.SHELL:
        item = _item_of(str(payload.get("transcript_path")), str(payload.get("tool_use_id")))
        if isinstance(code := item.get("exit_code"), int):
            event.exit_code, event.failed = code, code != 0
        if event.failed and (folder := folder_of(item)):
            event.args["workdir"] = folder
    return event


def folder_of(item: Args) -> str:
    """Where a command ran. Codex gives a path, or a `file:` address."""
    folder = str(item.get("cwd") or "")
    if not folder.startswith("file://"):
        return folder
    if "%" in folder:
        from urllib.parse import unquote  # slow to import, and few folders need it

        folder = unquote(folder)
    return folder.removeprefix("file:///" if folder[9:10] == ":" else "file://")


def _item_of(transcript: str, call_id: str) -> Args:
    """The transcript has it by the time that the hook runs. Failing that, the output decides."""
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, os.path.getsize(transcript) - _TAIL))
            lines = file.read(_TAIL).split(b"\n")
        for line in reversed(lines):
            if b'"CommandExecution"' in line and call_id.encode() in line:
                return fields(fields(quick_json.loads(line).get("payload")).get("item"))
    except (OSError, ValueError):
        pass
    return {}
