"""A reply while it streams, on either protocol."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from agent_cli.backends import diagnosis, faults
from agent_cli.backends.faults import Fault
from agent_cli.backends.response_lines import TooLargeError
from agent_cli.core.events import TextDelta, ThinkingDelta
from agent_cli.core.messages import Message, ToolCall, new_call_id

MAX_REPLY_CHARACTERS = 4 * 2**20
MAX_CALLS = 1000
ASK_FOR_ODDS = {"logprobs": True, "top_logprobs": 10}
REASONING_NAMES = ("reasoning", "reasoning_content")
REASONING_DETAILS = "reasoning_details"
"""Signed or encrypted entries, which go back unchanged and in order."""
# Ollama gives up, with no error, after about 30.
LOOPING_REPEATS = 25
LOOPING_CALLS = 4
USUAL_BYTES_PER_TOKEN = 4
TOO_DEEP = "its arguments are nested too deeply"

Delta = TextDelta | ThinkingDelta


@dataclass
class Draft:
    """A protocol's subclass reads lines into it."""

    content: list[str] = field(default_factory=list)
    thinking: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)
    odds: list[dict[str, float]] = field(default_factory=list)
    size: int = 0
    """Grows with every real piece of the reply, and not with keep-alives."""
    pieces: int = 0
    """How many chunks held text. A local server sends one for each token."""
    finish: str | None = None
    """Why the model stopped. Once this is set, the reply is whole."""
    closed: bool = False
    """The server has sent its last line."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    load_seconds: float | None = None
    prompt_seconds: float | None = None
    generation_seconds: float | None = None
    repeats_a_call: bool = False
    _times_called: Counter[tuple[str, str]] = field(default_factory=Counter)

    def read(self, line: str) -> Iterator[Delta]:
        raise NotImplementedError

    def calls(self) -> list[ToolCall]:
        raise NotImplementedError

    def end(self) -> Iterator[Delta]:
        """Called after the last line."""
        return iter(())

    def stop(self) -> None:
        """Take what has come for the whole reply."""
        self.finish = "stop"

    def count_call(self, name: str, arguments: str) -> None:
        self._times_called[name, arguments] += 1
        self.repeats_a_call |= self._times_called[name, arguments] >= LOOPING_CALLS

    def add_text(self, thinking: str, content: str) -> Iterator[Delta]:
        self.grow(len(thinking) + len(content))
        self.pieces += bool(thinking or content)
        if thinking:
            self.thinking.append(thinking)
            yield ThinkingDelta(well_formed(thinking))
        if content:
            self.content.append(content)
            yield TextDelta(well_formed(content))

    def add_odds(self, tokens: Any) -> None:
        """Both protocols list each token with its `top_logprobs`."""
        for token in as_objects(tokens):
            choices: dict[str, float] = {}
            for choice in [*as_objects(token.get("top_logprobs")), token]:
                text, logprob = as_text(choice.get("token")), choice.get("logprob")
                if isinstance(logprob, int | float) and -1e30 < logprob < 1:
                    # Two tokens can have one text, and the likelier comes first.
                    choices.setdefault(text, min(float(logprob), 0.0))
            self.grow(len(choices))
            self.odds.append(choices)

    def grow(self, characters: int, calls: int = 0) -> None:
        self.size += characters
        if self.size > MAX_REPLY_CHARACTERS:
            raise TooLargeError("its text", MAX_REPLY_CHARACTERS)
        if calls > MAX_CALLS:
            raise Fault(faults.TOO_LARGE, f"it has over {MAX_CALLS} tool calls")

    def likely_tokens(self, *, one_a_piece: bool) -> int:
        """How many it holds so far. A hosted server may put many tokens in one piece."""
        text = "".join([*self.thinking, *self.content])
        by_size = len(text.encode(errors="replace")) // USUAL_BYTES_PER_TOKEN
        in_calls = max(0, self.size - len(text)) // USUAL_BYTES_PER_TOKEN
        return (self.pieces if one_a_piece else max(self.pieces, by_size)) + in_calls

    def unfinished(self) -> Fault:
        last = [piece.strip() for piece in self.content[-LOOPING_REPEATS:]]
        looping = len(last) == LOOPING_REPEATS and len(set(last)) == 1
        return Fault(faults.LOOPING if looping else faults.ENDED_EARLY)

    def message(self) -> Message:
        return Message(
            "assistant",
            well_formed("".join(self.content)),
            well_formed("".join(self.thinking)),
            tuple(self.calls()),
            extra=self.extra,
        )


def parse_chunk(text: str) -> dict[str, Any]:
    """One JSON object of a stream. An error inside it is raised."""
    try:
        chunk = json.loads(text)
    except (ValueError, RecursionError) as error:
        if isinstance(error, RecursionError) and '"tool_calls"' in text:
            raise Fault(faults.MALFORMED_CALL, TOO_DEEP) from None
        if text.startswith("{"):
            raise Fault(faults.ENDED_EARLY, "a line of it is broken") from None
        chunk = None
    if not isinstance(chunk, dict):
        raise diagnosis.from_stray_text(text)
    if chunk.get("error") or chunk.get("object") == "error":
        raise diagnosis.from_words(text)
    return chunk


def arguments_text(arguments: Any) -> str:
    """Servers send a call's arguments as JSON text or as an object."""
    if arguments is None or isinstance(arguments, str):
        return arguments or ""
    try:
        return json.dumps(arguments, ensure_ascii=False)
    except RecursionError:
        raise Fault(faults.MALFORMED_CALL, TOO_DEEP) from None


def make_call(
    name: str, arguments: str, call_id: str, earlier: list[ToolCall], extra: dict[str, Any]
) -> ToolCall:
    """`arguments` is JSON text. The id is replaced where it is missing or already taken."""
    if not call_id or any(call.id == call_id for call in earlier):
        call_id = new_call_id()
    name, arguments = well_formed(name), well_formed(arguments)
    parsed = parse_object(arguments)
    if parsed is None:
        return ToolCall(name, {}, call_id, unparsed=arguments, extra=extra)
    return ToolCall(name, parsed, call_id, extra=extra)


def parse_object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
        # NaN and half a surrogate pair parse, but can be neither sent back nor saved.
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def well_formed(text: str) -> str:
    """Join surrogate pairs that came in two pieces, and replace lone halves."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


# Servers leave fields out, set them to null and change their types, so each is read through these.


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**63 else None


def as_seconds(value: Any, per_second: float) -> float | None:
    return value / per_second if type(value) in (int, float) and 0 <= value < 2**63 else None
