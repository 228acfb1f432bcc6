import pytest

from selfevod.detectors.correction import key_of
from selfevod.detectors.cue_tables import Cues
from selfevod.text.negation import forbids, negates, wanted_and_unwanted

ORDERS = [
    "Never deploy on Fridays",
    "don’t use tabs",
    "Dont use tabs",
    "Avoid tables",
    "不要用表格",
    "别用表格",
    "这个别删",
    "严禁强推",
    "请勿覆盖",
]
STATEMENTS = ["It isn't installed", "no key is set", "it cannot start", "没有密钥", "无法启动"]
NEITHER = [
    "Note the nodes",
    "Always use tabs",
    "发给别人之前先问我",
    "特别长的回复用表格",
    "说明两者的区别",
    "分别用两个脚本处理",
    "个别文件用 GBK",
]


@pytest.mark.parametrize("text", ORDERS)
def test_an_order_not_to_forbids_and_negates(text):
    assert (forbids(text), negates(text)) == (True, True)
    assert wanted_and_unwanted(text)[1]


@pytest.mark.parametrize("text", [*STATEMENTS, "Don't forget to run it", "别忘了备份"])
def test_a_statement_or_a_reminder_only_negates(text):
    assert (forbids(text), negates(text)) == (False, True)


@pytest.mark.parametrize("text", NEITHER)
def test_a_negation_inside_another_word_is_none(text):
    assert (forbids(text), negates(text)) == (False, False)
    assert wanted_and_unwanted(text) == (text, "")
    assert not Cues().find("forbids", text)


@pytest.mark.parametrize(
    ("clause", "parts"),
    [
        ("use pnpm instead of npm", ("use pnpm ", " npm")),
        ("move to pnpm from npm", ("move to pnpm ", " npm")),
        ("from now on use pnpm", ("from now on use pnpm", "")),
        ("用列表而不是表格", ("用列表", "表格")),
        ("给别人的邮件别用表情", ("给别人的邮件", "用表情")),
    ],
)
def test_a_clause_is_cut_where_it_turns_something_down(clause, parts):
    assert wanted_and_unwanted(clause) == parts


@pytest.mark.parametrize(
    ("sentence", "key"),
    [
        ("Always quote strings in meetings notes.", "said.quot-string-meeting-not.b6f2"),
        ("Never quote strings in meetings notes.", "said.quot-string-meeting-not.85f2"),
        ("Don’t use tabs.", "said.tab.a913"),
        ("Take dates from the calendar.", "said.tak-dat-calendar.2e09"),
        ("特别长的回复用表格", "said.特-长-回复-表格.c5fd"),
        ("别用表格", "said.表格.817a"),
    ],
)
def test_the_keys_that_owners_have_stored_stay(sentence, key):
    assert key_of(sentence) == key
