"""Steps that have done a job, as their sightings agree on them."""

import functools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from selfevod.calls import tools
from selfevod.calls.command import is_a_well_known_program, is_assignment, names
from selfevod.calls.shell import has_marks_of_windows, parse
from selfevod.calls.traits import QUOTED
from selfevod.claims.alignment import aligned, gist, subcommand_of
from selfevod.detectors.moves import DRIVES_A_PAGE
from selfevod.detectors.step_text import SCRIPT
from selfevod.model.signal import Role, Run, Signal, Step
from selfevod.text.markdown import code, prose
from selfevod.text.phrases import listed, say
from selfevod.text.placeholders import kind_of
from selfevod.text.words import is_wide, keywords, terms

_MOST_STEPS, _LONGEST_STEP = 12, 400  # more is a day's work, and longer is a script
_MOST_NAMED, _MOST_WORDS = 5, 6
_SAID_OF_ANY_JOB = terms(
    "done finished complete completed success successfully ready sure yes yeah pls thanks today here "
    "sent added requested running until under "
    "new same another one next implement following plan 完成 成功 搞定 已经 好 老大 麻烦 今天 一下 现在 一次 通过 最近"
)
_HOUSEHOLD_NAMES = names(
    "ffmpeg ffprobe tar zip unzip gzip 7z magick convert pandoc pdftotext yt-dlp sqlite3 jq openssl "
    "cp mv mkdir ls tree sync pdflatex xelatex bibtex latexmk"
)
_CONVENTIONS = names("cd origin HEAD main master copy .venv requirements.txt")
_PARAMETER_OR_TYPE = re.compile(r"^/tmp/|<[a-z\d_-]{1,30}>(?:\.\w{1,4})*")
_A_LINE_LEFT_OUT = re.compile(
    r"(?:^|&& )(?:\S{0,20}sh -\w{0,3}c|ssh(?: \S{1,60}){1,5}) [\"']<\w{1,30}>[\"']"
)
_SHARED = re.compile(r"<(?!text|message)[a-z\d_-]{1,30}>")
# Pairs of characters take no notice of where words end, and these are seldom part of a job's name.
_SCRAPS = re.compile(
    r"^(?:已|[这那].|[进还给到]|个(?![人股税性体别]))|(?:[完好成加给]|(?<![线楼地上天以名手旗])下|(?<![签报])到.?)$"
)
_SENDS_IT_OUT = re.compile(r"deploy|publish|release|upload|push|sync|\btag\b|\bscp\b")

_NAMES_ITS_RELEASE = re.compile(
    rf"{_SENDS_IT_OUT.pattern}|ship|stag|prod|部署|发布|上线|上传|推送|发版"
)


