"""`agent serve`: the loop behind the APIs of OpenAI and Ollama."""

import gc
import time
import traceback
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from agent_cli.cli.options import Options, shared
from agent_cli.cli.output import EXIT_CODES, say
from agent_cli.cli.project import Project
from agent_cli.cli.startup import choose_model, configure, open_backend, open_toolbox, warn
from agent_cli.core.errors import ConfigError
from agent_cli.tools.toolbox import Toolbox
from agent_cli.ui.text import count, format_seconds, format_usd, one_line

if TYPE_CHECKING:
    from agent_cli.serve.admission import Served
    from agent_cli.serve.served_turn import Service

app = typer.Typer(add_completion=False)

_PLACES = {"root": "FOLDER", "database": "FILE"}


@app.command()
@shared("server", "model", "turn", "tools", "approval")
def serve(
    options: Options,
    listen: Annotated[
        str,
        typer.Option(
            metavar="HOST:PORT", help="Where to listen. Beyond loopback, set AGENT_SERVE_KEY."
        ),
    ] = "127.0.0.1:8765",
    max_turns: Annotated[
        int, typer.Option(metavar="N", min=1, max=1024, help="Turns that may run at once.")
    ] = 64,
    max_queue: Annotated[
        int, typer.Option(metavar="N", min=0, help="Requests that may wait. More get 429.")
    ] = 128,
    personal: Annotated[
        bool,
        typer.Option(
            "--personal", help="Give clients your AGENTS.md, skills and remembered facts."
        ),
    ] = False,
) -> None:
    """Serve your tools and files to any app that speaks to OpenAI or Ollama."""
    from agent_cli.serve.carrying import Carrier
    from agent_cli.serve.listening import HttpServer, bind, take_key, url_of
    from agent_cli.serve.models import Models
    from agent_cli.serve.routes import make_app
    from agent_cli.serve.sealing import Seal, take_secret
    from agent_cli.serve.served_turn import Service

    # Start-up put off garbage collection, which a long run needs.
    gc.set_threshold(2000)
    config, key = configure(options), take_key()
    with ExitStack() as resources:
        listener = resources.enter_context(bind(listen, has_key=key is not None))
        carrier = Carrier(Seal(take_secret(key), key))
        project = Project(tools=not options.no_tools, personal=personal)
        toolbox = resources.enter_context(closing(open_toolbox(options, project=project)))
        _keep_to_named_places(toolbox, options)
        if config.settings.docs:
            _index(config.settings.docs)
        backend = resources.enter_context(closing(open_backend(options, config.server)))
        model = choose_model(backend, config.settings.model, options)
        settings = project.personalise(replace(config.settings, model=model), backend)
        service = Service(backend, toolbox, settings, carrier, options.allow, options.allow_all)
        models = Models(backend, model, only_default=bool(config.settings.model))
        routes = make_app(service, models, _log, key=key, max_turns=max_turns, max_queue=max_queue)
        server = HttpServer(routes, lambda: say("Finishing the open turns. Ctrl-C stops them."))
        _announce(service, url_of(listener), has_key=key is not None)
        server.run([listener])
    if server.force_exit:
        raise typer.Exit(EXIT_CODES["interrupted"])


def _keep_to_named_places(toolbox: Toolbox, options: Options) -> None:
    """Turn off the built-in tools that would fall back on the folder where the server started."""
    turned_off: dict[str, list[str]] = {}
    for name, tool in toolbox.enabled.items():
        # No folder confines a shell, which runs only where --allow names it.
        if not tool.is_builtin or tool.source.endswith(":run_shell"):
            continue
        for setting in tool.unset & _PLACES.keys():
            toolbox.switch(name, on=False)
            turned_off.setdefault(setting, []).append(name)
    for setting, names in turned_off.items():
        fix = f'give each settings = {{ {setting} = "{_PLACES[setting]}" }} in a manifest'
        text = f"Off, as a server reads only what you name: {', '.join(names)}. Use -d, or {fix}."
        if {*names} & {*options.with_tools, *options.allow}:
            raise ConfigError(text)
        say(text)


def _index(paths: tuple[str, ...]) -> None:
    """Now, so that the first client does not wait for it."""
    from agent_cli.documents.library import Library

    with Library(paths) as library:
        for number, _ in enumerate(library.refresh()):
            if number == 0:
                say("Reading the files.")
        for line in library.warnings():
            warn(line)


def _announce(service: "Service", url: str, *, has_key: bool) -> None:
    from agent_cli.serve.background import TASK_HEADER

    tools = service.toolbox.enabled
    for name in service.allow:
        if name not in tools:
            warn(f"--allow {name}: no tool of that name is on, so it is taken for a client's own.")
    for name, tool in tools.items():
        if tool.approval == "ask" and not (service.allow_all or name in service.allow):
            warn(f"A server never asks, so {name} is refused. --allow {name} approves it.")
    say(f"Serving {service.settings.model} at {url}")
    say(f"Tools: {', '.join(tools) or 'none'}")
    if service.settings.docs:
        say(f"Files: {', '.join(service.settings.docs)}")
    say(f"Apps that speak to Ollama take {url.removesuffix('/v1')}")
    say("In Open WebUI, add an OpenAI connection under Admin Settings > Connections:")
    say(f"  URL      {url}")
    say(f"  Key      {'the value of AGENT_SERVE_KEY' if has_key else 'none'}")
    say(f'  Headers  {{"{TASK_HEADER}": "{{{{TASK}}}}"}}')


def _log(served: "Served") -> None:
    """No question, answer or argument is shown."""
    parts = [time.strftime("%H:%M:%S"), _outcome(served)]
    if turn := served.turn:
        steps = turn.steps
        read = sum(step.input_tokens or 0 for step in steps)
        written = sum(step.output_tokens or 0 for step in steps)
        parts += [
            turn.model or "",
            f"ran {', '.join(call.name for call in served.ran)}" if served.ran else "",
            count(len(steps), "step"),
            f"{read:,} tokens in, {written:,} out",
            "" if turn.cost_usd is None else format_usd(turn.cost_usd),
            format_seconds(served.seconds),
        ]
    parts.append(str(served.error or ""))
    # A closed terminal or a full disk must not cost a client its answer.
    with suppress(OSError):
        if served.bug:
            traceback.print_exception(served.bug)
        say(one_line(" · ".join(filter(None, parts))))


def _outcome(served: "Served") -> str:
    if served.error:
        return f"error {served.error.status}"
    if served.hung_up:
        return "hung up"
    if served.turn is None:
        return "served with no turn"
    if served.background:
        return "background"
    words = {
        "needs_input": "asked for a value",
        "dry_run": "calls sent back",
        "step_limit": "step limit",
        "error": "token limit",
    }
    return words.get(served.turn.status, "answered")
