"""Showing a turn as it happens. `Trace` writes plain lines; `panels` draws on a terminal."""

import sys
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Literal, Protocol, Self, TextIO

from agent_cli.core import events
from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.core.turns import Step
from agent_cli.ui import text

Level = Literal["info", "warning", "error"]
OUTCOME_LABELS = {"rejected": "not run", "planned": "dry run"}
LOADING = "loading the model"
_RESULT_LIMIT = 2000


class Answer(Protocol):
    """Where the model's text goes as it arrives."""

    def write(self, delta: str) -> None: ...

    def end(self) -> None:
        """Finish the line, so that something else can be printed. More may be written later."""


class PlainAnswer:
    def __init__(self, stream: TextIO, kind: str = "plain") -> None:
        self._stream = stream
        self._kind = kind
        self._mid_line = False

    def write(self, delta: str) -> None:
        if delta := text.strip_controls(delta):
            self._mid_line = not delta.endswith("\n")
            self._stream.write(text.tint(delta, self._kind, self._stream))
            self._stream.flush()

    def end(self) -> None:
        if self._mid_line:
            self._mid_line = False
            print(file=self._stream, flush=True)


class Trace:
    """Consumes the events of a turn. Use it as a context manager, or through `follow`."""

    def __init__(self, stream: TextIO, answer: Answer | None, *, show_thinking: bool) -> None:
        self.stream = stream
        self.thinking = ""
        """All that the model thought, for showing later."""
        self.has_commands = False
        """Whether the user has slash commands with which to see what is folded."""
        self._answer = answer
        self._thoughts = PlainAnswer(stream, "info") if show_thinking else None
        self._thought: list[str] = []
        self._answering = False
        self._running: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._settle()

    def follow(self, turn: Generator[events.Event, None, None]) -> None:
        with closing(turn), self:
            for event in turn:
                self.show(event)

    def show(self, event: events.Event) -> None:
        if isinstance(event, events.TextDelta):
            self._show_text(event.text)
        elif isinstance(event, events.ThinkingDelta):
            self._show_thinking(event.text)
        else:
            interrupts_answer = self._answering
            self._settle()
            self._show_line(event, interrupts_answer)

    def show_call(self, call: ToolCall) -> None:
        self._print(f"[Tool Call] {text.format_call(call)}")
        for repair in call.repairs:
            self._print(f"  repaired: {text.one_line(repair)}")

    def show_result(self, result: ToolResult) -> None:
        body = text.one_line(text.shorten(result.text, _RESULT_LIMIT))
        label = ": ".join(filter(None, [outcome_label(result), body]))
        self._print(f"[Tool Result] {label}   {duration_label(result)}".rstrip())

    def show_interrupted(self, results: Sequence[ToolResult]) -> None:
        """Close the calls that Ctrl-C left open on the screen, since no event will."""
        cut_off = [result for result in results if result.outcome == "interrupted"]
        for result in cut_off[: len(self._running)]:
            self.show_result(result)

    def wait(self, activity: str | None) -> None:
        """Say what is taking the time, or None when nothing is."""
        if activity == LOADING:
            self._print(f"{LOADING}…")

    def _show_line(self, event: events.Event, interrupts_answer: bool) -> None:
        match event:
            case events.StepStarted(load=load):
                self.wait(LOADING if load == "cold" else "waiting for the model")
            case events.StepFinished(number, step):
                say(step_line(number, step), stream=self.stream)
            case events.Retrying(reason, seconds, attempt):
                void = " The text above is discarded." if interrupts_answer else ""
                again = f"Retry {attempt} in {seconds:.1f} s: {reason.rstrip('.')}.{void}"
                say(again, "warning", self.stream)
                self.wait("retrying")
            case events.Notice(message, level):
                say(message, level, self.stream)
                self.wait("working")
            case events.CallStarted(call):
                self.show_call(call)
                self._running.append(call.name)
            case events.CallFinished(result):
                self.show_result(result)
                del self._running[:1]
        if self._running:
            self.wait(f"running {', '.join(self._running)}")

    def _show_text(self, delta: str) -> None:
        if self._answer is None:
            return
        if not self._answering:
            if not delta.strip():
                return
            self._settle()
            self._answering = True
        self._answer.write(delta)

    def _show_thinking(self, delta: str) -> None:
        if not self._thought:
            self._settle()
            if self._thoughts:
                self._thoughts.write("[Thinking] ")
            else:
                self.wait("thinking")
        self._thought.append(delta)
        if self._thoughts:
            self._thoughts.write(delta)

    def _settle(self) -> None:
        """End whatever is still being drawn, and leave the cursor on an empty line."""
        self.wait(None)
        if self._answering and self._answer:
            self._answering = False
            self._answer.end()
        if self._thought:
            thought, self._thought = "".join(self._thought), []
            self.thinking += f"{thought.strip()}\n"
            if self._thoughts:
                self._thoughts.end()
            else:
                hint = "; /think shows it" if self.has_commands else ""
                say(f"[Thinking] {text.count(len(thought), 'character')}{hint}", stream=self.stream)

    def _print(self, line: str) -> None:
        print(line, file=self.stream, flush=True)


