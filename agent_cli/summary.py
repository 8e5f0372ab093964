"""Replacing the turns so far with the model's summary of them."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from agent_cli.backends.base import Request
from agent_cli.calling import prompts
from agent_cli.calling.exchange import Exchange
from agent_cli.calling.transcript import without_calls
from agent_cli.errors import ModelError
from agent_cli.events import Event, Notice
from agent_cli.messages import Message

_SUMMARY_TOKENS = 300


def summarise(exchange: Exchange) -> Generator[Event, None, None]:
    context, history = exchange.context, exchange.history
    if context.start == len(history):
        yield Notice("There is nothing to summarise yet.")
        return

    def build(messages: Sequence[Message]) -> Request:
        sampling = replace(exchange.settings.sampling, max_tokens=_SUMMARY_TOKENS, think=False)
        return exchange.request(without_calls(messages), sampling=sampling)

    asked = [*history, Message("user", prompts.SUMMARISE)]
    # The copy takes the drops that this request needs, so a failure changes nothing.
    asking = replace(exchange, history=asked, context=context.copy())
    reading = yield from asking.ask(build, show=False, calls=False)
    if not (summary := reading.message.content.strip()):
        raise ModelError("The model wrote no summary, so nothing changed. Try again, or /clear.")
    context.replace_with(len(history), prompts.summary_messages(summary))
    yield Notice(f"The model now sees this in place of the earlier turns: {summary}")
