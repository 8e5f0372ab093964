"""Wire formats in, messages and steps out."""