class QuietTrace(Trace):
    def show(self, event: events.Event) -> None:
        is_warning = isinstance(event, events.Notice) and event.level == "warning"
        if is_warning or isinstance(event, events.TextDelta | events.Retrying):
            super().show(event)
        else:
            self._settle()


def make_trace(
    stream: TextIO | None = None,
    *,
    stream_answer: bool = False,
    show_thinking: bool = False,
    quiet: bool = False,
) -> Trace:
    """Traces go to `stream`, by default stderr. With `stream_answer`, text goes to stdout."""
    stream = stream or sys.stderr
    answer = make_answer(sys.stdout) if stream_answer else None
    if quiet:
        return QuietTrace(stream, answer, show_thinking=False)
    if text.can_draw(stream):
        from agent_cli.ui.panels import PanelTrace

        return PanelTrace(stream, answer, show_thinking=show_thinking)
    return Trace(stream, answer, show_thinking=show_thinking)


def make_answer(stream: TextIO) -> Answer:
    if text.can_draw(stream):
        from agent_cli.ui.markdown.answer import MarkdownAnswer

        return MarkdownAnswer(stream)
    return PlainAnswer(stream)


def say(message: str, level: Level = "info", stream: TextIO | None = None) -> None:
    """Print one message, by default to stderr. Its level shows even with no colour."""
    stream = stream or sys.stderr
    label = "" if level == "info" else f"{level.capitalize()}: "
    shown = text.fitted(label + text.printable(message), stream)
    print(text.tint(shown, level, stream), file=stream, flush=True)


def step_line(number: int, step: Step) -> str:
    seconds = f"{step.seconds:.2f} s"
    if step.load == "cold" and step.load_seconds:
        seconds += f" (load {step.load_seconds:.2f} s)"
    parts = [f"step {number}", step.load, seconds]
    if step.output_tokens is not None:
        parts.append(text.count(step.output_tokens, "token"))
        # One token has no rate: servers time the gaps between tokens.
        if step.generation_seconds and step.output_tokens > 1:
            parts.append(f"{step.output_tokens / step.generation_seconds:.0f} tok/s")
    if step.cost_usd is not None:
        parts.append(text.format_usd(step.cost_usd))
    if step.balance_usd is not None:
        parts.append(f"balance {text.format_usd(step.balance_usd)}")
    return " · ".join(filter(None, parts))


def outcome_label(result: ToolResult) -> str:
    """Empty for a call that ran clean."""
    return "" if result.outcome == "ok" else OUTCOME_LABELS.get(result.outcome, result.outcome)


def duration_label(result: ToolResult) -> str:
    """Empty for a call that never ran, and for a saved one."""
    return text.format_seconds(result.seconds) if result.seconds else ""
