"""Reads the `exclude` setting as its writer meant it, and finds the patterns that match nothing."""

import dataclasses
import glob
import os
from collections.abc import Iterable

from selfevod import hosts, places
from selfevod.config import Settings
from selfevod.hosts import registry
from selfevod.messages import msg
from selfevod.model.record import Cursor


def spelt_out(settings: Settings) -> Settings:
    """With each pattern as `places.is_excluded` takes it: a name, a full path or a glob for one."""
    names = _names() if settings.exclude else set()
    patterns = [
        text if text in names else _as_path(text)
        for text in map(str.strip, settings.exclude)
        if text
    ]
    return dataclasses.replace(settings, exclude=patterns)


def unmatched(patterns: list[str], folders: Iterable[str], cursors: Iterable[Cursor]) -> list[str]:
    """A message for each. An excluded project is not stored, but its transcripts' cursors are."""
    if not patterns:
        return []
    recorded = {str(c.checkpoint.state.get("cwd") or "") for c in cursors if c.checkpoint}
    known = [*_names(), *folders, *recorded, *map(os.path.realpath, filter(None, recorded))]
    return [
        msg(
            "`exclude` has {pattern}, which matches no host, agent or folder that is known.",
            pattern=pattern,
        )
        for pattern in patterns
        if not places.is_excluded([pattern], *known)
        and not (os.path.isabs(pattern) and (os.path.exists(pattern) or glob.glob(pattern)))
    ]


def _names() -> set[str]:
    found = set(hosts.NAMES)
    for host in registry.every_host():
        try:
            found.update(host.agents())
        except (OSError, ValueError):  # finding its stores reports that
            continue
    return found


def _as_path(pattern: str) -> str:
    path = os.path.normpath(os.path.expanduser(os.path.expandvars(pattern)))
    if os.path.isabs(path):
        return os.path.realpath(path)
    # Nothing says what a relative path is relative to, so it counts wherever it is found.
    parts = [part for part in path.split(os.sep) if part not in (os.curdir, os.pardir)]
    return path if path.startswith("*") or not parts else os.path.join("*", *parts)
