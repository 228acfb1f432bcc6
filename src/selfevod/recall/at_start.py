"""Picks what a session is told at its start. Standard library only, for the hook."""

from selfevod.recall.lookup import EVERYWHERE, MAX_TOKENS, START, Index, Json
from selfevod.text.words import token_count

_OPENING_TOKENS = 2000  # whatever the settings say: hosts cut an answer at 10,000 characters
_OPENING_CLAIMS = 8  # any other is told when its call fails


class Opening:
    """The owner's orders come first. Claims get what they and the project's skills leave."""

    def __init__(self, due: list[Json], in_files: list[str], budget: int, spent: int) -> None:
        self.orders_in_files = in_files
        self.orders: list[Json] = []
        self.claims: list[Json] = []
        self.left_out: list[str] = []  # of the orders
        for lesson in sorted(due, key=lambda x: (not x["is_order"], -x["rank"])):
            tokens = token_count(lesson["text"])
            if lesson["is_order"] and tokens > budget:
                self.left_out.append(lesson["id"])
            elif lesson["is_order"]:
                self.orders.append(lesson)
                budget -= tokens
            elif tokens <= budget - spent and len(self.claims) < _OPENING_CLAIMS:
                self.claims.append(lesson)
                budget -= tokens


def for_start(index: Index, project: str, has_its_files: bool = True) -> Opening:
    """`has_its_files` is false in a second worktree, which may lack the first one's."""
    start = next((body for _, body in index.find(START, "", project)), {})
    own = list(filter(index.is_for_this_host, start.get("lessons", ())))
    wide = [lesson for _, body in index.find(EVERYWHERE, index.host) for lesson in body["all"]]
    in_files = {id_ for lesson in wide if lesson["in_file"] for id_ in lesson["same"]}
    in_files.update(x["id"] for x in own if has_its_files and index.host in x["in_files"])
    own_ids = {lesson["id"] for lesson in own}
    others = (x for x in wide if project not in x["not_in"] and own_ids.isdisjoint(x["same"]))
    due = [lesson for lesson in (*own, *others) if lesson["id"] not in in_files]
    budget = min(max(index.settings.get("tokens", 0), MAX_TOKENS), _OPENING_TOKENS)
    had = [x["id"] for x in own if x["is_order"] and x["id"] in in_files]
    return Opening(due, had, budget, start.get("spent", 0))
