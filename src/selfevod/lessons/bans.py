"""Reads an outright ban of a program, subcommand, option or phrase out of the owner's sentence.

Every clause has to be understood. One that is not may be a condition ("except in docs/"), and a
ban that ignored it would stop good calls.
"""

import re
from collections.abc import Callable, Iterator
from itertools import product

from msgspec import Struct

from selfevod.calls import tools
from selfevod.calls.checks import OPERANDS, OWN_COPY, PASSES_TEXT, SHOWS, Check, steps_of
from selfevod.calls.command import is_a_verb, is_a_well_known_program, names
from selfevod.detectors.typed import standard_text
from selfevod.messages import msg, series
from selfevod.text.lazy import Pattern
from selfevod.text.negation import CHINESE_DONT

_MOST_CHARACTERS = 400
# Quoted text is set aside first, and stands in the sentence as ⟨number⟩.
_QUOTED = Pattern(r"`([^`]+)`|\"([^\"]+)\"|“([^”]+)”|「([^」]+)」|(?<!\w)['‘]([^'’]+)['’](?!\w)")
_CLAUSE_END = Pattern(
    r"[,;:!]+(?: |$)|(?<! )\.+(?: |$)|[，。；：！～（）()—–]|:(?=[^\x00-\x7f])|(?<=[^\x00-\x7f]):| --? |(?= (?:because|since) )"
    r"| (?:and|but) (?=use |never |don't |do not |not |no )|(?= (?:instead of|rather than) )"
    r"|(?<!do)(?<!must)(?<!should)(?<!will)(?= not )|(?=而不是|改用|换成)"
)
_FILLER = Pattern(
    r"\b(?:from now on|going forward|in (?:the )?future|(?:in|for|on|across) (?:this|the|my|our|any|all|every)"
    r"(?: of)?(?: my| our)? (?:project|repo|repositor(?:y|ie)|codebase|workspace|machine|server|box)s?|please|pls|kindly|again"
    r"|ever|any ?more|any longer|here|anywhere|everywhere|at all|directly|always|just|only|remember(?: to| that)?"
    r"|i(?:'ve)? (?:already )?(?:told you|said)(?: to)?|ok(?:ay)?|got it|understood|thanks|actually|also)\b"
    r"|从现在开始|从今以后|从今天起|以后|今后|往后|下次|永远|一律|统一|千万|绝对|记住|记得|直接|我说过了?|说了|好的|不对|错了|麻烦|拜托"
    r"|在?(?:这个|本|我的所有|所有|任何|我们的?)(?:项目|专案|仓库)[里中]?|在?这台机器上?|这里|我们|[请都再了啊吧哦哈呀喔你我]"
)
_FORBIDS = Pattern(
    r"(?:(?:you|we|i) )?(?:never|don't|dont|do not|no longer|no more|no|not|stop|avoid|quit|won't|instead of"
    r"|rather than|(?:must|should|will|'ll) ?(?:not|never)|(?:must|should)n't)(?: to)? (?P<what>.+)"
    r"|(?:i|we)'ll (?:never|not|stop) (?P<promised>.+)"
    rf"|(?P<before>.{{0,30}}?) ?(?:不要|不许|不准|不能|不得|不会|禁止|严禁|而不是|{CHINESE_DONT}|勿|不(?=用|使用)) ?(?P<after>.*)"
    r"|(?P<subject>.+) (?:is|are) (?:banned|forbidden)"
)
_VERB = Pattern(
    r"(?:(?P<runs>run(?:ning)?|call(?:ing)?|execut(?:e|ing)|invok(?:e|ing))|us(?:e|ing)|pass(?:ing)?|add(?:ing)?"
    r"|includ(?:e|ing)|put(?:ting)?|append(?:ing)?|writ(?:e|ing)|do(?:ing)?) "
    r"|(?:(?P<runs_zh>运行|执行|调用|跑)|使用|用|添加|加上|加|带上|带|写) ?"
)
_RECOMMENDS = Pattern(
    r"(?:(?:we|i|i'll|i will|you should|you must) )?(?:use|uses|run|prefer|stick (?:to|with)|switch to) (.+?)(?: instead)?"
    r"|(?:要|只|就|会)?(?:改用|换成|使用|用) ?(.+?) ?(?:代替|替代)?"
)
_EXPLAINS = Pattern(
    r"(?:because|since|it|it's|that|that's|they|this is|we're|we are)\b.*|(?:因为|它|会|太|否则|不然).*"
)
_OPENS_A_CORRECTION = Pattern(r"no|nope|(?:that's |that is )?wrong")
CONDITION = Pattern(
    r"\b(?:unless|except|if|when(?:ever)?|while|until|without|before|after|fine|allowed|today"
    r"|(?<!from )now|though|only (?:for|in)|(?:not|\w{1,9}n't) (?:just|only|always))\b"
    r"|除非|除了|如果|的时候|之前|之后|可以|暂时|今天|(?:不要|别)都"
)
_PLACE_WORD = Pattern(r"(?:^| )(?:in|on|for|to|under|inside|at|with|from) ")
_OR = Pattern(r" (?:or|nor|and) | ?(?:、|或者|或|和) ?")
_NOUN = Pattern(
    r"^(?:the|an?|any) | (?:command|flag|option|switch|tool|trailer|line|footer|tag)s?$"
    r"| ?(?:这个)?(?:命令|参数|选项|工具|这一?行|署名)$"
)
_COMMITS = r"(?:git )?commits?(?: messages?)?|提交(?:信息|说明|记录)?|commit ?(?:信息|消息)"
_REQUESTS = r"(?:prs?|pull requests?)(?: descriptions?| bodies| ?描述)?"
_A_MESSAGE = rf"(?:(?:my|your|our|the|any|a) )?(?:{_COMMITS}|{_REQUESTS})"
_IN_MESSAGES = Pattern(
    rf"(?:^| )(?:in|to|on|into) {_A_MESSAGE}(?: (?:or|and) {_A_MESSAGE})?$"
    rf"|(?:在 ?)?{_A_MESSAGE}(?: ?[和或] ?{_A_MESSAGE})? ?(?:里面?|中|时)|^{_A_MESSAGE}$"
)
_TRAILER = Pattern(r"[a-z]+(?:-[a-z]+)*-by:?")
_OPTION_OF = Pattern(r"(?P<option>\S+)(?: flag| option)? (?:with|to|on) (?P<command>.+)")
_WITH_OPTION = Pattern(r"(?P<command>.+?) with (?:the )?(?P<option>\S+)")
_FORCE_PUSH = Pattern(r"force[- ]?push(?:es|ing)?|强推|强制推送")
_WORD = Pattern(r"[\w./+:@][\w./+:@-]*")
_OPTION = Pattern(r"--?[a-z][\w-]*")
_GIT_VERBS = names(
    "commit push rebase merge stash reset checkout clean revert cherry-pick switch worktree"
)
_MORE_VERBS = _GIT_VERBS | names("ci i uninstall prune destroy rm system down")
_LAUNCH = names("npx bunx uv uvx poetry pipenv pnpm yarn bun bundle python python3")
_HAVE_A_LIST = ("stash", "worktree")  # which only looks
_EVERY_HOSTS_TOOLS = (tools.SHELL, tools.READ, tools.EDIT, tools.SKILL, tools.POLL)
# Other ways to write how a call starts, and options that mean the same after such a start.
_SAME_STARTS = {
    "npm install": ("npm i", "npm add"),
    "pip": ("pip3", "python -m pip", "python3 -m pip", "py -m pip"),
    "docker compose down": ("docker-compose down",),
    "docker-compose down": ("docker compose down",),
}
_SAME_OPTIONS = {
    "rm": ("-r -R --recursive", "-f --force"),
    "git push": ("-f --force",),
    "git clean": ("-f --force",),
    "git commit": ("-n --no-verify",),
    "git add": ("-A --all",),
    **dict.fromkeys(("docker compose down", "docker-compose down"), ("-v --volumes",)),
}
_WRITE_A_COMMIT = ("git commit", "git merge", "git tag")
_WRITE_A_REQUEST = ("gh pr create", "gh pr edit", "gh pr merge", "glab mr create")


