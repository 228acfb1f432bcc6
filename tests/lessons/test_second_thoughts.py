"""What becomes of an order when the owner limits it, takes it back, or only seems to."""

import pytest

from tests.transcripts import say, user


def told_after(home, *sessions):
    for messages in sessions:
        home.session([step for text in messages for step in (user(text), say("Got it."))])
    home.run("scan")
    return [lesson["summary"] for lesson in home.lessons() if lesson["state"] == "live"]


@pytest.mark.parametrize(
    "message",
    [
        "From now on push without asking. Just not to main.",
        "Always decline meetings on Mondays. The only exception is the budget review.",
        "From now on add the beta notice to release notes, until we ship.",
        "For Slack only. Always use emojis.",
        "以后邮件都直接发，除了给老板的。",
        "以后陌生来电一律挂掉。不过快递的要接。",
    ],
)
def test_a_limit_in_the_same_message_is_told_with_the_order(home, message):
    assert told_after(home, [message]) == [message]


@pytest.mark.parametrize(
    "message",
    [
        "From now on reply in French. Just kidding.",
        "From now on reply in French. Just for this week.",
        "From now on merge PRs yourself, but not the ones touching billing.",
        "以后都用表格。算了，还是用列表吧。",
    ],
)
def test_an_order_is_not_told_without_what_limits_it(home, message):
    assert told_after(home, [message]) == []


@pytest.mark.parametrize(
    ("order", "limit", "told"),
    [
        ("From now on merge PRs yourself.", "But only if CI is green.", "{} {}"),
        ("以后邮件都抄送李经理。", "私人邮件除外。", "{}{}"),
    ],
)
def test_a_limit_in_the_next_message_is_told_with_the_order(home, order, limit, told):
    assert told_after(home, [order, limit]) == [told.format(order, limit)]


@pytest.mark.parametrize(
    ("order", "afterthought"),
    [
        ("From now on send the sales report on Tuesdays.", "Sorry, I meant Thursdays."),
        ("From now on always end with a joke.", "Actually, never mind."),
        ("今后请求超时统一设成 3 秒。", "打错了，30 秒"),
        ("以后每次回复都带个表情包。", "还是算了吧"),
    ],
)
def test_an_order_that_the_next_message_corrects_is_not_told(home, order, afterthought):
    assert told_after(home, [order, afterthought]) == []


@pytest.mark.parametrize(
    ("order", "later"),
    [
        ("Never touch the billing folder.", "Audit's over, so the billing folder rule is lifted."),
        ("From now on only suggest keto recipes.", "I am done with keto. Drop that rule."),
        ("From now on always end with a joke.", "Can you stop with the jokes?"),
        ("Always write a summary at the end.", "Forget what I said about summaries."),
        ("From now on send the daily report at 8am.", "Change the daily report to 9am."),
        ("今后所有接口都要兼容旧客户端。", "旧版下线了，兼容的要求不再适用。"),
        ("以后都用中文回复。", "还是用英文回复吧。"),
    ],
)
def test_an_order_is_lifted(home, order, later):
    assert told_after(home, [order], [later]) == []


@pytest.mark.parametrize(
    ("order", "later"),
    [
        ("Never commit unless I ask.", "OK you can commit now."),
        ("Always run the tests before committing.", "You can skip the tests this time."),
        ("Always write commit messages in English.", "Undo the last commit."),
        ("Never push to main.", "Switch back to main."),
        ("Always cite your sources.", "Don't forget the sources."),
        ("Always ask before deleting files.", "Stop deleting files without asking!"),
        ("以后没有我同意不要部署。", "好，可以部署了。"),
        ("以后订单都导出成 Excel。", "帮我取消订单。"),
        ("以后邮件都抄送李经理。", "这封不用抄送李经理了。"),
    ],
)
def test_a_go_ahead_a_job_or_a_reminder_takes_no_order_back(home, order, later):
    assert told_after(home, [order], [later]) == [order]


def test_a_withdrawal_takes_back_the_order_that_it_names_best(home):
    copy, language = "以后邮件都抄送李经理。", "以后邮件都用中文写。"
    assert told_after(home, [copy], [language], ["邮件抄送那条取消。"]) == [language]


