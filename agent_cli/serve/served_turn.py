"""One request as one turn, in a chat of its own."""

from collections.abc import Collection, Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from agent_cli.backends.base import Backend, ToolSpec
from agent_cli.chat import Chat
from agent_cli.core.events import Event
from agent_cli.core.message_json import FieldError, Json
from agent_cli.core.messages import Message, ToolCall, new_call_id
from agent_cli.core.settings import Settings
from agent_cli.core.turns import Turn
from agent_cli.serve.background import is_background
from agent_cli.serve.carried_rounds import in_call_id, with_rounds
from agent_cli.serve.footer import without_footer
from agent_cli.serve.request import Completion, Function
from agent_cli.tools.argument_faults import Check, schema_check
from agent_cli.tools.runner import Runner
from agent_cli.tools.schema import flatten
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox


@dataclass(frozen=True)
class Service:
    """What all requests share."""

    backend: Backend
    toolbox: Toolbox
    settings: Settings
    allow: Collection[str] = ()
    allow_all: bool = False


class Exchange:
    """Making one checks the request, and is quick. `events` blocks, and `cancel` ends it."""

    def __init__(
        self, service: Service, completion: Completion, model: str, task: str | None
    ) -> None:
        self.completion = completion
        self.theirs = {tool.function.name: tool.function for tool in completion.tools}
        """The request's own tools, whose calls go back to the client."""
        if len(self.theirs) < len(completion.tools):
            raise FieldError("tools", "Two tools have the same name. Rename one.")
        system, self._messages = _conversation(completion.messages)
        last = self._messages[-1]
        self.background = last.role == "user" and is_background(completion, last.content, task)
        defaults = service.settings
        if self.background:
            defaults = Settings(sampling=defaults.sampling)
        self.settings = replace(
            defaults,
            model=model,
            system="\n\n".join(filter(None, [defaults.system, system])) or None,
            sampling=completion.sampling(defaults.sampling),
            tool_choice="none" if self.background else completion.choice(defaults.tool_choice),
            answer_schema=completion.answer_schema(defaults.answer_schema),
            # The client limits its own loop; ours holds for each request.
            max_steps=defaults.max_steps + _rounds_so_far(self._messages),
        )
        self._ours = Toolbox() if self.background else service.toolbox
        self._backend = service.backend.for_chat()
        self.ran: list[ToolCall] = []
        """The calls of our own tools that were entered."""
        self._runner = Runner(
            Toolbox(),
            allow=service.allow,
            allow_all=service.allow_all,
            on_start=self.ran.append,
        )
        # A tool that blocks the server's own loop would stall every client.
        self._runner.loop = None
        self._chat: Chat | None = None
        self._recorded: list[Message] = []

    @property
    def turn(self) -> Turn:
        return (self._chat and self._chat.last_turn) or Turn(model=self.settings.model)

    def events(self) -> Generator[Event, None, None]:
        self._runner.toolbox = Toolbox(self._tools())
        if self.settings.answer_schema is not None:
            _checker(self.settings.answer_schema, "response_format.json_schema.schema")
        *earlier, last = self._messages
        if last.images:
            self._require_vision()
        self._chat = Chat(
            self._backend,
            self._runner,
            self.settings,
            history=earlier if last.role == "user" else self._messages,
            on_message=self._recorded.append,
            hand_back=self.theirs,
        )
        if last.role == "user":
            yield from self._chat.send(last.content, images=last.images)
        else:
            yield from self._chat.resume()

    def cancel(self) -> None:
        self._backend.cancel()
        self._runner.cancel()

    def calls_for_client(self) -> list[ToolCall]:
        planned = [result.call for result in self.turn.calls if result.outcome == "planned"]
        # Some servers number each reply's calls from zero, and clients need ids that differ.
        calls = [replace(call, id=new_call_id()) for call in planned]
        if calls and (rounds := self.rounds()):
            calls[0] = replace(calls[0], id=in_call_id(calls[0].id, rounds))
        return calls if self.completion.parallel_tool_calls else calls[:1]

    def rounds(self) -> list[Message]:
        """This request's calls and results, if any of our tools ran."""
        recorded = self._recorded if self.ran else ()
        return [message for message in recorded if message.tool_calls or message.role == "tool"]

    def _tools(self) -> list[Tool]:
        choice = self.settings.tool_choice
        theirs = [_declared(function, at) for at, function in enumerate(self.theirs.values())]
        # A client that requires a call is waiting for one that it can run.
        if choice == "required" and theirs:
            return theirs
        ours = [tool for name, tool in self._ours.enabled.items() if name not in self.theirs]
        tools = ours + theirs
        names = [tool.name for tool in tools]
        if choice not in ("auto", "none", *names) and not (choice == "required" and names):
            offered = ", ".join(names) or "none"
            raise FieldError("tool_choice", f"It needs a tool that is on offer. Now: {offered}.")
        return tools

    def _require_vision(self) -> None:
        able = self._backend.describe(self.settings.model).capabilities
        if able is not None and "vision" not in able:
            problem = f"{self.settings.model} cannot see an image_url. Choose a model that can."
            raise FieldError(f"messages[{len(self.completion.messages) - 1}].content", problem)


def _conversation(given: list[Any]) -> tuple[str, list[Message]]:
    """The system prompt, and the other messages."""
    messages = with_rounds(given)
    system = "\n\n".join(message.content for message in messages if message.role == "system")
    others = [without_footer(message) for message in messages if message.role != "system"]
    if not any(message.role == "user" for message in others) or others[-1].role == "assistant":
        raise FieldError("messages", "They must hold a question, and end in one or in results.")
    if given[-1]["role"] == "assistant":
        raise FieldError("messages", "The last message's calls have no results. Add them.")
    return system, others


def _rounds_so_far(messages: Sequence[Message]) -> int:
    start = max(index for index, message in enumerate(messages) if message.role == "user")
    return sum(bool(message.tool_calls) for message in messages[start:])


def _declared(function: Function, index: int) -> Tool:
    schema = function.parameters or {"type": "object", "properties": {}}
    check = _checker(schema, f"tools[{index}].function.parameters")
    spec = ToolSpec(function.name, function.description or "", flatten(schema))
    return Tool(spec, run=_never, check=check, source="client")


def _checker(schema: Json, field: str) -> Check:
    try:
        return schema_check(schema)
    except (ValueError, RecursionError) as error:
        raise FieldError(field, f"It is no valid JSON Schema: {error}.") from None


def _never(arguments: Json) -> NoReturn:
    raise AssertionError("a call to the client's tool goes back to the client")
