"""From a server's reply to what the model meant."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from agent_cli.backends.base import Reply
from agent_cli.core.messages import Message, ToolCall
from agent_cli.parsing.coerce import bounded, mend_call
from agent_cli.parsing.extract import Extraction, Fault, extract
from agent_cli.parsing.syntaxes import Specs
from agent_cli.parsing.thinking import split_thinking


@dataclass(frozen=True)
class Reading:
    message: Message
    """Its content holds no call markup."""
    fault: Fault | None = None
    cut_off: bool = False
    odds: Sequence[Mapping[str, float]] = ()


def read_reply(
    reply: Reply,
    specs: Specs,
    sources: Sequence[str],
    aids: Collection[str],
    *,
    expected: bool = False,
    question: str = "",
) -> Reading:
    """A call quoted from `sources` stays text. `expected`: reading calls from text is no repair."""
    inline, content = split_thinking(reply.message.content)
    thinking = reply.message.thinking or inline
    found, where = Extraction(content), "text" if content.strip() else "the model's thinking"
    if specs and content.strip() and (expected or "recovery" in aids):
        found = extract(content, specs, sources, question)
    elif specs and "recovery" in aids and not (expected or reply.cut_off):
        found = Extraction("", extract(thinking, specs, sources, thought=True).calls)
    written = [replace(c, repairs=() if expected else (f"read from {where}",)) for c in found.calls]
    # Text that repeats a parsed call is an echo.
    calls = tuple(map(bounded, reply.message.tool_calls or written))
    fault = None if calls else found.fault
    if reply.cut_off and any(_may_be_partial(call, specs) for call in reply.message.tool_calls):
        calls, fault = (), "cut_off"
    if "coercion" in aids:
        calls = tuple(mend_call(call, specs) for call in calls)
    fault = fault or (None if calls or found.text.strip() else "empty")
    message = replace(reply.message, content=found.text, thinking=thinking, tool_calls=calls)
    return Reading(message, fault, reply.cut_off)


def _may_be_partial(call: ToolCall, specs: Specs) -> bool:
    takes_arguments = call.name not in specs or specs[call.name].parameters.get("properties")
    return bool(call.unparsed) or (not call.arguments and bool(takes_arguments))
