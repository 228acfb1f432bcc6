"""The owner is spoken to in the language of the setting, or else of the locale. Programs never are."""

import plistlib
import re
import sys
from types import SimpleNamespace

import pytest
from rich.cells import cell_len

from selfevod.app.language import chosen
from selfevod.config import Settings
from tests import catalogue
from tests.transcripts import missing, say, sh, user

CHINESE = re.compile("[\u4e00-\u9fff]")
# What is typed, and so stays: code, commands, flags, paths, and the names of products.
TYPED = re.compile(
    r"`[^`]*`|\b(?:selfevod|openclaw|loginctl)(?: [a-z][\w-]*){0,3}|\S*[/\\]\S*|--?[a-z-]+|\[[a-z|]+\]"
    r"|Claude Code|Copilot CLI"
)
ENGLISH = re.compile(r"\b(?:[A-Z]?[a-z]+ [a-z]{2,}|Usage|Options|Error|Commands)\b")


def assert_is_chinese(text, but=()):
    assert CHINESE.search(text), text
    assert [row for row in text.splitlines() if cell_len(row) > 80 and "/" not in row] == []
    unwrapped = re.sub(r"\n {4,}", " ", text)
    for quoted in but:
        unwrapped = unwrapped.replace(quoted, "·")
    assert ENGLISH.findall(TYPED.sub("·", unwrapped)) == [], text


@pytest.fixture
def speak(monkeypatch):
    def set_locale(**variables):
        for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
            monkeypatch.delenv(name, raising=False)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return set_locale


@pytest.fixture
def history(home):
    """A fix, an order, and a fix that is held."""
    denied = sh("make install", "make: /usr/local/bin/x: Permission denied", 2)
    for _ in range(3):
        home.session([user("生成这个月的报表"), *missing("python", "python3"), say("好了")])
        home.session([user("安装这个工具"), denied, sh("sudo make install"), say("装好了")])
    home.session([user("以后提交信息里一律不要加表情"), say("好的，以后不加。")])


def printed(home, *arguments):
    done = home.spawn(*arguments)
    return (done.stdout + done.stderr).decode()


def test_under_a_chinese_locale_the_everyday_commands_hold_no_english(home, history, speak):
    speak(LANG="zh_CN.UTF-8")
    for arguments in ("--help", "setup --dry-run", "scan", "status", "doctor", "list", "review"):
        assert_is_chinese(printed(home, *arguments.split()))
    shown = home.run("show", home.lesson("python3")["id"])
    assert_is_chinese(
        shown, but=["Run report.py", "command not found", "python3 report", "python report"]
    )
    assert "会使用 sudo" in home.run("list", "--state", "held")


@pytest.mark.parametrize(
    "call", ["lst", "show", "show A3F", "list --state x", "list --al", "logs -n 0", "status x"]
)
def test_a_wrong_call_is_explained_in_chinese(home, speak, call):
    speak(LANG="zh_CN.UTF-8")
    done = home.spawn(*call.split())
    assert (done.returncode, done.stdout) == (2, b"")
    assert_is_chinese(done.stderr.decode())


def test_every_commands_help_is_chinese(home, speak):
    speak(LANG="zh_CN.UTF-8")
    for path in [path for path, _ in catalogue.commands()]:
        text = home.run(*path, "--help")
        assert_is_chinese(text)
        assert max(map(cell_len, text.splitlines())) <= 80
    assert "held（已" in home.run("list", "--help")


def test_programs_and_agents_get_the_same_in_every_locale(home, history, speak):
    def what_is_read():
        home.run("scan")
        held = home.json("list", "--state", "held")[0]["id"]
        calls = (["list"], ["review"], ["show", held], ["status"], ["doctor"])
        return [home.spawn(*call, "--json").stdout for call in calls], home.files()

    home.configure("")
    before = what_is_read()
    speak(LANG="zh_CN.UTF-8")
    assert what_is_read() == before
    assert b"held: uses sudo" in before[0][0]