class Ban(Struct, frozen=True):
    shown: str  # for the owner
    checks: list[Check]


def bans_in(sentence: str, was_called: Callable[[str], bool]) -> list[Ban]:
    """`was_called` says whether the agent has used a program or tool of some name."""
    if len(sentence) > _MOST_CHARACTERS:
        return []
    try:
        return _Reader(sentence, was_called).bans()
    except _NotUnderstoodError:
        return []


class _NotUnderstoodError(Exception):
    pass


class _Reader:
    def __init__(self, sentence: str, was_called: Callable[[str], bool]) -> None:
        self._was_called = was_called
        self._quoted: list[str] = []
        rest = _QUOTED.regex.sub(self._set_aside, sentence)
        self._text = standard_text(rest).replace("’", "'").replace("**", "")

    def _set_aside(self, found: re.Match[str]) -> str:
        self._quoted.append("".join(filter(None, found.groups())).strip())
        return f"⟨{len(self._quoted) - 1}⟩"

    def _restored(self, text: str) -> str:
        for number, quoted in enumerate(self._quoted):
            text = text.replace(f"⟨{number}⟩", quoted)
        return text

    def bans(self) -> list[Ban]:
        if CONDITION.search(self._text):
            raise _NotUnderstoodError
        found: list[Ban] = []
        recommended = []
        for part in _CLAUSE_END.regex.split(self._text):
            clause = " ".join(_FILLER.regex.sub(" ", part).split())
            # Before the ban, what looks like a reason may say where it holds.
            aside = _EXPLAINS if found else _OPENS_A_CORRECTION
            if not clause or aside.regex.fullmatch(clause):
                continue
            if forbids := _FORBIDS.regex.fullmatch(clause):
                found += self._forbidden(forbids)
            elif (use := _RECOMMENDS.regex.fullmatch(clause)) and _is_a_name(use[1] or use[2]):
                recommended.append(self._restored(use[1] or use[2]))
            elif not is_a_well_known_program(self._restored(clause)):  # "pnpm only, no npm"
                raise _NotUnderstoodError
        return [_sparing(ban, recommended) for ban in found]

    def _forbidden(self, clause: re.Match[str]) -> Iterator[Ban]:
        what = clause["what"] or clause["promised"] or clause["subject"] or clause["after"]
        before = clause["before"] or ""  # Chinese puts the place, or the thing itself, first
        places = "".join(_IN_MESSAGES.regex.findall(before) + _IN_MESSAGES.regex.findall(what))
        before, what = (_IN_MESSAGES.regex.sub("", text).strip() for text in (before, what))
        verb = _VERB.regex.match(what)
        what = what[verb.end() :] if verb else what
        if use := _RECOMMENDS.regex.fullmatch(before):  # with no comma between the two clauses
            before = "" if _is_a_name(use[1] or use[2]) else before
        if before and what:
            raise _NotUnderstoodError
        is_run = bool(verb and (verb["runs"] or verb["runs_zh"]))
        for thing in _OR.regex.split(what or before):
            thing = _NOUN.regex.sub("", thing)
            yield self._phrase(thing, places) or self._command(thing, places, is_run)

    def _phrase(self, thing: str, places: str) -> Ban | None:
        text = self._restored(thing)
        if _TRAILER.regex.fullmatch(text):
            phrase = text.rstrip(":") + ":"  # without the colon, a message only speaks of it
        elif places and re.fullmatch(r"⟨\d+⟩", thing) and text[:1] not in ("", "-"):
            phrase = text
        else:
            return None
        writers: list[str] = []
        where = []
        if not places or re.search(_COMMITS, places, re.IGNORECASE):
            writers += _WRITE_A_COMMIT
            where.append(msg("a commit message"))
        if not places or re.search(_REQUESTS, places, re.IGNORECASE):
            writers += _WRITE_A_REQUEST
            where.append(msg("a pull request"))
        checks = [_check(writer.split()) | {"phrase": phrase.lower()} for writer in writers]
        return Ban(
            msg("“{phrase}” in {where}", phrase=phrase, where=series(where, msg(" or "))), checks
        )

    def _command(self, thing: str, places: str, is_run: bool) -> Ban:
        if pair := _OPTION_OF.regex.fullmatch(thing) or _WITH_OPTION.regex.fullmatch(thing):
            if not self._restored(pair["option"]).startswith("-"):
                pair = _WITH_OPTION.regex.fullmatch(thing)
            if not (pair and self._restored(pair["option"]).startswith("-")):
                raise _NotUnderstoodError
            thing = f"{pair['command']} {pair['option']}"
        is_quoted = not re.sub(r"⟨\d+⟩", "", thing).strip()
        words = self._restored(_FORCE_PUSH.regex.sub("push --force", thing)).split()
        if places and re.search(_COMMITS, places, re.IGNORECASE) and "".join(words)[:1] == "-":
            words = ["commit", *words]
        elif places or not words:
            raise _NotUnderstoodError
        options = [word for word in words if _OPTION.regex.fullmatch(word)]
        if words[0] in _GIT_VERBS and options:
            words = ["git", *words]
        plain = [word for word in words if word not in options]
        if not all(map(_WORD.regex.fullmatch, plain)):
            raise _NotUnderstoodError
        if not plain:  # -f means something else to every program
            is_sure = all(option.startswith("--") for option in options)
        else:
            program = plain[0]
            is_a_program = self._is_a_program(program) or (is_quoted and (is_run or bool(options)))
            # In prose, the word after a program may be a noun: "npm scripts", "git hooks".
            are_verbs = all(is_a_verb(w) or w in _MORE_VERBS or w == "." for w in plain[1:])
            is_sure = is_a_program and words[0] == program and (is_quoted or are_verbs)
        if not is_sure or "/" in words[0]:
            raise _NotUnderstoodError
        return Ban(f"`{' '.join(words)}`", list(map(_check, _spellings(plain, options))))

    def _is_a_program(self, word: str) -> bool:
        if word in _EVERY_HOSTS_TOOLS:
            return False
        return is_a_well_known_program(word.lower()) or self._was_called(word)


