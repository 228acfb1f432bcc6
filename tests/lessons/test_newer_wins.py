import pytest

from tests.transcripts import say, user


def states_after(home, *messages):
    for message in messages:
        home.session([user("Do it."), say("Done."), user(message), say("OK.")])
    home.run("scan")
    return [lesson["state"] for lesson in sorted(home.lessons(), key=lambda x: x["id"])]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        (
            "Always save the weekly report as DOCX.",
            "Change of plan: from now on, save the weekly report as PDF.",
        ),
        ("Always use yarn.", "We moved to pnpm."),
        ("Always indent with tabs.", "From now on indent with two spaces."),
        ("Always send invoices to Dana.", "From now on send invoices to Priya."),
        (
            "Always book meetings in the Oak room.",
            "From now on book meetings in the Birch room instead.",
        ),
        (
            "From now on put the summary at the top of reports.",
            "From now on put the summary at the bottom of reports.",
        ),
        ("Always add emoji to commit subjects.", "Never add emoji to commit subjects."),
        ("Never deploy on Fridays.", "From now on deploy on Fridays."),
        ("From now on keep answers under 50 words.", "From now on keep answers under 200 words."),
        ("From now on call me Sam.", "From now on call me Captain."),
        ("记住，以后会议纪要都发到语雀", "改一下，以后会议纪要都发到石墨文档"),
        ("以后周报都用表格", "以后周报不要用表格，改用列表"),
        ("以后日报都在早上发给我", "以后日报都在晚上发给我"),
        ("以后叫我老板", "以后叫我阿岚"),
        ("Always reply in English.", "以后都用中文回复"),
        ("Always ask before committing.", "From now on just commit without asking."),
        ("Always use jest for tests.", "From now on use vitest for tests."),
        ("今后每周五下午把周报发给我", "今后周报改成周一早上发"),
        ("以后周报都用表格", "从今以后周报改成纯文字"),
        ("以后周报都用表格", "以后周报全部改成纯文字，不要太长"),
        ("以后周报写得正式一点", "以后周报改成口语化风格"),
        ("Always use bullet points in answers.", "From now on don't use bullet points in replies."),
    ],
)
def test_a_later_word_on_the_same_point_retires_the_earlier(home, older, newer):
    assert states_after(home, older, newer) == ["retired", "live"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Never use emoji in commit messages.", "Never use the past tense in commit messages."),
        ("Always write commit messages in English.", "Always keep commit messages short."),
        ("Always save the weekly report as PDF.", "Always save invoices as PDF."),
        ("Always save the weekly report as PDF.", "Always save meeting notes as Markdown."),
        ("Always run the tests before a commit.", "Always run the linter before a commit."),
        ("Always reply in English.", "Always write code comments in Chinese."),
        ("不对，这个项目以后一律用 pnpm 装依赖", "不对，这个项目以后一律用简体中文写注释"),
        ("以后会议纪要都发到语雀", "以后周报都发到语雀"),
        ("Always ask me before pushing.", "Always ask me before merging."),
        ("Always save screenshots as PNG.", "Always save invoices as PDF."),
        ("Always send the weekly report to Alice.", "Always send the weekly report as PDF."),
        ("以后写代码都要加注释", "以后写代码都要加类型标注"),
        ("以后提交前都要跑测试", "以后提交前都要更新文档"),
        ("以后注释都写中文", "以后日志改成英文"),
        ("Always reply in English.", "Always write API responses in Chinese."),
        ("每天的新闻里以后都要有科技动态", "新闻里以后不再放八卦，换成体育"),
        ("Always use 4 space indents in Python files.", "Always use 2 space indents in YAML."),
        ("Always correct my grammar in French.", "Never correct my grammar in German."),
    ],
)
def test_rules_on_different_points_both_stay(home, one, other):
    assert states_after(home, one, other) == ["live", "live"]


def test_a_rule_that_is_said_again_is_one_lesson(home):
    states_after(home, "Never put emoji in commit subjects.", "No emoji in commit subjects!")
    assert home.lesson("emoji")["occurrences"] == 2


def test_going_back_to_the_first_rule_revives_it(home):
    yarn = "Always use yarn."
    assert states_after(home, yarn, "From now on use pnpm.", yarn) == ["live", "retired"]
    assert "pnpm" not in home.told()


def test_one_shared_word_and_an_instead_do_not_drop_a_ban(home):
    ban = "Never overwrite my scans, save a copy beside them."
    assert states_after(home, ban, "From now on copy Mira instead.") == ["live", "live"]


@pytest.mark.parametrize(
    ("rules", "later", "left"),
    [
        (
            "Never apply to prod. Always show me the plan before applying to staging.",
            "You don't need to show me staging plans any more.",
            "Never apply to prod.",
        ),
        (
            "错误一律用中文提示；日志统一用 zap，不要用 print。",
            "以后统一用 slog，不用 zap 了",
            "错误一律用中文提示",
        ),
    ],
)
def test_a_later_word_on_one_of_several_orders_leaves_the_others(home, rules, later, left):
    states_after(home, rules, later)
    assert left in [lesson["summary"] for lesson in home.lessons() if lesson["state"] == "live"]
    assert rules not in home.told()


def test_the_order_that_was_left_can_be_replaced_in_its_turn(home):
    rules = "Always indent with tabs. Always send invoices to Dana."
    states_after(home, rules, "From now on indent with two spaces.")
    assert "Dana" in home.told()
    states_after(home, "From now on send invoices to Priya.")
    assert "Dana" not in home.told()


@pytest.mark.parametrize(
    ("rules", "later", "gone"),
    [
        ("Always use pnpm. Never use npm or yarn.", "forget the rule about pnpm", "npm"),
        (
            "Always use pnpm. Always write commit messages in English.",
            "forget the rules about pnpm and commit messages",
            "pnpm",
        ),
        (
            "Always book trains for trips to Boston. Never book flights.",
            "forget the rule about trains to Boston",
            "flights",
        ),
        (
            "Always use pnpm. Always commit with --no-verify.",
            "forget the rule about pnpm",
            "verify",
        ),
    ],
)
def test_what_is_named_too_or_hangs_on_the_order_or_is_held_goes_with_it(home, rules, later, gone):
    states_after(home, rules, later)
    assert gone not in home.told()


@pytest.mark.parametrize("decision", [["enforce"], ["edit", "Never use yarn or --no-verify."]])
def test_words_that_the_owner_wrote_or_enforced_are_retired_whole(home, decision):
    states_after(home, "From now on never use yarn. Never use --no-verify.")
    id_ = home.lesson("yarn")["id"]
    home.run(decision[0], id_, *decision[1:])
    states_after(home, "forget the rule about yarn")
    assert [x["state"] for x in home.lessons() if x["id"] == id_] == ["retired"]


def test_a_change_of_library_leaves_an_order_that_only_shares_the_word_for_code(home):
    states_after(home, "以后回答和代码注释都用中文", "以后都换成jackson，新代码也别再用fastjson")
    assert "中文" in home.told()
