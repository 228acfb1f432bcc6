"""A remedy must be a call that worked, and a cause must be in the packet."""

from selfevod.calls.written_out import written_out
from selfevod.claims import worded
from selfevod.detectors import form
from selfevod.model.episode import Episode
from selfevod.text.personal import is_personal
from selfevod.text.placeholders import kind_of
from selfevod.text.words import one_line
from selfevod.witness.checks import grounds
from selfevod.witness.checks.check import Check, InventedError, UnfitError

_LONGEST_CAUSE, _LONGEST_USE = 110, 100  # characters


class OnAFailure(Check):
    def run(self) -> None:
        reply = self.reply
        if reply.kind != "fix":
            return
        use = self._remedy(reply.how or "", one_line(reply.use)) if reply.use else ""
        cause = self._cause() if reply.cause else ""
        self.accept(keeps=reply.keep and "draft" in self.packet.shown)
        if not (use or cause or self.verdict.keeps):
            raise UnfitError("the evidence shows neither its remedy nor its cause")
        self.accept(how=reply.how or "" if use else "", use=use, rule=cause)

    def _remedy(self, how: str, use: str) -> str:
        """Empty if the call is there, and is not shown to answer the error."""
        episodes, lines = self.packet.episodes, self.reply.lines
        made = [
            call
            for episode in episodes
            for attempt in episode.following
            for call in attempt.invocations
            if not lines or attempt.line in lines
        ]
        if not any(worded.is_part_of(use, call) for call in made):
            if grounds.share_in(use, " ".join(map(written_out, made))) < 1:
                raise InventedError("its remedy is no call that the agent made")
            return ""
        answered = [e for e in episodes if how and worded.remedy_in(e, how, use)]
        is_fit = len(use) <= _LONGEST_USE and "<" not in use and not is_personal(use)
        return use if answered and is_fit and not self._has_one_tasks_value(use, answered) else ""

    def _has_one_tasks_value(self, use: str, answered: list[Episode]) -> bool:
        """A value is told only if the error names it, or it was the same in two sessions."""
        errors = " ".join(example["error"] for example in self.packet.shown["examples"])
        values = (word.rpartition("=")[2] for word in worded.words_of(use)[1:])
        return len(answered) < 2 and any(
            kind_of(value) in ("path", "file", "url", "id") and value not in errors
            for value in values
        )

    def _cause(self) -> str:
        """Empty if it says no more than the error, or more than the packet shows."""
        cause = one_line(self.reply.cause, 1000).rstrip(".。")
        evidence = grounds.text_of(self.packet.shown["examples"])
        self.require_no_invention(cause, evidence)
        errors = " ".join(f"{x['failed']} {x['error']}" for x in self.packet.shown["examples"])
        error = self.packet.shown["examples"][-1]["error"]
        is_news = grounds.share_in(cause, errors) < 1 and error.lower() not in cause.lower()
        is_shown = grounds.share_in(cause, evidence) >= grounds.ENOUGH
        is_plain = len(cause) <= _LONGEST_CAUSE and not (
            grounds.gives_an_order(cause) or form.hedges(cause)
        )
        return cause if is_news and is_shown and is_plain and grounds.is_public(cause) else ""
