"""`agent models`: what the server has."""

from contextlib import closing
from typing import Annotated, Any

import typer

from agent_cli.backends.base import ModelInfo
from agent_cli.cli.options import Options, shared
from agent_cli.cli.output import print_json, say
from agent_cli.cli.startup import configure, open_backend
from agent_cli.core.units import format_size
from agent_cli.ui.tables import print_table

HEADERS = ("Model", "Size", "Params", "Quant", "Context", "Tools", "Loaded")
YES_OR_NO = {True: "yes", False: "no", None: None}

app = typer.Typer(add_completion=False)


@app.command()
@shared("server")
def models(
    options: Options,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """List the server's models."""
    with closing(open_backend(options, configure(options).server)) as backend:
        found = backend.models()
    if as_json:
        print_json([_to_json(model) for model in found])
    elif found:
        print_table(HEADERS, map(_row, found), right=("Size", "Params", "Context"))
        if any(_has_tools(model) is False for model in found):
            say("A model without the tools capability can still call tools, by guided calling.")
    else:
        say(f"{backend.server.host} has no models. Get one with `agent pull NAME`.")


def _has_tools(model: ModelInfo) -> bool | None:
    return None if model.capabilities is None else "tools" in model.capabilities


def _row(model: ModelInfo) -> list[object]:
    size = format_size(model.size) if model.size else None
    return [
        model.name,
        "cloud" if model.remote else size,
        model.parameters,
        model.quantization,
        model.max_context,
        YES_OR_NO[_has_tools(model)],
        YES_OR_NO[model.loaded],
    ]


def _to_json(model: ModelInfo) -> dict[str, Any]:
    return {
        "name": model.name,
        "size": model.size,
        "parameters": model.parameters,
        "quantization": model.quantization,
        "context": model.max_context,
        "tools": _has_tools(model),
        "loaded": model.loaded,
        "capabilities": None if model.capabilities is None else sorted(model.capabilities),
        "remote": model.remote,
    }
