"""Turns what agents did into lessons. Imports nothing, as the hook starts through here."""

__all__: list[str] = []  # the commands and files are public, and no module is
