"""The kinds of claim about a failure, and the way from an episode to one of them."""

import re

from msgspec.structs import replace

from selfevod.calls import causes, safety_checks
from selfevod.calls.hazards import REASONS, hazard, hazards
from selfevod.calls.written_out import written_out
from selfevod.claims.fix import Fix, Silence
from selfevod.claims.limit import Limit
from selfevod.claims.option import Option
from selfevod.claims.place import Place
from selfevod.claims.prerequisite import Prerequisite
from selfevod.claims.program_absent import ProgramAbsent
from selfevod.claims.python_environment import PythonEnvironment
from selfevod.claims.shell_dialect import ShellDialect
from selfevod.claims.tool_argument import ToolArgument
from selfevod.claims.tool_unavailable import ToolUnavailable
from selfevod.model.episode import Episode, Result, Sort
from selfevod.model.signal import Failure, Signal
from selfevod.text import placeholders

# The first that has anything to say of a failure decides, so the most general comes last.
KINDS: tuple[type[Fix], ...] = (
    ShellDialect,
    ProgramAbsent,
    PythonEnvironment,
    Limit,
    ToolArgument,
    Option,
    Place,
    ToolUnavailable,
    Prerequisite,
)
_ERROR_LIMIT = 80  # characters of an error line in a sentence
_SPEAKER = re.compile(
    r"^(?:[\w/]{0,20}sh: ?(?:(?:line |行 )?\d{1,6}: )?|(?:(?:Error|error|fatal): )+)"
)
_WHAT_IS_WRONG = re.compile(r"(?i)\b(?:missing|not|no|cannot|denied|refused)\b|缺少|没有|无法")
_ERROR_CODE = re.compile(
    r"(?i)(?:\b(?:code|errcode|errno|status)|错误码)[\s:：=\"']{1,3}(\d{1,12})\b"
)
_CLAUSE_END = re.compile(r"(?<=[.;。；])\s|[:：,，] | \(")


def explain(signal: Signal, kinds: tuple[type[Fix], ...] = KINDS) -> Fix | Silence:
    failure, episode = signal.failure, signal.episode
    if failure is None or episode is None:
        return Silence.UNEXPLAINED
    for kind in kinds:
        found = kind.explain(failure, episode)
        if isinstance(found, Fix):
            return completed(found, signal.key, failure, episode)
        if found:
            return found
    nature = causes.BY_NAME.get(failure.cause, causes.OTHER).nature
    by_nature = {causes.SLIP: Silence.SLIP, causes.PASSING: Silence.PASSING}
    return by_nature.get(nature, Silence.UNEXPLAINED)


def completed(fix: Fix, key: str, failure: Failure, episode: Episode) -> Fix:
    """With its failure's pattern key and error, and any reason to hold its remedy."""
    remedy = fix.remedy and replace(fix.remedy, held=_held(fix, failure, episode))
    return replace(fix, keys=(key,), error=general_error(failure, episode), remedy=remedy)


def _held(fix: Fix, failure: Failure, episode: Episode) -> str:
    """Why its remedy needs the owner's approval, if it does."""
    assert fix.remedy is not None
    remedy = fix.remedy
    before = [attempt for attempt in episode.following if attempt.line <= remedy.attempt.line]
    risks = [hazard(remedy.use)]
    if fix.steps or remedy.comes_first:  # whole calls are told, and may need those before them
        steps = [a for a in before if all(c.name != episode.failed.name for c in a.invocations)]
        risks += [attempt.risk for attempt in (before if fix.steps else [*steps, remedy.attempt])]
        risks.append(hazard("\n".join(written_out(c) for a in steps for c in a.invocations)))
    else:
        new = hazards(written_out(remedy.call)) - hazards(written_out(episode.failed))
        risks += [reason for reason in REASONS if reason in new]
    if any(call.result is Result.REFUSED for attempt in before for call in attempt.invocations):
        risks.append("goes round a refusal")
    risks.append(safety_checks.met_by(failure.cause, failure.error, written_out(remedy.call)))
    return next(filter(None, risks), "")


def without_speaker(error: str) -> str:
    return _SPEAKER.sub("", error)


def _is_echoed(word: str, error: str, episode: Episode) -> bool:
    """Set off as a value is, so that it is not one of the error's own words by chance."""
    is_a_choice = any(
        trait.value == word for trait in episode.failed.traits if trait.sort is Sort.CHOICE
    )
    is_set_off = re.search(rf"(?:[\"'`‘“=]|: ){re.escape(word)}(?:[\"'`’”:]|$)", error)
    return bool(is_set_off) and not is_a_choice and word not in episode.failed.action


def general_error(failure: Failure, episode: Episode) -> str:
    """The error's line, less the shell's prefix and the values of that one call, in whole clauses."""
    error = without_speaker(failure.error)
    values = [a.value for a in episode.failed.arguments if a.shape in ("path", "file", "url", "id")]
    words = (a.value for a in episode.failed.arguments if a.shape == "word" and len(a.value) > 3)
    values += [word for word in words if _is_echoed(word, error, episode)]
    values += placeholders.one_off_values(error) + placeholders.personal_values(error)
    identifying = (failure.subject, *_ERROR_CODE.findall(error))
    (error,) = placeholders.fill([error], (value for value in values if value not in identifying))
    if len(error) <= _ERROR_LIMIT:
        return error.rstrip(".。")
    cuts = [0, *(found.end() for found in _CLAUSE_END.finditer(error)), len(error)]
    # A long line goes from the general to the particular, and either end may say what is wrong.
    spans = (error[start:end] for start in cuts for end in cuts if 0 < end - start <= _ERROR_LIMIT)
    best = max(
        spans,
        key=lambda span: (
            causes.BY_NAME.get(failure.cause, causes.OTHER).pattern.search(span) is not None,
            _WHAT_IS_WRONG.search(span) is not None,
            len(span),
        ),
        default=error[:_ERROR_LIMIT] + "…",
    )
    return best.strip(" .,:;(。，：；")
