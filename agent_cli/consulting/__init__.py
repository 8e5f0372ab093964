"""Answering from the user's files, ahead of an ordinary turn."""
