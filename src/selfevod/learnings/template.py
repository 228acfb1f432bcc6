"""Lays out a new entry. A field with nothing true to say is left out."""

import re

from msgspec import Struct

from selfevod.learnings import vocabulary
from selfevod.learnings.fields import fields_in
from selfevod.text.markdown import prose

RECURRING = 3  # occurrences, from which the priority is high
_TITLE_LIMIT = 80
_AREAS = {
    "tests": r"\b(?:tests?|pytest|jest|vitest|rspec|coverage)\b|测试",
    "docs": r"\b(?:docs?|readme|pandoc|markdown|comments?)\b|文档|注释",
    "frontend": r"\b(?:css|html|react|vue|ui|tsx|vite|webpack)\b|前端|页面",
    "backend": r"\b(?:api|sql|database|mysql|psql|mongo\w*|redis|graphql)\b|数据库|接口",
    "infra": r"\b(?:docker|kubectl|helm|terraform|deploy|ssh|systemctl|nginx|release)\b|部署",
    "config": r"\b(?:config|settings?|yaml|toml|env|npm|pnpm|pip)\b|配置",
}
_DATA_OR_SECURITY = re.compile(
    r"(?i)\bdata loss\b|\b(?:lost|loses?|wiped?|corrupt\w*) (?:\w+ ){0,2}(?:data|database|backups?)\b"
    r"|\b(?:leak|expos|commit|print|log|past)\w* (?:\w+ ){0,2}(?:secrets?|passwords?|credentials?|api keys?)\b"
    r"|\b(?:sql|command) injection\b|数据丢失|丢失数据|泄[露漏]|安全漏洞"
)


class Draft(Struct):
    id: str
    title: str
    header: dict[str, str]
    sections: dict[str, str]  # Markdown that is safe already
    metadata: dict[str, str]
    closing: dict[str, dict[str, str]] = {}  # Resolution and Handoff, after the metadata

    def text(self) -> str:
        sections = self.sections | {"Metadata": _fields("- {}: {}", self.metadata)}
        sections |= {name: closing_fields(fields) for name, fields in self.closing.items()}
        blocks = [
            f"## [{self.id}] {field_value(self.title, _TITLE_LIMIT)}".rstrip(),
            _fields("**{}**: {}", self.header),
            *(f"### {name}\n{body}" for name, body in sections.items() if body),
        ]
        return "\n\n".join([*blocks, "---\n"])


def closing_fields(fields: dict[str, str]) -> str:
    return _fields("- **{}**: {}", fields)


def field_value(text: str, limit: int = 2000) -> str:
    """Someone's text after a label, where it cannot pass for another label or a heading."""
    line = prose(text, limit)
    line = line[1:] if line.startswith("\\") and not text.lstrip().startswith("\\") else line
    line = re.sub(r"(?<=\*\*)(?= ?[:：])|(?=[:：] ?\*\*)", r"\\", line)
    return line.replace("# [", "# \\[")


def paragraph(text: str) -> str:
    """Someone's text as a section's body, where it cannot pass for a field or a heading."""
    line = prose(text)
    sets_a_field = any(name not in vocabulary.TEXT_FIELDS for name, _ in fields_in(line))
    return re.sub("([:：])", r"\\\1", line) if sets_a_field else line


def area_of(text: str) -> str:
    lowered = text[:2000].lower()
    return next((area for area, cue in _AREAS.items() if re.search(cue, lowered, re.ASCII)), "")


def priority_for(text: str, usual: str, occurrences: int = 1) -> str:
    """Data loss and security are critical, and what recurs is high."""
    if _DATA_OR_SECURITY.search(text[:2000]):
        return "critical"
    return "high" if occurrences >= RECURRING and usual != "critical" else usual


def _fields(layout: str, fields: dict[str, str]) -> str:
    values = {name: field_value(value) for name, value in fields.items()}
    return "\n".join(layout.format(name, value) for name, value in values.items() if value)