class Route(Struct, frozen=True):
    words: str  # that its sightings' requests and answers share
    steps: tuple[Step, ...]
    is_habit: bool = False  # it was found by being repeated, and is no complex task
    title: str = ""  # a better name, from the owner's model
    setbacks: int = 0  # times that it was taken and the owner rejected the result

    @property
    def names(self) -> list[str]:
        """Of the steps that tell it from other routes."""
        has_acts = any(step.role is Role.ACT for step in self.steps)
        main = [s for s in self.steps if s.role is not Role.AID or not has_acts]
        notable = [step for step in main if step.notable]
        chosen = notable if notable and len(main) > _MOST_NAMED else main
        return list(dict.fromkeys(step.name for step in chosen))

    def say(self, language: str, wording: str = "") -> str:
        in_full = {s.name: f"{s.name} {subcommand_of(s)}".strip() for s in self.steps}
        programs = " → ".join(code(in_full[name]) for name in self.names[:_MOST_NAMED])
        if wording or self.words:
            return say(language, "route.named", job=wording or prose(self.words), steps=programs)
        phrase = "route.unnamed" if len(self.names) > 1 else "route.one-command"
        return say(language, phrase, steps=programs)

    def note_on(self, step: Step, language: str) -> str:
        """Where its values come from, if an earlier step prints them."""
        by_step: dict[int, list[str]] = {}
        for name, place in step.takes:
            by_step.setdefault(place + 1, []).append(code(f"<{name}>"))
        notes = (
            say(language, "route.takes", values=listed(language, names), step=number)
            for number, names in by_step.items()
        )
        return "".join(notes)

    @property
    def is_unwieldy(self) -> bool:
        """An agent could not follow it: it is too long, or needs a script or a page that is gone."""
        last = max((at for at, step in enumerate(self.steps) if step.role is Role.ACT), default=0)
        return (
            len(self.steps) > _MOST_STEPS
            or any(len(s.call) > _LONGEST_STEP or s.call.count("\n") > 2 for s in self.steps)
            or any(_has_a_stray_quote(step.call) for step in self.steps)
            or sum(bool(DRIVES_A_PAGE.search(step.name)) for step in self.steps) > 1
            or any(_A_LINE_LEFT_OUT.search(step.call) for step in self.steps)
            or any('"kind": "<' in step.call for step in self.steps)  # each kind has other keys
            or any(SCRIPT in step.call for step in self.steps[: last + 1])
        )

    @property
    def has_a_detail(self) -> bool:
        """A place or a setting, which an agent would otherwise have to find again."""
        words = [word.strip("'\",}") for step in self.steps for word in step.call.split()]
        fixed = [word for word in words if "<" not in word and word not in self.names]
        places = [word for word in fixed if kind_of(word) in ("path", "file", "url")]
        if any(step.notable for step in self.steps):
            values = re.findall(r'": (?!"<)', re.sub(r'"action": ', "", self.steps[0].call))
            return bool(places) or len(values) + sum(word[:1] == "-" for word in fixed) > 1
        return bool(places)

    @property
    def is_common_knowledge(self) -> bool:
        """Programs that any agent knows, given nothing that is particular to this owner."""
        programs = {step.name.partition(" ")[0] for step in self.steps if step.name != tools.EDIT}
        if not all(is_a_well_known_program(p) or p in _HOUSEHOLD_NAMES for p in programs):
            return False
        words = [word for step in self.steps for word in step.call.split()]
        made = {word for before, word in pairwise(words) if before in ("-o", "-out", "--out")}
        known = {*" ".join(step.name for step in self.steps).split(), *made, *_CONVENTIONS}
        return not any(_is_particular(word) for word in words if word not in known)

    @property
    def is_one_call_over_again(self) -> bool:
        """What its steps differ in has become parameters, as two queries of a database do."""
        return len({re.sub(r"<\w+>", "", step.call) for step in self.steps}) == 1

    @property
    def hangs_together(self) -> bool:
        """Some step takes up what another left, or is of the same program."""
        programs = [step.name.partition(" ")[0].partition("_")[0] for step in self.steps]
        parameters = [name for step in self.steps for name in set(_SHARED.findall(step.call))]
        is_linked = len(set(programs)) < len(programs) or len(set(parameters)) < len(parameters)
        return is_linked or any(step.follows for step in self.steps[1:])


def _has_a_stray_quote(call: str) -> bool:
    unescaped = call if has_marks_of_windows(call) else re.sub(r"\\.", "", call)
    return "'" in (rest := QUOTED.regex.sub("", unescaped)) or '"' in rest


def _is_particular(word: str) -> bool:
    value = word.partition("=")[2] if word[0] == "-" else word
    return any(map(str.isalnum, _PARAMETER_OR_TYPE.sub("", value)))


def step_of(call: str) -> Step:
    """One that the owner has written."""
    commands = (command for command in parse(call) if not command.is_incidental)
    return Step(next((command.action for command in commands), call.split()[0]), call, notable=True)


def acts_of(signal: Signal) -> list[str]:
    """The names of the steps that did something."""
    steps = (step for step in signal.steps if step.role is Role.ACT or _feeds(step, signal))
    return [step.name for step in steps if not step.name.startswith(f"{tools.EDIT} ")]


def _feeds(step: Step, signal: Signal) -> bool:
    return any(signal.steps[place] is step for other in signal.steps for _, place in other.takes)


