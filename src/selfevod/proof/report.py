"""The report: one self-contained HTML page."""

from selfevod.daemon.learner import Learner


def render(learner: Learner, language: str | None) -> str:
    raise NotImplementedError
