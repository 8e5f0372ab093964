"""All that a model is told. Each token costs a laptop about 25 ms, so it is short."""

import json
import re
from collections.abc import Sequence
from typing import Any

from agent_cli.backends.base import ToolSpec
from agent_cli.core.messages import Message, ToolResult

WARM_UP = "Hi"
REPEATED = "You already made this call, and its result is above. Use that result to answer."
NOT_STARTED = "The user interrupted before this call ran."
CONCLUDE = (
    "No more tools can be used. Answer my question from these results, in my language. "
    "Say what failed or is missing, and make nothing up."
)
ANSWER = "Tell me the answer in a plain sentence, with the facts."
ANSWER_AT_LENGTH = "Answer my question from this, in the language that I asked in."
ANSWER_UNAIDED = "Then answer it yourself."
ANSWER_FAILURE = "Tell me in a plain sentence what went wrong."
SUMMARISE = (
    "Summarise our conversation so far in a few sentences. "
    "Keep the names, identifiers, figures and decisions."
)
MORE_CALLS = "List any further calls that my question needs, or none."

# With tools in its prompt, a small model refuses to chat until it has agreed to.
TOOLS_OFF = (
    Message("user", "For my next message, do not use the tools. Just chat with me."),
    Message("assistant", "Sure! I'm happy to chat and answer from my own knowledge."),
)

FAULTS = {
    "cut_off": "The model's call was cut off, so it did not run.",
    "unreadable": "The model's call could not be read, so it did not run.",
    "empty": "The model's reply was empty.",
    "needless": "The model made a call, but no tool is on offer.",
}
GAVE_UP = "Asking again did not help. Rephrase the question, or choose a larger model."
NO_REQUIRED_CALL = "The model made no call, though --tool-choice requires one. Try another model."
_FEEDBACK = {
    "cut_off": "Your tool call was cut off and did not run. Send it again, whole.",
    "unreadable": "Your tool call was malformed and did not run. Send it again as valid JSON.",
    "empty": "Your reply was empty. Call a tool, or answer my question.",
    "needless": "No tool can be used now. Answer in plain words.",
}
# Before a message that makes sense alone, it only gets retold as "an unknown error".
_EXCEPTION_NAME = re.compile(r"^\w+Error: (?=\S+ \S+ \S)")
_MAX_NAMES = 20
_SHOWN_CHARS = 600


def feedback_messages(fault: str) -> list[Message]:
    # Some templates insist that roles alternate. The bad reply is left out, or it gets copied.
    return [Message("assistant", "..."), Message("user", _FEEDBACK[fault])]


def unknown_tool(name: str, names: Sequence[str]) -> str:
    return f"There is no tool {name[:80]}. The tools are: {', '.join(names[:_MAX_NAMES])}."


def unreadable_arguments(tool: ToolSpec) -> str:
    shape = ", ".join(f'"{name}": ...' for name in tool.parameters.get("properties", {}))
    return f"The arguments were not a whole JSON object. Send them as {{{shape}}}."


def unknown_identifier(value: str) -> str:
    return f"Nobody gave {value[:80]}. Look it up with another tool, or ask the user for it."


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


def answer_as_json(schema: dict[str, Any]) -> str:
    return f"Answer with JSON alone, in this schema: {json.dumps(schema, ensure_ascii=False)}"


def answer_misfit(fault: str) -> str:
    return f"Your last answer did not fit: {fault}."


def summary_messages(summary: str) -> list[Message]:
    return [Message("user", "Remind me what we have said so far."), Message("assistant", summary)]


def ask_for_values(names: Sequence[str]) -> str:
    return f"To do that I need to know: {', '.join(name.replace('_', ' ') for name in names)}."


def translate(question: str) -> str:
    return f"Translate into English: {question}"


def call_for(question: str, tools: Sequence[ToolSpec], values: Sequence[tuple[str, Any]]) -> str:
    names = " or ".join(tool.name for tool in tools)
    if given := ", ".join(f"{key} = {value}" for key, value in values):
        return f"{question} Now call {names} with the formula, given {given}."
    return f"Now call {names} with the real values: {question}"


def result_line(result: ToolResult) -> str:
    arguments = ", ".join(_words(value)[:80] for value in result.call.arguments.values())
    verb = "gave" if result.error is None else "failed"
    return f"{result.call.name}({arguments}) {verb}: {result_words(result)}"


def result_words(result: ToolResult) -> str:
    """A small model reads a flat record best as words."""
    flat = isinstance(result.value, dict) and result.value
    if result.error is not None:
        return _EXCEPTION_NAME.sub("", result.error)
    return _words(result.value) if flat else result.text


def results_as_answer(results: Sequence[ToolResult]) -> str:
    """For the user, when the model's own answer will not do."""
    ran = [result for result in results if result.outcome != "rejected"] or results[-1:]
    return "\n\n".join(dict.fromkeys(map(_result_sentence, ran)))


def _result_sentence(result: ToolResult) -> str:
    asked = ", ".join(_words(value)[:80] for value in result.call.arguments.values())
    subject = f"{result.call.name} for {asked}" if asked else result.call.name
    words = result_words(result)
    words = words if len(words) <= _SHOWN_CHARS else f"{words[:_SHOWN_CHARS]} ..."
    if result.error is None:
        return f"The result of {subject} is: {words}"
    return f"I could not complete {subject}: {words}"


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_scalar(item)}" for key, item in value.items())
    return _scalar(value)


def _scalar(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
