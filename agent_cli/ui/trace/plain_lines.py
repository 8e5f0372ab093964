"""The trace as plain lines, and the order of things in any trace."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from typing import Protocol, Self, TextIO

from agent_cli.core import events
from agent_cli.core.labels import label, relabel
from agent_cli.core.messages import Source, ToolCall, ToolResult
from agent_cli.core.turns import TEST_QUESTION, AidNote, Step
from agent_cli.engine.dialogue import Update
from agent_cli.sessions.export import sources_line
from agent_cli.ui import text
from agent_cli.ui.say import say
from agent_cli.ui.trace.captions import (
    activity_label,
    aid_label,
    duration_label,
    outcome_label,
    steps_label,
)

_RESULT_LIMIT = 500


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

    def __init__(
        self,
        stream: TextIO,
        answer: Answer | None,
        *,
        show_thinking: bool = False,
        quiet: bool = False,
    ) -> None:
        self.stream = stream
        self.thinking = ""
        """All that the model thought, for showing later."""
        self.warnings: list[str] = []
        """The notices that warn, to be saved with the turn."""
        self.has_commands = False
        """Whether the user has slash commands with which to see what is folded."""
        self._answer = answer
        self._quiet = quiet
        self._thoughts = PlainAnswer(stream, "info") if show_thinking else None
        self._thought: list[str] = []
        self._answering = False
        self._running: list[str] = []
        self._reason = ""
        """Why an aid adds the read that comes next."""
        self._tests: dict[int, Step] = {}
        """Dozens come in a row, so they wait to share a line."""
        self._open_bar = ExitStack()
        self._move_bar: Update | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._settle()
        self._show_tests()

    def follow(self, turn: Generator[events.Event, None, None]) -> None:
        with closing(turn), self:
            for event in turn:
                self.show(event)

    def show(self, event: events.Event) -> None:
        if isinstance(event, events.TextDelta):
            self._show_text(event.text)
        elif isinstance(event, events.ThinkingDelta):
            self._show_thinking(event.text)
        elif isinstance(event, events.Progress):
            self.show_progress(event)
        else:
            interrupts_answer = self._answering
            self._settle()
            if not isinstance(event, events.StepStarted | events.StepFinished):
                self._show_tests()
            if not self._quiet or self._is_essential(event):
                self._show_line(event, interrupts_answer)
            self._show_activity(event)

    def show_step(self, number: int, step: Step) -> None:
        if step.purpose == TEST_QUESTION:
            self._tests[number] = step
        else:
            self._show_tests()
            say(steps_label({number: step}), stream=self.stream)

    def _show_tests(self) -> None:
        if self._tests:
            say(f"{steps_label(self._tests)} · {label('for test question')}", stream=self.stream)
        self._tests = {}

    def show_call(self, call: ToolCall, reason: str = "") -> None:
        if reason:
            self.show_aside(reason)
        self._print(f"{label('tool call')} {text.format_call(call)}")
        for repair in call.repairs:
            self._print(f"  {label('repaired')}: {text.one_line(repair)}")

    def show_result(self, result: ToolResult) -> None:
        body = text.one_line(text.shorten(result.text, _RESULT_LIMIT))
        outcome = ": ".join(filter(None, [outcome_label(result), body]))
        self._print(f"{label('tool result')} {outcome}   {duration_label(result)}".rstrip())

    def show_finished(self, result: ToolResult) -> None:
        """A call with its result. One line is enough for an aid's guess that found nothing."""
        reason, self._reason = self._reason, ""
        if result.call.added_by and result.is_fruitless:
            probe = label("found nothing", call=text.format_call(result.call))
            self.show_aside(aid_label(result.call.added_by, probe))
        else:
            self.show_call(result.call, reason)
            self.show_result(result)

    def show_aside(self, line: str) -> None:
        self._print(line)

    def show_sources(self, sources: Sequence[Source]) -> None:
        if sources:
            line = text.fitted(text.one_line(sources_line(sources)), self.stream)
            self._print(text.tint(line, "source", self.stream))

    def show_actions(self, lines: Sequence[str]) -> None:
        for line in lines:
            say(text.one_line(line), stream=self.stream)

    def show_progress(self, event: events.Progress) -> None:
        if self._quiet and not text.can_draw(self.stream):
            return
        if event.done >= event.total:
            self._close_bar()
            return
        if self._move_bar is None:
            from agent_cli.ui.progress import progress_bar

            self._settle()
            bar = progress_bar(relabel(event.label), event.total, unit="items")
            self._move_bar = self._open_bar.enter_context(bar)
        self._move_bar(event.done, event.total, relabel(event.label))

    def show_interrupted(self, results: Sequence[ToolResult]) -> None:
        """Close the calls that Ctrl-C left open on the screen, since no event will."""
        cut_off = [result for result in results if result.outcome == "interrupted"]
        for result in cut_off[: len(self._running)]:
            self.show_result(result)

    def make_way(self) -> None:
        """The model's text comes next."""

    def wait(self, activity: str | None) -> None:
        """Say what is taking the time, or None when nothing is."""
        if activity == label("loading the model") and not self._quiet:
            self._print(f"{activity}…")

    def _is_essential(self, event: events.Event) -> bool:
        if isinstance(event, events.TurnFinished):
            # The sources belong with an answer that is on the screen.
            return self._answer is not None
        if isinstance(event, events.AidActed):
            return event.note.action == "flagged"
        is_warning = isinstance(event, events.Notice) and event.level == "warning"
        return is_warning or isinstance(event, events.Retrying | events.ActionsReported)

    def _show_line(self, event: events.Event, interrupts_answer: bool) -> None:
        match event:
            case events.StepFinished(number, step):
                self.show_step(number, step)
            case events.Retrying(reason, attempt=0):
                if interrupts_answer:
                    say(relabel(f"{reason}.") + label("discarded"), stream=self.stream)
            case events.Retrying(reason, seconds, attempt):
                void = label("discarded") if interrupts_answer else ""
                again = label(
                    "retry in", attempt=attempt, seconds=seconds, reason=reason.rstrip(".")
                )
                say(again + void, "warning", self.stream)
            case events.Notice(message, level):
                self.warnings += [message] * (level == "warning")
                say(relabel(message), level, self.stream)
            case events.ActionsReported(lines):
                self.show_actions(lines)
            case events.AidActed(note):
                self._show_note(note)
            case events.CallStarted(call) if not call.added_by:
                self.show_call(call)
            case events.CallFinished(result) if result.call.added_by:
                self.show_finished(result)
            case events.CallFinished(result):
                self.show_result(result)
            case events.TurnFinished(turn):
                self.show_sources(turn.sources)

    def _show_note(self, note: AidNote) -> None:
        if note.action == "flagged":
            say(relabel(note.text), "warning", self.stream)
        elif note.action == "added":
            self._reason = aid_label(note.aid, note.text)
        else:
            self.show_aside(aid_label(note.aid, note.text))

    def _show_activity(self, event: events.Event) -> None:
        activity = None
        match event:
            case events.StepStarted():
                activity = activity_label(event)
            case events.Retrying(attempt=attempt) if attempt:
                activity = label("retrying")
            case events.Notice() | events.AidActed() | events.Retrying():
                activity = label("working")
            case events.CallStarted(call):
                self._running.append(call.name)
            case events.CallFinished():
                del self._running[:1]
        self.wait(label("running", tools=", ".join(self._running)) if self._running else activity)

    def _show_text(self, delta: str) -> None:
        if self._answer is None:
            return
        if not self._answering:
            if not delta.strip():
                return
            self._settle()
            self.make_way()
            self._answering = True
        self._answer.write(delta)

    def _show_thinking(self, delta: str) -> None:
        if not self._thought:
            self._settle()
            if self._thoughts:
                self._thoughts.write(f"{label('thought')} ")
            else:
                self.wait(label("thinking"))
        self._thought.append(delta)
        if self._thoughts:
            self._thoughts.write(delta)

    def _settle(self) -> None:
        """End whatever is still being drawn, and leave the cursor on an empty line."""
        self.wait(None)
        self._close_bar()
        if self._answering and self._answer:
            self._answering = False
            self._answer.end()
        if self._thought:
            thought, self._thought = "".join(self._thought), []
            self.thinking += f"{thought.strip()}\n"
            if self._thoughts:
                self._thoughts.end()
            elif not self._quiet:
                hint = label("see think") if self.has_commands else ""
                size = label("n characters", n=len(thought))
                say(f"{label('thought')} {size}{hint}", stream=self.stream)

    def _close_bar(self) -> None:
        self._move_bar = None
        self._open_bar.close()

    def _print(self, line: str) -> None:
        print(line, file=self.stream, flush=True)
