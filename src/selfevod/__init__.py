"""Turns what agents did into lessons. Imports nothing, as the hook starts through here."""
