"""Loads the cues: the wording that shows what a person's message is. They are data, in `cues/`."""

import functools
import os
import re
import tomllib
from importlib import resources
from pathlib import Path

from selfevod.errors import UserError
from selfevod.messages import msg
from selfevod.text.encodings import Saved
from selfevod.text.lazy import Pattern
from selfevod.text.script import simplified

_WIDE_FILES = ("zh.toml", "ja.toml")
# A person types "dont" and "don’t" as readily as "don't", so cues have no apostrophes.
_DROPPED = "'’*`"
_IN_FULL = {"u": "you", "ur": "your", "pls": "please", "plz": "please"}
_SHORTHAND = re.compile(r"(?<!\S)(?:ur?(?= [a-z])|pl[sz]\b)")
_REMEMBERED = 256


def plain(text: str) -> str:
    """`text` as cues see it."""
    for mark in _DROPPED:  # many times faster than `translate` on Chinese text
        text = text.replace(mark, "")
    text = text.lower()
    if "u " in text or "ur " in text or "pls" in text or "plz" in text:
        text = _SHORTHAND.sub(lambda short: _IN_FULL[short[0]], text)
    return text


class Cues:
    """Each witness's patterns, joined into one regex for each kind of script."""

    def __init__(self, files: tuple[str, ...] = ()) -> None:
        self._sources: dict[tuple[str, bool], list[str]] = {}
        for bundled in sorted((resources.files(__package__) / "cues").iterdir(), key=str):
            self._add(tomllib.loads(bundled.read_text("utf-8")), bundled.name in _WIDE_FILES)
        self.witnesses = {name for name, _ in self._sources}
        for name in files:
            self._add(self._read_users(Path(os.path.expanduser(name))), wide=False)
        self._patterns = {
            key: _joined(sources) for key, sources in self._sources.items() if sources
        }
        self._together: dict[tuple[str, ...], Pattern] = {}
        # One clause is put to the same witness by several checks.
        self.find_plain = functools.lru_cache(_REMEMBERED)(self._find_plain)

    def find(self, witness: str, text: str) -> str:
        """The words in `text` that make the witness speak, or ""."""
        return self.find_plain(witness, plain(text))

    def heard(self, witnesses: tuple[str, ...], text: str) -> dict[str, str]:
        """Those that speak on a `plain` text, each with its words. Mostly none does."""
        if witnesses not in self._together:
            sources = (p.source for (name, _), p in self._patterns.items() if name in witnesses)
            self._together[witnesses] = Pattern("|".join(sources), flags=0)
        if not self._together[witnesses].passes_screen(text):
            return {}
        return {name: cue for name in witnesses if (cue := self.find_plain(name, text))}

    def _find_plain(self, witness: str, text: str) -> str:
        for wide in (False,) if text.isascii() else (True, False):
            pattern = self._patterns.get((witness, wide))
            if found := pattern and pattern.search(text):
                return found[0].strip() or "…"
        return ""

    def _add(self, table: dict[str, dict[str, list[str]]], wide: bool) -> None:
        for witness, section in table.items():
            self._sources.setdefault((witness, wide), []).extend(section["patterns"])

    def _read_users(self, path: Path) -> dict[str, dict[str, list[str]]]:
        try:
            table = tomllib.loads(Saved(path.read_bytes()).text)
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
                re.compile(_joined(section["patterns"]).source, re.ASCII)
        except (KeyError, TypeError, AttributeError):
            raise UserError(
                msg("{path}: each table needs `patterns`, a list of strings.", path=path)
            ) from None
        except (OSError, ValueError, re.error) as error:
            raise UserError(msg("{path}: {error}", path=path, error=error)) from None
        # Messages reach the cues in Simplified Chinese.
        return {
            name: {"patterns": list(map(simplified, s["patterns"]))} for name, s in table.items()
        }


def _joined(sources: list[str]) -> Pattern:
    """Most patterns start at a word, and testing for that once makes the search far faster."""
    at_word = [source[2:] for source in sources if source.startswith(r"\b")]
    others = [source for source in sources if not source.startswith(r"\b")]
    grouped = [rf"\b(?=\w)(?:{'|'.join(at_word)})"] if at_word else []
    return Pattern("|".join([*grouped, *others]), flags=0)


@functools.lru_cache(maxsize=2)
def load_cues(files: tuple[str, ...] = (), _stamp: str = "") -> Cues:
    return Cues(files)
