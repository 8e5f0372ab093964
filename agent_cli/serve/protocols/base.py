"""What the protocols have in common."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from agent_cli.core.message_json import Json
from agent_cli.core.messages import ToolCall
from agent_cli.serve.error_replies import HttpError
from agent_cli.serve.request import Completion


@dataclass(frozen=True)
class Prompt:
    """Text for the model to go on from, with no tools and no files."""

    text: str
    suffix: str = ""
    raw: bool = False
    """It is not to be put into the model's chat template."""


@dataclass(frozen=True)
class ReplyEnd:
    """A whole reply, or what a stream has not yet sent of it."""

    text: str = ""
    progress: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    sealed: str = ""
    """For the client to send back with an answer."""
    cut_off: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    details: Json = field(default_factory=dict)
    """The `agent` field."""


class Protocol(ABC):
    """One for each request. Making one reads the request."""

    media_type = "text/event-stream"
    completion: Completion
    prompt: Prompt | None = None
    model = ""
    """The name to reply with, set once the model is found."""
    returns_ids = True
    """Whether a call's id can carry anything."""

    @abstractmethod
    def __init__(self, fields: Json) -> None: ...

    @abstractmethod
    def whole(self, ending: ReplyEnd) -> Json: ...

    @abstractmethod
    def piece(self, progress: str, text: str) -> str:
        """The next part of a stream."""

    @abstractmethod
    def last(self, ending: ReplyEnd) -> str: ...

    def failure(self, error: HttpError) -> str:
        """The end of a stream that went wrong."""
        return as_events(error.body())

    def keep_alive(self) -> str:
        return ": working\n\n"

    def at_once(self) -> Json | None:
        """The reply, if the request needs no turn."""
        return None


def as_events(*chunks: Json) -> str:
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
