"""What the rules found or drafted can be named, vouched for, vetoed or merged, and no more."""

import re

from selfevod.lessons.lesson import Lesson
from selfevod.lessons.wording import advice
from selfevod.model.task import Outcome
from selfevod.model.verdict import Topic
from selfevod.witness.checks import grounds
from selfevod.witness.checks.check import Check, UnfitError

_LONGEST_DESCRIPTION = 140  # characters
_TITLE_WORDS = 4
_CODE = re.compile(r"`([^`]+)`")


class OnALesson(Check):
    def run(self) -> None:
        reply, subject = self.reply, self.packet.subject
        assert subject.lesson is not None
        if subject.topic is Topic.DRAFT and not reply.keep:
            return
        if subject.topic is Topic.ROUTE and reply.veto == "failed" and not self._may_have_failed():
            raise UnfitError("every call worked, and the owner said nothing against it")
        if subject.topic is not Topic.DRAFT:
            other = self.links.get(reply.restates)
            is_merged = other and other.lesson and _covers(other.lesson, subject.lesson)
            self.accept(
                veto=reply.veto or "",
                restates=other.key if other and is_merged else "",
                sessions=subject.lesson.sessions,
            )
        if subject.topic is not Topic.FIX and not reply.veto:
            self._name_the_route(subject.lesson)
            self.accept(keeps=subject.topic is Topic.DRAFT)

    def _may_have_failed(self) -> bool:
        shown = self.packet.shown
        has_a_reply = any("next_message" in seen for seen in shown.get("sightings", ()))
        return has_a_reply or any(call[2] is not Outcome.OK for call in shown.get("last_calls", ()))

    def _name_the_route(self, route: Lesson) -> None:
        description = self.line(self.reply.description, _LONGEST_DESCRIPTION).rstrip(".。")
        # The calls' results are not among it: what only a tool printed describes no job.
        asked = grounds.text_of(self.packet.shown.get("sightings", []))
        evidence = " ".join([route.words, asked, *(step.call for step in route.steps)])
        title = re.findall(r"[a-z0-9]{1,30}", self.reply.name.lower())[:_TITLE_WORDS]
        if description:
            self.require_no_invention(description, evidence)
            if grounds.gives_an_order(description) or not grounds.is_public(description):
                raise UnfitError("its description is no description of a job")
            self.accept(rule=description, title=" ".join(title))
        elif self.packet.subject.topic is Topic.DRAFT:
            raise UnfitError("the model did not say what it is for")


def _covers(kept: Lesson, merged: Lesson) -> bool:
    """The one that stays has the other's steps, or names all that the other does."""
    if merged.steps:
        own, others = ({step.name for step in x.steps} for x in (merged, kept))
        return kept.key != merged.key and len(own & others) * 4 >= len(own) * 3
    named = set(_CODE.findall(advice(merged, "en")))
    return kept.key != merged.key and named <= set(_CODE.findall(advice(kept, "en")))