def is_development(signal: Signal, written_in_its_session: frozenset[str]) -> bool:
    """It runs what the agent has just written, or builds and tries changed source."""
    programs = (step.name.lower().partition(" ")[0] for step in signal.steps)
    if not written_in_its_session.isdisjoint(programs):
        return True
    sends = any(_SENDS_IT_OUT.search(step.call) for step in signal.steps if step.notable)
    return bool(signal.run and signal.run.wrote) and not sends


def is_flailing(signal: Signal) -> bool:
    run = signal.run or Run()
    return run.failures > 2 or run.failures * 3 > max(run.calls, 3)


def is_mostly_everyday(signal: Signal) -> bool:
    """As setting something up is."""
    acts = [step for step in signal.steps if step.role is Role.ACT]
    notable = sum(step.notable for step in acts)
    return notable < 2 or notable * 2 <= len(acts) or bool(signal.run and signal.run.wrote)


def is_one_chain(signal: Signal) -> bool:
    """Each step that does something works on what an earlier one left."""
    run, acts = signal.run or Run(), [step for step in signal.steps if step.role is Role.ACT]
    return run.shows_its_order or (run.failures < 2 and all(step.follows for step in acts[1:]))


def route_of(model: Signal, others: Sequence[Signal], wanted: Sequence[Step]) -> Route:
    """Of the `wanted` steps of one sighting, and every step whose output they use."""
    places = {at for at, step in enumerate(model.steps) if any(step is s for s in wanted)}
    for at in reversed(range(len(model.steps))):
        needed = model.steps[at].needs if at in places else ()
        places |= {n for n in needed if not _is_that_days_edit(model.steps[n], others)}
    order = sorted(places)
    placed = [((at, 1), model.steps[at]) for at in order]
    placed += [pair for at in order for pair in _constant_variants(model.steps[at], model, others)]
    placed.sort(key=lambda pair: pair[0])
    steps = [step for _, step in placed]
    numbers = {at: number for number, ((at, is_own), _) in enumerate(placed) if is_own}
    runs = [_with_variants(other) if len(steps) > len(order) else other.steps for other in others]
    calls = [
        call.replace(" && ", "; ") if step.may_lack_and else call
        for step, call in zip(steps, aligned(steps, runs, model.words), strict=True)
    ]
    told = (
        Step(s.name, call, s.notable, s.role, takes=_taken(s, call, numbers), follows=s.follows)
        for s, call in zip(steps, calls, strict=True)
    )
    route = Route("", tuple(told))
    left_out = terms(" ".join(step.call for step in steps)) - terms(" ".join(calls))
    # What a run with other options was asked for may be the contrary: "open", for `--close`.
    options = options_in(model.steps)
    alike = [other for other in others if options_in(other.steps) == options]
    words = shared_words([model, *(alike or others)], left_out)
    if model.run and model.run.wrote:  # the request was for that change, which is no step
        words = " ".join(word for word in words.split() if _NAMES_ITS_RELEASE.search(word))
    return replace(route, words=words)


def _is_that_days_edit(step: Step, others: Sequence[Signal]) -> bool:
    """The other runs used the same file as it was."""
    path, elsewhere = step.call.partition(" ")[2], [s for other in others for s in other.steps]
    naming = [s for s in elsewhere if path in s.call.split()] if step.name == tools.EDIT else []
    return bool(naming) and all(s.name != tools.EDIT for s in naming)


def options_in(steps: Iterable[Step]) -> frozenset[str]:
    """The names of the options and variables of its steps of note."""
    words = (
        word for step in steps if step.notable for word in step.call.split() if "$(" not in word
    )
    return frozenset(w.partition("=")[0] for w in words if w[0] == "-" or is_assignment(w))


def _with_variants(signal: Signal) -> list[Step]:
    variants = (replace(step, call=call) for step in signal.steps for _, call in step.variants)
    return [*signal.steps, *variants]


