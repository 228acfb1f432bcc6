"""Turns lessons into skills, rules and entries, and keeps the files on disk in step with them."""
