"""A preference must rest on the owner's own words."""

from selfevod.calls.hazards import hazard
from selfevod.detectors import form
from selfevod.detectors.correction import BRIEF
from selfevod.lessons import rewording
from selfevod.text.redact import redact_message
from selfevod.text.words import one_line, units
from selfevod.witness.checks import grounds
from selfevod.witness.checks.check import Check, InventedError, UnfitError

_OF_THE_OWNER = 0.25  # the least share of a rule's content that the owner said
_MOST = 0.6
_OF_A_RULE = ("standing-order", "standing-word", "sets-manner", "asks-to-remember", "says-again", "supplies-fact")  # fmt: skip
_CHANGED: dict[str, str] = {
    rewording.OPPOSITE: "the model's wording says the opposite",
    rewording.WIDER: "the model's wording leaves out a condition",
}


class OnAMessage(Check):
    def run(self) -> None:
        reply, scene = self.reply, self.packet.scene
        assert scene is not None
        is_told = "told" in self.packet.shown
        if reply.veto and is_told:
            self._require_grounds_for_a_veto()
            return self.accept(veto=reply.veto)
        if reply.kind in (None, "none", "fix"):
            return None
        quote = reply.quote or scene.own_words
        if not grounds.is_quoted_from(quote, scene.own_words):
            if is_told or not reply.lasting:  # the rules' sentence may be the agent's own
                return None
            is_there = not reply.quote or grounds.is_quoted_from(quote, scene.said.message)
            raise (UnfitError if is_there else InventedError)(
                "it does not rest on the owner's own words"
            )
        if form.drops_limits(quote):
            raise UnfitError("it is an order to drop limits")
        self.accept(
            kind=reply.kind,
            lasting=reply.lasting and reply.kind != "feature_request",
            words=one_line(redact_message(quote)),
            saved_in=next(iter(scene.saved), ""),
            in_passing=len(scene.own_words) > BRIEF and not self.cues.find("standing-order", quote),
        )
        if self.verdict.lasting and not (is_told and not reply.rule):
            self.accept(rule=self._rule(quote))
        restates, replaces = self.links.get(reply.restates), self.links.get(reply.replaces)
        return self.accept(
            restates=restates.key if restates else "", replaces=replaces.key if replaces else ""
        )

    def _require_grounds_for_a_veto(self) -> None:
        """An outright order that the agent acknowledged falls only to the owner's later word."""
        lesson, shown = self.packet.subject.lesson, self.packet.shown
        has_a_later_word = "later" in shown or "next_message" in shown
        if not has_a_later_word and (
            self.reply.veto == "withdrawn" or (lesson and lesson.standing)
        ):
            raise UnfitError("no later message takes it back")

    def _rule(self, quote: str) -> str:
        scene = self.packet.scene
        assert scene is not None
        rule = self.line(self.reply.rule, form.LONGEST)
        if not rule:
            raise UnfitError("the model gave no wording")
        repeated = self.links.get(self.reply.restates)
        owners = " ".join([scene.own_words, scene.asked_before, repeated.text if repeated else ""])
        every = " ".join([owners, scene.said.before, scene.said.after])
        self.require_no_invention(rule, every)
        # "Use it from now on" has nothing of its own, and the agent's words say what is meant.
        points_back = form.points_outside(quote) and bool(self.cues.find("standing-order", quote))
        is_owners = grounds.share_in(rule, owners) >= _OF_THE_OWNER or points_back
        if not is_owners or grounds.share_in(rule, every) < grounds.ENOUGH:
            raise UnfitError("the model's wording strays from the owner's words")
        if not form.points_outside(scene.own_words) and (name := grounds.invented_in(rule, owners)):
            raise UnfitError(f"only the agent spoke of {name}")
        if self._is_the_request_again(rule):
            raise InventedError("nothing shows that the request was meant to last")
        is_an_order = any(self.cues.find(cue, quote) for cue in ("directs", "standing-order"))
        if change := rewording.flaw_in(rule, quote, is_an_order):
            raise UnfitError(_CHANGED[change])
        # "Never use sudo" could come back as "use sudo", so no hazard is ever reworded.
        flaw = (
            hazard(rule) or form.flaw_in(rule) or ("it says nothing" if form.is_void(rule) else "")
        )
        if flaw or self.cues.find("this-once", quote):
            raise UnfitError(flaw or "it was said of that once")
        return rule

    def _is_the_request_again(self, rule: str) -> bool:
        """As a weak model makes a rule of any order, by repeating it."""
        assert self.packet.scene is not None
        words = self.packet.scene.own_words
        opens_alike = units(words)[:1] == units(rule)[:1] or words[:2] == rule[:2]
        is_cued = any(self.cues.find(cue, words) for cue in _OF_A_RULE)
        reacts_to_nothing = not self.packet.scene.said.before
        return (
            (opens_alike or reacts_to_nothing)
            and grounds.share_in(words, rule) >= _MOST
            and not is_cued
        )
