"""Markdown drawn as it streams, each part once."""
