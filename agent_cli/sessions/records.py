"""What is saved of a chat, and its form as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, TypeVar

from agent_cli.core.messages import Message, Source, ToolCall, ToolResult, Waiting
from agent_cli.core.turns import AidNote, Step, Turn

T = TypeVar("T", "Setup", AidNote, Message, Source, Step, ToolCall, Turn)
_RESULT_KEPT = 1000
"""Characters of each result in a turn's record. The tool's message holds it whole."""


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
    manifest_found: bool = False
    """Whether the manifest was merely found, and so needs trust each time."""
    docs: list[str] | None = None
    """None in a chat that was saved before there were any."""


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
    record: dict[str, Any] | None = None
    """How the turn went, from `turn_to_json`, on the message that ended it."""
    summary: str | None = None
    """What the model is sent in place of the chat up to here."""

    @property
    def warnings(self) -> list[str]:
        """Those of the turn that it ended: notices, and then the aids' flags on the answer."""
        record = self.record or {}
        flags = (note["text"] for note in record.get("aids", ()) if note["action"] == "flagged")
        return [*record.get("warnings", ()), *flags]

    @property
    def actions(self) -> list[str]:
        """What became of that turn's actions."""
        return list((self.record or {}).get("actions", ()))

    @property
    def error(self) -> str | None:
        return (self.record or {}).get("error")


def message_to_json(message: Message) -> dict[str, Any]:
    return {key: value for key, value in asdict(message).items() if value or key == "content"}


def message_from_json(data: dict[str, Any]) -> Message:
    calls = tuple(map(_call_from_json, data.get("tool_calls", ())))
    images = tuple(data.get("images", ()))
    sources = tuple(from_json(Source, source) for source in data.get("sources", ()))
    waiting = Waiting(**data["waiting"]) if "waiting" in data else None
    typed = {"tool_calls": calls, "images": images, "sources": sources, "waiting": waiting}
    return from_json(Message, data | typed)


def kept_text(result: ToolResult) -> str:
    return result.text[:_RESULT_KEPT] + "…" * (len(result.text) > _RESULT_KEPT)


def turn_to_json(turn: Turn, warnings: Sequence[str] = ()) -> dict[str, Any]:
    """As `agent ask --json` prints it, but with each result as text, and cut short."""
    data = turn.to_json()
    if warnings:
        data["warnings"] = list(warnings)
    for call, result in zip(data["calls"], turn.calls, strict=True):
        call["result"] = None if result.error else kept_text(result)
    return data


def turn_from_json(data: dict[str, Any]) -> Turn:
    calls = [
        ToolResult(
            _call_from_json(call),
            call["outcome"],
            call["error"] or call["result"] or "",
            seconds=call["seconds"],
            traceback=call["traceback"],
        )
        for call in data["calls"]
    ]
    steps = [from_json(Step, step) for step in data["steps"]]
    sources = [from_json(Source, source) for source in data["sources"]]
    aids = [from_json(AidNote, note) for note in data["aids"]]
    return from_json(
        Turn, {**data, "calls": calls, "steps": steps, "sources": sources, "aids": aids}
    )


def from_json(kind: type[T], data: dict[str, Any]) -> T:
    """Keys that a later release added are skipped, so adding one needs no new version."""
    return kind(**{each.name: data[each.name] for each in fields(kind) if each.name in data})


def _call_from_json(data: dict[str, Any]) -> ToolCall:
    return from_json(ToolCall, {**data, "repairs": tuple(data.get("repairs", ()))})
