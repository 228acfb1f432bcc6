"""Without this file, `tests/daemon/` would hide python-daemon's module."""
