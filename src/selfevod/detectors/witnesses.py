"""Loads the cues: the wording that shows what a person's message is. They are data, in `cues/`."""

import functools
import re
import tomllib
from importlib import resources
from pathlib import Path

from selfevod.errors import UserError
from selfevod.messages import msg

_WIDE_FILES = ("zh.toml", "ja.toml")
# A person types "dont" and "don’t" as readily as "don't", so cues have no apostrophes.
_DROPPED = "'’*`"


def plain(text: str) -> str:
    """`text` as cues see it."""
    for mark in _DROPPED:  # many times faster than `translate` on Chinese text
        text = text.replace(mark, "")
    return text.lower()


class Cues:
    """Each witness's patterns, joined into one regex for each kind of script."""

    def __init__(self, files: tuple[str, ...] = ()) -> None:
        self._sources: dict[tuple[str, bool], list[str]] = {}
        self._compiled: dict[tuple[str, bool], re.Pattern[str] | None] = {}
        for bundled in sorted((resources.files(__package__) / "cues").iterdir(), key=str):
            self._add(tomllib.loads(bundled.read_text("utf-8")), bundled.name in _WIDE_FILES)
        self.witnesses = {name for name, _ in self._sources}
        for name in files:
            self._add(self._read_users(Path(name).expanduser()), wide=False)

    def find(self, witness: str, text: str) -> str:
        """The words in `text` that make the witness speak, or ""."""
        return self.find_plain(witness, plain(text))

    def find_plain(self, witness: str, text: str) -> str:
        for wide in (False,) if text.isascii() else (True, False):
            if (witness, wide) not in self._compiled:
                sources = self._sources.get((witness, wide))
                self._compiled[witness, wide] = (sources and _compile(sources)) or None
            pattern = self._compiled[witness, wide]
            if found := pattern and pattern.search(text):
                return found[0].strip() or "…"
        return ""

    def _add(self, table: dict[str, dict[str, list[str]]], wide: bool) -> None:
        for witness, section in table.items():
            self._sources.setdefault((witness, wide), []).extend(section["patterns"])

    def _read_users(self, path: Path) -> dict[str, dict[str, list[str]]]:
        try:
            table = tomllib.loads(path.read_text("utf-8-sig"))
            for witness, section in table.items():
                if witness not in self.witnesses:
                    known = ", ".join(sorted(self.witnesses))
                    raise UserError(
                        msg(
                            "{path}: there is no witness [{witness}]. Known: {known}",
                            path=path,
                            witness=witness,
                            known=known,
                        )
                    )
                if not isinstance(section["patterns"], list):
                    raise TypeError(witness)
                _compile(section["patterns"])
        except (KeyError, TypeError, AttributeError):
            raise UserError(
                msg("{path}: each table needs `patterns`, a list of strings.", path=path)
            ) from None
        except (OSError, ValueError, re.error) as error:
            raise UserError(msg("{path}: {error}", path=path, error=error)) from None
        return table


def _compile(sources: list[str]) -> re.Pattern[str]:
    """Most patterns start at a word, and testing for that once makes the search far faster."""
    at_word = [source[2:] for source in sources if source.startswith(r"\b")]
    others = [source for source in sources if not source.startswith(r"\b")]
    grouped = [rf"\b(?=\w)(?:{'|'.join(at_word)})"] if at_word else []
    return re.compile("|".join([*grouped, *others]), re.ASCII)


@functools.lru_cache(maxsize=2)
def load_cues(files: tuple[str, ...] = (), _stamp: str = "") -> Cues:
    return Cues(files)
