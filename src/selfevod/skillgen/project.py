"""A project, and the one folder that its files are written to."""

import re
from pathlib import Path

from msgspec import Struct

from selfevod.hosts import registry
from selfevod.hosts.base import first_existing
from selfevod.learnings.folder import FOLDER_NAME, Folder
from selfevod.model.task import identity

SKILLS = Path("skills", "auto-generated")
PRIVATE_ROOTS = "projects"


class Project(Struct, frozen=True):
    path: str  # empty for sessions that began in no project
    root: Path
    hosts: tuple[str, ...] = ()  # those that load files from `root`
    is_workspace: bool = False
    is_repository: bool = False  # its own root, by `init`
    seen_by: tuple[str, ...] = ()  # the hosts that have worked in it

    @property
    def is_loaded(self) -> bool:
        """Whether agents see what is written in its root without a hook."""
        return self.is_workspace or self.is_repository

    @property
    def learnings(self) -> Folder:
        return Folder(self.root / FOLDER_NAME)

    @property
    def title(self) -> str:
        return self.path or "(no project)"

    def instruction_files(self, topic: str) -> dict[Path, int | None]:
        """The files that take a rule, each with the size that its hosts cut it at."""
        found: dict[Path, int | None] = {}
        for host in map(registry.named, self.hosts):
            path = host.instruction_file(self.root, topic)
            same = next((known for known in found if known.resolve() == path.resolve()), path)
            found[same] = min(filter(None, (found.get(same), host.instruction_limit)), default=None)
        return found or {first_existing(self.root, "AGENTS.md", "CLAUDE.md", "AGENTS.md"): None}


def private_root(state: Path, path: str) -> Path:
    name = re.sub(r"[^\w.-]", "", re.split(r"[/\\]", path)[-1])[:40].strip(".") or "no-project"
    return state / PRIVATE_ROOTS / f"{name}-{identity(path)[:8]}"
