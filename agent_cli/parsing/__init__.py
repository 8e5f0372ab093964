"""Text in, calls out. Pure functions."""
