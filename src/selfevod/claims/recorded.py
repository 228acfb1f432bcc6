"""A failure and what then worked, with no claim as to why.

The evidence never suffices for one. It is told under the `eager` policy, or on the owner's word:
imported, or approved in a release that had no claims.
"""

from selfevod.calls import causes
from selfevod.calls.written_out import written_out
from selfevod.claims.compare import scope_of
from selfevod.claims.fix import LONGEST, Fit, Fix, Form, Need, Remedy, Silence
from selfevod.detectors.aims import steps_before
from selfevod.model.episode import Episode, Invocation, Sort
from selfevod.model.signal import Failure, Scope
from selfevod.text.markdown import prose
from selfevod.text.words import one_line


class Recorded(Fix, frozen=True):
    name = "recorded"

    command: str
    where: Scope = Scope.PROJECT
    forms: tuple[Form, ...] = ()  # of what worked
    wrong: tuple[Form, ...] = ()  # of what failed, if a success of that refutes it
    told: str = ""  # the sentence that it had where it was learned
    told_for: Fit = Fit()  # and the failures that it answered there

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> Fix | Silence | None:
        attempt = next((a for a in episode.following if a.line == episode.reached), None)
        working = [call for call in attempt.invocations if call.worked] if attempt else []
        if attempt is None or not working:
            return None
        call = max(working, key=lambda call: call.shares)
        cause = causes.BY_NAME.get(failure.cause, causes.OTHER)
        steps = [*(step for _, step in steps_before(episode, cause)), call]
        new = (t for t in call.traits if t.sort is Sort.OPTION and t not in episode.failed.traits)
        remedy = Remedy(
            call.name, Form(call.program, call.action, tuple(new)), call, attempt, proven=True
        )
        where = Scope.HOST if scope_of(call) is Scope.HOST else Scope.PROJECT
        return cls(
            failure.action or failure.tool, where, remedy=remedy, steps=tuple(map(_example, steps))
        )

    @property
    def key(self) -> str:
        return self.keys[0]

    @property
    def subject(self) -> str:
        return self.command.partition(" ")[0]

    @property
    def scope(self) -> Scope:
        return self.where

    @property
    def fit(self) -> Fit:
        return self.told_for

    @property
    def alone(self) -> Need | None:
        return None

    @property
    def failing(self) -> tuple[Form, ...]:
        return self.wrong

    @property
    def working(self) -> tuple[Form, ...]:
        return self.forms or super().working

    def say(self, language: str, day: str) -> str:
        if self.told:
            return prose(self.told, LONGEST)
        values = {
            "command": self.command,
            "error": one_line(self.error, 60),
            "steps": "; ".join(self.steps),
        }
        whole = self.words(language, "example" if self.error else "example-silent", **values)
        # Half a command would only mislead, and its skill has all of it.
        return whole if len(whole) <= LONGEST else self.words(language, "see-steps", **values)


def _example(call: Invocation) -> str:
    return written_out(call, lambda a: a.shape in ("word", "file", "flag") and "@" not in a.value)
