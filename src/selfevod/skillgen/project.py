"""A project, and the one folder that its files are written to."""

import re
import subprocess
from pathlib import Path

from msgspec import Struct

from selfevod.hosts import registry
from selfevod.hosts.base import Host, first_existing
from selfevod.learnings.folder import FOLDER_NAME, Folder
from selfevod.messages import msg
from selfevod.model.task import identity

SKILLS = Path("skills", "auto-generated")
PRIVATE = "private"
PRIVATE_ROOTS = "projects"
_TOPICS = ("tools", "manner", "work")


class Project(Struct, frozen=True):
    path: str  # empty for sessions that began in no project
    root: Path
    hosts: tuple[str, ...] = ()  # those that load files from `root`
    is_workspace: bool = False
    is_repository: bool = False  # its own root, by `init`
    seen_by: tuple[str, ...] = ()  # the hosts that have worked in it
    sharing: str = ""  # after `init`, what git is to see: one of its modes, or PRIVATE

    @property
    def has_links(self) -> bool:
        """Whether its skills are linked inside it, where connected hosts look."""
        return self.is_repository or self.sharing == PRIVATE

    @property
    def ignores_entries(self) -> bool:
        return self.sharing in ("local", "mixed")

    @property
    def is_loaded(self) -> bool:
        """Whether agents see what is written in its root without a hook."""
        return self.is_workspace or self.is_repository

    @property
    def learnings(self) -> Folder:
        return Folder(self.root / FOLDER_NAME)

    @property
    def title(self) -> str:
        return self.path or msg("(no project)")

    def instruction_files(self, topic: str) -> dict[Path, int | None]:
        """The files that take a rule, each with the size that its hosts cut it at."""
        found: dict[Path, int | None] = {}
        for host in map(registry.named, self.hosts):
            path = host.instruction_file(self.root, topic)
            same = next((known for known in found if known.resolve() == path.resolve()), path)
            limit = None if host.keeps_the_end else host.instruction_limit
            found[same] = min(filter(None, (found.get(same), limit)), default=None)
        return found or {first_existing(self.root, "AGENTS.md", "CLAUDE.md", "AGENTS.md"): None}

    @property
    def rule_files(self) -> dict[Path, int | None]:
        """The same, for every topic."""
        return {path: n for topic in _TOPICS for path, n in self.instruction_files(topic).items()}

    def readers_of(self, path: Path) -> list[Host]:
        """The hosts that load this instruction file. Any that is installed may open a repository."""
        hosts = (
            host
            for host in registry.every_host()
            if host.name in self.hosts or (self.is_repository and host.home().exists())
        )
        real = path.resolve()
        return [
            host
            for host in hosts
            if any(host.instruction_file(self.root, topic).resolve() == real for topic in _TOPICS)
        ]

    @staticmethod
    def is_in_git(path: Path) -> bool:
        return any((folder / ".git").exists() for folder in path.parents)

    def is_shared(self, path: Path) -> bool:
        """Git tracks it or something in it, or it is in a repository whose next commit would."""
        if not self.is_in_git(path):
            return False

        def git_agrees(*words: str) -> bool:
            command = ["git", "-c", "core.fsmonitor=false", *words, "--", str(path)]
            done = subprocess.run(command, cwd=self.root, capture_output=True, timeout=10)
            return done.returncode == 0

        try:
            is_tracked = git_agrees("ls-files", "--error-unmatch")
            return is_tracked or (self.is_repository and not git_agrees("check-ignore", "-q"))
        except (OSError, subprocess.SubprocessError):
            return True


def private_root(state: Path, path: str) -> Path:
    name = re.sub(r"[^\w.-]", "", re.split(r"[/\\]", path)[-1])[:40].strip(".") or "no-project"
    return state / PRIVATE_ROOTS / f"{name}-{identity(path)[:8]}"
