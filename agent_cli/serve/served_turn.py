"""One request as one turn, in a chat of its own."""

from collections.abc import Collection, Generator, Sequence
from dataclasses import dataclass, replace

from agent_cli.backends.base import Backend
from agent_cli.chat import Chat
from agent_cli.core.events import Event
from agent_cli.core.message_json import FieldError
from agent_cli.core.messages import Message, ToolCall, new_call_id
from agent_cli.core.settings import Settings
from agent_cli.core.turns import Turn
from agent_cli.serve.background import is_background
from agent_cli.serve.carrying import Carrier, Record, fingerprint
from agent_cli.serve.client_tools import checker, declared
from agent_cli.serve.conversation import Conversation
from agent_cli.serve.plain_completion import complete
from agent_cli.serve.protocols.base import Protocol
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox

_FILE_TOOLS = ("search_documents", "read_document", "query_tables")


@dataclass(frozen=True)
class Service:
    """What all requests share."""

    backend: Backend
    toolbox: Toolbox
    settings: Settings
    carrier: Carrier
    allow: Collection[str] = ()
    allow_all: bool = False


class Exchange:
    """Making one checks the request, and may block. So does `events`, until `cancel` ends it."""

    def __init__(self, service: Service, protocol: Protocol, model: str, task: str | None) -> None:
        self.protocol, self.completion = protocol, protocol.completion
        self._carrier, completion = service.carrier, self.completion
        self.theirs = {tool.function.name: tool.function for tool in completion.tools}
        """The request's own tools, whose calls go back to the client."""
        if len(self.theirs) < len(completion.tools):
            raise FieldError("tools", "Two tools have the same name. Rename one.")
        self._ours = service.toolbox.enabled
        self._reads_outside = bool(service.settings.docs) or any(
            tool.outside_text for tool in self._ours.values()
        )
        said = self._said = Conversation(completion.messages, [completion.user])
        names = {*self._ours, *(_FILE_TOOLS if service.settings.docs else ())} - self.theirs.keys()
        said.restore(self._carrier, names, reads_outside=self._reads_outside)
        last = said.messages[-1]
        self.background = bool(protocol.prompt) or (
            last.role == "user"
            and is_background(completion, last.content if said.has_question else None, task)
        )
        defaults = service.settings
        if self.background:
            defaults, self._ours = Settings(sampling=defaults.sampling), {}
        self.settings = replace(
            defaults,
            model=model,
            system="\n\n".join(filter(None, [defaults.system, said.system])) or None,
            sampling=completion.sampling(defaults.sampling),
            tool_choice="none" if self.background else completion.choice(defaults.tool_choice),
            answer_schema=completion.answer_schema(defaults.answer_schema),
            # The client limits its own loop; ours holds for each request.
            max_steps=defaults.max_steps + _rounds_so_far(said.messages),
        )
        if (schema := self.settings.answer_schema) is not None:
            checker(schema, "response_format.json_schema.schema", "The answer's schema")({})
        self._backend = service.backend.for_chat()
        self.ran: list[ToolCall] = []
        """The calls of our own tools that were entered."""
        self._runner = Runner(
            Toolbox(self._tools()),
            allow=service.allow,
            allow_all=service.allow_all,
            on_start=self.ran.append,
        )
        self._chat: Chat | None = None
        self._plain_turn = Turn(model=model)
        self._recorded: list[Message] = []

    @property
    def turn(self) -> Turn:
        return (self._chat and self._chat.last_turn) or self._plain_turn

    @property
    def actions(self) -> list[str]:
        """Those of the whole turn, which the client's own calls may split into requests."""
        return list(dict.fromkeys([*self._said.actions, *self.turn.actions]))

    def events(self) -> Generator[Event, None, None]:
        prompt = self.protocol.prompt
        if prompt and (yield from complete(self._backend, self.settings, prompt, self.turn)):
            return
        *earlier, last = self._said.messages
        if last.images:
            self._require_vision()
        self._chat = Chat(
            self._backend,
            self._runner,
            self.settings,
            history=earlier if last.role == "user" else self._said.messages,
            on_message=self._recorded.append,
            hand_back=self.theirs,
        )
        if last.role == "user":
            yield from self._chat.send(last.content, images=last.images, outside=last.outside)
        else:
            yield from self._chat.resume(self._said.guesses)

    def cancel(self) -> None:
        self._backend.cancel()
        self._runner.cancel()

    def calls_for_client(self) -> list[ToolCall]:
        planned = [result.call for result in self.turn.calls if result.outcome == "planned"]
        # Some servers number each reply's calls from zero, and clients need ids that differ.
        calls = [replace(call, id=new_call_id()) for call in planned]
        return calls if self.completion.parallel_tool_calls else calls[:1]

    def carry(self, text: str, calls: Sequence[ToolCall]) -> str:
        """Keep what lies behind the reply. Returns it sealed, if the next request will need it."""
        shown = Message("assistant", text, tool_calls=tuple(calls))
        added = [message for message in self._recorded if message.role != "user"]
        if calls or not added or added[-1].role == "tool":
            # No answer was recorded: the model called, or reached the token limit.
            added.append(replace(shown, outside=self._reads_outside and not calls))
        if self.background or (not calls and added == [shown] and not self._reads_outside):
            return ""
        record = Record(added, fingerprint(shown))
        if calls and self._chat:
            record = replace(record, actions=self.turn.actions, guesses=self._chat.guesses)
        sealed = self._carrier.send(record, self._said.trail)
        return sealed if not calls or self.ran or any(call.extra for call in calls) else ""

    def _tools(self) -> list[Tool]:
        choice = self.settings.tool_choice
        theirs = [declared(function, at) for at, function in enumerate(self.theirs.values())]
        # A client that requires a call is waiting for one that it can run.
        if choice == "required" and theirs:
            return theirs
        ours = [tool for name, tool in self._ours.items() if name in self._said.ours]
        # An action that may have run already is not offered again.
        tools = [tool for tool in ours if tool.read_only or not self._said.has_gap] + theirs
        names = [tool.name for tool in tools]
        if choice not in ("auto", "none", *names) and not (choice == "required" and names):
            offered = ", ".join(names) or "none"
            raise FieldError("tool_choice", f"It needs a tool that is on offer. Now: {offered}.")
        return tools

    def _require_vision(self) -> None:
        able = self._backend.describe(self.settings.model).capabilities
        if able is not None and "vision" not in able:
            problem = f"{self.settings.model} cannot see an image. Choose a model that can."
            raise FieldError(f"messages[{len(self.completion.messages) - 1}].content", problem)


def _rounds_so_far(messages: Sequence[Message]) -> int:
    start = max(index for index, message in enumerate(messages) if message.role == "user")
    return sum(bool(message.tool_calls) for message in messages[start:])
