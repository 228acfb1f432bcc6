"""Finds the lessons that a request's words call for. Standard library only, for the hook."""

from selfevod.hosts import NAMES
from selfevod.recall.lookup import COMMON, EVERYWHERE, LESSON, TERM, Index, Json
from selfevod.text.words import is_wide, terms

_REQUEST_LIMIT = 2000  # characters looked at
_CANDIDATES = 20
_MOST = 0.75
_JOINTS = (". ", "。", " so ", " then ", "然后", "然後")
_UNDOES = "undo revert rollback restore cancel delete 撤销 撤回 回滚 恢复 取消 删除 撤銷 回滾 恢復 刪除 還原"


def for_request(index: Index, project: str, text: str, is_a_search: bool = False) -> list[Json]:
    """A search also finds fixes, looser routes, and what a session has from its start."""
    if len(text) > _REQUEST_LIMIT:  # what is asked comes before a paste, or after it
        text = f"{text[: _REQUEST_LIMIT // 2]}\n{text[-_REQUEST_LIMIT // 2 :]}"
    asked, from_afar = terms(text), _travelling(index, project) if is_a_search else set()
    shared: dict[str, dict[str, int]] = {}
    for term in asked:
        for owner, ids in index.find(TERM, term, None if from_afar else project):
            for id_ in ids if len(ids) <= COMMON else ():
                if owner == project or id_ in from_afar:
                    shared.setdefault(id_, {})[term] = len(ids)
    scored = []
    for id_ in sorted(shared, key=lambda id_: (-len(shared[id_]), id_))[:_CANDIDATES]:
        lesson = index.find(LESSON, id_, None if id_ in from_afar else project)[0][1]
        is_wanted = is_a_search or not (lesson["fix"] or "in_a_file" in lesson)
        if lesson["route"] and not is_a_search:
            is_wanted = any(_asks_for(c, set(shared[id_]), lesson["words"]) for c in _clauses(text))
        if is_wanted and index.is_for_this_host(lesson) and _is_sure(shared[id_], lesson, asked):
            share = word_count(set(shared[id_])) / lesson["words"]
            scored.append((share, lesson["rank"], id_, lesson))
    return [lesson for *_, lesson in sorted(scored, key=lambda s: s[:3], reverse=True)]


def _travelling(index: Index, project: str) -> set[str]:
    wide = (x for host in NAMES for _, body in index.find(EVERYWHERE, host) for x in body["all"])
    return {x["id"] for x in wide if project not in (*x["not_in"], *x["learned_in"])}


def _clauses(text: str) -> list[str]:
    for joint in _JOINTS:
        text = text.replace(joint, "\n")
    return text.split("\n")


def _asks_for(clause: str, its_terms: set[str], named: float) -> bool:
    """Steps get followed, and "delete the staging site" has most of "deploy site staging"."""
    asked = terms(clause)
    common = word_count(shared := asked & its_terms)
    if common < min(named, 2) or (common < _MOST * named and common < _MOST * word_count(asked)):
        return False
    from selfevod.text.negation import unwanted_in  # few requests get this far

    return asked.isdisjoint(terms(_UNDOES) - shared) and not shared <= terms(unwanted_in(clause))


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