def test_the_locale_does_not_choose_the_language_of_files(home, speak):
    speak(LANG="zh_CN.UTF-8")
    home.session([user("make the report"), *missing("python", "python3"), say("Done.")])
    assert CHINESE.search(home.run("scan"))
    assert "python3" in home.told()
    assert not CHINESE.search(home.told())


def test_an_approval_given_in_chinese_holds_in_english(home, history, speak):
    speak(LANG="zh_CN.UTF-8")
    home.run("scan")
    held = home.json("list", "--state", "held")[0]["id"]
    home.run("approve", held)
    speak(LANG="en_US.UTF-8")
    assert home.json("show", held)["state"] == "live"


def test_the_setting_comes_before_the_locale_wherever_the_config_is(home, speak):
    speak(LANG="zh_CN.UTF-8")
    home.configure('language = "en"')
    assert not CHINESE.search(home.run("--help") + home.run("list"))
    speak(LANG="en_US.UTF-8")
    (other := home.path / "other.toml").write_text('language = "zh"')
    for call in ("--help", "list --help", "list", "lst"):
        assert_is_chinese(printed(home, "--config", other, *call.split()))


@pytest.mark.parametrize(
    "config",
    ['language = "fr"', "langauge = 1", "holdout = 2", "[skills]\nmax_skills = 'x'", "a ="],
)
def test_a_broken_config_is_explained_in_the_locales_language(home, speak, config):
    speak(LANG="zh_CN.UTF-8")
    home.configure(config)
    assert_is_chinese(home.run("--help"))
    done = home.spawn("list")
    assert done.returncode == 2
    assert "config.toml" in done.stderr.decode()
    assert_is_chinese(done.stderr.decode(), but=["Invalid value (at end of document)"])


def test_the_demo_and_the_report_follow_the_locale(home, history, speak, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(home.path))
    home.run("scan")
    page = home.path / "selfevod-report.html"
    speak(LANG="en_US.UTF-8")
    home.run("report")
    assert "held: uses sudo" in page.read_text("utf-8")
    speak(LANG="zh_CN.UTF-8")
    home.run("report")
    assert "已拦下：会使用 sudo" in page.read_text("utf-8")
    assert "held: uses sudo" not in page.read_text("utf-8")
    assert "这里没有 `python`" in home.run("demo")


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({"LANG": "zh_TW.Big5"}, "zh"),
        ({"LANG": "zh_CN.UTF-8", "LC_MESSAGES": "en_GB"}, "en"),
        ({"LC_MESSAGES": "zh_CN", "LC_ALL": "C"}, None),
        ({"LC_ALL": "en_US", "LANGUAGE": "fr:zh_CN:en"}, "zh"),
        ({"LANGUAGE": "", "LANG": "zh_CN"}, "zh"),
        ({"LANG": "de_DE"}, None),
    ],
)
def test_the_first_variable_that_is_set_names_the_locale(speak, variables, language):
    speak(**variables)
    assert chosen(Settings()) == language


def test_with_no_variable_macos_is_asked(home, speak, monkeypatch):
    speak()
    monkeypatch.setattr(sys, "platform", "darwin")
    assert chosen(Settings()) is None
    file = home.path / "Library/Preferences/.GlobalPreferences.plist"
    file.parent.mkdir(parents=True)
    file.write_bytes(
        plistlib.dumps({"AppleLanguages": ["zh-Hans-CN", "en"]}, fmt=plistlib.FMT_BINARY)
    )
    assert chosen(Settings()) == "zh"


def test_with_no_variable_windows_is_asked(speak, monkeypatch):
    speak()
    kernel = SimpleNamespace(GetUserDefaultUILanguage=lambda: 0x0804)
    monkeypatch.setattr("ctypes.windll", SimpleNamespace(kernel32=kernel), raising=False)
    monkeypatch.setattr(sys, "platform", "win32")
    assert chosen(Settings()) == "zh"
