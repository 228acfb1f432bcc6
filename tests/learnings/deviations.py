"""Files that depart from the templates, each with the id, status, priority and date of its entries."""

from selfevod.learnings.parser import parse
from tests.learnings.samples import entry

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


EVERY_LINE = sorted({line for text, _ in DEVIATIONS.values() for line in text.splitlines(True)})
