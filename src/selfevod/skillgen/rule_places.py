"""Chooses the instruction files that a rule goes into."""

import re
from pathlib import Path

from selfevod.hosts import registry
from selfevod.lessons.lesson import Lesson
from selfevod.messages import as_message, msg
from selfevod.skillgen.project import Project
from selfevod.text.personal import is_personal

_RULE_LIMIT = 400  # characters
_ABOUT_MANNER = re.compile(
    r"(?i)\b(?:call me|tone|apolog\w*|emoji|flatter\w*|blunt|polite|brief|concise|reply|replies|answers?)\b"
    r"|叫我|语气|道歉|称呼|回复|回答|说话|马屁"
)
_IN_CODE = re.compile(r"(?i)\b(?:commits?|code|files?|comments?|logs?)\b|代码|提交|文件")


def rule_line(sentence: str) -> str:
    """Empty if it is too long to be a rule."""
    line = registry.as_text(f"- {sentence}", is_skill=False)
    return line if len(line) <= _RULE_LIMIT else ""


def files_for(project: Project, lesson: Lesson, line: str) -> dict[Path, str]:
    """Each file that should have the line, with the reason why it must not, if there is one."""
    return {
        path: not_the_teams(project, lesson) or _objection(project, path, line)
        for path in project.instruction_files(_topic(lesson))
    }


def not_the_teams(project: Project, lesson: Lesson) -> str:
    """Why a repository's files may not have the lesson, or ""."""
    if project.is_repository and lesson.travels:
        return msg(
            "it is about this {scope}, and the repository's files are shared",
            scope=as_message(lesson.scope),
        )
    return ""


def _objection(project: Project, path: Path, line: str) -> str:
    for host in project.readers_of(path):
        if phrase := host.refused_in(f"{line}\n"):
            return msg(
                "{host} would drop all of {path} for {phrase}",
                host=host.title,
                path=path.name,
                phrase=phrase,
            )
    if is_personal(line) and project.is_shared(path):
        return msg("it is personal, and git tracks {path}", path=path.name)
    return ""


def _topic(lesson: Lesson) -> str:
    if lesson.fix:
        return "tools"
    return (
        "manner"
        if _ABOUT_MANNER.search(lesson.words) and not _IN_CODE.search(lesson.words)
        else "work"
    )
