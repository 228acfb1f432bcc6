"""Changes some settings in the owner's config file, and leaves the rest of it as it is."""

import json
import re
import tomllib
from pathlib import Path

from selfevod import files
from selfevod.errors import UserError
from selfevod.messages import msg
from selfevod.text.encodings import BOM, Saved

_TABLE = re.compile(r"(?m)^[ \t]*\[[\w. \"]{1,80}\]")


def set_in(path: Path, section: str, values: dict[str, object]) -> None:
    def change(before: bytes | None) -> bytes:
        saved = Saved(before or b"")
        text = edited = saved.text
        for name, value in reversed(values.items()):
            edited = _with_line(edited, section, name, _line(name, value))
        wanted = tomllib.loads(text)
        wanted[section] = wanted.get(section, {}) | values
        if _loaded(edited) != wanted:  # the section is written in a way that lines cannot edit
            lines = "; ".join(_line(name, value) for name, value in values.items())
            raise UserError(
                msg(
                    "{path} was not changed. Set this under [{section}] by hand: {lines}",
                    path=path,
                    section=section,
                    lines=lines,
                )
            )
        return saved.with_view(BOM * saved.view.startswith(BOM) + edited.encode())

    files.edit(path, change)


def _line(name: str, value: object) -> str:
    return f"{name} = {json.dumps(value, ensure_ascii=False)}"


def _with_line(text: str, section: str, name: str, line: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    header = re.search(rf"(?m)^[ \t]*\[ *{section} *\][^\r\n]*", text)
    if header is None:
        gap = newline * (2 - text.endswith("\n")) if text else ""
        return f"{text}{gap}[{section}]{newline}{line}{newline}"
    following = _TABLE.search(text, header.end())
    setting = re.compile(rf"(?m)^[ \t]*{name}[ \t]*=[ \t]*(?:\[[^\]]*\]|\"[^\"\n]*\"|[^\s#]+)")
    old = setting.search(text, header.end(), following.start() if following else len(text))
    if old:
        return text[: old.start()] + line + text[old.end() :]
    return text[: header.end()] + newline + line + text[header.end() :]


def _loaded(text: str) -> object:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None
