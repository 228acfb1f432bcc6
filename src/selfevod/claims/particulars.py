"""Signs that a failure was that of one record, or that what worked next did another job."""

import re

from selfevod.calls import causes, means
from selfevod.calls.activity import words_of
from selfevod.calls.command import names
from selfevod.claims.compare import names_a_stage, words_in
from selfevod.claims.quoted_error import ports_in
from selfevod.model.episode import EMPTY, Argument, Invocation, Sort, Trait
from selfevod.model.signal import Failure

# "This document" and "the mailbox is" speak of one record. These nouns do not.
_WHOLES = (
    "tool|action|call|request|operation|command|method|function|feature|agent|account|session|user"
    "|workspace|host|machine|system|platform|environment|version|build|install|server|service|gateway"
    "|api|endpoint|provider|model|browser|plugin|extension|integration|deployment|instance|installation|runtime|configuration|app|bot|channel|client|connection|key|token"
    "|credential|region|plan|time|moment|error|parameter|argument|field|option|property|value"
    "|is|was|may|might|can|could|will|usually|likely|means|happens"
)
_ONE_RECORD = re.compile(
    rf"(?i)\bthis (?!(?:{_WHOLES})s?\b)[a-z]|(?:^|: )the (?!(?:{_WHOLES})s?\b)[a-z]+ (?:is|was|has|does)\b"
    r"|(?<![应因如彼])[该此](?![工功服插模账帐用应接操参字版平地系类时外])[一-鿿]"
)
_LEAVES_OUT = names("no skip without exclude omit only")
# A job is the same without these.
_DISPENSABLE = names(
    "cache sandbox isolation proxy gpu daemon binary pager tty input progress watch mmap rebase ff edit "
    "owner privileges acl times"
)
_PICKS_ITS_OBJECT = re.compile(
    r"\b(?:profile|context|namespace|target|source|account|project|cluster|stage|region|kubeconfig|workspace"
    r"|tenant|org|subscription|repo|remote|branch|ref|bucket|dataset|db|model|env|environment|server|endpoint)\b"
    r"|(?:host|url|uri|dsn|database)\b"
)
# How a program is found, run or reaches the network. Any other may say what it works on, or guard that.
_MAY_BE_CLEARED = re.compile(
    r"(?i)proxy|(?:path|home|root|prefix|wrapper|options|opts|flags|display|token|api_key)$|^(?:ld|dyld|lc|conda)_"
    r"|^(?:lang|cc|cxx|virtual_env|(?:git_|gh_)?pager|ssh_auth_sock|electron_run_as_node|cuda_visible_devices)$"
)
_TAKES_A_PART = names("--limit --first --last --head --top")
_IS_MADE_UP = names("mock mocks fake fixture fixtures sample dummy stub simulate")
# As in `--max_bad_records`, `--keep-going` and `PYTEST_ADDOPTS`.
_PUTS_UP_WITH = names("bad errors failures going addopts")
_NONE_WAS_CHOSEN = re.compile(
    r"(?i)specif|\blocate|not (?:set|given|provided|configured|selected)|no default|more than one"
    r"|\bno [\w -]{1,30} (?:set|given|provided|configured|selected)|指定|未设置|未配置"
)
_SAYS_IT_IS_LACKING = r"(?i)(?:\bno|missing(?: required)?|not found in|缺少)(?: \w{{1,12}})?\W{{0,4}}{0}|{0}\W{{0,2}} (?:is )?(?:missing|required|undefined)"
_THIS_MACHINE = ("localhost", "127.0.0.1")
_CREDENTIALS = names("token key credentials password pgpassword")
_IS_LOCKED = re.compile(r"\.lock\b")
_KEEP_VERSIONS = names("git gh glab svn hg jj")
_IS_HALF_MERGED = re.compile(
    r"(?i)conflict|unmerged|needs merge|as resolved|resolve your|could not (?:apply|revert)|not concluded"
    r"|while (?:rebas|merg|cherry-pick)ing|rebase-(?:merge|apply)|in progress"
    r"|[冲衝]突|(?:未|需要)合[并併]|解[决決]|尚未[结結]束"
)
_STEM = 4  # letters


