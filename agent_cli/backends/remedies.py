"""Changes to a request that a server refused, which are then kept for that model."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from agent_cli.backends.draft import ASK_FOR_ODDS, REASONING_DETAILS, REASONING_NAMES
from agent_cli.backends.faults import REFUSED, Fault
from agent_cli.backends.link import Json

# A value that is out of range is the user's to correct, so naming the field is not enough.
NOT_TAKEN = re.compile(
    r"unsupported|not (\w+ )?(support|allow|permit|enabled)|unknown|unrecogni[sz]ed|unexpected"
    r"|forbidden|deprecated|cannot both",
    re.IGNORECASE,
)
SAMPLING_FIELDS = ("temperature", "top_p", "seed", "presence_penalty", "frequency_penalty")
# Other fields that a request can do without, and the words in which servers refuse each.
OPTIONAL_FIELDS = {
    "reasoning_effort": r"reasoning.effort|not support thinking",
    "chat_template_kwargs": r"chat_template_kwargs",
    "tool_choice": r"tool_choice",
    "response_format": r"response_format",
    "stop": r"['\"`]stop['\"`]",
    "stream_options": r"stream_options|include_usage|(extra|unknown|unrecogni.ed) (field|input|p)",
}


class Remedy(NamedTuple):
    notice: str
    """For the user. It also tells one remedy from another."""
    apply: Callable[[Json], Json]


NO_ODDS = Remedy("", lambda body: {k: v for k, v in body.items() if k not in ASK_FOR_ODDS})
"""The user did not ask for log-probabilities, and so is not told."""


class Remedies:
    """Those that each model has needed."""

    def __init__(self, suggest: Callable[[Fault], Iterable[Remedy]]) -> None:
        self._suggest = suggest
        self._kept: dict[str, dict[str, Remedy]] = {}
        """For each model, by notice. A model's are replaced whole, so reading needs no lock."""

    def applied(self, body: Json) -> Json:
        return _applied(self._kept.get(body["model"], {}), body)

    def learn(self, fault: Fault, wanted: Json, refused: list[Json]) -> Remedy | None:
        """Keep the first remedy that gives a body which has not been refused yet."""
        known = self._kept.get(wanted["model"], {})
        likely = [*self._suggest(fault)] if fault.status else []
        if "logprob" in fault.body.lower():
            likely.insert(0, NO_ODDS)
        elif fault.kind is REFUSED:
            likely.append(NO_ODDS)
        for remedy in likely:
            more = known | {remedy.notice: remedy}
            if _applied(more, wanted) not in refused:
                self._kept[wanted["model"]] = more
                return remedy
        return None


def _applied(remedies: dict[str, Remedy], body: Json) -> Json:
    for remedy in remedies.values():
        body = remedy.apply(body)
    return body


def leave_out(field: str) -> Remedy:
    notice = f"The server refuses `{field}` for this model, so it is left out."
    return Remedy(notice, partial(_without, field))


def for_openai(refusal: str, status: int | None) -> Iterator[Remedy]:
    """What may mend a refused request, likeliest first. Some will not change it."""

    def says(words: str) -> bool:
        return bool(re.search(words, refusal, re.IGNORECASE))

    if says(r"max_completion_tokens.{0,3} instead"):
        yield Remedy("The server wants `max_completion_tokens` for this model.", _rename_limit)
    if says(r"reasoning_effort to .{0,2}none"):
        notice = "The server takes tools for this model only with thinking off, so it is off."
        yield Remedy(notice, _no_effort_with_tools)
    if says(r"reasoning_content.{0,60}(passed back|missing)|missing.{0,5}reasoning_content"):
        yield Remedy("The server wants `reasoning_content` on every reply.", with_reasoning)
    if NOT_TAKEN.search(refusal):
        yield from (leave_out(field) for field in SAMPLING_FIELDS if says(rf"\b{field}\b"))
        # A resumed chat may hold what another server attached.
        for field in (*REASONING_NAMES, REASONING_DETAILS):
            if says(rf"['\"`.]{field}\b"):
                notice = f"The server refuses `{field}` on past replies, so it is left out."
                yield Remedy(notice, partial(_without_in_messages, field))
    yield from (leave_out(field) for field, words in OPTIONAL_FIELDS.items() if says(words))
    if status == 422:
        yield leave_out("stream_options")


def with_reasoning(body: Json) -> Json:
    """A server that wants its reasoning back wants the field even where there was none."""
    messages = [
        {"reasoning_content": ""} | message if message["role"] == "assistant" else message
        for message in body["messages"]
    ]
    return body | {"messages": messages}


def _without(field: str, fields: Json) -> Json:
    return {name: value for name, value in fields.items() if name != field}


def _without_in_messages(field: str, body: Json) -> Json:
    return body | {"messages": [_without(field, message) for message in body["messages"]]}


def _rename_limit(body: Json) -> Json:
    names = {"max_tokens": "max_completion_tokens"}
    return {names.get(name, name): value for name, value in body.items()}


def _no_effort_with_tools(body: Json) -> Json:
    return body | {"reasoning_effort": "none"} if "tools" in body else body
