"""Rich, set up so that outside text is never read as markup."""

from typing import TextIO

from rich.console import Console

from agent_cli.ui.text import columns


def make_console(stream: TextIO) -> Console:
    """Make one for each use: it keeps the width that the window has now."""
    return Console(file=stream, width=columns(stream), markup=False, emoji=False, highlight=False)
