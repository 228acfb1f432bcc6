"""Looks up hosts by name, and by what a file holds."""

import functools
import importlib
from collections.abc import Iterable

from selfevod.hosts import NAMES, module_name
from selfevod.hosts.base import Host
from selfevod.hosts.entries import decode
from selfevod.hosts.openclaw import clawhub

# What one host or another loads from a project's folder.
INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "SOUL.md", "USER.md", "MEMORY.md", ".github/copilot-instructions.md")  # fmt: skip
SKILL_FOLDERS = ("skills", ".agents/skills", ".claude/skills", ".github/skills")
skill_hub = clawhub  # the one that `selfevod hub` searches


@functools.cache
def named(name: str) -> Host:
    host: Host = importlib.import_module(module_name(name, "host")).HOST
    return host


def every_host() -> list[Host]:
    return [named(name) for name in NAMES]


def as_text(markdown: str, is_skill: bool) -> str:
    """For every host, as a file that is written for one is linked into others and committed."""
    for host in every_host():
        markdown = host.as_text(markdown, is_skill)
    return markdown


def writer_of(lines: Iterable[bytes]) -> Host | None:
    """The host whose format the first recognisable line is in."""
    for line in lines:
        try:
            entry = decode(line)
        except ValueError:
            continue
        for host in every_host():
            if host.recognises(entry):
                return host
    return None
