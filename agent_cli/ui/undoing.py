"""Restoring a turn's files, and saying what cannot be taken back."""

from collections.abc import Sequence

from agent_cli.core.history import mended
from agent_cli.core.labels import label, relabel
from agent_cli.core.messages import Message
from agent_cli.personal.undo import Journal
from agent_cli.tools.toolbox import Toolbox
from agent_cli.ui.say import say

_MAY_HAVE_RUN = ("ok", "failed", "interrupted")
_WRITERS = "agent_cli.builtin.editing:"


def restore_files(journal: Journal, turn: Sequence[Message], toolbox: Toolbox) -> bool:
    """Returns whether every file that the turn wrote is as it was before."""
    has_changes = journal.has_changes
    outcome = journal.restore()
    for line in outcome.restored:
        say(relabel(line))
    for line in outcome.left:
        say(relabel(line), "warning")
    warn_of_effects(turn, toolbox, label("not undone"), but_writers=has_changes)
    return not outcome.left


def warn_of_effects(
    turn: Sequence[Message], toolbox: Toolbox, consequence: str, *, but_writers: bool = False
) -> None:
    # The extra message closes a round that a crash left without its results.
    results = mended([*turn, Message("user")])
    ran = [each.tool_name or "" for each in results if each.outcome in _MAY_HAVE_RUN]
    for name in dict.fromkeys(ran):
        tool = toolbox.get(name) if name in toolbox or name in toolbox.spare else None
        if not (tool and (tool.read_only or (but_writers and tool.source.startswith(_WRITERS)))):
            say(label("already ran", name=name, consequence=consequence), "warning")
