"""What a project's own files, and other learners' skills, say already."""

import functools
import os.path
from collections.abc import Iterator
from pathlib import Path

from selfevod import files
from selfevod.hosts import registry
from selfevod.lessons.already_known import Document
from selfevod.messages import msg
from selfevod.skillgen import rules_block
from selfevod.skillgen.project import Project
from selfevod.text.encodings import Saved

_SIZE_LIMIT = 256_000
_MAX_SKILLS = 500


class Known:
    def __init__(self, project: Project, own_paths: set[str]) -> None:
        self._project, self._own = project, {project.root / path for path in own_paths}

    @functools.cached_property
    def documents(self) -> list[Document]:
        return [_document(path, name, files.stamp(path)) for path, name in self.sources()]

    def skill_file(self, name: str) -> Path | None:
        """One of the project's own skills."""
        base = Path(self._project.path)
        found = (
            path
            for path, _ in self.sources()
            if path.parent.name == name and path.name == "SKILL.md"
        )
        return next((path for path in found if path.is_relative_to(base)), None)

    def sources(self) -> Iterator[tuple[Path, str]]:
        project = self._project
        own = [Path(project.path)] if os.path.isabs(project.path) else []
        bases = list(filter(os.path.isdir, dict.fromkeys([project.root, *own])))
        for_tools = project.instruction_files("tools")
        for base in bases:
            loaded = dict.fromkeys(
                [*(base / name for name in registry.INSTRUCTION_FILES), *for_tools]
            )
            yield from ((path, path.name) for path in loaded if path.is_file())
        folders = [base / name for base in bases for name in registry.SKILL_FOLDERS]
        hosts = project.hosts if project.is_workspace else project.seen_by
        folders += [
            folder for host in hosts for folder in registry.named(host).other_learners_folders()
        ]
        for folder in filter(os.path.isdir, folders):
            skills = sorted([*folder.glob("*/SKILL.md"), *folder.glob("*/*/SKILL.md")])[
                :_MAX_SKILLS
            ]
            for path in skills:
                if (
                    path not in self._own
                    and not path.parent.is_symlink()
                    and path.parent.name != "selfevod"
                ):
                    yield path, msg("the skill {name}", name=path.parent.name)


@functools.lru_cache(maxsize=600)
def _document(path: Path, name: str, _stamp: str) -> Document:
    try:
        data = Saved(path.read_bytes()[:_SIZE_LIMIT]).view
    except OSError:
        data = b""
    return Document(name, rules_block.outside(data).decode(errors="replace"))
