"""Chooses the instruction files that a rule goes into."""

import re
import subprocess
from pathlib import Path

from selfevod.lessons.lesson import Lesson
from selfevod.skillgen.project import Project
from selfevod.text.personal import is_personal

_ABOUT_MANNER = re.compile(
    r"(?i)\b(?:call me|tone|apolog\w*|emoji|flatter\w*|blunt|polite|brief|concise|reply|replies|answers?)\b"
    r"|叫我|语气|道歉|称呼|回复|回答|说话|马屁"
)
_IN_CODE = re.compile(r"(?i)\b(?:commits?|code|files?|comments?|logs?)\b|代码|提交|文件")


def files_for(project: Project, lesson: Lesson, line: str) -> list[Path]:
    """A personal path does not go into a file that git tracks."""
    paths = project.instruction_files(_topic(lesson))
    return [path for path in paths if not (is_personal(line) and _is_tracked(path))]


def _topic(lesson: Lesson) -> str:
    if lesson.fix:
        return "tools"
    return (
        "manner"
        if _ABOUT_MANNER.search(lesson.words) and not _IN_CODE.search(lesson.words)
        else "work"
    )


def _is_tracked(path: Path) -> bool:
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "--error-unmatch", "--", path.name]
    try:
        return not subprocess.run(
            command, cwd=path.parent, capture_output=True, timeout=10
        ).returncode
    except (OSError, subprocess.SubprocessError):
        return any((folder / ".git").exists() for folder in path.parents)
