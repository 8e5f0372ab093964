"""A turn in a chat of its own, so that what it reads stays out of the user's chat."""

from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, Protocol

from agent_cli.core.events import (
    CallFinished,
    CallStarted,
    Event,
    StepFinished,
    StepStarted,
    TurnFinished,
)
from agent_cli.core.messages import Message
from agent_cli.core.turns import Turn
from agent_cli.model.client import Client, Work
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox


class Conversation(Protocol):
    history: list[Message]
    last_turn: Turn | None

    def send(self, prompt: str, *, dry_run: bool = False) -> Generator[Event, None, None]: ...


@dataclass(frozen=True)
class SideChat:
    client: Client
    new_chat: Callable[..., Conversation]
    """`Chat`, which lies a layer above."""
    before: Sequence[Message]
    """What the model may see of the earlier turns."""

    def run(
        self,
        prompt: str,
        tools: Collection[Tool] = (),
        *,
        hand_back: Collection[str] = (),
        dry_run: bool = False,
        quiet: bool = False,
        **settings: Any,
    ) -> Work[tuple[Turn, list[Message]]]:
        """Gives the turn, and its messages after the question. Its steps join the user's turn."""
        client, outer = self.client, self.client.turn
        chat = self.new_chat(
            client.backend,
            Runner(Toolbox(tools)),
            replace(client.settings, docs=(), **settings),
            history=self.before,
            hand_back=hand_back,
        )
        start = len(chat.history) + 1
        with closing(chat.send(prompt, dry_run=dry_run)) as events:
            for event in events:
                if isinstance(event, StepStarted):
                    yield replace(event, number=len(outer.steps) + 1)
                elif isinstance(event, StepFinished):
                    outer.steps.append(event.step)
                    yield replace(event, number=len(outer.steps))
                elif not (quiet or isinstance(event, TurnFinished) or _tool(event) in hand_back):
                    outer.calls += [event.result] if isinstance(event, CallFinished) else []
                    yield event
        assert chat.last_turn
        if not quiet:
            outer.aids += chat.last_turn.aids
            outer.unsourced_figures = chat.last_turn.unsourced_figures
        return chat.last_turn, chat.history[start:]


def _tool(event: Event) -> str | None:
    if isinstance(event, CallFinished):
        return event.result.call.name
    return event.call.name if isinstance(event, CallStarted) else None
