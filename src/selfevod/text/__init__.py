"""Strings only: masking, Markdown, words, and the phrase catalogue."""