def _is_a_name(text: str) -> bool:
    """As opposed to "pnpm for the frontend", whose limit would bind the ban too."""
    return text.replace("⟨", "").replace("⟩", "").isascii() and not _PLACE_WORD.search(text)


def _spellings(plain: list[str], options: list[str]) -> Iterator[list[str]]:
    """The ways to write one call, with the owner's own first."""
    lead, singles = " ".join(plain), [single for word in options for single in _one_by_one(word)]
    singles = list(dict.fromkeys(singles))
    leads = [lead]
    for start, others in _SAME_STARTS.items():
        if f"{lead} ".startswith(f"{start} "):
            leads += [other + lead.removeprefix(start) for other in others]
    groups = [group.split() for group in _SAME_OPTIONS.get(lead, ())]
    choices = [
        dict.fromkeys([option, *(same for group in groups if option in group for same in group)])
        for option in singles
    ]
    for each, *chosen in product(leads, *choices):
        yield [*each.split(), *chosen]
    if not plain and options == ["--no-verify"]:
        yield ["git", "commit", "-n"]


def _one_by_one(option: str) -> list[str]:
    is_a_cluster = option[1] != "-" and len(option) <= 4  # -rf, but not -exec
    return [f"-{letter}" for letter in option[1:]] if is_a_cluster else [option]


