"""Every way in which real `.learnings` files depart from the templates."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfevod.learnings.dates import date_in
from selfevod.learnings.parser import parse
from selfevod.learnings.vocabulary import status_of
from tests.learnings.samples import entry, write

FIRST, SECOND = entry(), entry("ERR-20260402-001", status="resolved", logged="2026-04-02")
ONE = ("ERR-20260401-001", "pending", "high", "2026-04-01")
TWO = ("ERR-20260402-001", "resolved", "high", "2026-04-02")
UNCLOSED = entry(body="### Error\n```\ntimeout")
BLANK_FORM = "## [ERR-YYYYMMDD-XXX] name\n\n**Logged**: ISO-8601\n**Priority**: high\n**Status**: pending\n\n### Summary\nWhat broke\n\n"
REPORT = "# The label printer outage\n\n**Date**: 2026-04-03\n\n## Background\nIt jammed.\n\n## What we tried\n- **Rollers:** cleaned\n\n## Fix\nNew paper.\n"
DIARY = "# Notes\n\n## Format\nOne section a day.\n\n## 2026-04-03\n- The oven runs hot.\n- **Trays:** turn them.\n\n## Proofing times\nDouble them in winter.\n\n## Empty\n\n"


def dated(day, status=None, priority=None):
    return None, status, priority, day and f"2026-04-{day:02}"


def without_heading(text):
    return text.partition("\n")[2]


# fmt: off
DEVIATIONS = {
    "no title": (FIRST + SECOND, [ONE, TWO]),
    "newest first": (SECOND + FIRST, [TWO, ONE]),
    "zero bytes": ("", []),
    "no separators, blank lines or last newline": ((FIRST + SECOND).replace("---\n", "").replace("\n\n", "\n").strip(), [ONE, TWO]),
    "text after the separator": (FIRST + "Checked again on Friday.\n\n" + SECOND, [ONE, TWO]),
    "a repeated id": (FIRST + FIRST, [ONE, ONE]),
    "an id with no title": (entry(title=""), [ONE]),
    "an id with no brackets": (FIRST.replace("[ERR-20260401-001]", "ERR-20260401-001:"), [ONE]),
    "an id after an emoji": (FIRST.replace("## ", "## 🔴 ", 1), [ONE]),
    "an id in Chinese brackets": (FIRST.replace("[", "【").replace("]", "】"), [ONE]),
    "an id at the end of the title": (FIRST.replace("[ERR-20260401-001] tide_feed", "Tides (ERR-20260401-001)"), [ONE]),
    "an id after a number or a date": (FIRST.replace("## ", "## 1. ", 1) + SECOND.replace("## ", "## 2026-04-02 ", 1), [ONE, TWO]),
    "a dated file title": ("# 2026-04-01 errors\nFrom the night shift.\n" + FIRST, [ONE]),
    "an id with a Chinese suffix": (entry("ERR-20260401-潮汐"), [("ERR-20260401-潮汐", *ONE[1:])]),
    "an id in a field": ("## Tides\n**ID**: ERR-20260401-001\n" + without_heading(FIRST), [ONE]),
    "odd ids": ("".join(entry(id_) for id_ in ("LRN-001", "ERR-260401-01", "ERR-20260401-FLOUR", "ERR-20260401-XXX")), [(id_, *ONE[1:]) for id_ in ("LRN-001", "ERR-260401-01", "ERR-20260401-FLOUR", "ERR-20260401-XXX")]),
    "no date but the id's": ("## [ERR-20260401-001] tides\nNo reading.\n", [(ONE[0], None, None, None)]),
    "names that look like ids": (entry(body="### UTF-8 handling\nx\n### SHA-256 sums\ny"), [ONE]),
    "a title about date formats": (entry(title="YYYY-MM-DD is refused"), [ONE]),
    "ids at level 3 under a date": ("## 2026-04-01\n\n" + (FIRST + SECOND).replace("## ", "### "), [ONE, TWO]),
    "a heading glued to the separator": (FIRST.rstrip() + SECOND, [ONE, TWO]),
    "a heading glued to a sentence": (FIRST.rstrip("-\n") + SECOND, [ONE, TWO]),
    "a heading glued to a fence": (UNCLOSED.rstrip("-\n") + "\n```" + SECOND, [ONE, TWO]),
    "a heading quoted in a sentence": (entry(summary="Search for `## [ERR-20260301-001]` first."), [ONE]),
    "dated headings": ("## 2026-04-03 - Fares\nx\n## 2026-04-04: Times\nx\n## [2026-04-05] Maps\nx\n## Tickets (2026-04-06)\nx\n", [dated(3), dated(4), dated(5), dated(6)]),
    "a dated heading with sections": ("## 2026-04-03\n### What went wrong\nx\n### Next steps\ny\n", [dated(3)]),
    "topics under a date": ("## 2026-04-03\n### Fares\nx\n### Maps\ny\n", [dated(3), dated(3)]),
    "a diary of dates and topics": (DIARY, [dated(3), dated(None)]),
    "a diary with an entry appended": (DIARY + FIRST, [dated(3), dated(None), ONE]),
    "a dated subheading straight after an entry": (FIRST.replace("---\n", "") + "### 2026-04-03: Fares\n**Status**: resolved\n", [ONE, dated(3, "resolved")]),
    "a dated update inside an entry": (entry(body="### 2026-04-09 update\nAgain.\n### Update (2026-04-10)\n**Status**: resolved"), [ONE]),
    "category headings": ("# Learnings\n## Entries\n### [correction] Fares\n- **Date**: 2026-04-03\n- **Priority**: low\n### [best_practice] Maps\nCache them.\n", [dated(3, None, "low"), dated(None)]),
    "a category heading after an entry": (FIRST + "### [correction] Fares\nRound them up.\n", [ONE, dated(None)]),
    "a topic with fields": ("# Errors\n## Fare table\n**Date**: 2026-04-03\n**Status**: open\n## Map tiles\n**Problem**: blank\n", [dated(3, "pending"), dated(None)]),
    "dated bullets": ("# Log\n- [2026-04-03] Fares.\n  - 2026-04-09 a detail\n* 2026-04-04: Maps.\n- **2026-04-05** Tides.\n", [dated(3), dated(4), dated(5)]),
    "bullets in columns": ("- 2026-04-03 | fares | Round them up.\n- 2026-04-04 | high | pending | Maps are blank.\n", [dated(3), dated(4, "pending", "high")]),
    "topic bullets": ("# Learnings\n\n- **Fares:** round them up.\n- **Maps**: cache them.\n- a remark\n", [dated(None), dated(None)]),
    "topic bullets under topics": ("# Learnings\n## Kitchen\n- **Oven:** it runs hot.\n## Shop\n- **Till:** count it.\n", [dated(None), dated(None)]),
    "bullets with ids": ("- [ ] [FEAT-20260403-001] Export to PDF\n", [("FEAT-20260403-001", None, None, None)]),
    "bullets inside an entry": (entry(body="### Details\n- 2026-04-03: again\n- **Cause:** wind"), [ONE]),
    "a table": ("# Requests\n\n| ID | Date | Request | Priority | Status |\n|---|---|---|---|---|\n| FR-001 | 2026-04-03 | Export a \\| b | High | ✅ Done |\n| FR-002 | | Print | | planned |\n| FR-XXX | YYYY-MM-DD | … | low | pending |\n", [("FR-001", "resolved", "high", "2026-04-03"), ("FR-002", None, None, None)]),
    "a Chinese table with no ids": ("| 提出于 | 需求 | 状态 |\n|:-|:-|:-|\n| 2026-04-03 | 导出菜单 | 待处理 |\n", [dated(3, "pending")]),
    "an index of the entries": ("## Index\n| ID | Status |\n|-|-|\n| ERR-20260401-001 | pending |\n\n- [ERR-20260401-001](#tides) Tides\n\n" + FIRST, [ONE]),
    "a report with chapters": (REPORT, [dated(3)]),
    "a report with no date": (REPORT.replace("**Date**: 2026-04-03", ""), [dated(None)]),
    "a report with its date in the title": ("# 打印机故障复盘 2026-04-03\n## 一、经过\n卡纸。\n## 二、后续\n换纸。\n", [dated(3)]),
    "a report with an entry appended": (REPORT + "\n" + FIRST, [dated(3), ONE]),
    "a lost heading": (FIRST + without_heading(SECOND), [ONE, (None, *TWO[1:])]),
    "a lost heading with no separator": (FIRST.replace("---", "") + without_heading(SECOND), [ONE, (None, *TWO[1:])]),
    "a lost first heading": ("# Errors\n\n---\n" + without_heading(FIRST) + SECOND, [(None, *ONE[1:]), TWO]),
    "a lost heading in Chinese": (FIRST + "**日期**：2026-04-03\n**状态**：已解决\n", [ONE, dated(3, "resolved")]),
    "a stranded tail": (FIRST + "### Summary\nx\n### Metadata\n- **Status**: resolved\n- **Date**: 2026-04-05\n\n---\n" + SECOND, [ONE, TWO]),
    "a stranded tail before any entry": ("# Errors\n---\n### Suggested Fix\n- **Retry:** twice\n---\n" + FIRST, [ONE]),
    "a blank form": ("# Errors\n" + BLANK_FORM + "---\n" + FIRST, [ONE]),
    "a blank form at the end": (FIRST + BLANK_FORM, [ONE]),
    "a fenced example": (f"# Errors\n```markdown\n\n{SECOND}```\n{FIRST}", [ONE]),
    "a fenced example with a fence in it": (f"```markdown\n{BLANK_FORM}```text\noutput\n```\n---\n```\n\n{FIRST}", [ONE]),
    "entries quoted in an entry": (entry(body=f"~~~\n$ cat ERRORS.md\n{SECOND}{SECOND}~~~"), [ONE]),
    "an example in a comment": (f"<!-- Like so:\n{SECOND}-->\n{FIRST}", [ONE]),
    "an unclosed comment": (entry(body="<!-- check this") + SECOND, [ONE, TWO]),
    "an unclosed fence": (UNCLOSED + SECOND, [ONE, TWO]),
    "an unclosed fence before a closed one": (UNCLOSED + UNCLOSED.replace("timeout", "timeout\n```"), [ONE, ONE]),
    "an unclosed fence before one with a language": (UNCLOSED + entry(body="```sh\nls\n```") + SECOND, [ONE, ONE, TWO]),
    "merge markers between entries": (f"<<<<<<< HEAD\n{FIRST}=======\n{SECOND}>>>>>>> topic\n", [ONE, TWO]),
    "merge markers around a status": (FIRST.replace("**Status**: pending\n", "<<<<<<< HEAD\n**Status**: pending\n=======\n**Status**: resolved\n>>>>>>> topic\n"), [(ONE[0], None, *ONE[2:])]),
    "merge markers around a date": (FIRST.replace("**Logged**", "<<<<<<< HEAD\n**Logged**: 2026-04-01\n=======\n**Logged**").replace("**Priority**", ">>>>>>> topic\n**Priority**"), [ONE]),
    "legends": ("# Learnings\n**Created**: 2026-04-01\n**Statuses**: pending | resolved\n- **Areas**: infra | docs\n- **correction**: you were wrong\n## Status Definitions\n| Status | Meaning |\n|-|-|\n| `pending` | Not seen |\n## How to use\n- **Log:** at once\n## Review\nEvery week.\n", []),
    "a preamble": ("# Errors\n## Who reads this\n- **Agents:** before a task.\n\n---\n" + FIRST, [ONE]),
    "an example whose fence is never closed": (f"```markdown\n{FIRST}", [ONE]),
    "a footer": (FIRST + "## Resolved\n\n---\n**Created**: 2026-04-01\n- **Owner:** the shop\n", [ONE]),
    "fields as bullets": (FIRST.replace("\n**", "\n- **"), [ONE]),
    "fields with no bold": (FIRST.replace("**", ""), [ONE]),
    "the colon inside the bold": (FIRST.replace("**:", ":**"), [ONE]),
    "fields on one line": ("## [ERR-20260401-001] x\n**Date**: 2026-04-01 | **Priority**: high | **Status**: pending\n", [ONE]),
    "plain fields on one line": ("## [ERR-20260401-001] x\nDate: 2026-04-01 | Priority: high | Status: pending\n", [ONE]),
    "fields as sections": ("## [ERR-20260401-001] x\n### 时间\n2026-04-01\n### 优先级\n高\n### Status\npending\n", [ONE]),
    "Chinese fields": ("## [ERR-20260401-001] 潮汐\n**时间**：2026年4月1日 23:50 ~ 2026-04-02 00:10\n**优先级**：高\n**状态：**待处理\n", [ONE]),
    "a second status": (entry(body="### Promotion\n- **Status**: promoted"), [ONE]),
    "pending with a Resolution": (entry(body="### Resolution\n- **Resolved**: 2026-04-09"), [ONE]),
    "a heal with no date or sections": ("## [HEAL-20260401-001] x\n**Status**: pending-verify\n**Pattern-Key**: env.x\n", [("HEAL-20260401-001", "pending-verify", None, None)]),
    "control characters": (entry(summary="\x1b[31mred\x00\x0c\x85\u2028") + SECOND, [ONE, TWO]),
}
# fmt: on


def listed(data):
    return [(e.id, e.status, e.priority, e.logged) for e in parse(data, "ERRORS.md")]


@pytest.mark.parametrize(("text", "expected"), DEVIATIONS.values(), ids=DEVIATIONS)
def test_a_deviation_is_read_whatever_the_line_endings(text, expected):
    assert listed(text.encode()) == expected
    assert listed(("\ufeff" + text).replace("\n", "\r\n").encode()) == expected


@pytest.mark.parametrize(
    ("codec", "summary"), [("gbk", "潮汐接口超时"), ("cp1252", "The café’s crème feed")]
)
def test_an_entry_appended_in_another_encoding_is_read(codec, summary):
    data = entry(summary="菜单").encode() + entry(summary=summary).encode(codec)
    assert [e.summary for e in parse(data, "ERRORS.md")] == ["菜单", summary]


def test_a_utf16_file_is_read_and_other_files_are_not(home, learnings):
    write(learnings, "ERRORS.md", FIRST.encode("utf-16"))
    write(learnings, "README.md", SECOND)
    assert [row["id"] for row in home.json("learnings", "list")] == [ONE[0]]


@pytest.mark.parametrize(
    ("written", "status"),
    [
        ("fixed", "resolved"),
        ("Open", "pending"),
        ("已解决 ✅", "resolved"),
        ("in-progress", "in_progress"),
        ("won’t fix", "wont_fix"),
        ("`resolved` (2026-04-02, see #4)", "resolved"),
        ("promoted → AGENTS.md", "promoted"),
        ("promoted to AGENTS.md", "promoted"),
        ("promoted to skill", "promoted_to_skill"),
        ("pending-verify", "pending-verify"),
        ("pending | resolved", None),
        ("not fixed", None),
        ("active", None),
        ("workaround-found", None),
    ],
)
def test_plain_synonyms_are_mapped_and_unclear_statuses_are_not(written, status):
    assert status_of(written) == status


@pytest.mark.parametrize(
    "written",
    "2026-04-21T00:20:05.1234567+08:00|2026-04-21T23:30:00-0500|2026/4/21 08:15|2026年4月21日"
    "|April 21st, 2026|21 Apr 2026|21.04.2026|4/21/2026|20260421".split("|"),
)
def test_a_date_is_the_one_written(written):
    assert date_in(written) == "2026-04-21"


@pytest.mark.parametrize("written", ["01/02/2026", "2026-02-30", "ISO-8601", "last week"])
def test_an_ambiguous_or_impossible_date_is_none(written):
    assert date_in(written) is None


def test_metadata_is_read_in_all_its_spellings():
    body = (
        "### Metadata\n- **Pattern-Key**: `net.time_out`\n- Pattern-Key: api.rate-limit（可选）\n"
        "- Recurrence-Count: 2 (again on Monday)\n- First-Seen / Last-Seen: 2026-04-01 / 2026-04-09\n"
        "- See Also: ERR-20260301-001、LRN-001\n**Promoted**: AGENTS.md"
    )
    (found,) = parse(entry(body=body).encode(), "ERRORS.md")
    assert found.pattern_keys == ["net.time-out", "api.rate-limit"]
    assert (found.count, found.last_touched) == (2, "2026-04-09")
    assert found.see_also == ["ERR-20260301-001", "LRN-001"]
    assert found.value("promoted") == "AGENTS.md"


def test_a_text_after_a_label_runs_on_over_its_lines():
    text = "## [ERR-001] 菜单\n**现象**：少了一页\n**正确做法**：\n1. 核对页数\n2. 再打印\n"
    (found,) = parse(text.encode(), "ERRORS.md")
    assert (found.summary, found.text("fix")) == ("少了一页", "1. 核对页数\n2. 再打印")


def test_a_lesson_is_the_summary_unless_something_else_is():
    text = "## 2026-04-03 1:05 PM - Fares\n**Lesson:** Round up.\n### Pattern-Key\nfares.rounding\n"
    (alone,) = parse(text.encode(), "")
    (told,) = parse(f"{text}### What happened\nA cent was lost.\n".encode(), "")
    assert (alone.title, alone.summary, told.summary) == ("Fares", "Round up.", "A cent was lost.")
    assert alone.pattern_keys == ["fares.rounding"]


def test_below_the_separator_a_resolution_is_the_entrys_and_a_second_metadata_is_not():
    first = entry(metadata={"Tags": "tides"})
    (resolved,) = parse(f"{first}### Resolution\n- **Resolved**: 2026-04-09\n".encode(), "")
    (stranded,) = parse(f"{first}### Metadata\n- Pattern-Key: other.thing\n".encode(), "")
    assert resolved.last_touched == "2026-04-09"
    assert stranded.pattern_keys == []


EVERY_LINE = sorted({line for text, _ in DEVIATIONS.values() for line in text.splitlines(True)})


@given(st.lists(st.sampled_from(EVERY_LINE).map(str.encode) | st.binary(max_size=6), max_size=40))
def test_any_mess_gives_entries_that_do_not_overlap(lines):
    data, at = b"".join(lines), 0
    for found in parse(data, "ERRORS.md"):
        assert at <= found.start < found.end
        assert data[found.start : found.end] == found.raw
        at = found.end


def test_the_labelled_folders_are_listed_as_expected(home, shared):
    cases = sorted((shared / "cases" / "learnings").glob("*/expect.json"))
    assert cases
    for case in cases:
        expected = json.loads(case.read_text("utf-8"))["entries"]
        rows = home.json("learnings", "list", "--dir", case.parent)
        keys = ("id", "file", "status", "priority", "logged")
        assert [{key: row[key] for key in keys} for row in rows] == expected, case.parent.name
