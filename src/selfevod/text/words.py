"""Splits English and Chinese into comparable terms, and measures text."""

from itertools import groupby

from selfevod.text.lazy import Pattern
from selfevod.text.memo import once_for_short_texts

# No pattern names the wide characters: their range takes `re` milliseconds to compile.
_RUN = Pattern(r"(?u:[^\W_]+)", flags=0)
_KANA = Pattern("[\u3040-\u30ff]", flags=0)
_RUN_OF_SPACES = Pattern(r" (?<=\S ) +", flags=0)
_STOP = frozenset(
    "a an the is are was were be been am to of in on at for from by with as and or but if then so "
    "it its this that these those i me my we our us you your he she they them do does did can could "
    "would should will shall may please just also all any some there here what which how when "
    "always never ever every each time now forward going remember actually no not don dont t s "
    "use using used want need like make sure have has had up out about into than instead wrong "
    "again rather only still ok okay let lets get give".split()
)
_TO_SPACES = "".join(c if c.isalnum() else " " for c in map(chr, range(128)))
_CHINESE_FRAME = (
    "从现在开始 从今以后 从今天起 不要再 这个项目 以后 今后 往后 下次 每次 一律 永远 记住 记得 不对 不是 "
    "不要 不用 不许 不准 改一下 帮我 给我 一下 一个 这个 那个 可以 能不能 麻烦 必须 务必 统一 "
    "都 的 了 吧 吗 呢 啊 把 请 别 用 要 我 你 是 在 和 就 也"
).split()

# In these, a character of the frame is half of a noun.
_WHOLE_WORDS = "纪要 摘要 费用 用户 用量 用例 申请 邀请 请假 请求 识别 类别 级别 在线".split()


def is_wide(character: str) -> bool:
    """Chinese or Japanese script, where words have no spaces between them."""
    return "\u3040" <= character <= "\u9fff"


def units(text: str) -> list[str]:
    """The content of a sentence in order: stemmed words, and runs of Chinese characters."""
    text = text.lower()
    if text.isascii():
        return [_stem(word) for word in text.translate(_TO_SPACES).split() if word not in _STOP]
    whole = [(word, chr(0xF0000 + at)) for at, word in enumerate(_WHOLE_WORDS) if word in text]
    for word, mark in whole:
        text = text.replace(word, mark)
    for frame in _CHINESE_FRAME:
        text = text.replace(frame, " ")
    for word, mark in whole:
        text = text.replace(mark, word)
    runs = (part for run in _RUN.regex.findall(text) for part in _by_script(run))
    return [_stem(run) for run in runs if run not in _STOP]


def _by_script(run: str) -> list[str]:
    if run.isascii() or (is_wide(min(run)) and is_wide(max(run))):
        return [run]
    return ["".join(part) for _, part in groupby(run, is_wide)]


def terms(text: str) -> set[str]:
    """Words, and pairs of characters for Chinese."""
    found: set[str] = set()
    for unit in units(text):
        if is_wide(unit[0]):
            found.update(unit[at : at + 2] for at in range(len(unit) - 1))
        elif len(unit) > 1:
            found.add(unit)
    return found


def keywords(text: str, limit: int = 16) -> list[str]:
    """The first few plain words, and pairs of Chinese characters. No name, number or path."""
    found: list[str] = []
    words = text[:400].split()
    for before, word in zip([".", *words], words, strict=False):
        bare = word.strip(".,:;!?*_()\"'")
        if not word.isascii():
            runs = (unit for unit in units(word) if is_wide(unit[0]))
            found += [run[i : i + 2] for run in runs for i in range(len(run) - 1)]
        elif (
            bare.isalpha()
            and (bare.islower() or not before[-1].isalnum())
            and len(bare) > 2
            and bare.lower() not in _STOP
        ):
            found.append(bare.lower())
    return list(dict.fromkeys(found))[:limit]


def overlap(one: set[str], other: set[str]) -> float:
    """The shared part of the larger set."""
    return len(one & other) / max(len(one), len(other), 1)


def is_japanese(text: str) -> bool:
    return bool(_KANA.regex.search(text))


def is_chinese(text: str) -> bool:
    if text.isascii() or is_japanese(text):
        return False
    han = _wide_count(text)
    return han >= 2 and han * 2 >= len(text.split())


def token_count(text: str) -> int:
    """About what a model's tokenizer makes of the text."""
    wide = 0 if text.isascii() else _wide_count(text)
    return wide + (len(text) - wide + 3) // 4


def _wide_count(text: str) -> int:
    return len([c for c in text if "\u3040" <= c <= "\u9fff"])


def evenly_spaced(text: str) -> str:
    """With one plain space between words. Indentation shows a paste, and stays."""
    for space in "" if text.isascii() else "\xa0\u202f\u3000":
        text = text.replace(space, " ")
    return _RUN_OF_SPACES.regex.sub(" ", text) if "  " in text else text


def one_line(text: str, limit: int = 300) -> str:
    printable = text[: limit * 4]
    if not printable.isprintable():
        printable = "".join(c if c.isprintable() else " " for c in printable)
    flat = " ".join(printable.split())
    return flat if len(flat) <= limit else flat[: limit - 1].rstrip() + "…"


@once_for_short_texts
def _stem(word: str) -> str:
    """Not Snowball: that changes over half of the stored keys, and finds no better lessons."""
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            return word[: -len(ending)]
    return word
