"""The OpenAI protocol: reading server-sent events, and joining the fragments of calls."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from agent_cli.backends import diagnosis, faults
from agent_cli.backends.draft import (
    REASONING_DETAILS,
    REASONING_NAMES,
    Delta,
    Draft,
    arguments_text,
    as_count,
    as_object,
    as_objects,
    as_seconds,
    as_text,
    make_call,
    parse_chunk,
    parse_object,
    well_formed,
)
from agent_cli.backends.faults import Fault
from agent_cli.backends.link import Json
from agent_cli.core.messages import ToolCall

REASONING_FIELD = "reasoning_field"
"""A key of `Message.extra`: the name under which the server gave its reasoning, and wants it."""
SSE_FIELDS = ("", "event", "id", "retry")


@dataclass
class _PartialCall:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Json = field(default_factory=dict)

    def is_followed_by(self, call_id: str, name: str, arguments: str) -> bool:
        """Whether a fragment in this call's place begins another call."""
        if call_id and self.id:
            return call_id != self.id and bool(name or not arguments)
        if not (name and self.name):
            return False
        return name != self.name or (arguments.lstrip().startswith("{") and self.is_whole())

    def is_whole(self) -> bool:
        return parse_object("".join(self.arguments)) is not None


@dataclass
class OpenAIDraft(Draft):
    _partial: list[_PartialCall] = field(default_factory=list)
    _document: list[str] = field(default_factory=list)
    """The lines of a plain JSON reply, from a server that does not stream."""

    def read(self, line: str) -> Iterator[Delta]:
        name, _, data = line.partition(":")
        if self._document or line.startswith("{"):
            self._document.append(line)
        elif name == "data" and data.strip() == "[DONE]":
            self.finish, self.closed = self.finish or "stop", True
        elif name == "data" and not "[DONE]".startswith(data.strip()):
            yield from self._read_chunk(parse_chunk(data.strip()))
        elif name == "error":
            raise diagnosis.from_words(data.strip())
        elif name not in SSE_FIELDS and not "data".startswith(name):
            raise diagnosis.from_stray_text(line)

    def end(self) -> Iterator[Delta]:
        if not self._document:
            return
        whole = parse_object("\n".join(self._document))
        chunk = parse_chunk(self._document[0] if whole is None else "\n".join(self._document))
        if "choices" not in chunk:
            raise Fault(faults.GARBLED, "the reply has no choices")
        yield from self._read_chunk(chunk)
        if whole is not None:
            self.finish = self.finish or "stop"

    def stop(self) -> None:
        super().stop()
        self._partial = [call for call in self._partial if call.is_whole()]

    def calls(self) -> list[ToolCall]:
        calls: list[ToolCall] = []
        for partial in self._partial:
            arguments = "".join(partial.arguments)
            # No arguments is an empty object, unless they were cut off before they began.
            cut_off = self.finish == "length" and partial is self._partial[-1]
            if arguments.strip() in ("", "null") and not cut_off:
                arguments = "{}"
            calls.append(make_call(partial.name, arguments, partial.id, calls, partial.extra))
        return calls

    def _read_chunk(self, chunk: Json) -> Iterator[Delta]:
        for choice in as_objects(chunk.get("choices"))[:1]:
            delta = as_object(choice.get("delta") or choice.get("message"))
            yield from self._read_delta(delta)
            if delta.get("content") or not any(map(delta.get, REASONING_NAMES)):
                self.add_odds(as_object(choice.get("logprobs")).get("content"))
            if choice.get("finish_reason") == "error" or choice.get("error"):
                raise diagnosis.from_words(json.dumps(choice.get("error") or "no reason given"))
            self.finish = as_text(choice.get("finish_reason")) or self.finish
        if usage := as_object(chunk.get("usage")):
            self.input_tokens = as_count(usage.get("prompt_tokens"))
            self.output_tokens = as_count(usage.get("completion_tokens"))
        if timings := as_object(chunk.get("timings")):
            self.prompt_seconds = as_seconds(timings.get("prompt_ms"), 1000)
            self.generation_seconds = as_seconds(timings.get("predicted_ms"), 1000)

    def _read_delta(self, delta: Json) -> Iterator[Delta]:
        thinking = ""
        for name in REASONING_NAMES:
            if text := as_text(delta.get(name)):
                thinking, self.extra[REASONING_FIELD] = text, name
        if details := as_objects(delta.get(REASONING_DETAILS)):
            text = well_formed(json.dumps(details, ensure_ascii=False))
            self.grow(len(details))
            self.extra.setdefault(REASONING_DETAILS, []).extend(json.loads(text))
        content = _content_text(delta.get("content")) or as_text(delta.get("refusal"))
        yield from self.add_text(thinking, content)
        for entry in as_objects(delta.get("tool_calls")):
            self._add_fragment(entry)

    def _add_fragment(self, entry: Json) -> None:
        function = as_object(entry.get("function"))
        call_id, name = as_text(entry.get("id")), as_text(function.get("name"))
        arguments = arguments_text(function.get("arguments"))
        index = as_count(entry.get("index"))
        call = self._place_of(index, call_id, name)
        if call is None or call.is_followed_by(call_id, name, arguments):
            for last in filter(_PartialCall.is_whole, self._partial[-1:]):
                self.count_call(last.name, "".join(last.arguments))
            call = _PartialCall(index)
            self._partial.append(call)
        # Some servers repeat these in every fragment.
        call.id, call.name = call.id or call_id, call.name or name
        call.arguments.append(arguments)
        if entry.get("extra_content"):
            call.extra["extra_content"] = entry["extra_content"]
        self.grow(len(name) + len(arguments), len(self._partial))

    def _place_of(self, index: int | None, call_id: str, name: str) -> _PartialCall | None:
        """The call so far that a fragment may belong to."""
        in_place = [call for call in self._partial if index is None or call.index == index]
        if not in_place and not (call_id or name):
            in_place = self._partial
        same_id = [call for call in in_place if call_id and call.id == call_id]
        return (same_id or in_place)[-1] if in_place else None


def _content_text(content: Any) -> str:
    """Content is a string, or on some hosts a list of typed parts."""
    return as_text(content) or "".join(as_text(part.get("text")) for part in as_objects(content))
