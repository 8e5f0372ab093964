"""The `@path` words of a question."""

from pathlib import Path

from agent_cli.context.attachments import mentions, missing_mentions
from agent_cli.core.labels import label
from agent_cli.ui.say import say


def mentioned_files(typed: str) -> list[Path]:
    """It warns of each word that looks like a path and names no file."""
    for word in missing_mentions(typed):
        say(label("no such mention", word=word), "warning")
    return mentions(typed)
