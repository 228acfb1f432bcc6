"""The same words come to the same, however they are typed, and are told as they were typed."""

import re

import opencc
import pytest

from tests.detectors.test_orders import ORDERS, outcome
from tests.transcripts import say, tool, user

traditional = opencc.OpenCC("s2tw").convert
WAYS = {
    "traditional": traditional,
    "narrow commas": lambda text: re.sub("(?<=[一-鿿])，", ",", text),
    "hard spaces": lambda text: text.replace(" ", "\xa0"),
    "double spaces": lambda text: text.replace(" ", "  "),
    "shorthand": lambda text: re.sub(r"(?<= )you(?= [a-z])", "u", text).replace("please", "pls"),
}
RETYPED = [
    pytest.param(retyped, sample, id=f"{name}: {sample['says'][:30]}")
    for name, retyped in WAYS.items()
    for sample in [sample for sample in ORDERS if retyped(sample["says"]) != sample["says"]][::4]
]


@pytest.mark.parametrize(("retyped", "sample"), RETYPED)
def test_a_sample_that_is_typed_another_way(home, retyped, sample):
    answer = retyped(sample.get("answer", "Here you are."))
    found = outcome(home, [user(retyped(sample["says"])), say(answer)])
    if "told" in sample:
        assert found == [("live", " ".join(retyped(sample["told"]).split()))]
    else:
        assert [state for state, _ in found] == ["review"] * ("waits" in sample)


def test_two_characters_with_one_simplified_form_stay_apart(home):
    order = "以後發理髮店的預約都先問我"
    assert outcome(home, [user(order), say("好的。")]) == [("live", order)]


def test_an_order_is_withdrawn_in_the_other_script(home):
    order = "以后回复都带表情包"
    later = [user("表情包那條規則作廢"), say("OK.")]
    assert ("retired", order) in outcome(home, [user(order), say("OK.")], later)


def test_traditional_words_that_the_agent_only_sent_are_no_order(home):
    notice = "以後腳踏車一律不准停在樓道裡"
    sent = tool("message", {"action": "send", "text": notice})
    outcome(home, [user(notice), sent, say("好了。")])
    assert not home.told()


def test_a_cue_file_may_be_in_traditional_chinese(home):
    (home.path / "yue.toml").write_text("[standing-order]\npatterns = ['從今日開始']\n", "utf-8")
    home.configure('cue_files = ["~/yue.toml"]')
    order = "從今日開始發票不要寄紙本"
    assert outcome(home, [user(order), say("好。")]) == [("live", order)]


def test_an_answer_that_opens_with_an_emoji_is_read_from_its_first_word(home):
    order = "每次报销单都用蓝色模板"
    assert outcome(home, [user(order), say("✅ 好的，以后都用蓝色模板。")]) == [("live", order)]


@pytest.mark.parametrize(
    "order",
    [
        "以后配置都放到 config.生产.yaml 里",
        "以后日期都写成 年.月.日",
        "以后报告都存到 D:报告 目录",
        "以后导出都用 id,姓名,电话 三列",
        "以後都寫 臺灣 ，不要寫 台灣",
    ],
)
def test_an_order_is_told_whole_and_letter_for_letter(home, order):
    assert outcome(home, [user(f"好的，{order}"), say("好的。")]) == [("live", order)]


@pytest.mark.parametrize(
    "message",
    [
        "装插件以后别的功能都坏了",
        "文件解压以后全部放到 tmp 目录",
        "Fwd:以后报销都用新模板，不要用旧的",
        "我媽總是說，以後不要學你爸",
    ],
)
def test_what_only_looks_like_an_order(home, message):
    outcome(home, [user(message), say("我看看。")])
    assert not home.told()


def test_a_narrow_stop_ends_the_sentence_before_an_order(home):
    found = outcome(home, [user("字太多.以后每页都只放三个要点"), say("改好了。")])
    assert found == [("live", "以后每页都只放三个要点")]
