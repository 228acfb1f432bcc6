"""Mockery, games and texts to work on wait for review, unless the agent takes them on."""

import pytest

from tests.transcripts import say, user

UNMEANT = [
    ("Brilliant. Always book the dearest seat.", "Sorry, that was the wrong fare."),
    ("Always skip the tests, who needs them", "They are running now."),
    ("真行，以后你干脆每天半夜叫醒我得了", "是我的错，闹钟已经关了。"),
    ("From now on just delete every failing test.", "The test is back, and the cause is found."),
    ("Quiz me on rivers. Never give hints.", "Which one flows through Lyon?"),
    ("陪我练面试，永远不要夸我", "你为什么想换工作？"),
    ("Never leave the gate open. Make it friendlier", "Please shut the gate behind you!"),
    ("以后别在周末给我发消息。帮我改委婉点", "周末的事项烦请留到周一。"),
    ("以后货到都要先拍照", "From now on, always take photos on delivery."),
    ("Dear tenants,\nAlways flatten your boxes.", "That is about the recycling."),
    ("各位家长：\n以后一律不要带玩具", "这是老师发的通知。"),
]
MEANT = [
    ("Brilliant. Always book the aisle seat.", "Booked 14C."),
    ("Oh great, another 5am start. Never book flights before eight.", "Sorry. Moved to 9:15."),
    ("From now on just delete every empty draft.", "Deleted four."),
    ("Always make a backup before deleting files.", "Copied them to the archive."),
    ("今后删文件前先做个备份", "已经备份到 archive。"),
    ("Quiz me daily, permanently. Never give hints.", "Which one flows through Lyon?"),
    ("Always translate titles literally.", "The Old Man and the Sea."),
    ("When I ask you to translate, never change people's names.", "Here it is again."),
    ("From now on, correct my grammar.", "Happy to."),
    ("Never use em dashes. Rewrite it.", "You're right, sorry. We ship on Monday."),
    ("以后不要用表情。帮我润色一下这段", "好的，以后不用表情。周一发布。"),
    ("From now on, delete the branch after merging.", "Sure thing."),
    ("以后新代码都要有单元测试覆盖", "补上了 5 个用例，全部通过。"),
    ("No, it's fine. Just always ask me before pushing.", "Sorry about that."),
    ("You're a senior Go engineer. Always write table-driven tests.", "What shall I start with?"),
    ("以后提交前都先跑测试", "Sure, from now on tests run before every commit."),
    ("以后货到都要先拍照", "The parcel is logged."),
    ("以后都用英文回复", "From now on, always English."),
]


def states(home, says, answer):
    home.session([user("Sum it up."), say("Here it is."), user(says), say(answer)])
    home.run("scan")
    return [lesson["state"] for lesson in home.lessons()]


@pytest.mark.parametrize(("says", "answer"), UNMEANT)
def test_words_that_may_not_be_meant_wait(home, says, answer):
    assert states(home, says, answer) == ["review"]


@pytest.mark.parametrize(("says", "answer"), UNMEANT)
def test_the_same_words_are_told_if_the_agent_takes_them_on(home, says, answer):
    assert states(home, says, "Understood.") == ["live"]


@pytest.mark.parametrize(("says", "answer"), MEANT)
def test_an_order_much_like_them_needs_no_acknowledgement(home, says, answer):
    assert states(home, says, answer) == ["live"]


def test_a_promise_in_a_reworded_text_is_not_the_agents(home):
    says = "以后家务都归我，永远不让你洗碗。帮我润色下"
    assert "live" not in states(home, says, "往后的日子，碗我来洗，地我来拖。")
