"""What comes back from the owner's model, by either way of reaching it."""

from msgspec import Struct

ANSWER_LIMIT = 2**20  # bytes


class Answer(Struct):
    text: str
    tokens: int | None = None  # as the endpoint counted them
    is_cut_off: bool = False


class ModelError(Exception):
    def __init__(self, message: str, retry_after: float = 0.0, was_spent: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds
        self.was_spent = was_spent  # the model may have read the prompt, and so used tokens


def timed_out(seconds: float) -> ModelError:
    return ModelError(f"it timed out after {seconds:g} s", was_spent=True)
