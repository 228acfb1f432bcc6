"""Lays out a new entry. A field with nothing true to say is left out."""

import re

from msgspec import Struct

from selfevod.learnings.vocabulary import field_name
from selfevod.text.markdown import prose

_AREAS = {
    "tests": r"\b(?:tests?|pytest|jest|vitest|rspec|coverage)\b|测试",
    "docs": r"\b(?:docs?|readme|pandoc|markdown|comments?)\b|文档|注释",
    "frontend": r"\b(?:css|html|react|vue|ui|tsx|vite|webpack)\b|前端|页面",
    "backend": r"\b(?:api|sql|database|mysql|psql|mongo\w*|redis|graphql)\b|数据库|接口",
    "infra": r"\b(?:docker|kubectl|helm|terraform|deploy|ssh|systemctl|nginx|release)\b|部署",
    "config": r"\b(?:config|settings?|yaml|toml|env|npm|pnpm|pip)\b|not-found|module-missing|key-missing|配置",
}


class Draft(Struct):
    id: str
    title: str
    header: dict[str, str]
    sections: dict[str, str]  # Markdown that is safe already
    metadata: dict[str, str]
    closing: dict[str, dict[str, str]] = {}  # Resolution and Handoff, after the metadata

    def text(self) -> str:
        blocks = [
            f"## [{self.id}] {prose(self.title, 80)}".rstrip(),
            _fields("**{}**: {}", self.header),
            *(f"### {name}\n{body}" for name, body in self.sections.items() if body),
        ]
        if any(self.metadata.values()):
            blocks.append("### Metadata\n" + _fields("- {}: {}", self.metadata))
        blocks += [closing_block(name, fields) for name, fields in self.closing.items()]
        return "\n\n".join([*blocks, "---\n"])


def closing_block(name: str, fields: dict[str, str]) -> str:
    return f"### {name}\n{closing_fields(fields)}"


def closing_fields(fields: dict[str, str]) -> str:
    return _fields("- **{}**: {}", fields)


def paragraph(text: str) -> str:
    """Someone's text as a section's body, where it cannot pass for a field or a heading."""
    line = prose(text)
    return re.sub(r"^([^:：]{1,40})([:：])", r"\1\\\2", line) if _looks_like_a_field(line) else line


def area_of(text: str) -> str:
    lowered = text[:2000].lower()
    return next((area for area, cue in _AREAS.items() if re.search(cue, lowered, re.ASCII)), "")


def _looks_like_a_field(line: str) -> bool:
    return bool(field_name(re.split("[:：]", line, maxsplit=1)[0])) and bool(
        re.search("[:：]", line)
    )


def _fields(layout: str, fields: dict[str, str]) -> str:
    lines = (
        layout.format(name, prose(value).removeprefix("\\").replace("**", "*"))
        for name, value in fields.items()
        if value
    )
    return "\n".join(lines)
