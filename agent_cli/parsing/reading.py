"""From a server's reply to what the model meant."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from agent_cli.backends.base import Reply
from agent_cli.core.messages import Message, ToolCall
from agent_cli.parsing.coerce import mend_call
from agent_cli.parsing.extract import Extraction, Fault, extract
from agent_cli.parsing.gate import split_thinking
from agent_cli.parsing.quoted import is_quoted
from agent_cli.parsing.syntaxes import Specs


@dataclass(frozen=True)
class Reading:
    message: Message
    """Its content holds no call markup."""
    fault: Fault | None = None
    cut_off: bool = False


def read_reply(
    reply: Reply,
    specs: Specs,
    sources: Sequence[str],
    aids: Collection[str],
    *,
    expected: bool = False,
) -> Reading:
    """`expected`: calls were asked for as text, so reading them is no repair."""
    inline, content = split_thinking(reply.message.content)
    thinking = reply.message.thinking or inline
    found = Extraction(content)
    if specs and expected:
        found = extract(content, specs)
        found = replace(found, calls=tuple(replace(call, repairs=()) for call in found.calls))
    elif specs and "recovery" in aids:
        found = extract(content, specs)
        if not content.strip() and not reply.cut_off:
            found = replace(extract(thinking, specs, thought=True), text="", fault=None)
    if any(is_quoted(call, sources, specs) for call in found.calls):
        found = Extraction(content)
    # Text that repeats a parsed call is an echo.
    calls = reply.message.tool_calls or found.calls
    fault = None if calls else found.fault
    if reply.cut_off and any(_may_be_partial(call, specs) for call in reply.message.tool_calls):
        calls, fault = (), "cut_off"
    if "coercion" in aids:
        calls = tuple(mend_call(call, specs) for call in calls)
    if not (calls or fault or found.text.strip()):
        fault = "empty"
    message = Message("assistant", found.text, thinking, calls)
    return Reading(message, fault, reply.cut_off)


def _may_be_partial(call: ToolCall, specs: Specs) -> bool:
    takes_arguments = call.name not in specs or specs[call.name].parameters.get("properties")
    return bool(call.unparsed) or (not call.arguments and bool(takes_arguments))