def _constant_variants(
    step: Step, model: Signal, others: Sequence[Signal]
) -> Iterator[tuple[tuple[int, int], Step]]:
    """Those that are steps of their own, as `deploy staging` is before `deploy production`."""
    if not (step.variants and others):
        return
    # What is sourced counts only where it is all that tells two of them apart.
    by_source = any(gist(call) == gist(step.call) for _, call in step.variants if call != step.call)
    told_as = functools.partial(gist, with_sources=by_source)
    runs = [[told_as(s.call) for s in _with_variants(run) if s.name == step.name] for run in others]
    last = told_as(step.call)
    # Where only the last is the same every time, as many others always come before it.
    has_a_set_form = all(last in run and len(run) == len(step.variants) + 1 for run in runs)
    rest = " ".join(other.call for other in model.steps if other.name != step.name)
    for before, call in step.variants:
        words = told_as(call)
        own = (word.removeprefix("v") for word in words if word not in last)
        is_the_jobs = has_a_set_form and any(value in rest for value in own)  # and no false start
        is_usual = sum(words in run for run in runs) >= 0.75 * len(runs)
        is_done_twice = call == step.call and all(run.count(last) > 1 for run in runs)
        if is_done_twice or (words != last and (is_the_jobs or is_usual)):
            yield (before, 0), replace(step, call=call, takes=(), variants=())


def _taken(step: Step, call: str, numbers: dict[int, int]) -> tuple[tuple[str, int], ...]:
    return tuple((name, numbers[at]) for name, at in step.takes if f"<{name}>" in call)


def shared_words(sightings: Sequence[Signal], left_out: set[str] | None = None) -> str:
    """What most of them were asked or answered in. Alone, a request must be echoed by its answer."""
    requests = [keywords(signal.words) for signal in sightings]
    answers = [keywords(signal.run.answer if signal.run else "") for signal in sightings]
    barred = _SAID_OF_ANY_JOB | (left_out or set())
    if len(sightings) == 1:
        return _phrase(_common([*requests, *answers], barred))
    asked = _common(requests, barred)
    # One Chinese word names a job, and its answers, cut with no spaces to go by, add only scraps.
    if len(asked) > 1 or (asked and is_wide(asked[0][0])):
        return _phrase(asked)
    return _phrase([*asked, *_common(answers, barred | terms(" ".join(asked)))])


def request_of(signal: Signal) -> str:
    """The same for requests that differ only in politeness, values and the order of their words."""
    named = terms(signal.words) - _SAID_OF_ANY_JOB
    return " ".join(sorted(named)) if len(named) > 1 else ""  # "summarize" is said of many jobs


def share_a_request(sightings: Sequence[Signal], times: int) -> bool:
    counts = Counter(
        term for signal in sightings for term in terms(signal.words) - _SAID_OF_ANY_JOB
    )
    return max(counts.values(), default=0) >= times


def _common(texts: list[list[str]], barred: set[str]) -> list[str]:
    counts = Counter(term for words in texts for term in terms(" ".join(words)) - barred)
    usual = {term for term, count in counts.items() if count >= max(2, math.ceil(len(texts) * 0.6))}
    return max((_among(words, usual, barred) for words in texts), key=len)


def _among(words: list[str], usual: set[str], barred: set[str]) -> list[str]:
    """Less each pair of characters that has half of a barred word."""
    halves = {
        word
        for one, other in pairwise(words)
        if is_wide(one[0]) and one[-1] == other[0] and not barred.isdisjoint((one, other))
        for word in (one, other)
    }
    return [word for word in words if terms(word) & usual and word not in halves]


def _phrase(words: list[str]) -> str:
    """Pairs of Chinese characters that overlap are joined again."""
    parts: list[str] = []
    for word in dict.fromkeys(words):
        if parts and is_wide(word[0]) and parts[-1][-1] == word[0]:
            parts[-1] += word[1:]
        else:
            parts.append(word)
    trimmed = (_SCRAPS.sub("", part) for part in parts[:_MOST_WORDS])
    return " ".join(part for part in trimmed if len(part) > 1)
