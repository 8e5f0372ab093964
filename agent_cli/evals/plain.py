"""The baseline: a tool loop as anyone would write it, with none of the agent's help."""

from collections import deque
from collections.abc import Generator

from agent_cli.backends.base import Backend, Reply, Request
from agent_cli.core.errors import AgentError
from agent_cli.core.events import Event
from agent_cli.core.messages import Message, ToolCall, ToolResult
from agent_cli.core.settings import Settings
from agent_cli.core.turns import Turn
from agent_cli.tools.argument_faults import invented
from agent_cli.tools.runner import Runner


class PlainChat:
    """Sends the tools natively, runs calls as they come, and sends back what they give."""

    def __init__(self, backend: Backend, runner: Runner, settings: Settings) -> None:
        self.last_turn: Turn | None = None
        self._backend, self._runner, self._settings = backend, runner, settings
        self._history = [Message("system", settings.system)] if settings.system else []

    def send(self, prompt: str, *, dry_run: bool = False) -> Generator[Event, None, None]:
        turn = self.last_turn = Turn(model=self._settings.model)
        self._history.append(Message("user", prompt))
        try:
            yield from self._finish(turn, dry_run=dry_run)
        except AgentError as error:
            turn.status, turn.error = "error", str(error)
            raise

    def _finish(self, turn: Turn, *, dry_run: bool) -> Generator[Event, None, None]:
        for rounds in range(self._settings.max_steps + 1):
            reply = yield from self._ask()
            turn.steps.append(reply.step)
            calls = reply.message.tool_calls
            if dry_run:
                turn.status, turn.calls = "dry_run", [ToolResult(c, "planned") for c in calls]
                return
            if calls and rounds == self._settings.max_steps:
                turn.status = "step_limit"
                return
            self._history.append(reply.message)
            if not calls:
                turn.status, turn.answer = "answered", reply.message.content
                return
            for call in calls:
                turn.calls.append(result := self._run(call))
                self._history.append(Message.from_result(result))

    def _ask(self) -> Generator[Event, None, Reply]:
        settings = self._settings
        tools = [tool.spec for tool in self._runner.toolbox.enabled.values()]
        request = Request(settings.model, list(self._history), settings.sampling, tools)
        return (yield from self._backend.chat(request))

    def _run(self, call: ToolCall) -> ToolResult:
        tool = self._runner.toolbox.enabled.get(call.name)
        if tool is None:
            return ToolResult(call, "rejected", f"There is no tool named {call.name}.")
        if call.unparsed is not None:
            return ToolResult(call, "rejected", "The arguments are not a JSON object.")
        # The bare faults, as a validator would raise them, without the agent's advice.
        faults = [*invented(tool.spec.parameters, call.arguments), *tool.check(call.arguments)]
        if faults:
            return ToolResult(call, "rejected", "; ".join(faults))
        results: list[ToolResult] = []
        deque(self._runner.run([call], results, remote=self._is_remote()), maxlen=0)
        return results[0]

    def _is_remote(self) -> bool:
        return not self._backend.is_local or self._backend.describe(self._settings.model).remote
