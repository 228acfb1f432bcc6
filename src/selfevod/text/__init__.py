"""Pure functions on text. All but `shell` and `placeholders` use the standard library alone."""