def _check(words: list[str]) -> Check:
    plain = [word for word in words if word[0] != "-"]
    has = [" ".join([OPERANDS, *plain[1:]])] if plain[1:] else []
    has += [f"option {word}" for word in words if word[0] == "-"]
    lacks = [PASSES_TEXT] if not has else ["help"] if plain else ["help", SHOWS]
    if plain[1:] and plain[-1] in _HAVE_A_LIST:
        lacks += [f"{has[0]} list", f"{has[0]} show"]
    return {"program": plain[0] if plain else "", "has": has, "lacks": lacks}


def _sparing(ban: Ban, recommended: list[str]) -> Ban:
    """What the sentence says to use is never denied: "not pip, use `python -m pip`"."""
    steps = [s for line in recommended for s in steps_of(tools.SHELL, {"command": line}, "")]

    def would_deny(check: Check) -> bool:
        return any(step.fits(check) for step in steps)

    first = ban.checks[0]
    if any(step.fits(first) and not step.is_launched for step in steps):
        raise _NotUnderstoodError
    # "Never use pip" may be meant of the system's alone. "Never `prisma migrate reset`" is not.
    is_of_a_subcommand = any(trait.startswith(OPERANDS) for trait in first["has"])
    names_a_launcher = any(line.partition(" ")[0] in _LAUNCH for line in recommended)
    checks = ban.checks
    if not is_of_a_subcommand or names_a_launcher or first["program"].startswith(("pip", "python")):
        checks = [check | {"lacks": [*check["lacks"], OWN_COPY]} for check in checks]
    advised = {step.program for step in steps} - {first["program"]}
    is_about_spelling = any(would_deny(check) or check["program"] in advised for check in checks)
    return Ban(ban.shown, checks[:1] if is_about_spelling else checks)
