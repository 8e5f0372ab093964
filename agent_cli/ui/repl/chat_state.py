"""What an open chat holds beside the conversation, and how it runs a turn."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent_cli.chat import Chat
from agent_cli.core.errors import ContextError
from agent_cli.core.events import Event, StepFinished
from agent_cli.core.labels import label
from agent_cli.core.messages import Message
from agent_cli.sessions.recorder import Recorder
from agent_cli.sessions.records import Setup
from agent_cli.tools.toolbox import Toolbox
from agent_cli.ui.compose import compose
from agent_cli.ui.own_setup import OwnSetup
from agent_cli.ui.repl.stats import Stats
from agent_cli.ui.repl.warming import Warmer, spoils_cache, warming_during_approvals
from agent_cli.ui.say import say
from agent_cli.ui.text import format_usd
from agent_cli.ui.trace import make_trace

Restore = Callable[[Setup], tuple[Setup, Toolbox]]
"""From a saved chat's setup to what applies, once the command line has had its say."""


class State:
    def __init__(
        self,
        chat: Chat,
        recorder: Recorder,
        restore: Restore,
        files: Sequence[Path] = (),
        *,
        quiet: bool = False,
    ) -> None:
        self.chat = chat
        self.recorder = recorder
        self.restore = restore
        self.files = files
        """They go with the next message."""
        self.skill: str | None = None
        """For the next message."""
        self.own_setup = OwnSetup()
        self.quiet = quiet
        self.warmer = Warmer(chat)
        self.stats = Stats()
        self.show_thinking = False
        self.thinking = ""
        """That of the last turn."""
        self.last_request: dict[str, Any] | None = None
        """Kept here because a warm-up replaces the backend's."""
        self.running = True
        self.failure: BaseException | None = None
        """The latest, for the exit code of a piped chat."""
        self.met_step_limit = False

    def send(self, typed: str, *, skill: str | None = None) -> None:
        prompt, images = compose(self.chat, typed, self.files, skill=skill or self.skill)
        self.files, self.skill = (), None
        self.ask(prompt, images)

    def ask(self, prompt: str, images: Sequence[str]) -> None:
        length = len(self.chat.history)
        try:
            self.play(self.chat.send(prompt, images=images))
        except ContextError:
            # A question that can never fit would push every earlier turn out of the window.
            if any(message.role == "user" for message in self.chat.history[length:][-1:]):
                self.undo()
            raise

    def play(self, events: Generator[Event, None, None]) -> None:
        trace = make_trace(stream_answer=True, show_thinking=self.show_thinking, quiet=self.quiet)
        trace.has_commands = True
        self.stats.start_turn()
        before, toolbox = self.chat.last_turn, self.chat.runner.toolbox
        warned = set(toolbox.warnings)
        try:
            self.warmer.turn_started()
            with closing(events), trace, warming_during_approvals(self.chat):
                for event in events:
                    trace.show(event)
                    self.stats.note(event)
                    if isinstance(event, StepFinished):
                        self.warmer.step_finished(event.step.load)
        except KeyboardInterrupt:
            trace.show_interrupted(self.chat.last_turn.calls if self.chat.last_turn else [])
            raise
        finally:
            self.warmer.turn_ended()
            self.thinking = trace.thinking
            self.last_request = self.chat.backend.last_request
            if (turn := self.chat.last_turn) and turn is not before:
                self.recorder.end_turn(turn, trace.warnings)
                self.met_step_limit |= turn.status == "step_limit"
                if spoils_cache(turn):
                    self.warmer.request()
        for warning in toolbox.warnings:
            if warning not in warned:
                say(warning, "warning")

    def undo(self) -> list[Message]:
        removed = self.chat.undo()
        self.recorder.forget_last_turn()
        return removed

    def change(self, **settings: Any) -> None:
        """Change settings that the model must read afresh."""
        now = self.own_setup.applied(replace(self.chat.settings, **settings), self.chat.backend)
        self.chat.settings = now
        self.recorder.update(model=now.model, system=now.system, docs=list(now.docs))
        self.warmer.request()

    def use_tools(self, toolbox: Toolbox) -> None:
        self.chat.runner.toolbox = toolbox
        self.recorder.update(switches=dict(toolbox.switched))
        self.warmer.request()

    def status(self) -> list[str]:
        """For the toolbar. It makes no request."""
        readiness = self.warmer.readiness
        parts = [self.chat.settings.model, readiness and label(readiness)]
        if use := self.chat.context_use():
            parts.append(label("context use", share=use[0] / use[1]))
        if self.stats.cost_usd is not None:
            parts.append(format_usd(self.stats.cost_usd))
        if not self.recorder.saving or self.recorder.failing:
            parts.append(label("not saved"))
        return [part for part in parts if part]
