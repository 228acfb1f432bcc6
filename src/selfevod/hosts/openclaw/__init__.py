"""OpenClaw: JSONL transcripts up to 2026.6, SQLite after. Also reads pi, its engine."""
