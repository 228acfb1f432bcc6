"""Finds the lessons that a request's words call for. Standard library only, for the hook."""

from selfevod.recall.lookup import COMMON, LESSON, TERM, Index, Json
from selfevod.text.words import is_wide, terms

_REQUEST_LIMIT = 2000  # characters looked at
_CANDIDATES = 20


def for_request(index: Index, project: str, text: str, with_fixes: bool = False) -> list[Json]:
    asked = terms(text[:_REQUEST_LIMIT])
    shared: dict[str, dict[str, int]] = {}
    for term in asked:
        for _, ids in index.find(TERM, term, project):
            for id_ in ids if len(ids) <= COMMON else ():
                shared.setdefault(id_, {})[term] = len(ids)
    scored = []
    for id_ in sorted(shared, key=lambda id_: (-len(shared[id_]), id_))[:_CANDIDATES]:
        lesson = index.find(LESSON, id_, project)[0][1]
        is_wanted = (with_fixes or not lesson["fix"]) and index.is_for_this_host(lesson)
        if is_wanted and _is_sure(shared[id_], lesson, asked):
            share = word_count(set(shared[id_])) / lesson["words"]
            scored.append((share, lesson["rank"], id_, lesson))
    return [lesson for *_, lesson in sorted(scored, key=lambda s: s[:3], reverse=True)]


def word_count(found: set[str]) -> float:
    """About how many words some terms stand for. Chinese pairs overlap, and most span two words."""
    pairs = [term for term in found if is_wide(term[0])]
    return len(found) - len(pairs) + len(set("".join(pairs))) / 2


def _is_sure(shared: dict[str, int], lesson: Json, request: set[str]) -> bool:
    """`shared` has, for each term in common, the number of lessons that have it."""
    common, own, asked = word_count(set(shared)), lesson["words"], word_count(request)
    if common >= 2:
        return bool(common * 3 >= own or common * 2 >= asked)
    # One rare word is enough for a short rule, or if it is all that was asked.
    is_short_rule = own <= 4 and asked <= 12 and not lesson["route"]
    return min(shared.values()) <= 2 and (is_short_rule or asked == common)
