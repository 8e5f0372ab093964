"""All that a model is told. Each token costs a laptop about 25 ms, so it is short."""

import json
import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from agent_cli.backends.base import ToolSpec
from agent_cli.core.messages import Message, ToolResult

WARM_UP = "Hi"
REPEATED = "You already made this call, and its result is above. Use that result to answer."
OUTCOME_UNKNOWN = "Not run: the last call may still take effect. Say that its outcome is unknown."
NOT_STARTED = "The user interrupted before this call ran."
CONCLUDE = (
    "No more tools can be used. Answer my question from these results, in my language. "
    "Say what failed or is missing, and make nothing up."
)
ANSWER = "Tell me the answer in a plain sentence, with the facts."
REPORT = "That is done. Tell me in one plain sentence what you did."
ANSWER_AT_LENGTH = "Answer my question from this, in the language that I asked in."
ANSWER_UNAIDED = "Then answer it yourself."
SUMMARISE = (
    "Summarise our conversation so far in a few sentences. "
    "Keep the names, identifiers, figures and decisions."
)
DONE = "Done."
MORE_CALLS = "List any further calls that my question needs, or none."
ANSWERED = "That is what I found."
"""What the model later sees in place of an answer that we wrote."""

# With tools in its prompt, a small model refuses to chat until it has agreed to.
TOOLS_OFF = (
    Message("user", "For my next message, do not use the tools. Just chat with me."),
    Message("assistant", "Sure! I'm happy to chat and answer from my own knowledge."),
)

NAMING_EXAMPLES = (
    Message(
        "user",
        "Name the function that an assistant would call for each message.\n\n"
        "My tooth hurts, can someone see me?",
    ),
    Message("assistant", '"book_dentist_appointment"'),
    Message("user", "この服は洗濯機で洗える？"),
    Message("assistant", '"get_laundry_instructions"'),
    Message("user", "Who painted the Mona Lisa?"),
    Message("assistant", '"search_encyclopedia"'),
    Message("user", "Can I leave my car on Mill Road?"),
    Message("assistant", '"find_parking"'),
)

FAULTS = {
    "cut_off": "The model's call was cut off, so it did not run.",
    "unreadable": "The model's call could not be read, so it did not run.",
    "empty": "The model's reply was empty.",
    "needless": "The model made a call, but no tool is on offer.",
}
TRY_AGAIN = "Rephrase the question, or choose a larger model."
GAVE_UP = f"Asking again did not help. {TRY_AGAIN}"
THOUGHT_LOOPED = (
    "The model's thinking went round in circles. Try --no-think, or a higher --temperature."
)
NO_REQUIRED_CALL = "The model made no call, though --tool-choice requires one. Try another model."
SCHEMA_NEEDS_THINKING = (
    "The server holds this model to a schema only while it thinks, so it now thinks first. "
    "Ollama 0.31.2 or later needs no such wait."
)
_FEEDBACK = {
    "cut_off": "Your tool call was cut off and did not run. Send it again, whole.",
    "unreadable": "Your tool call was malformed and did not run. Send it again as valid JSON.",
    "empty": "Your reply was empty. Call a tool, or answer my question.",
    "needless": "No tool can be used now. Answer in plain words.",
}
# Before a message that makes sense alone, it only gets retold as "an unknown error".
_EXCEPTION_NAME = re.compile(r"^\w+Error: (?=\S+ \S)")
_MAX_NAMES = 20


def feedback_messages(fault: str) -> list[Message]:
    # Some templates insist that roles alternate. The bad reply is left out, or it gets copied.
    return [Message("assistant", "..."), Message("user", _FEEDBACK[fault])]


def unknown_tool(name: str, names: Sequence[str]) -> str:
    return f"There is no tool {name[:80]}. The tools are: {', '.join(names[:_MAX_NAMES])}."


def unreadable_arguments(tool: ToolSpec) -> str:
    shape = ", ".join(f'"{name}": ...' for name in tool.parameters.get("properties", {}))
    return f"The arguments were not a whole JSON object. Send them as {{{shape}}}."


def unknown_value(parameter: str, value: str) -> str:
    return (
        f"Not run: nobody gave {value[:80]}. "
        f"Look up {parameter} with another tool, or ask the user for it in one sentence."
    )


def reply_is(parameter: str) -> str:
    return f"(That is the {parameter}.)"


def calendar(today: date) -> str:
    before, after = today - timedelta(1), today + timedelta(1)
    return f"Today is {today:%A %Y-%m-%d}. Yesterday was {before}. Tomorrow is {after}."


def guided_system(tools: Sequence[ToolSpec]) -> str:
    return (
        f"You can call these tools:\n{tools_json(tools)}\n"
        'When asked for JSON, reply {"tool_calls": [{"name": ..., "parameters": {...}}]} with the '
        "calls that the user's request needs now. Leave the list empty for small talk, for general "
        "knowledge, and when the results so far are enough. Never make up an argument."
    )


def tools_json(tools: Sequence[ToolSpec]) -> str:
    listed = [
        {"name": t.name, "description": t.description, "parameters": t.parameters} for t in tools
    ]
    return json.dumps(listed, ensure_ascii=False)


def pick_tools(names: Sequence[str]) -> str:
    return (
        f"You can call these functions: {', '.join(names)}\n"
        "Reply with the call that the user's message needs."
    )


def answer_as_json(schema: dict[str, Any]) -> str:
    return f"Answer with JSON alone, in this schema: {json.dumps(schema, ensure_ascii=False)}"


def answer_misfit(fault: str) -> str:
    return f"Your last answer did not fit: {fault}."


def summary_messages(summary: str) -> list[Message]:
    return [Message("user", "Remind me what we have said so far."), Message("assistant", summary)]


def result_line(result: ToolResult) -> str:
    arguments = ", ".join(words(value)[:80] for value in result.call.arguments.values())
    verb = "gave" if result.error is None else "failed"
    return f"{result.call.name}({arguments}) {verb}: {result_words(result)}"


def result_words(result: ToolResult) -> str:
    """A small model reads a flat record best as words."""
    if result.error is not None:
        return _EXCEPTION_NAME.sub("", result.error)
    value = result.value
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return words(value) if isinstance(value, dict) and value else result.text


def words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {words(item)}" for key, item in value.items())
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
