"""What has spoken against a route since it was last taken. A newer clean run outweighs it all."""

import re
from collections.abc import Iterable, Iterator, Sequence

from selfevod.calls import causes
from selfevod.calls.keys import slug
from selfevod.detectors.typed import standard_text
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import needs
from selfevod.lessons.bans import CONDITION
from selfevod.lessons.fold import Fold
from selfevod.lessons.lesson import Lesson, Reason, Ruling
from selfevod.lessons.route_runs import Taken
from selfevod.lessons.sayings import CALLING_OFF
from selfevod.lessons.withdrawals import jobs_called_off
from selfevod.model.episode import Sort
from selfevod.model.lesson import Sighting, day_of
from selfevod.model.signal import Kind, Role, Signal, Step
from selfevod.text.negation import unwanted_in
from selfevod.text.script import simplified
from selfevod.text.words import terms

_RUNNER = re.compile(r"^(?:python|node|bash|sh)-(?=.+-)")  # a step is named by its script alone
# These come of the day's work or the day's weather, and say nothing of the step.
_NOT_THE_STEPS_FAULT = (*causes.PASS_BY_THEMSELVES, "code-error", "test-failed")
_SAYS_WHAT_TO_USE = re.compile(r"(?i)\b(?:use|switched|moved)\b|(?<![不别])用|换")
_NAMED_BEFORE_ITS_BAN = re.compile(
    r"(?:^|[，。]|以后|今后|那步) ?`?([a-z][a-z\d ._-]{1,60})`? ?就?(?:别|不要|不用)再?(?:跑|用|执行|运行)了?\W?$"
)
# What comes before it in its clause may be its scope, and English after it is taken with it.
_NO_MORE = re.compile(
    r"(?:^|[.,;] |\bso |[，。 ](?=以后))(?:no more |(?:以后)?(?:发版|部署|上线)?(?:别|不要)再?直接 ?)([a-z](?:[a-z\d _-]|\.\w){1,80})"
)
_TO_RUN = terms("run call directly hand manually 运行 执行 调用 直接")
_REJECTIONS = 2  # one is as likely to be about that day's data
_REQUESTS = 5  # the latest, whose words are what the owner calls the job


class Setbacks:
    def __init__(self, evidence: Evidence, sessions: int) -> None:
        self._evidence, self._sessions = evidence, sessions
        self._failure_keys: dict[str, tuple[str, ...]] = {}  # by what failed
        self._bans: dict[str, list[tuple[float, str]]] = {}  # by each of their terms
        self._called_off: dict[str, list[tuple[float, set[str]]]] = {}  # likewise
        self._fold: Fold[Sighting] = Fold(self._bans, self._called_off)
        self._watched: set[str] = set()  # the uses that may take a step away, or bring it back
        self._looked_up: dict[int | str, str] = {}  # by route: its words, in one string for memory

    def update(
        self, failure_keys: Iterable[str], programs: set[str], said: list[Sighting]
    ) -> set[int | str]:
        """Gives the routes that these failures and uses, or new words of the owner's, may bear on."""
        touched = self._fold.follow(said, self._hear) | (programs & self._watched)
        for key in failure_keys:
            failed = _RUNNER.sub("", "".join(key.split(".")[2:3]))
            if key not in (known := self._failure_keys.get(failed, ())):
                self._failure_keys[failed] = (*known, key)
            touched.add(failed)
        routes = self._looked_up.items() if touched else ()
        return {route for route, words in routes if not touched.isdisjoint(words.split())}

    def _hear(self, sighting: Sighting) -> None:
        signal = self._evidence.signal(sighting)
        said = standard_text(signal.words)
        for job in jobs_called_off(said) if signal.withdraws else ():
            for term in job:
                self._fold.push_under(self._called_off, term, (sighting.time, job))
                self._fold.touch(term)
        banned = _banned_outright(said) if sighting.lasting else frozenset()
        if not banned and (sighting.lasting or signal.agreed):
            banned = _command_given_up(said.lower())
        words = " ".join(banned)
        for term in filter(str.isascii, banned):  # as a step's name is
            self._fold.push_under(self._bans, term, (sighting.time, words))
            self._fold.touch(term)

    def ruled(
        self, route: int | str, lesson: Lesson, runs: Sequence[Taken], rejected: list[float]
    ) -> Lesson:
        """`rejected` are the times of the runs whose result the owner turned down."""
        if not lesson.is_told:
            return lesson
        if sum(time > lesson.last_seen for time in rejected) >= _REJECTIONS:
            return lesson.ruled(Reason.RESULTS_REJECTED())
        acts = [step for step in lesson.steps if step.role is Role.ACT]
        words = (word for step in acts for word in (*_keyed_as(step), *terms(step.name)))
        requests = [terms(simplified(run.signal.words)) for run in runs[-_REQUESTS:]]
        asked = set[str]().union(*requests)
        needed = {need: step for step in reversed(acts) for need in needs.of_step(step)}
        watched = [name for need in needed for name in needs.names_of(need, self._evidence)]
        self._watched.update(watched)
        self._looked_up[route] = " ".join(asked.union(words, watched))
        found = [ruling for step in acts for ruling in self._against(step, lesson)]
        found += [
            Reason.STEP_IS_GONE(step.name)
            for need, step in needed.items()
            if self._was_removed(need, runs)
        ]
        found += [
            Reason.OVERRULED(day_of(time))
            for term in sorted(asked)
            for time, job in self._called_off.get(term, ())
            if time > lesson.last_seen and any(_names(job, request) for request in requests)
        ]
        return lesson.ruled(found[0]) if found else lesson

    def _was_removed(self, need: str, runs: Sequence[Taken]) -> bool:
        if not (removals := needs.removals(need, self._evidence)):
            return False
        tasks = {run.sighting.task for run in runs}
        if len(tasks.intersection(use.task for use in removals)) > 1:
            return False  # each run makes it anew, and clears it away
        later = (run for run in runs if run.sighting.time > removals[-1].time)
        return not any(need in needs.of_step(step) for run in later for step in run.signal.steps)

    def _against(self, step: Step, lesson: Lesson) -> Iterator[Ruling]:
        words, since = sorted(terms(step.name)), lesson.last_seen
        about = f"{step.call} {lesson.words}"
        for time, banned in (ban for word in words for ban in self._bans.get(word, ())):
            if time > since and terms(simplified(about)).issuperset(banned.split()):
                yield Reason.OVERRULED(day_of(time))
        failures = self._evidence.by_kind[Kind.FAILURE]
        keys = (key for failed in _keyed_as(step) for key in self._failure_keys.get(failed, ()))
        for key in sorted(keys) if step.notable else ():
            later = [(s, self._evidence.signal(s)) for s in failures.get(key, ()) if s.time > since]
            later = [(seen, signal) for seen, signal in later if _is_the_same_call(step, signal)]
            sessions = {seen.session for seen, signal in later if _stayed_broken(signal)}
            if any(_was_not_found(step, signal) for _, signal in later):
                yield Reason.STEP_IS_GONE(step.name)
            elif len(sessions) >= self._sessions:
                yield Reason.STEP_FAILS(step.name, len(sessions))


