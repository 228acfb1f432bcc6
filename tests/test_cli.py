import os
import re
import shlex
from pathlib import Path

import click
import pytest
from rich.cells import cell_len

from selfevod.cli.app import selfevod
from tests.conftest import posix_only
from tests.transcripts import say, user

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README*.md"), *sorted(ROOT.glob("docs/*.md"))]


def children(command):
    context = click.Context(command)
    names = command.list_commands(context) if isinstance(command, click.Group) else []
    return {name: command.get_command(context, name) for name in names}


def every_command(command=selfevod, path=()):
    yield path
    for name, child in children(command).items():
        yield from every_command(child, (*path, name))


def test_the_command_reference_is_the_help(home):
    """To accept a change, run with SELFEVOD_UPDATE_SNAPSHOTS=1 and read the diff."""
    text = "# Commands\n\nGenerated from `--help` by `tests/test_cli.py`.\n"
    for path in every_command():
        text += f"\n## {' '.join(path) or 'selfevod'}\n\n```text\n{home.run(*path, '--help')}```\n"
    page = ROOT / "docs/commands.md"
    if os.environ.get("SELFEVOD_UPDATE_SNAPSHOTS"):
        page.write_text(text, "utf-8")
    assert page.read_text("utf-8") == text
    assert [line for line in text.splitlines() if cell_len(line) > 80] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_show_only_commands_and_flags_that_exist(page):
    shown = re.findall(
        r"(?m)(?:^|`)selfevod ((?:[a-z]+ ?)[^`#|<>'\"\n]*)(?:`|  +#|$)", page.read_text("utf-8")
    )
    for line in shown:
        words, command = shlex.split(line), selfevod
        if words[0] not in children(selfevod):
            assert f"`selfevod {line}`" not in page.read_text("utf-8")
            continue  # a sentence that begins with the name
        while words and words[0] in children(command):
            command = children(command)[words.pop(0)]
        flags = {flag for parameter in command.params for flag in parameter.opts} | {"--help"}
        assert {word for word in words if word.startswith("--")} <= flags, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_in(target), f"{path}#{anchor}"


def anchors_in(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text("utf-8"))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_name_only_modules_that_exist(page):
    named = re.findall(r"`((?:[a-z_]+/)+[a-z_]+\.py)`", page.read_text("utf-8"))
    places = (ROOT, ROOT / "src/selfevod")
    assert [name for name in named if not any((at / name).exists() for at in places)] == []


def test_help_describes_the_everyday_commands_and_names_the_rest(home):
    everyday, _, rest = home.run("--help").partition("More, which --help-all describes:")
    described = re.findall(r"(?m)^  ([a-z]+)  ", everyday)
    assert described[0] == "setup"
    assert 8 <= len(described) <= 12
    assert sorted([*described, *rest.replace(",", "").split()]) == sorted(children(selfevod))
    assert re.findall(r"(?m)^  ([a-z]+)  ", home.run("--help-all")) == list(children(selfevod))


@posix_only
def test_the_shell_completes_commands(home):
    asked = {"_SELFEVOD_COMPLETE": "bash_complete", "COMP_WORDS": "selfevod rep", "COMP_CWORD": "1"}
    offered = home.spawn(env=os.environ | asked).stdout.split()
    assert sorted(offered) == [b"plain,replay", b"plain,report"]


def test_chinese_output_fits_80_columns_and_is_plain_in_a_pipe(home):
    rule = "以后每一份周报都要先写结论再写过程，数字一律保留两位小数，表格放在最后面，并且附上数据的来源和统计口径"
    home.session([user(rule), say("好的。")])
    home.run("scan")
    listed = home.spawn("list").stdout.decode()
    assert rule in "".join(listed.split())
    assert "\x1b" not in listed
    assert max(cell_len(line) for line in listed.splitlines() if str(home.path) not in line) <= 80


def test_with_no_host_a_scan_says_where_it_looked_and_what_to_try(home):
    said = home.run("scan")
    assert str(home.path / ".openclaw") in said
    assert "selfevod demo" in said


def test_a_wrong_call_exits_2_with_a_message_and_no_traceback(home):
    done = home.spawn("show", "LSN-20260101-AAA")
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"LSN-20260101-AAA" in done.stderr
    assert b"Traceback" not in done.stderr
