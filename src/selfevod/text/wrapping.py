"""Breaks text into rows by the cells that its characters take."""

import re

_OPENS, _CLOSES = "（“「《", "，。、；：？！）”」》…"
_WIDE = "\u2e80-\u9fff\uff00-\uffef"
_PATH = rf"[^ /\\{_WIDE}]{{0,200}}[/\\][^ {_OPENS}{_CLOSES}]*"
# Chinese breaks between any two characters, but a mark stays with what it opens or closes.
_PIECE = re.compile(rf"[{_OPENS}]?(?:{_PATH}|[^ {_WIDE}]+|[^ ])[{_CLOSES}]{{0,3}}")


def rows(text: str, room: int) -> list[str]:
    """A path is never broken."""
    from rich.cells import cell_len  # only now, as the daemon wraps nothing

    done, current = [], ""
    for word in text.split(" "):
        for number, piece in enumerate(_pieces(word, room)):
            longer = current + (" " if current and not number else "") + piece
            if current.strip() and cell_len(longer) > room:
                done.append(current)
                current = piece
            else:
                current = longer
    return [*done, current]


def _pieces(word: str, room: int) -> list[str]:
    from rich.cells import chop_cells

    return [
        part
        for piece in _PIECE.findall(word)
        for part in ([piece] if "/" in piece or "\\" in piece else chop_cells(piece, room))
    ] or [""]
