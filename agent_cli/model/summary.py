"""Replacing the turns so far with the model's summary of them."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from agent_cli.backends.base import Request
from agent_cli.core.errors import ModelError
from agent_cli.core.events import Event, Notice
from agent_cli.core.messages import Message
from agent_cli.model import prompts
from agent_cli.model.client import Client
from agent_cli.model.transcript import without_calls

_SUMMARY_TOKENS = 300


def summarise(client: Client) -> Generator[Event, None, None]:
    context, history = client.context, client.history
    if context.start == len(history):
        yield Notice("There is nothing to summarise yet.")
        return

    def build(messages: Sequence[Message]) -> Request:
        sampling = replace(client.settings.sampling, max_tokens=_SUMMARY_TOKENS, think=False)
        return client.request(without_calls(messages), sampling=sampling)

    asked = [*history, Message("user", prompts.SUMMARISE)]
    # The copy takes the drops that this request needs, so a failure changes nothing.
    asking = replace(client, history=asked, context=context.copy())
    reading = yield from asking.ask(build, show=False, calls=False, purpose="summary")
    if not (summary := reading.message.content.strip()):
        raise ModelError("The model wrote no summary, so nothing changed. Try again, or /clear.")
    context.replace_with(len(history), prompts.summary_messages(summary))
    yield Notice(f"The model now sees this in place of the earlier turns: {summary}")
