"""A local model that calls your Python functions."""

__version__ = "0.1.0"
