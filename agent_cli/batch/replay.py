"""Writing a row's progress to the journal, and rebuilding the row from it."""

from collections.abc import Callable, Collection, Generator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from agent_cli.core.events import CallFinished, CallStarted
from agent_cli.core.messages import Message, ToolCall, ToolResult
from agent_cli.core.turns import Step
from agent_cli.sessions.records import message_from_json, message_to_json
from agent_cli.tools.runner import Runner
from agent_cli.tools.toolbox import Toolbox

CUT_OFF = "Cut off while it ran, so it may have taken effect. It was not run again."
NOT_VALID = "Not run: the call was invalid or a repeat."


class Scribe(Runner):
    """A runner that notes each stage of a call before the next begins."""

    def __init__(
        self,
        toolbox: Toolbox,
        note: Callable[[str, Any], None],
        *,
        allow: Collection[str],
        allow_all: bool,
    ) -> None:
        super().__init__(
            toolbox,
            allow=allow,
            allow_all=allow_all,
            on_start=lambda call: note("started", call.id),
            on_result=self._note_result,
        )
        self._note = note

    def run(
        self, calls: Sequence[ToolCall], results: list[ToolResult], *, remote: bool = False
    ) -> Generator[CallStarted | CallFinished, None, None]:
        self._note("accepted", [call.id for call in calls])
        return super().run(calls, results, remote=remote)

    def note_step(self, step: Step) -> None:
        self._note("step", asdict(step))

    def note_message(self, message: Message) -> None:
        """A call that never ran has a result too, which reaches no hook of the runner."""
        if message.tool_calls:
            self._note("calls", message_to_json(message))
        elif message.outcome not in ("ok", "interrupted") and message.tool_call_id:
            self._note_result(message.to_result(ToolCall("", id=message.tool_call_id)))

    def _note_result(self, result: ToolResult) -> None:
        kept = ("outcome", "text", "value", "seconds", "in_doubt")
        fields = {name: getattr(result, name) for name in kept}
        self._note("result", {"id": result.call.id, **fields})


@dataclass
class Round:
    """One reply's calls, and how far each had got."""

    message: Message
    accepted: set[str] | None = None
    """The calls that passed screening. None if the run ended before that was noted."""
    started: set[str] = field(default_factory=set)
    results: dict[str, ToolResult] = field(default_factory=dict)

    @property
    def cut_off(self) -> list[ToolCall]:
        return self._without_result(self.started)

    @property
    def waiting(self) -> list[ToolCall]:
        return self._without_result((self.accepted or set()) - self.started)

    def in_order(self) -> list[ToolResult]:
        # `failed`, since the loop would let the model repeat a call that was `interrupted`.
        lost = {
            call.id: ToolResult(call, "failed", CUT_OFF, in_doubt=True) for call in self.cut_off
        }
        known = self.results | lost
        calls = self.message.tool_calls
        return [known.get(call.id) or ToolResult(call, "rejected", NOT_VALID) for call in calls]

    def take(self, kind: str, data: Any) -> None:
        if kind == "accepted":
            self.accepted = {*(self.accepted or ()), *data}
        elif kind == "started":
            self.started.add(data)
        elif kind == "result":
            call = next(call for call in self.message.tool_calls if call.id == data["id"])
            fields = {name: value for name, value in data.items() if name != "id"}
            self.results.setdefault(call.id, ToolResult(call, **fields))

    def _without_result(self, ids: set[str]) -> list[ToolCall]:
        return [call for call in self.message.tool_calls if call.id in ids - set(self.results)]


def replay(entries: Sequence[tuple[str, Any]]) -> tuple[list[Round], list[Step]]:
    rounds: list[Round] = []
    steps: list[Step] = []
    for kind, data in entries:
        if kind == "step":
            steps.append(Step(**data | {"failed_request_ids": tuple(data["failed_request_ids"])}))
        elif kind == "calls":
            rounds.append(Round(message_from_json(data)))
        else:
            rounds[-1].take(kind, data)
    return [each for each in rounds if each.accepted is not None], steps
