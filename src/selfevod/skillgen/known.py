"""What a project's own files, and other learners' skills, say already."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from selfevod import files
from selfevod.hosts import registry
from selfevod.learnings.markup import utf8_view
from selfevod.model.lesson import Lesson
from selfevod.model.signal import Change
from selfevod.skillgen import rules_block
from selfevod.skillgen.project import Project
from selfevod.text.words import terms

_INSTRUCTIONS = (
    "AGENTS.md",
    "CLAUDE.md",
    "SOUL.md",
    "USER.md",
    "MEMORY.md",
    ".github/copilot-instructions.md",
)
_SKILL_FOLDERS = ("skills", ".agents/skills", ".claude/skills", ".github/skills")
_SIZE_LIMIT = 256_000
_MAX_SKILLS = 500
_WORD = re.compile(r"[\w.+-]*\w", re.ASCII)
_DIRECTS = re.compile(r"\b(?:use|always|only|prefer|instead|not|never)\b|用|不要|一律")
_NEGATES = re.compile(r"\b(?:never|don'?t|do not|avoid)\b|不要|别|禁止|不准|不许")


class Passage:
    """A line, or all of a short text, made ready for comparing."""

    def __init__(self, text: str) -> None:
        self.text = text.lower()
        self.words = set(_WORD.findall(self.text))

    @functools.cached_property
    def terms(self) -> set[str]:
        return terms(self.text)

    def says(self, lesson: Lesson) -> bool:
        if lesson.fix and lesson.failure:
            right, wrong = _fix_words(lesson)
            if not right or not right <= self.words:
                return False
            # "Use pnpm" says it without naming npm. A line that merely runs pnpm does not.
            renames = lesson.fix.change is Change.PROGRAM and len(self.text) < 200
            return wrong <= self.words or (renames and bool(_DIRECTS.search(self.text)))
        if lesson.steps:
            steps = [_words(step.name) for step in lesson.steps if step.notable]
            flags = (
                {w for w in _words(lesson.steps[0].call) if w[0] == "-"}
                if len(lesson.steps) == 1
                else set()
            )
            found = sum(step <= self.words for step in steps)
            enough = (
                len(lesson.steps) == 1
                or len(steps) > 1
                or len(terms(lesson.words) & self.terms) > 1
            )
            return enough and found >= 0.8 * len(steps) > 0 and flags <= self.words
        if lesson.failure:
            return len(lesson.failure.error) > 15 and lesson.failure.error.lower() in self.text
        wanted = _terms(lesson.words.partition(" → ")[0])
        if len(wanted) < 2 or len(wanted & self.terms) < 0.8 * len(wanted):
            return False
        opposite = bool(_NEGATES.search(lesson.words.lower())) != bool(_NEGATES.search(self.text))
        return not opposite or len(wanted) > 4


class Document:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.whole = Passage(text)
        self._text = text

    @functools.cached_property
    def lines(self) -> list[Passage]:
        return [Passage(line) for line in self._text.split("\n") if line.strip()]

    def says(self, lesson: Lesson) -> bool:
        if lesson.steps:
            return self.whole.says(lesson)
        if lesson.fix and not _fix_words(lesson)[0] <= self.whole.words:
            return False
        if not lesson.failure and len(_terms(lesson.words) & self.whole.terms) < 2:
            return False
        return any(line.says(lesson) for line in self.lines)


class Known:
    def __init__(self, project: Project, own_paths: set[str]) -> None:
        self._project, self._own = project, {project.root / path for path in own_paths}

    def where_said(self, lesson: Lesson) -> str:
        return next((document.name for document in self.documents if document.says(lesson)), "")

    @functools.cached_property
    def documents(self) -> list[Document]:
        return [_document(path, name, files.stamp(path)) for path, name in self._sources()]

    def skill_file(self, name: str) -> Path | None:
        """One of the project's own skills."""
        base = Path(self._project.path)
        found = (
            path
            for path, _ in self._sources()
            if path.parent.name == name and path.name == "SKILL.md"
        )
        return next((path for path in found if path.is_relative_to(base)), None)

    def _sources(self) -> Iterator[tuple[Path, str]]:
        project = self._project
        bases = dict.fromkeys(
            [project.root, *([Path(project.path)] if Path(project.path).is_absolute() else [])]
        )
        for base in bases:
            loaded = dict.fromkeys(
                [*(base / name for name in _INSTRUCTIONS), *project.instruction_files("tools")]
            )
            yield from ((path, path.name) for path in loaded if path.is_file())
        folders = [base / name for base in bases for name in _SKILL_FOLDERS]
        hosts = project.hosts if project.is_workspace else project.seen_by
        folders += [
            folder for host in hosts for folder in registry.named(host).other_learners_folders()
        ]
        for folder in folders:
            skills = sorted([*folder.glob("*/SKILL.md"), *folder.glob("*/*/SKILL.md")])[
                :_MAX_SKILLS
            ]
            for path in skills:
                if (
                    path not in self._own
                    and not path.parent.is_symlink()
                    and path.parent.name != "selfevod"
                ):
                    yield path, f"the skill {path.parent.name}"


@functools.lru_cache(maxsize=600)
def _document(path: Path, name: str, _stamp: str) -> Document:
    try:
        data = utf8_view(path.read_bytes()[:_SIZE_LIMIT])[0]
    except OSError:
        data = b""
    return Document(name, rules_block.outside(data).decode(errors="replace"))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(re.sub(r"<[\w-]{1,30}>", " ", text.lower())))


_terms = functools.lru_cache(maxsize=8192)(terms)


def _fix_words(lesson: Lesson) -> tuple[set[str], set[str]]:
    """The words that a text needs to name the remedy, and those that name what fails."""
    fix, failure = lesson.fix, lesson.failure
    assert fix is not None
    assert failure is not None
    return _form_words(
        fix.working.program,
        fix.working.marks,
        fix.failing.marks,
        failure.subject or failure.action or failure.tool,
    )


@functools.lru_cache(maxsize=8192)
def _form_words(
    program: str, marks: tuple[str, ...], failing: tuple[str, ...], subject: str
) -> tuple[set[str], set[str]]:
    new = [mark for mark in marks if mark not in failing and mark != "by-path"]
    wrong = _words(subject.partition(" ")[0])
    right = _words(" ".join([program, *(mark.partition(":")[0] for mark in new)]))
    return (right if right - wrong else set()), wrong
