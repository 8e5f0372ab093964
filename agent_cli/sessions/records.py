"""What is saved of a chat, and its form as JSON."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, TypeVar

from agent_cli.core.messages import Message, Source, ToolCall

T = TypeVar("T", "Setup", Message, Source, ToolCall)


@dataclass(frozen=True)
class Setup:
    """What resuming restores, beside the messages. It holds no host and no key."""

    model: str = ""
    system: str | None = None
    manifest: str | None = None
    no_tools: bool = False
    switches: dict[str, bool] = field(default_factory=dict)
    """Tools turned on or off, against the manifest's word."""
    profile: str | None = None


@dataclass(frozen=True)
class Session:
    name: str
    title: str
    created: float
    updated: float
    setup: Setup
    turns: int = 0


@dataclass(frozen=True)
class Entry:
    """A message and its place. Two processes in one chat each write whole turns of their own."""

    turn: int
    position: int
    message: Message


def message_to_json(message: Message) -> dict[str, Any]:
    return {key: value for key, value in asdict(message).items() if value or key == "content"}


def message_from_json(data: dict[str, Any]) -> Message:
    calls = tuple(
        from_json(ToolCall, {**call, "repairs": tuple(call.get("repairs", ()))})
        for call in data.get("tool_calls", ())
    )
    images = tuple(data.get("images", ()))
    sources = tuple(from_json(Source, source) for source in data.get("sources", ()))
    return from_json(Message, {**data, "tool_calls": calls, "images": images, "sources": sources})


def from_json(kind: type[T], data: dict[str, Any]) -> T:
    """Keys that a later release added are skipped, so adding one needs no new version."""
    return kind(**{each.name: data[each.name] for each in fields(kind) if each.name in data})
