"""`json` for the hook: the same results, from the C code beneath it.

Importing `json` loads `re` and compiles six patterns, which takes longer than all else that the
hook does for a call that worked. Only text that is out of the ordinary still goes to it.
"""

import _json

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from typing import Any


class _AsJsonHasThem:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_float, parse_int, parse_constant = float, int, float


_scan = _json.make_scanner(_AsJsonHasThem)  # type: ignore[arg-type]


def first_value(text: str) -> "tuple[Any, int]":
    """The value that `text` opens with, and where it ends."""
    try:
        return _scan(text, 0)
    except (StopIteration, ValueError, SystemError):  # it needs `json` to word an error
        import json

        return json.JSONDecoder().raw_decode(text)


def loads(raw: str | bytes) -> "Any":
    try:
        text = raw if isinstance(raw, str) else raw.decode()
        value, end = first_value(text)
        if not text[end:].strip(" \t\r\n"):
            return value
    except ValueError:
        pass
    import json  # it reads UTF-16 too, or says what is wrong

    return json.loads(raw)


def dumps(value: object, sort_keys: bool = False) -> str:
    quoted = _json.encode_basestring_ascii
    encode = _json.make_encoder(None, repr, quoted, None, ": ", ", ", sort_keys, False, True)
    return "".join(encode(value, 0))
