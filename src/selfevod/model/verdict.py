"""What a model answered about one packet, after the checker has been through it."""

from enum import StrEnum

from msgspec import Struct


class Topic(StrEnum):
    """What a packet is about."""

    MESSAGE = "message"  # of the owner's, with the preference that the rules made of it
    FAILURE = "failure"  # it recurs, and the agent is told nothing of it
    DRAFT = "draft"  # a route that was taken once
    ROUTE = "route"  # one that is told
    FIX = "fix"  # likewise

    def subject(self, name: str) -> str:
        """What its verdict is stored under. A message's is its task's id."""
        return name if self is Topic.MESSAGE else f"{self}:{name}"


class Verdict(Struct, frozen=True, omit_defaults=True):
    """With no field but `by` set, the model found nothing."""

    by: str = ""  # the model, or the host that asked it
    doubt: str = ""  # why its claim was not accepted
    kind: str = "none"  # of a message
    lasting: bool = False
    words: str = ""  # the owner's own, which it rests on
    in_passing: bool = False  # they are among a long brief's terms, and give no standing order
    saved_in: str = ""  # a file that the agent always loads, and edited as it answered
    rule: str = ""  # its wording: of a preference, a route's job or a failure's cause
    restates: str = ""  # a lesson's key
    replaces: str = ""
    title: str = ""  # of a route
    keeps: bool = False  # what the rules had only drafted is worth telling
    how: str = ""  # a remedy comes first, or instead
    use: str = ""  # the part of a call that is that remedy
    veto: str = ""  # why a lesson that the rules found should not be told
    sessions: int = 0  # that the lesson had been seen in by then
