"""One fault can have several pattern keys, as each names what was being run. These keys join them."""

from selfevod.calls import causes
from selfevod.calls.command import Command
from selfevod.calls.fingerprint import message_slug
from selfevod.calls.keys import area_of, key_of
from selfevod.claims.changed_call import FIRST, IN_THE_ENVIRONMENT, SOURCE, THROUGH
from selfevod.claims.first_step import is_launched, renews_a_list
from selfevod.claims.fix import Remedy
from selfevod.claims.quoted_error import without_advice
from selfevod.model.episode import Invocation
from selfevod.model.signal import Failure
from selfevod.text.words import terms

_AROUND_A_NAME = "'\"`.,:"
_TELLING_WORDS = 3  # an error with fewer may be any program's


def wider_key(
    failure: Failure, cause: causes.Cause, failed: Invocation, how: str, remedy: Remedy
) -> str:
    """Empty if the pattern key will do."""
    if cause.keyed_by == causes.SUBJECT:
        return ""
    of_any_program = _key_under_any_program(failure, cause, failed, how, remedy)
    return of_any_program or _key_under_any_action(failure, cause, failed, remedy)


def _key_under_any_program(
    failure: Failure, cause: causes.Cause, failed: Invocation, how: str, remedy: Remedy
) -> str:
    """A fault of the environment meets whatever is run in it, in the same words."""
    is_around_the_call = how in (SOURCE, THROUGH, *IN_THE_ENVIRONMENT.values()) or (
        how == FIRST
        and (remedy.call.program != failed.program or is_launched(remedy.call))
        and not remedy.call.is_tool
    )
    if failed.is_tool or not is_around_the_call:
        return ""
    message = message_slug(without_advice(failure.error), "")
    is_telling = max(len(message.split()), len(terms(message))) >= _TELLING_WORDS
    return key_of(area_of(failure.tool), cause.name, "any", message) if is_telling else ""


def _key_under_any_action(
    failure: Failure, cause: causes.Cause, failed: Invocation, remedy: Remedy
) -> str:
    """`restic backup` and `restic snapshots` meet one fault. Two scripts are two programs."""
    if Command([failed.program]).is_interpreter:
        return ""
    error = without_advice(failure.error)
    if remedy.comes_first and renews_a_list(remedy.call):
        sought = {argument.value for argument in failed.arguments if not argument.name}
        error = " ".join(word for word in error.split() if word.strip(_AROUND_A_NAME) not in sought)
    message = failure.subject or message_slug(error, failed.name)
    return key_of(area_of(failure.tool), cause.name, failed.program, message)
