"""Checks of a set-up, each with its fix. They start no server and run none of the user's tools."""
