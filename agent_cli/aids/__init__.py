"""Help for small models: a file for each aid, behind the hooks in `hooks.py`."""
