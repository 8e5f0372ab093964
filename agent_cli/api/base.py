"""What `Agent` and `AsyncAgent` share: the arguments, the connection and the turn itself."""

import os
import warnings
from collections.abc import Awaitable, Callable, Collection, Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from agent_cli.api.parsed import Schema, json_schema_of, parsed
from agent_cli.backends.base import Backend
from agent_cli.backends.connect import connect
from agent_cli.chat import Chat
from agent_cli.config import Flags, resolve
from agent_cli.core.errors import ConfigError
from agent_cli.core.events import Event, TurnFinished
from agent_cli.core.message_json import FieldError, messages_from_json, messages_to_json
from agent_cli.core.messages import Message
from agent_cli.core.settings import Calling, Settings
from agent_cli.engine.choice import default_model, named_model
from agent_cli.engine.locate import find_server
from agent_cli.tools.approval import ApprovalRequest, Decision
from agent_cli.tools.manifest import load_manifest
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox

T = TypeVar("T")
FilePath = str | os.PathLike[str]


class BaseAgent:
    def __init__(
        self,
        tools: Iterable[Callable[..., Any] | str] = (),
        *,
        manifest: FilePath | None = None,
        model: str | None = None,
        host: str | None = None,
        api: Literal["auto", "ollama", "openai"] | None = None,
        profile: str | None = None,
        system: str | None = None,
        calling: Calling | None = None,
        max_steps: int | None = None,
        temperature: float | None = None,
        seed: int | None = None,
        num_ctx: int | None = None,
        think: bool | None = None,
        approve: Callable[[ApprovalRequest], Decision | Awaitable[Decision]] | None = None,
        allow: Collection[str] = (),
        max_tokens: int | None = None,
        docs: Iterable[FilePath] | None = None,
        history: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        """An option that is left out comes from the environment and the config file.

        Args:
            tools: Functions, and the names of built-in tools.
            manifest: The path of a `tools.toml`. Naming it trusts it.
            approve: Asked about each call that needs approval, by the rule for actions or
                because its tool is marked `@tool(approval="ask")`.
            allow: Tools whose calls are approved ahead of time.
            docs: Folders and files to answer from.
            history: An earlier `agent.history`, to go on from.
        """
        flags = Flags(
            model=model,
            host=host,
            api=api,
            profile=profile,
            system=system,
            calling=calling,
            max_steps=max_steps,
            temperature=temperature,
            seed=seed,
            num_ctx=num_ctx,
            think=think,
            max_tokens=max_tokens,
            docs=None if docs is None else tuple(os.fspath(path) for path in _listed(docs)),
        )
        self._config = resolve(flags)
        self._tools = _tools_from(tools)
        self._manifest = manifest
        self._approve = approve
        self._allow = _listed(allow)
        self._first_messages = _messages_from(history)
        self._resources = ExitStack()
        self._chat: Chat | None = None
        self._closed = False
        self._created()

    def _created(self) -> None:
        """The rest of a subclass's `__init__`."""

    @property
    def model(self) -> str:
        return (self._chat or self._config).settings.model

    @property
    def history(self) -> list[dict[str, Any]]:
        """A copy of the chat as plain JSON data. Store it, and pass it back as `history=`."""
        return messages_to_json(self._chat.history if self._chat else self._first_messages)

    def _decide(self, request: ApprovalRequest) -> Decision:
        """Called on the turn's thread."""
        assert self._approve is not None
        return decision_from(self._approve(request))

    def _open(self) -> Chat:
        """Load the tools and find the model. It blocks."""
        config = self._config
        with ExitStack() as resources:
            toolbox = Toolbox() if self._manifest is None else load_manifest(Path(self._manifest))
            resources.callback(toolbox.close)
            for tool in self._tools:
                if isinstance(tool, str):
                    toolbox.switch(tool, on=True)
                else:
                    toolbox.add(tool)
            for warning in (*config.warnings, *toolbox.warnings):
                warnings.warn(warning, stacklevel=4)
            backend = self._backend = connect(
                find_server(config.server) or config.server, log=False
            )
            resources.callback(backend.close)
            settings = replace(config.settings, model=_model(backend, config.settings.model))
            self._chat = self._new_chat(toolbox, settings)
            self._resources = resources.pop_all()
        return self._chat

    def _new_chat(self, toolbox: Toolbox, settings: Settings) -> Chat:
        approver = self._decide if self._approve else None
        runner = Runner(toolbox, approver=approver, allow=self._allow)
        return Chat(self._backend, runner, settings, history=self._first_messages)

    def _require_open(self) -> None:
        if self._closed:
            raise ConfigError("This agent is closed. Make a new one, with history=agent.history.")

    def _forget(self) -> None:
        """A new `Chat`, since a turn that is winding down still writes to the old one."""
        self._first_messages = []
        if old := self._chat:
            self._chat = self._new_chat(old.runner.toolbox, old.settings)
            self._chat.runner.loop = old.runner.loop


def run(
    chat: Chat, prompt: str, files: Iterable[FilePath], schema: Schema | None
) -> Generator[Event, None, None]:
    """One turn, for both kinds of agent."""
    if not isinstance(prompt, str):
        raise ConfigError("The prompt must be text. Earlier messages go in `history=`.")
    chat.settings = replace(chat.settings, answer_schema=json_schema_of(schema))
    prompt, images = _attached(chat, prompt, [Path(file) for file in _listed(files)])
    with closing(chat.send(prompt, images=images)) as events:
        for event in events:
            if isinstance(event, TurnFinished) and schema is not None:
                event = TurnFinished(parsed(event.turn, schema))
            yield event


def decision_from(reply: object) -> Decision:
    if isinstance(reply, Decision):
        return reply
    if isinstance(reply, bool):
        return Decision(reply)
    raise ConfigError(f"`approve` returned {reply!r}. Return Decision(True) or Decision(False).")


def _listed(values: Iterable[T]) -> list[T]:
    """A lone name or path counts as a list of one."""
    return [values] if isinstance(values, str | os.PathLike) else list(values)  # type: ignore[list-item]


def _tools_from(given: Iterable[Callable[..., Any] | str]) -> list[Tool | str]:
    if isinstance(given, str | os.PathLike) or callable(given):
        raise ConfigError("`tools` takes a list of functions. For a tools.toml, use `manifest=`.")
    return [each if isinstance(each, str) else _tool_from(each) for each in given]


def _tool_from(function: Callable[..., Any]) -> Tool:
    if not callable(function):
        raise ConfigError(f"{function!r} is not a function. `tools` takes a list of functions.")
    try:
        return Tool.from_function(function)
    except ConfigError as error:
        raise ConfigError(f"{getattr(function, '__name__', function)}: {error}") from error


def _messages_from(history: object) -> list[Message]:
    if isinstance(history, str | bytes):
        raise FieldError("history", "Input should be a list. Pass stored text to json.loads first.")
    messages = messages_from_json([] if history is None else history, "history")
    if any(message.role == "system" for message in messages):
        raise FieldError("history", "It holds a system message. Pass that text as `system=`.")
    return messages


def _attached(chat: Chat, prompt: str, paths: list[Path]) -> tuple[str, tuple[str, ...]]:
    if not paths:
        return prompt, ()
    from agent_cli.context.attachments import attach

    able = chat.backend.describe(chat.settings.model).capabilities
    return attach(prompt, paths, vision=lambda: able is None or "vision" in able)


def _model(backend: Backend, wanted: str) -> str:
    if wanted:
        return named_model(backend, wanted)
    if model := default_model(backend):
        return model.name
    raise ConfigError(f"{backend.server.host} has no model. Run `agent pull NAME` first.")