def _names(job: set[str], request: set[str]) -> bool:
    """The emoji in a report are not the report, and one word of a long request is one step."""
    return job <= request and len(job) * 3 >= len(request)


def _banned_outright(order: str) -> frozenset[str]:
    """Whatever comes before the "never" may say when, unless it says what to use instead."""
    if CONDITION.search(order):
        return frozenset()
    if named_first := _NAMED_BEFORE_ITS_BAN.search(order):
        return frozenset(terms(named_first[1]))
    unwanted = unwanted_in(order)
    before = order.partition(unwanted)[0] if unwanted else ""
    has_a_scope = terms(before) - CALLING_OFF and not _SAYS_WHAT_TO_USE.search(before)
    if has_a_scope:
        return frozenset()
    return frozenset(terms(unwanted) - CALLING_OFF - _TO_RUN)


def _command_given_up(said: str) -> frozenset[str]:
    """As in "no more helm upgrade by hand". One word alone is as often a thing, and no command."""
    found = None if CONDITION.search(said.replace(" now", "")) else _NO_MORE.search(said)
    words = terms(found[1]) - _TO_RUN if found else set()
    return frozenset(words if len(words) > 1 else ())


def _is_the_same_call(step: Step, signal: Signal) -> bool:
    """One script or program may do many jobs, and be run from many folders."""
    if signal.episode is None:
        return False
    failed, (set_up, _, command) = signal.episode.failed, step.call.rpartition(" && ")
    given = {*failed.action, *failed.named(Sort.WORD)}
    operands = (word for word in command.split()[1:] if word.isascii() and word.isalpha())
    is_in_its_folder = all(folder in set_up for folder in failed.named(Sort.FOLDER))
    return is_in_its_folder and given.issuperset(operands)


def _keyed_as(step: Step) -> set[str]:
    """How a pattern key may name it."""
    return {slug(step.name), slug(_program_of(step))}


def _program_of(step: Step) -> str:
    return step.name.partition(" ")[0]


def _stayed_broken(signal: Signal) -> bool:
    cause = signal.failure.cause if signal.failure else ""
    return not signal.was_mended and cause not in _NOT_THE_STEPS_FAULT


def _was_not_found(step: Step, signal: Signal) -> bool:
    """Its script was not where the route has it, and the task did without."""
    failure, episode = signal.failure, signal.episode
    if not (failure and episode and failure.cause in ("path-missing", "command-not-found")):
        return False
    paths = (word for word in step.call.split() if word.endswith(f"/{_program_of(step)}"))
    is_named = any(f"{path.lstrip('.')}:" in failure.error.replace("'", "") for path in paths)
    return is_named and not any(_program_of(step) in call.name for _, call in episode.working())
