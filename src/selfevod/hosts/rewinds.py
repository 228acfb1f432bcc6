"""Notices a rewind. The turns that were taken back stay in the transcript."""

from selfevod.hosts.base import State

_REMEMBERED = 12  # prompts


def note_prompt(state: State, parent: str, time: float) -> float:
    """The time of the first prompt that this one takes the place of, or 0.

    After a rewind, the next prompt hangs from the same entry as the first that was dropped.
    """
    earlier = [prompt for prompt in state.get("prompts", []) if prompt[1] != time]
    at = next((at for at, (other, _) in enumerate(earlier) if parent and other == parent), None)
    state["prompts"] = [*earlier[:at], [parent, time]][-_REMEMBERED:]
    return 0.0 if at is None else float(earlier[at][1])


def parent_of_last(state: State, turns: int) -> str:
    """For a host that says how many turns it has dropped."""
    dropped = state.get("prompts", [])[-turns:] if turns > 0 else []
    return str(dropped[0][0]) if dropped else ""
