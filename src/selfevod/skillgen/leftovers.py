"""Finds text of selfevod's that is still on disk because it had become the user's."""

from collections.abc import Iterator
from pathlib import Path

from selfevod import files
from selfevod.hosts import registry
from selfevod.learnings.folder import FOLDER_NAME
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.wording import advice
from selfevod.skillgen import recent, rules_block
from selfevod.skillgen.observe import Observed, is_like, observe
from selfevod.skillgen.project import SKILLS, Project
from selfevod.skillgen.survey import Survey
from selfevod.skillgen.written import Presence, Written
from selfevod.text.encodings import Saved

_ENTRY_TAG = "- Tags: selfevod"


def of_lesson(lesson: Lesson, found: Survey) -> list[Path]:
    """By the files' text as well as by the record of them, which may have been lost."""
    rule = f"- {advice(lesson, found.language)}"
    left = _edited(found.project, found.written, found.seen, lesson.id)
    for path, saved in _written_to(found.project):
        has_its_rule = any(is_like(line, rule) for line in rules_block.lines_if_whole(saved.view))
        if has_its_rule or lesson.id in saved.text or f"-{lesson.stem}]" in saved.text:
            left.append(path)
    return list(dict.fromkeys(left))


def of_project(project: Project, record: Written) -> list[Path]:
    """`record` is as it was before its pieces were taken back."""
    left = _edited(project, record, observe(project, record))
    for path, saved in _written_to(project):
        is_ours_whole = path.name == "SKILL.md" or path == project.root / recent.PATH
        if is_ours_whole or _ENTRY_TAG in saved.text or rules_block.lines_if_whole(saved.view):
            left.append(path)
    return list(dict.fromkeys(left))


def _edited(project: Project, record: Written, seen: Observed, lesson: str = "") -> list[Path]:
    return [
        project.root / piece.path
        for piece in record.pieces
        if seen.presence(piece) is Presence.EDITED and (not lesson or lesson in piece.lessons)
    ]


def _written_to(project: Project) -> Iterator[tuple[Path, Saved]]:
    root = project.root
    paths = [
        *(root / name for name in (*registry.INSTRUCTION_FILES, recent.PATH)),
        *project.rule_files,
        *sorted((root / SKILLS).glob("*/SKILL.md")),
        *sorted((root / FOLDER_NAME).rglob("*.md")),
    ]
    return ((path, Saved(files.read(path) or b"")) for path in paths if path.is_file())
