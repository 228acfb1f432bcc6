"""Codex's hook events have the shape of Claude Code's, less the exit code of a command."""

from selfevod.hosts.claude_code.hook import answer, read_event
from selfevod.text import tools

__all__ = ["TOOLS", "answer", "read_event"]

TOOLS = {
    "exec_command": tools.SHELL,
    "shell": tools.SHELL,
    "shell_command": tools.SHELL,
    "apply_patch": tools.EDIT,
    "write_stdin": tools.POLL,
}
