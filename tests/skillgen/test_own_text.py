"""selfevod knows its own text again, or says why it does not."""

import json
import re
import shutil
import subprocess

import pytest

from selfevod import files
from tests.safety.histories import order, repository
from tests.transcripts import missing

PNPM = "From now on, always use pnpm instead of npm."
NPM = "From now on, use npm instead of pnpm."
DATES = "From now on, always write dates in ISO format."


def learn(home, *orders):
    for words in orders:
        home.session(order(words))
    home.run("scan")
    return home.workspace / "AGENTS.md"


def put_back(home, earlier):
    """As a checkout does."""
    for path in home.files():
        (home.workspace / path).unlink()
    for path, data in earlier.items():
        (home.workspace / path).parent.mkdir(parents=True, exist_ok=True)
        (home.workspace / path).write_bytes(data)


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_a_skill_that_was_only_saved_in_another_encoding_is_still_kept_up(home, encoding):
    home.session(order("以后周报都用表格写，不要用长段落。"))
    home.run("scan")
    (skill,) = home.skills()
    skill.write_bytes(skill.read_text("utf-8").encode(encoding))
    home.run("reject", home.lesson("周报")["id"])
    assert home.skills() == []


def test_a_damaged_record_of_what_was_written_is_reported(home):
    home.session(missing("python", "python3"))
    home.run("scan")
    (record,) = home.state.glob("written/*.json")
    record.write_bytes(record.read_bytes()[:100])
    assert record.name in home.spawn("doctor", "--json").stdout.decode()
    assert f"{record} is damaged" in home.spawn("scan").stderr.decode()


def test_what_a_formatter_has_laid_out_anew_is_still_kept_up(home):
    learn(home, PNPM, "From now on, never edit __init__.py by hand.")
    for path in home.workspace.rglob("*.md"):
        text = re.sub(r"(?m)^(#+ .*\n)", r"\1\n", path.read_text("utf-8"))
        text = re.sub(r'(?m)^( *\w+: )"(.*)"$', r"\1'\2'", text)
        path.write_text(text.replace("__init__", "**init**").replace("use pnpm", "use\n  pnpm"))
    formatted = home.files()
    home.run("scan")
    assert home.files() == formatted
    learn(home, NPM)
    assert "always use" not in home.told()
    assert len(home.skills()) == 1
    assert "use npm" in (home.workspace / "memory/selfevod.md").read_text("utf-8")


def test_a_skill_that_is_known_by_the_hash_of_version_1_is_still_kept_up(home):
    learn(home, PNPM)
    (path,), (skill,) = home.state.glob("written/*.json"), home.skills()
    record = json.loads(path.read_bytes())
    (piece,) = (piece for piece in record["pieces"] if piece["path"].endswith("SKILL.md"))
    piece["marks"] = [files.digest(skill.read_bytes().strip())]
    path.write_text(json.dumps(record))
    home.run("reject", home.lesson("pnpm")["id"])
    assert home.skills() == []


def test_a_rejected_order_that_a_checkout_brings_back_goes_again(home):
    learn(home, PNPM)
    earlier = home.files()
    home.run("reject", home.lesson("pnpm")["id"])
    put_back(home, earlier)
    home.run("scan")
    assert "pnpm" not in home.told()


def test_an_earlier_skill_is_left_until_it_is_no_longer_true(home):
    learn(home, PNPM)
    earlier = home.files()
    learn(home, DATES)
    put_back(home, earlier)
    as_checked_out = home.told()
    home.run("scan")
    assert home.told() == as_checked_out
    home.run("reject", home.lesson("pnpm")["id"])
    assert "pnpm" not in home.told()


def test_a_rule_that_was_moved_to_another_file_goes_when_it_is_overruled(home):
    learn(home, PNPM).rename(home.workspace / "USER.md")
    home.run("scan")
    learn(home, NPM)
    assert "always use pnpm" not in home.told()


def test_a_gbk_file_stays_in_gbk_though_its_rules_are_in_english(home):
    home.workspace.mkdir(parents=True)
    (home.workspace / "AGENTS.md").write_bytes("# 规则\n".encode("gbk"))
    learn(home, PNPM, DATES)
    text = learn(home, NPM, "以后周报都用表格写，不要用长段落。").read_bytes().decode("gbk")
    assert [words in text for words in (PNPM, f"“{NPM}”", "周报")] == [False, True, True]


def test_approving_one_lesson_of_a_deleted_skill_leaves_the_other_paused(home):
    learn(home, PNPM, DATES)
    shutil.rmtree(home.skills()[0].parent)
    home.run("approve", home.lesson("pnpm")["id"])
    assert [home.lesson(word)["state"] for word in ("pnpm", "ISO")] == ["live", "paused"]
    assert "pnpm" in home.skills()[0].read_text("utf-8")


def test_an_entry_that_was_given_up_stays_so_in_the_archive(home):
    learn(home, PNPM)
    folder = home.workspace / ".learnings"
    id_ = home.lesson("pnpm")["id"].replace("LSN", "LRN")
    home.run("learnings", "set", id_, "--status", "wont_fix", "--notes", "No.", "--dir", folder)
    (folder / "archive").mkdir()
    (folder / "LEARNINGS.md").rename(folder / "archive" / "2026-06.md")
    home.run("scan")
    assert "pnpm" not in home.told()


def test_the_owners_own_text_in_the_block_keeps_its_blank_lines(home):
    agents, mine = learn(home, PNPM), "\n### Mine\n\n```sh\nmake a\n\n\nmake b\n```\n"
    agents.write_text(agents.read_text().replace("<!-- selfevod:end", f"{mine}<!-- selfevod:end"))
    assert mine in learn(home, DATES).read_text()
    assert "ISO" in agents.read_text()


def test_a_block_with_a_merge_conflict_is_left_and_reported(home):
    agents = learn(home, PNPM)
    both = re.sub(r"(?m)^- .*\n", r"<<<<<<< HEAD\n\g<0>=======\n>>>>>>> b\n", agents.read_text())
    agents.write_text(both)
    home.session(order(NPM))
    assert "merge conflict" in home.spawn("scan").stderr.decode()
    assert agents.read_text() == both


def test_git_does_not_see_the_aggregate_and_purge_leaves_no_trace_of_that(home):
    words = order("From now on, always use pnpm in this repo.")
    root = repository(home, words, words)
    home.run("scan")
    status = subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=root, text=True)
    assert (root / "memory/reflections/_aggregate.json").exists()
    assert "SKILL.md" in status
    assert "_aggregate" not in status
    home.run("purge", root, "--yes")
    assert not (root / "memory").exists()


def test_a_note_below_a_rule_is_no_part_of_it(home):
    agents, note = learn(home, PNPM), "  (see the wiki)\n"
    agents.write_text(agents.read_text().replace("<!-- selfevod:end", f"{note}<!-- selfevod:end"))
    home.run("reject", home.lesson("pnpm")["id"])
    assert "pnpm" not in agents.read_text()
    assert note in agents.read_text()