def is_of_one_record(error: str) -> bool:
    return bool(_ONE_RECORD.search(error))


def is_a_merge_conflict(program: str, error: str) -> bool:
    """Each is settled on its own merits. `git add` gets past any, with its markers left in."""
    is_of_versions = program in _KEEP_VERSIONS or error.startswith("CONFLICT (")
    return is_of_versions and bool(_IS_HALF_MERGED.search(error))


def may_change_the_job(variable: Trait, call: Invocation, error: str) -> bool:
    """Without its variable, a program may fall back on another database, or leave its test mode."""
    if variable.sort is Sort.UNSET or call.choice(variable.name) == EMPTY:
        return not _MAY_BE_CLEARED.search(variable.name)
    return variable.name.endswith("_ENV") and variable.name not in error  # as `NODE_ENV` does


def answers_nothing(new: Trait, failed: Invocation, call: Invocation, failure: Failure) -> bool:
    """What was added may name another thing to work on, or have been there by chance."""
    given = [a for a in call.arguments if a not in failed.arguments and a.shape]
    name, error, shapes = new.name, failure.error, {argument.shape for argument in given}
    has_a_value = bool(given) if new.sort is Sort.OPTION else new.sort is Sort.VARIABLE
    # Whatever its name, these cannot send the job elsewhere, or the error has asked for it.
    if (
        new.sort is Sort.WRAPPER
        or call.choice(name) == EMPTY
        or means.leads_to_the_same_thing(name)
        or any(argument.value in _THIS_MACHINE for argument in given)
        or _is_asked_for(name, error)
    ):
        return False
    if "date" in shapes or (has_a_value and _PICKS_ITS_OBJECT.search(" ".join(words_of(name)))):
        return True
    is_a_port = shapes == {"number"} and (ports_in(error) or "端口" in error)
    if is_a_port or means.is_a_means(name, error):
        return False
    # Nothing is known of it, so the kind of failure decides.
    if has_a_value and causes.BY_NAME.get(failure.cause, causes.OTHER).nature == causes.OWNER:
        return _CREDENTIALS.isdisjoint(words_in(name))  # it is another account, or another device
    # A variable starts with the name of its program, which any error may have.
    own_words = name.partition("_")[2] if new.sort is Sort.VARIABLE else ""
    if _is_named(words_in(own_words or name), error):
        return False
    if failure.cause in causes.PASS_BY_THEMSELVES or _IS_LOCKED.search(error):
        return "url" not in shapes and not name[1:].isdigit()  # a mirror, or `-4`
    return has_a_value and means.may_be_a_teams_own(failed)


def _is_asked_for(name: str, error: str) -> bool:
    bare = re.escape(name.lstrip("-"))
    word = rf"\b{bare}\w+" if len(bare) == 1 else bare  # `-h` may stand for "host"
    return bool(
        _NONE_WAS_CHOSEN.search(error) or re.search(_SAYS_IT_IS_LACKING.format(word), error)
    )


def _is_named(words: set[str], error: str) -> bool:
    said = {word[:_STEM] for word in words_in(error)}
    return any(word[:_STEM] in said for word in words if len(word) > 1)


def does_another_job(name: str, new: list[Argument], error: str) -> bool:
    """An option or a variable that was added, with the `new` arguments, to a call that had failed.

    Such a call exits 0 as well, though it has done a part of the job, or done it elsewhere.
    """
    words, values = words_in(name), [a.value for a in new if a.shape == "word"]
    paths = [a.value for a in new if a.shape in ("path", "file")]
    is_named = _is_named(words - _LEAVES_OUT, error)
    if (
        name in _TAKES_A_PART
        or words & _PUTS_UP_WITH
        or any(map(names_a_stage, [*values, *paths]))
        or _IS_MADE_UP & (words | words_in(" ".join([*values, *paths])))
    ):
        return True
    if words & _LEAVES_OUT:
        return not (is_named or words & _DISPENSABLE or any("proxy" in word for word in words))
    # As `-T orders` does, a letter may leave out the very thing that has failed.
    return len(name) == 2 and any(
        re.search(rf"\W{re.escape(v)}\W (?:is|fail)", error) for v in values
    )
