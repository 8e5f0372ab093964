"""The base of the aids for files: proposing a call, and ending the turn with an answer."""

from collections.abc import Sequence

from agent_cli.aids.files.desk import Desk
from agent_cli.aids.files.routing import Router
from agent_cli.core.messages import Message, Source, ToolCall, ToolResult
from agent_cli.turn.aid import Aid, Answer, Propose
from agent_cli.turn.view import TurnView


class FileAid(Aid):
    serves = "all"

    def __init__(self, turn: TurnView, desk: Desk, router: Router) -> None:
        super().__init__(turn)
        self.desk, self.router = desk, router
        self._call: ToolCall | None = None

    def call(self, tool: str, reason: str, **arguments: object) -> Propose:
        self._call = ToolCall(tool, arguments)
        return Propose(self._call, reason)

    @property
    def result(self) -> ToolResult | None:
        """That of its last call."""
        return next(
            (r for r in self.turn.results if self._call and r.call.id == self._call.id), None
        )

    def answer(self, text: str, sources: Sequence[Source] = ()) -> Answer:
        # Passages would fill a small model's window in the turns that follow.
        self.turn.memory.hidden.update(r.call.id for r in self.turn.results if r.call.added_by)
        return Answer(
            Message("assistant", text, sources=tuple(dict.fromkeys(sources)), outside=True)
        )
