"""Entries as an agent writes them from the templates."""

from datetime import UTC, datetime, timedelta


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).date().isoformat()


def entry(
    id_="ERR-20260401-001",
    summary="The tide feed timed out.",
    status="pending",
    priority="high",
    logged="2026-04-01",
    title="tide_feed",
    body="",
    metadata=None,
):
    items = "".join(f"- {label}: {value}\n" for label, value in (metadata or {}).items())
    return (
        f"## [{id_}] {title}\n\n**Logged**: {logged}T09:00:00Z\n**Priority**: {priority}\n"
        f"**Status**: {status}\n**Area**: infra\n\n### Summary\n{summary}\n\n"
        + (f"{body}\n\n" if body else "")
        + (f"### Metadata\n{items}\n" if items else "")
        + "---\n\n"
    )


def write(folder, file, *texts):
    folder.mkdir(parents=True, exist_ok=True)
    data = b"".join(text if isinstance(text, bytes) else text.encode() for text in texts)
    (folder / file).write_bytes(data)
    return folder / file
