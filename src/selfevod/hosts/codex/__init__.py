"""Codex CLI, in its three dialects: code mode, direct calls, and releases before items."""
