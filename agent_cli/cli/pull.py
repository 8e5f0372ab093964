"""`agent pull`: get a model."""

from contextlib import closing
from typing import Annotated

import typer

from agent_cli.cli.options import Options, shared
from agent_cli.cli.output import say
from agent_cli.cli.setup_questions import make_dialogue
from agent_cli.cli.startup import configure, open_backend
from agent_cli.core.errors import ConfigError
from agent_cli.engine.download import download
from agent_cli.engine.model_names import clean

app = typer.Typer(add_completion=False)


@app.command()
@shared("server", without=("verbose", "curl"))
def pull(
    options: Options,
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME",
            help="An Ollama name, or hf:ORG/REPO[:QUANT] from huggingface.co.",
        ),
    ],
) -> None:
    """Download a model into Ollama."""
    server = configure(options).server
    if server.api != "ollama":
        raise ConfigError(
            f"{server.host} speaks the OpenAI protocol, which cannot pull models. "
            "For an Ollama, leave /v1 off the host."
        )
    with closing(open_backend(options, server)) as backend:
        # Find out now, and not after gigabytes, if the server is down.
        backend.version()
        pulled = download(backend.server, clean(name), make_dialogue(yes=options.yes))
    say(f"{pulled} is ready. Chat with it: agent --model {pulled}")
