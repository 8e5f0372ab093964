"""The Python API."""

import warnings
from collections.abc import Callable, Collection, Generator, Iterable
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, Self

from agent_cli.backends.base import Backend
from agent_cli.backends.connect import connect
from agent_cli.chat import Chat
from agent_cli.config import Flags, resolve
from agent_cli.core.errors import ConfigError
from agent_cli.core.events import Event, TurnFinished
from agent_cli.core.settings import Calling
from agent_cli.core.turns import Turn
from agent_cli.engine.choice import default_model, named_model
from agent_cli.engine.locate import find_server
from agent_cli.tools.approval import Approver
from agent_cli.tools.manifest import load_manifest
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox


class Agent:
    """A chat in which a model calls your functions. Use each in one thread at a time.

    The options are those of `agent ask`. One that is left out comes from the environment and the
    config file. An Agent uses a server that already runs; it starts and downloads nothing.

    `approve` is asked about each call that needs approval. Without it, such a call is refused
    unless `allow` names its tool.
    """

    def __init__(
        self,
        tools: Iterable[Callable[..., Any]] = (),
        *,
        manifest: str | PathLike[str] | None = None,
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
        approve: Approver | None = None,
        allow: Collection[str] = (),
    ) -> None:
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
        )
        config = resolve(flags)
        with ExitStack() as resources:
            toolbox = Toolbox() if manifest is None else load_manifest(Path(manifest))
            resources.callback(toolbox.close)
            _add_functions(toolbox, tools)
            for warning in (*config.warnings, *toolbox.warnings):
                warnings.warn(warning, stacklevel=2)
            backend = connect(find_server(config.server) or config.server, log=False)
            resources.callback(backend.close)
            settings = replace(config.settings, model=_model(backend, config.settings.model))
            allowed = [allow] if isinstance(allow, str) else allow
            self._chat = Chat(backend, Runner(toolbox, approver=approve, allow=allowed), settings)
            self._resources = resources.pop_all()

    @property
    def model(self) -> str:
        return self._chat.settings.model

    def ask(self, prompt: str) -> Turn:
        """Run one turn. The model remembers the earlier ones."""
        (last,) = (event for event in self.stream(prompt) if isinstance(event, TurnFinished))
        return last.turn

    def stream(self, prompt: str) -> Generator[Event, None, None]:
        """Run one turn, step by step. Closing the generator stops the turn and keeps the chat."""
        return self._chat.send(prompt)

    def clear(self) -> None:
        """Start a new chat."""
        self._chat.reset()
        self._chat.runner.forget_approvals()

    def close(self) -> None:
        """Close the connection, and stop any MCP servers."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()


def _add_functions(toolbox: Toolbox, functions: Iterable[Callable[..., Any]]) -> None:
    if isinstance(functions, str | PathLike) or callable(functions):
        raise ConfigError("`tools` takes a list of functions. For a tools.toml, use `manifest=`.")
    for function in functions:
        if not callable(function):
            raise ConfigError(f"{function!r} is not a function. `tools` takes a list of functions.")
        try:
            tool = Tool.from_function(function)
        except ConfigError as error:
            raise ConfigError(f"{getattr(function, '__name__', function)}: {error}") from error
        toolbox.add(tool)


def _model(backend: Backend, wanted: str) -> str:
    if wanted:
        return named_model(backend, wanted)
    if model := default_model(backend):
        return model.name
    raise ConfigError(f"{backend.server.host} has no model. Run `agent pull NAME` first.")
