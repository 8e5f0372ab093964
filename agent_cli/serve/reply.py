"""A turn's events as OpenAI's chunks, or as one completion."""

import json
import time
import uuid
from dataclasses import asdict

from agent_cli.core import events
from agent_cli.core.errors import IncompleteReplyError
from agent_cli.core.message_json import Json, call_to_json
from agent_cli.core.messages import ToolResult
from agent_cli.serve.carried_rounds import in_details
from agent_cli.serve.footer import as_code, footer
from agent_cli.serve.served_turn import Exchange
from agent_cli.serve.streamed_text import LiveText


class Reply:
    """Feed it every event. `chunks` gives what a stream can send so far."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._head = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "created": int(time.time()),
            "model": exchange.completion.model or exchange.settings.model,
        }
        self.text = LiveText()
        self._progress: list[str] = []
        self._warnings: list[str] = []
        self._results: list[ToolResult] = []
        self._label = ""
        self._under_way = False
        self._in_step = False
        self._cut_off = False
        self._begun = False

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
            case events.CallFinished(result) if result.call.name not in self._exchange.theirs:
                self._results.append(result)
                self._progress.append(f"[Tool Result] {as_code(result.text)}\n\n")

    def fail(self, error: BaseException) -> None:
        """Raises it, unless the model merely reached the token limit."""
        if self._in_step or not isinstance(error, IncompleteReplyError):
            raise error
        self._cut_off = True

    def chunks(self) -> list[Json]:
        deltas = {"reasoning_content": self._take_progress(), "content": self.text.take()}
        return [self._chunk({name: text}) for name, text in deltas.items() if text]

    def last_chunks(self) -> list[Json]:
        calls = self._calls()
        self.text.end(self._exchange.turn.answer)
        chunks = self.chunks()
        if calls:
            listed = [{"index": index, **call} for index, call in enumerate(calls)]
            chunks.append(self._chunk({"tool_calls": listed}))
        else:
            text = self._footer()
            deltas = ({"content": text} if text else {}, in_details(self._exchange.rounds()))
            chunks += [self._chunk(delta) for delta in deltas if delta]
        chunks.append(self._chunk({}, self._finish_reason(calls)) | {"agent": self._details()})
        if self._exchange.completion.stream_options.include_usage:
            chunks.append(self._chunk({}) | {"choices": [], "usage": self._usage()})
        return chunks

    def completion(self) -> Json:
        message: Json = {"role": "assistant", "content": None, "refusal": None}
        if calls := self._calls():
            message["tool_calls"] = calls
        else:
            message["content"] = self._exchange.turn.answer + self._footer()
            message |= in_details(self._exchange.rounds())
        if progress := self._take_progress():
            message["reasoning_content"] = progress
        finish = self._finish_reason(calls)
        return self._head | {
            "object": "chat.completion",
            "choices": [
                {"index": 0, "message": message, "finish_reason": finish, "logprobs": None}
            ],
            "usage": self._usage(),
            "agent": self._details(),
        }

    def _chunk(self, delta: Json, finish: str | None = None) -> Json:
        if not self._begun:
            self._begun, delta = True, {"role": "assistant", **delta}
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return self._head | {"object": "chat.completion.chunk", "choices": [choice]}

    def _take_progress(self) -> str:
        text, self._progress = "".join(self._progress), []
        return text

    def _calls(self) -> list[Json]:
        return [call_to_json(call) for call in self._exchange.calls_for_client()]

    def _finish_reason(self, calls: list[Json]) -> str:
        return "tool_calls" if calls else "length" if self._cut_off else "stop"

    def _footer(self) -> str:
        # A program reads these answers, and parses them whole.
        if self._exchange.background or self._exchange.settings.answer_schema is not None:
            return ""
        return footer(self._exchange.turn.sources, self._all_warnings())

    def _all_warnings(self) -> list[str]:
        refused = (result.call.name for result in self._results if result.outcome == "refused")
        warnings = [f"{name} needs approval, so it was not run." for name in refused]
        if self._exchange.turn.status == "step_limit":
            warnings.append("The model was stopped at the step limit, with more calls asked for.")
        return list(dict.fromkeys([*warnings, *self._warnings]))

    def _details(self) -> Json:
        calls = [
            {"name": r.call.name, "arguments": r.call.arguments, "outcome": r.outcome}
            for r in self._results
        ]
        sources = [asdict(source) for source in self._exchange.turn.sources]
        return {"calls": calls, "sources": sources, "warnings": self._all_warnings()}

    def _usage(self) -> Json:
        steps = self._exchange.turn.steps
        read = sum(step.input_tokens or 0 for step in steps)
        written = sum(step.output_tokens or 0 for step in steps)
        return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
