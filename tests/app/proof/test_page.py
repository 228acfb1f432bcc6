"""The served page in a real browser. Each decision is checked in the files on disk."""

import pytest

from selfevod.ledger.decisions import standing_decisions
from tests.app.proof.histories import MISTAKE, live_through
from tests.conftest import wait_for
from tests.transcripts import missing, say, user

expect = pytest.importorskip(
    "playwright.sync_api", reason="it needs playwright, of the dev extra"
).expect

SCRIPT = "</textarea><script>document.title='ran'</script><img src=x onerror=alert(1)>"
HELD = missing("pip", "sudo pip3", "install rich")
IN_CHINESE = [user("以后所有的周报都用表格排版。"), say("好的，以后周报都用表格排版。")]


def order(words):
    return [user(f"From now on, {words}"), say("Understood.")]


@pytest.fixture
def page(browser, server):
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        page, complaints = context.new_page(), []
        page.on("pageerror", complaints.append)
        page.on("console", lambda m: "Security Policy" in m.text and complaints.append(m.text))
        yield page
        assert complaints == []


def card_of(page, home, containing):
    return page.locator(f"#{home.lesson(containing)['id']}")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def decide(card, button, shown):
    press(card, button)
    expect(card.locator(".decided")).to_contain_text(shown)


def test_search_keep_drop_reword_move_enforce_and_undo(home, server, page):
    live_through(home, MISTAKE, HELD, IN_CHINESE, order(f"always write {SCRIPT} first."))
    page.goto(f"{server.url}&language=en")
    python, held, tables, script = (
        card_of(page, home, words) for words in ("python3", "sudo", "周报", "onerror")
    )
    shown, dialog = page.locator(".lesson:visible"), page.get_by_role("dialog")
    expect(shown.first).to_contain_text("sudo pip3")
    expect(script.locator(".told")).to_contain_text(SCRIPT)
    script.locator("summary").click()
    expect(script.locator(".excerpt")).to_contain_text(f"YouFrom now on, always write {SCRIPT}")

    # The last is not in the lesson as it is typed: the server finds it, as `list` would.
    for words, card in (("PYTHON3", python), ("表格", tables), ("周报排版", tables)):
        page.get_by_role("searchbox").fill(words)
        expect(card).to_be_visible()
        expect(shown).to_have_count(1)
        expect(page.locator("#cost")).to_be_hidden()
    page.get_by_role("searchbox").fill("")
    expect(shown).to_have_count(4)

    assert "sudo pip3" not in home.told()
    decide(held, "Keep", "Approved")
    assert "sudo pip3" in home.told()

    assert "周报" in home.told()
    decide(tables, "Drop", "Dropped")
    assert "周报" not in home.told()

    press(python, "Reword")
    expect(dialog.get_by_role("textbox")).to_have_value(home.lesson("python3")["told"])
    dialog.get_by_role("textbox").fill(f"Run scripts with `uv run`. {SCRIPT}")
    press(dialog, "Save")
    expect(python.locator(".told")).to_have_text(f"Run scripts with uv run. {SCRIPT}")
    assert "`uv run`" in home.told()
    assert "python3" not in home.told()

    travellers = home.state / "travelling.json"
    assert "uv run" in travellers.read_text("utf-8")
    press(python, "Move")
    dialog.get_by_label("This project").check()
    press(dialog, "Save")
    expect(python.locator(".decided")).to_contain_text("Moved")
    assert "uv run" not in travellers.read_text("utf-8")

    decide(python, "Enforce", "Enforced")
    expect(page.get_by_role("alert")).to_contain_text("until its host is connected")
    assert home.lesson("command-not-found.python")["enforced"]

    press(tables, "Undo")  # which is not the latest decision
    expect(tables).to_have_attribute("data-state", "live")
    assert "周报" in home.told()
    standing = [decision.action for decision in standing_decisions(home.state)]
    assert standing == ["approve", "reword", "move", "enforce"]

    assert (page.title(), page.locator("img, script").count()) == ("selfevod report", 1)
    assert page.goto(server.url.partition("?")[0]).status == 403


def test_by_keyboard_in_chinese_at_a_phones_width(home, server, page):
    live_through(home, HELD, MISTAKE, MISTAKE, IN_CHINESE, order(f"always say {'w' * 90} first."))
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{server.url}&language=en")
    page.get_by_role("link", name="中文").click()
    expect(page.locator(".waiting")).to_have_text("4 条等你过目")
    python = card_of(page, home, "python3")

    for key in ("ArrowDown", "d", "d", "u"):  # with no pause for the server
        page.keyboard.press(key)
    expect(page.locator("#status")).to_contain_text("已撤销")
    expect(page.locator(".waiting")).to_have_text("3 条等你过目")
    expect(python).to_be_focused()
    assert "python3" in home.told()

    page.keyboard.press("r")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("keep: 改用 uv。")
    page.keyboard.press("Control+Enter")
    expect(python.locator(".told")).to_have_text("keep: 改用 uv。")
    expect(python).to_be_focused()
    for key in ("m", "ArrowUp", "Escape"):
        page.keyboard.press(key)
    expect(python).to_be_focused()
    page.keyboard.press("k")  # it was broken since it was learned, and is left as advice

    press(page.locator("#group-new"), "保留其余全部")
    expect(page.locator(".waiting")).to_have_text("没有等你过目的经验")
    standing = [decision.action for decision in standing_decisions(home.state)]
    assert standing == ["reject", "reword", "enforce --off", "keep", "keep"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    live_through(home, missing("rg", "grep", "total notes.txt"))
    page.evaluate("window.dispatchEvent(new Event('focus'))")
    expect(card_of(page, home, "grep")).to_be_visible()

    server.kill()
    wait_for(lambda: server.poll() is not None)
    press(python, "丢弃")
    expect(page.get_by_role("alert")).to_contain_text("服务已停止")
