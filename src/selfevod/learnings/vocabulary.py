"""The names that entries' fields, sections and values go by, as people really write them."""

import re
from datetime import date

FILES = {
    "LRN": "LEARNINGS.md",
    "ERR": "ERRORS.md",
    "FEAT": "FEATURE_REQUESTS.md",
    "HEAL": "HEALS.md",
}
TITLES = {"LRN": "Learnings", "ERR": "Errors", "FEAT": "Feature Requests", "HEAL": "Heals"}
PRIORITIES = ("low", "medium", "high", "critical")
STATUSES = (
    "pending",
    "in_progress",
    "resolved",
    "wont_fix",
    "promoted",
    "promoted_to_skill",
    "stale",
)
HEAL_STATUSES = ("verified", "pending-verify", "abandoned")
CLOSED = ("resolved", "wont_fix", "promoted", "promoted_to_skill", "abandoned")


def _table(**spellings: str) -> dict[str, str]:
    return {word: name for name, words in spellings.items() for word in (name, *words.split())}


_FIELDS = _table(
    logged="date time created timestamp added when logged_at 时间 日期 记录时间 记录日期 创建时间 记录于 发生时间",
    status="state 状态 狀態",
    priority="severity 优先级 優先級 严重程度 级别",
    area="领域 区域 范围",
    pattern_key="模式键",
    recurrence_count="复发次数 出现次数 重复次数",
    first_seen="首次出现",
    last_seen="最后出现 最近出现",
    see_also="参见 关联 另见",
    source="来源",
    tags="标签",
    related_files="相关文件",
    promoted="promoted_to",
    resolved="解决时间",
    id="编号",
    summary="title description request feature lesson requested_capability what_happened symptom "
    "摘要 总结 概要 描述 标题 需求 现象 问题 教训",
    error="failure error_message 错误 错误信息 报错",
    fix="suggested_fix suggested_action verified_fix solution prevention failure_and_fix distilled_rule "
    "建议 建议操作 建议修复 修复 解决方案 正确做法 解决",
    details="context user_context diagnosis root_cause 详情 上下文 原因 背景",
    metadata="元数据",
    resolution="",
    category="分类 类别",
    skill_path="",
    seen_in="",
    stale_since="",
)
_STATUSES = _table(
    pending="open new todo unresolved 待处理 未解决 待解决 待办 未处理",
    in_progress="wip doing ongoing investigating 进行中 处理中",
    resolved="fixed done closed solved complete completed implemented 已解决 已修复 已完成 已关闭 已实现",
    wont_fix="wontfix won't_fix rejected 不修复 不处理",
    promoted="已提升 已晋升",
    promoted_to_skill="",
    stale="已过期",
    verified="已验证",
    abandoned="已放弃",
) | {"pending_verify": "pending-verify", "待验证": "pending-verify"}
_PRIORITIES = _table(low="低 p3", medium="med 中 中等 p2", high="高 p1", critical="严重 紧急 p0")
_DATE = re.compile(r"(?<!\d)(\d{4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,2})(?!\d)")
_COMMENT = re.compile(r"[(（,，;；:：—–→]| - |<!--")


def field_name(label: str) -> str:
    """The field that a label or a section's heading names, or "" for one that is not known."""
    return _FIELDS.get(_spelling(label), "")


def status_of(value: str) -> str | None:
    return _one_of(value, _STATUSES)


def priority_of(value: str) -> str | None:
    return _one_of(value, _PRIORITIES)


def date_in(text: str) -> str | None:
    """The first calendar date, as it is written: never moved to another time zone."""
    found = _DATE.search(text)
    try:
        return date(*map(int, found.groups())).isoformat() if found else None
    except ValueError:
        return None


def same_key(pattern_key: str) -> str:
    """One spelling for keys that differ only in hyphens and underscores."""
    return pattern_key.strip("`* ").lower().replace("_", "-").partition(" ")[0].partition("（")[0]


def _one_of(value: str, table: dict[str, str]) -> str | None:
    if "|" in value or "→" in value or "->" in value:  # a legend or a history, not a value
        return None
    first = _COMMENT.split(value[:200], maxsplit=1)[0]
    dated = _DATE.search(first)
    return table.get(_spelling(first[: dated.start()] if dated else first))


def _spelling(text: str) -> str:
    return "_".join(
        "".join(c if c.isalnum() or c == "'" else " " for c in text[:80].lower()).split()
    )
