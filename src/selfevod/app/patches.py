"""Proposes a change to one of the owner's own skills, after it failed in use and was worked round."""

import contextlib
import difflib
import re
from pathlib import Path

from msgspec import Struct

from selfevod import files
from selfevod.errors import UserError
from selfevod.hosts import registry
from selfevod.learnings.markup import newline_of
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.wording import advice
from selfevod.skillgen.survey import Survey
from selfevod.text.encodings import Saved


class Patch(Struct):
    lesson: Lesson
    path: Path
    before: bytes
    after: bytes

    def diff(self) -> str:
        sides = [Saved(side).text.splitlines(keepends=True) for side in (self.before, self.after)]
        return "".join(difflib.unified_diff(sides[0], sides[1], str(self.path), str(self.path)))

    def apply(self) -> None:
        files.replace(self.path, self.before, self.after)


def proposed(found: Survey) -> list[Patch]:
    patches = []
    for lesson in found.lessons:
        path = (
            found.known.skill_file(lesson.during_skill)
            if lesson.during_skill and lesson.is_told
            else None
        )
        if path and (before := files.read(path)):
            saved = Saved(before)
            with contextlib.suppress(UserError):  # its encoding cannot hold the note
                if (
                    after := saved.with_view(_patched(saved.view, lesson, found.language))
                ) != before:
                    patches.append(Patch(lesson, path, before, after))
    return patches


def _patched(text: bytes, lesson: Lesson, language: str) -> bytes:
    fix = lesson.fix
    if fix is None or not (fix.failed and fix.working):
        return text
    program = fix.failed.split()[0].encode()
    if program not in text:  # the skill did not call for what failed
        return text
    wrong, right = (registry.as_text(w, is_skill=True).encode() for w in fix.swap or ("", ""))
    word = re.compile(rb"(?<![\w./-])" + re.escape(wrong) + rb"(?=[ `=]|$)")
    if fix.swap:
        lines = text.splitlines(keepends=True)
        is_command = re.compile(
            rb"(?:^\s{0,9}(?:\d{1,3}\. |[-*$] )?|`|&& |[Rr]un )" + re.escape(program) + rb" "
        )
        patched = b"".join(
            word.sub(lambda _: right, line) if is_command.search(line) else line for line in lines
        )
        if patched != text:
            return patched
    note = registry.as_text(f"- {advice(lesson, language)}", is_skill=True).encode()
    newline = newline_of(text)
    return (
        text
        if note in text or (right and right in text)
        else text.rstrip(b"\r\n") + newline * 2 + note + newline
    )
