"""Asking with no tools in sight, as where none is on offer for this message."""

from collections.abc import Mapping, Sequence
from typing import Any

from agent_cli.backends.base import Request
from agent_cli.context.window import last_turn_start
from agent_cli.core.messages import Message
from agent_cli.model.client import Work
from agent_cli.model.transcript import dialogue, without_calls
from agent_cli.strategies.base import Strategy


class Plain(Strategy):
    def request(self, messages: Sequence[Message], instruction: str = "", **fields: Any) -> Request:
        return self._request(without_calls(self._seen(messages), instruction), **fields)

    def next_move(self, *, show: bool, briefly: bool = False) -> Work[Message]:
        return (yield from self.answer(show=show))

    def odds_after_the_chat(
        self, examples: Mapping[str, str], text: str, purpose: str
    ) -> Work[dict[str, float]]:
        """The examples follow the earlier turns, which so stay in the server's cache."""

        def build(messages: Sequence[Message]) -> Request:
            earlier = messages[: last_turn_start(messages)]
            return self.request([*earlier, *dialogue(examples.items(), text)])

        return (yield from self._shares(build, examples.values(), purpose))
