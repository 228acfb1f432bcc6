"""All that decides how transcripts are read, from the owner's settings and the command."""

import os

from msgspec import Struct

from selfevod import files
from selfevod.calls import fingerprint
from selfevod.config import Settings
from selfevod.detectors.context import Context
from selfevod.detectors.cue_tables import load_cues
from selfevod.detectors.run import VERSION
from selfevod.model.task import identity


class Reading(Struct, frozen=True):
    """It is sent to worker processes."""

    settings: Settings
    own_folder: str
    workspaces: tuple[str, ...] = ()
    one_project: str = ""  # `scan --out`: everything belongs to this
    skip: bool = False  # `scan --from-now`: note each task, and learn nothing from it
    keep_exchanges: bool = False
    digest_key: bytes = b""
    worktrees: dict[str, str] = {}  # folders that were seen in one, each with its repository

    @property
    def signature(self) -> str:
        """When this changes, the history has to be read again."""
        settings, triggers = self.settings, self.settings.triggers
        parts = (
            settings.exclude,
            settings.owners,
            triggers.complex_task_calls,
            triggers.route_steps,
        )
        return identity(VERSION, fingerprint.VERSION, *parts, self.keep_exchanges, self.cue_stamp)

    @property
    def cue_stamp(self) -> str:
        return files.stamp(*map(os.path.expanduser, self.settings.cue_files))

    def context(self) -> Context:
        triggers = self.settings.triggers
        cues = load_cues(tuple(self.settings.cue_files), self.cue_stamp)
        return Context(cues, triggers.complex_task_calls, triggers.route_steps)
