"""A turn's events as what a client is told, in no particular protocol."""

import json
import time
from dataclasses import asdict, replace

from agent_cli.core import events
from agent_cli.core.errors import IncompleteReplyError
from agent_cli.core.message_json import Json
from agent_cli.core.messages import ToolResult
from agent_cli.serve.conversation import ID_MARK
from agent_cli.serve.footer import as_code, footer
from agent_cli.serve.protocols.base import ReplyEnd
from agent_cli.serve.served_turn import Exchange
from agent_cli.serve.streamed_text import LiveText

MAX_SEALED_CHARACTERS = 48_000
"""Some clients read no longer line of a stream than 64 KB."""
_FOR_MODEL = "Not run: the user did not approve this call. "


class ReplyBuilder:
    """Feed it every event. `take` gives what a stream can send so far."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._started = time.monotonic()
        self.text = LiveText()
        self._sent: list[str] = []
        self._progress: list[str] = []
        self._warnings: list[str] = []
        self._results: list[ToolResult] = []
        self._label = ""
        self._under_way = False
        self._in_step = False
        self._cut_off = False

    def feed(self, event: events.Event) -> None:
        self.text.feed(event)
        self._under_way |= isinstance(event, events.StepStarted | events.CallStarted)
        match event:
            case events.StepStarted():
                self._in_step = True
            case events.StepFinished():
                # What was said of earlier steps has been dealt with, and is not about the answer.
                self._in_step, self._warnings = False, []
            case events.Notice(text, "warning") if not self._under_way:
                # Such as a file that was skipped, which would otherwise follow every answer.
                self._progress.append(f"Warning: {as_code(text)}\n\n")
            case events.Notice(text, "warning"):
                self._warnings.append(text)
            case events.AidActed(note) if note.action == "flagged":
                self._warnings.append(note.text)
            case events.ThinkingDelta(text):
                self._progress.append(text)
            case events.Progress(label) if label != self._label:
                self._label = label
                self._progress.append(f"{label}…\n\n")
            case events.CallStarted(call) if call.name not in self._exchange.theirs:
                arguments = json.dumps(call.arguments, ensure_ascii=False)
                self._progress.append(f"[Tool Call] {as_code(f'{call.name} {arguments}')}\n\n")
            case events.CallFinished(result) if result.call.name in self._exchange.theirs:
                self._results += [result] if result.outcome == "refused" else []
            case events.CallFinished(result):
                self._results.append(result)
                # Only the outcome. A result may hold fields that are not for the client.
                self._progress.append(f"[Tool Result] {result.outcome}\n\n")

    def fail(self, error: BaseException) -> None:
        """Raises it, unless the model merely reached the token limit."""
        if self._in_step or not isinstance(error, IncompleteReplyError):
            raise error
        self._cut_off = True

    def take(self) -> tuple[str, str]:
        """The progress and the text that are new."""
        self._sent.append(self.text.take())
        return self._take_progress(), self._sent[-1]

    def ending(self) -> ReplyEnd:
        exchange, turn = self._exchange, self._exchange.turn
        calls = exchange.calls_for_client()
        if exchange.completion.stream:
            self.text.end(turn.answer)
            text = self.text.take()
        else:
            text = turn.answer
        sealed = exchange.carry("".join([*self._sent, text]), calls)
        if calls and sealed and exchange.protocol.returns_ids:
            calls[0], sealed = replace(calls[0], id=f"{calls[0].id}{ID_MARK}{sealed}"), ""
        return ReplyEnd(
            text if calls else text + self._footer(),
            self._take_progress(),
            calls,
            sealed if len(sealed) <= MAX_SEALED_CHARACTERS else "",
            self._cut_off,
            sum(step.input_tokens or 0 for step in turn.steps),
            sum(step.output_tokens or 0 for step in turn.steps),
            time.monotonic() - self._started,
            self._details(),
        )

    def _take_progress(self) -> str:
        text, self._progress = "".join(self._progress), []
        return text

    def _footer(self) -> str:
        exchange = self._exchange
        # A program reads these answers, and parses them whole.
        if exchange.background or exchange.settings.answer_schema is not None:
            return ""
        return footer(exchange.actions, exchange.turn.sources, self._all_warnings())

    def _all_warnings(self) -> list[str]:
        refused = (result for result in self._results if result.outcome == "refused")
        warnings = [
            f"{r.call.name} needs approval. {r.text.removeprefix(_FOR_MODEL)}" for r in refused
        ]
        if self._exchange.turn.status == "step_limit":
            warnings.append("The model was stopped at the step limit, with more calls asked for.")
        return list(dict.fromkeys([*warnings, *self._warnings]))

    def _details(self) -> Json:
        turn = self._exchange.turn
        calls = [
            {"name": r.call.name, "arguments": r.call.arguments, "outcome": r.outcome}
            for r in self._results
        ]
        return {
            "calls": calls,
            "actions": self._exchange.actions,
            "needs_input": turn.status == "needs_input",
            "sources": [asdict(source) for source in turn.sources],
            "warnings": self._all_warnings(),
        }
