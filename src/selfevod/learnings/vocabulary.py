"""The names that entries' fields, sections and values go by, as people really write them."""

import functools
import re

FILES = {
    "LRN": "LEARNINGS.md",
    "ERR": "ERRORS.md",
    "FEAT": "FEATURE_REQUESTS.md",
    "HEAL": "HEALS.md",
}
TITLES = {"LRN": "Learnings", "ERR": "Errors", "FEAT": "Feature Requests", "HEAL": "Heals"}
KINDS = {
    "correction": "LRN",
    "knowledge_gap": "LRN",
    "best_practice": "LRN",
    "error": "ERR",
    "feature_request": "FEAT",
    "heal": "HEAL",
}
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
HEADER_FIELDS = ("logged", "status", "priority", "area")
TEXT_FIELDS = (
    "summary",
    "error",
    "fix",
    "details",
    "lesson",
)  # written as sections, or after a label
UNCLASSIFIED_KEYS = ("runtime.error", "runtime.failure")  # these name no one problem
ID = r"[A-Z]{2,8}-\d[A-Za-z0-9_-]{0,40}"


def _table(**spellings: str) -> dict[str, str]:
    return {word: name for name, words in spellings.items() for word in (name, *words.split())}


_FIELDS = _table(
    logged="date time created timestamp added when logged_at date_logged date_added requested "
    "recorded 时间 日期 记录时间 记录日期 创建时间 记录于 发生时间 提出时间 提出日期 時間",
    status="state 状态 狀態 当前状态",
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
    summary="title description request feature discovery problem "
    "requested_capability what_happened what_went_wrong mistake issue symptom symptoms "
    "摘要 总结 概要 描述 标题 需求 现象 问题 问题描述",
    lesson="lessons lessons_learned learning takeaway 教训 经验 经验教训",
    error="failure error_message 错误 错误信息 报错",
    fix="suggested_fix suggested_action verified_fix solution prevention failure_and_fix "
    "distilled_rule workaround action next_time what_to_do what_to_do_differently "
    "建议 建议操作 建议修复 修复 解决方案 正确做法 解决 修复方案 解决方法 改进措施",
    details="context user_context diagnosis root_cause cause background timeline impact "
    "详情 上下文 原因 背景 根因 根本原因 原因分析 经过",
    metadata="元数据",
    category="分类 类别",
    resolution="",
    verification="验证",
    handoff="",
    frequency="",
    skill_path="",
    seen_in="",
    stale_since="",
    promoted_on="",
)
_STATUSES = _table(
    pending="open new todo unresolved 待处理 未解决 待解决 待办 未处理",
    in_progress="wip doing ongoing investigating 进行中 处理中",
    resolved="fixed done closed solved complete completed implemented "
    "已解决 已修复 已完成 已关闭 已实现",
    wont_fix="wontfix won't_fix rejected 不修复 不处理",
    promoted="已提升 已晋升",
    promoted_to_skill="",
    stale="已过期",
    verified="已验证",
    abandoned="已放弃",
) | {"pending_verify": "pending-verify", "待验证": "pending-verify"}
_PRIORITIES = _table(low="低 p3", medium="med 中 中等 p2", high="高 p1", critical="严重 紧急 p0")
_NUMBERING = re.compile(r"^(?:\d{1,2}|[一二三四五六七八九十])[.、)] ?")
_TRANSLATION = re.compile(r" ?[(（]| / ")
_ALTERNATIVES = re.compile(r"[|/→]|->")
_REMARK = re.compile(r"[(（,，;；:：—–]| - |<!--|\d{4}| to (?!skill)")


@functools.lru_cache(maxsize=1024)
def field_name(label: str) -> str:
    """The field that a label or a section's heading names, or "" for one that is not known."""
    bare = _TRANSLATION.split(_NUMBERING.sub("", label), maxsplit=1)[0]
    return _FIELDS.get(_spelling(bare), "")


def status_of(value: str) -> str | None:
    return _one_of(value, _STATUSES)


def priority_of(value: str) -> str | None:
    return _one_of(value, _PRIORITIES)


def same_key(pattern_key: str) -> str:
    """One spelling for keys that differ only in hyphens and underscores."""
    key = re.split(r"[\s（]", pattern_key.strip("`* "), maxsplit=1)[0]
    return key.rstrip("`").lower().replace("_", "-")


def _one_of(value: str, table: dict[str, str]) -> str | None:
    """The value that opens the text. A legend or a history names several, and so gives none."""
    if value in table:
        return table[value]
    first, *others = (
        table.get(_spelling(_REMARK.split(part, maxsplit=1)[0]))
        for part in _ALTERNATIVES.split(value[:200])
    )
    return None if any(other not in (None, first) for other in others) else first


def _spelling(text: str) -> str:
    lowered = text[:80].lower().replace("’", "'")
    return "_".join("".join(c if c.isalnum() or c == "'" else " " for c in lowered).split())
