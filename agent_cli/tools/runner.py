"""Approving and running calls."""

from collections.abc import Callable, Collection, Generator, Sequence

from agent_cli.events import CallFinished, CallStarted
from agent_cli.messages import ToolCall, ToolResult
from agent_cli.tools.approval import Approver
from agent_cli.tools.toolbox import Toolbox


class Runner:
    """One for each chat. Several may share a toolbox across threads."""

    def __init__(
        self,
        toolbox: Toolbox,
        *,
        approver: Approver | None = None,
        allow: Collection[str] = (),
        allow_all: bool = False,
        on_start: Callable[[ToolCall], None] | None = None,
        on_result: Callable[[ToolResult], None] | None = None,
    ) -> None:
        """With no approver, a call that needs approval is refused.

        `on_start` is called just before a function is entered and `on_result` as soon as it
        ends, in the tool's thread, so that a journal is exact.
        """
        self.toolbox = toolbox

    def run(
        self, calls: Sequence[ToolCall], results: list[ToolResult], *, remote: bool = False
    ) -> Generator[CallStarted | CallFinished, None, None]:
        """Run valid calls of enabled tools. `remote`: the results leave this machine.

        However this ends, Ctrl-C and a closed generator included, `results` gains exactly one
        entry for each call, in call order, each before its `CallFinished` is yielded.
        """
        raise NotImplementedError
