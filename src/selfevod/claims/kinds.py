"""The kinds of claim about a failure, and the way from an episode to one of them."""

from msgspec.structs import replace

from selfevod.calls import causes, safety_checks
from selfevod.calls.hazards import REASONS, hazard, hazards
from selfevod.calls.written_out import written_out
from selfevod.claims.branch import Branch
from selfevod.claims.compare import PUT_IT_ON_PATH
from selfevod.claims.fix import Fix, Silence
from selfevod.claims.limit import Limit
from selfevod.claims.option import Option
from selfevod.claims.place import Place
from selfevod.claims.prerequisite import Prerequisite
from selfevod.claims.program_absent import ProgramAbsent
from selfevod.claims.python_environment import PythonEnvironment
from selfevod.claims.quoted_error import general_error
from selfevod.claims.shell_dialect import ShellDialect
from selfevod.claims.shell_pitfall import ShellPitfall
from selfevod.claims.tool_argument import ToolArgument
from selfevod.claims.tool_unavailable import ToolUnavailable
from selfevod.model.episode import ENVIRONMENT, Episode, Result
from selfevod.model.signal import Failure, Signal

# The first that has anything to say of a failure decides, so the most general comes last.
KINDS: tuple[type[Fix], ...] = (
    ShellDialect,
    ShellPitfall,
    ProgramAbsent,
    PythonEnvironment,
    Limit,
    ToolArgument,
    Option,
    Branch,
    Place,
    ToolUnavailable,
    Prerequisite,
)
_SET_UP = (*ENVIRONMENT, *PUT_IT_ON_PATH)  # with values that are not stored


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
    error, by_module = general_error(failure, episode), episode.failed.runs_a_module
    return replace(fix, keys=(key,), error=error, remedy=remedy, by_module=by_module)


def _held(fix: Fix, failure: Failure, episode: Episode) -> str:
    """Why its remedy needs the owner's approval, if it does."""
    assert fix.remedy is not None
    remedy = fix.remedy
    before = [attempt for attempt in episode.following if attempt.line <= remedy.attempt.line]
    risks = [hazard(remedy.use)]
    sets_up = any(trait.sort in _SET_UP for trait in remedy.form.has)
    if fix.steps or remedy.comes_first or sets_up:  # it may need the calls before it
        steps = [a for a in before if all(c.name != episode.failed.name for c in a.invocations)]
        risks += [attempt.risk for attempt in (before if fix.steps else [*steps, remedy.attempt])]
        together = [*steps, remedy.attempt] if sets_up else steps
        risks.append(hazard("\n".join(written_out(c) for a in together for c in a.invocations)))
    else:
        # An option that was given up excuses nothing: `-D` for `-d` is a hazard of the remedy's own.
        names = {argument.name for argument in remedy.call.arguments}
        kept = tuple(a for a in episode.failed.arguments if a.name in names or a.name[:1] != "-")
        common = replace(episode.failed, arguments=kept)
        # Nor does the failed call, if one more word was all that made it go through.
        excused = hazards(written_out(common)) if fix.stands else set()
        new = hazards(written_out(remedy.call)) - excused
        risks += [reason for reason in REASONS if reason in new]
    if any(call.result is Result.REFUSED for attempt in before for call in attempt.invocations):
        risks.append("goes round a refusal")
    risks.append(safety_checks.met_by(failure, episode, remedy.call))
    return next(filter(None, risks), "")
