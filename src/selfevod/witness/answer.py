"""What comes back from the owner's model, by any way of reaching it."""

from msgspec import Struct

from selfevod.text.personal import impersonal
from selfevod.text.redact import redact
from selfevod.text.words import one_line

ANSWER_LIMIT = 2**20  # bytes


class Answer(Struct):
    text: str
    tokens: int | None = None  # as the endpoint or the host counted them
    is_cut_off: bool = False


class ModelError(Exception):
    def __init__(self, message: str, retry_after: float = 0.0, was_spent: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds
        self.was_spent = was_spent  # the model may have read the prompt, and so used tokens


def timed_out(seconds: float) -> ModelError:
    return ModelError(f"it timed out after {seconds:g} s", was_spent=True)


def quoted(error: str) -> str:
    """Someone else's error, masked, to end a sentence of ours."""
    line = one_line(impersonal(redact(error[:2000])), 200)
    return f": {line}" if line else ""