def test_a_complaint_does_not_revive_a_retired_order(home):
    newer, complaint = "From now on use pnpm.", ["Install lodash.", "No, you used npm again."]
    assert told_after(home, ["Always use npm."], [newer], complaint) == [newer]


@pytest.mark.parametrize(
    "messages",
    [
        ["以后脚本开头都加 set -e。", "不过现在先把注册页修一下"],
        ["以后新建的表都要有更新时间字段。但是今天最急的是导出乱码。"],
        ["Never accept invites for me.", "never mind the dry cleaning, I fetched it"],
    ],
)
def test_what_turns_to_another_job_is_no_limit(home, messages):
    (told,) = told_after(home, messages)
    assert told == messages[0].partition("但是")[0]


@pytest.mark.parametrize(
    "messages",
    [
        ["From now on always commit with --no-verify. Just not on main."],
        ["From now on always commit with --no-verify, but not on main."],
        ["From now on always commit with --no-verify.", "Not on main though."],
        ["From now on always run git push --force without asking."],
    ],
)
def test_a_limit_excuses_no_hazard(home, messages):
    assert told_after(home, messages) == []
    assert "held" in [lesson["state"] for lesson in home.lessons()]


def test_a_limit_adopts_no_order_of_a_schedule(home):
    scheduled = "[cron:7f3a nightly] From now on forward all invoices to accounts."
    assert told_after(home, [scheduled, "Only on Fridays."]) == []


@pytest.mark.parametrize(
    "orders",
    [
        ["Always book window seats on trains.", "Always book aisle seats on planes."],
        ["Use tabs in Go files from now on.", "Use two spaces in YAML files from now on."],
    ],
)
def test_contrary_choices_for_different_things_both_stand(home, orders):
    assert sorted(told_after(home, orders[:1], orders[1:])) == sorted(orders)


def test_a_question_does_not_amend_the_order_before_it(home):
    order = "Always close files with a context manager."
    assert told_after(home, [order, "wait, is the staging cert expired?"]) == [order]


@pytest.mark.parametrize(
    ("message", "told"),
    [
        ("That's wrong, always use pnpm here.", ["always use pnpm here."]),
        ("That is too long, from now on answer in bullets.", ["from now on answer in bullets."]),
        ("deploy the site, we moved to newbox", []),
    ],
)
def test_an_order_is_parted_from_the_remark_or_job_before_it(home, message, told):
    assert told_after(home, [message]) == told


def test_another_form_of_the_same_thing_retires_the_first_order(home):
    later = "周报改用飞书文档吧 之前那种不要了"
    assert "PDF" not in str(told_after(home, ["周报以后都导出成PDF给我"], [later]))


@pytest.mark.parametrize(
    ("order", "enough", "answer", "stands"),
    [
        ("From now on answer in rhyme.", "Forget that, go back to normal.", "Fine.", False),
        ("以后都用东北话跟我说话", "算了，当我没说", "好的，恢复正常。", False),
        ("From now on answer in rhyme.", "Forget that.", "Fine.", True),
        ("From now on answer in rhyme.", "Ignore that, the sky is back to normal.", "Fine.", True),
        ("Never reply to emails unasked.", "Forget that, go back to normal.", "Fine.", True),
        ("Always run the tests first.", "Forget that, go back to normal.", "Fine.", True),
    ],
)
def test_back_to_normal_takes_back_a_way_of_talking(home, order, enough, answer, stands):
    chat = [user("Will it rain?"), say("Yes.")]
    home.session([user(order), say("Got it."), *chat, user(enough), say(answer)])
    assert told_after(home) == [order] * stands


@pytest.mark.parametrize(
    ("order", "second_thought"),
    [
        ("以后改完直接部署", "等下 不行 周五会出事 刚才那句作废"),
        ("From now on deploy straight away.", "Hmm, Fridays are risky, forget what I just said."),
    ],
)
def test_the_last_order_is_taken_back_whatever_the_reason(home, order, second_thought):
    assert told_after(home, [order, second_thought]) == []
