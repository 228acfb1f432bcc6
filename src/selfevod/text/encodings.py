"""A file in any of the encodings that people's editors save, seen and edited as UTF-8."""

import functools
from collections import Counter

from rapidfuzz.distance import Levenshtein

from selfevod.errors import UserError
from selfevod.messages import msg

BOM = b"\xef\xbb\xbf"
UTF_8 = "utf_8"
_BY_MARK = {b"\xff\xfe": "utf_16_le", b"\xfe\xff": "utf_16_be"}
_TITLES = {"gb18030": "GB18030", "cp1252": "Windows-1252", "utf_16_le": "UTF-16", "utf_16_be": "UTF-16", UTF_8: "UTF-8"}  # fmt: skip


class Saved:
    """Each program appends in its own encoding, so only some lines may be in UTF-8."""

    def __init__(self, raw: bytes) -> None:
        self._raw, self._codecs = raw, _codecs_of(raw)
        self._lines = raw.splitlines(keepends=True) if len(self._codecs) > 1 else [raw]
        self.view = b"".join(map(_as_utf_8, self._lines, self._codecs))

    @property
    def text(self) -> str:
        return self.view.removeprefix(BOM).decode(errors="replace")

    @functools.cached_property
    def codec(self) -> str:
        """That of most of its text, which is the one that is added in."""
        sizes: Counter[str] = Counter()
        for line, codec in zip(self._lines, self._codecs, strict=True):
            sizes[codec] += 0 if line.isascii() else len(line)
        return UTF_8 if self._raw.startswith(BOM) else sizes.most_common(1)[0][0]

    @property
    def other_encoding(self) -> str:
        """The name of one that is not UTF-8, if it has any."""
        return next((_TITLES[codec] for codec in self._codecs if codec != UTF_8), "")

    def with_view(self, view: bytes) -> bytes:
        """The file after its view was edited. A line that is as it was keeps its bytes."""
        if len(self._codecs) == 1:
            return _in_codec(view, self._codecs[0])
        new = view.splitlines(keepends=True)
        pieces = []
        for change in Levenshtein.opcodes(self.view.splitlines(keepends=True), new):
            if change.tag == "equal":
                pieces += self._lines[change.src_start : change.src_end]
                continue
            for at, line in enumerate(new[change.dest_start : change.dest_end], change.src_start):
                had_its_own = change.tag == "replace" and not self._lines[at].isascii()
                pieces.append(_in_codec(line, self._codecs[at] if had_its_own else self.codec))
        return b"".join(pieces)


@functools.lru_cache(maxsize=8)
def _codecs_of(raw: bytes) -> tuple[str, ...]:
    """One for the whole file, or one for each line."""
    if _decodes(raw, codec := _BY_MARK.get(raw[:2], UTF_8)):
        return (codec,)
    lines = raw.splitlines(keepends=True)
    foreign = dict.fromkeys(line for line in lines if not _decodes(line, UTF_8))
    codec = _detected(b"".join(foreign))
    # A line that is in neither is left as it is.
    return tuple(codec if line in foreign and _decodes(line, codec) else UTF_8 for line in lines)


def _detected(text: bytes) -> str:
    import chardet  # slow to import, and seldom needed

    # English words would speak for Windows-1252. Offered every encoding, it garbles short lines.
    found = chardet.detect(
        b" ".join(dict.fromkeys(word for word in text.split() if not word.isascii())),
        include_encodings=("gb18030", "cp1252"),
        compat_names=False,
        no_match_encoding="gb18030",
    )["encoding"]
    return found if found in _TITLES else UTF_8


def _decodes(raw: bytes, codec: str) -> bool:
    try:
        raw.decode(codec, "strict" if codec == UTF_8 else "surrogatepass")
    except UnicodeError:
        return False
    return True


def _as_utf_8(raw: bytes, codec: str) -> bytes:
    if codec == UTF_8:
        return raw
    return raw.decode(codec, "surrogatepass").encode(errors="surrogatepass")


def _in_codec(view: bytes, codec: str) -> bytes:
    if codec == UTF_8:
        return view
    try:
        return view.decode(errors="surrogatepass").encode(codec, "surrogatepass")
    except UnicodeError:
        raise UserError(
            msg(
                "The file is in {encoding}, which cannot hold the new text. Save it as UTF-8.",
                encoding=_TITLES[codec],
            )
        ) from None
