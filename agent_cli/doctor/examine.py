"""The checks in order. One that fails skips only those that depend on it."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

from agent_cli.backends.base import Backend
from agent_cli.config import Config
from agent_cli.core.errors import AgentError, UnknownModelError, UnreachableError
from agent_cli.core.settings import Server, Settings
from agent_cli.doctor.findings import Finding
from agent_cli.doctor.server import check_key, check_model, check_proxy, check_version
from agent_cli.doctor.trial import check_round_trip
from agent_cli.engine.choice import default_model, named_model
from agent_cli.engine.locate import find_server
from agent_cli.tools.checks import weak_descriptions
from agent_cli.tools.toolbox import Toolbox


def examine_tools(open_toolbox: Callable[[], Toolbox]) -> Iterator[Finding]:
    try:
        with closing(open_toolbox()) as toolbox:
            tools = toolbox.enabled
    except AgentError as error:
        yield Finding("failed", "manifest", str(error))
        return
    source = f", from {toolbox.manifest}" if toolbox.manifest else ""
    yield Finding("ok", "manifest", f"{', '.join(tools) or 'No tools'}{source}")
    yield from (Finding("warning", "manifest", warning) for warning in toolbox.warnings)
    for tool in tools.values():
        yield from (Finding("warning", "tools", weakness) for weakness in weak_descriptions(tool))


def examine_server(config: Config, connect: Callable[[Server], Backend]) -> Iterator[Finding]:
    topic = "server"
    try:
        yield check_proxy(config.server)
        yield check_key(config.server)
        with closing(connect(_running_server(config.server))) as backend:
            yield check_version(backend)
            topic = "model"
            settings = replace(config.settings, model=_model(backend, config.settings))
            yield from check_model(backend, settings)
            topic = "round trip"
            yield from check_round_trip(backend, settings)
    except AgentError as error:
        is_refused = getattr(error, "status", None) in (401, 403)
        yield Finding("failed", "key" if is_refused else topic, str(error))


def _running_server(server: Server) -> Server:
    if found := find_server(server):
        return found
    raise UnreachableError(
        f"No Ollama is running at {server.host}. Run `agent`, which starts or installs one, "
        "or name a server with --host."
    )


def _model(backend: Backend, settings: Settings) -> str:
    if settings.model:
        return named_model(backend, settings.model)
    if model := default_model(backend):
        return model.name
    raise UnknownModelError("No chat model is pulled. Run `agent`, or `agent pull NAME`.")
