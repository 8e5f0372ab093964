"""Set-up's side of the terminal."""

import sys
from contextlib import AbstractContextManager, suppress

from agent_cli.backends.base import Backend
from agent_cli.cli.output import say
from agent_cli.core.errors import ConfigError, ServerError
from agent_cli.core.labels import label
from agent_cli.core.paths import data_dir
from agent_cli.engine.dialogue import Dialogue, Update
from agent_cli.ui.questions import can_ask, confirm

EMBEDDING_MODEL = ("granite-embedding:278m", "560 MB")
_PATIENCE = 15.0


def make_dialogue(*, yes: bool) -> Dialogue:
    def require_consent(question: str) -> None:
        if yes:
            say(label("by yes", question=question))
        elif not can_ask():
            raise ConfigError(
                f"{question} There is no terminal to ask at: add --yes to agree, "
                "or name a server that is ready with --host."
            )
        elif not confirm(question):
            raise ConfigError(label("not downloaded"))

    return Dialogue(say, require_consent, _progress)


def offer_embedding_model(backend: Backend) -> None:
    """Once, on a terminal, where the server is an Ollama on this machine that has none."""
    asked = data_dir() / "embedding-offered"
    if backend.server.api != "ollama" or not backend.is_local or asked.exists():
        return
    if not (sys.stdin.isatty() and can_ask()):
        return
    from agent_cli.documents.meaning import embedding_model
    from agent_cli.engine.download import download

    if embedding_model(backend.models()):
        return
    name, size = EMBEDDING_MODEL
    question = label("download embedder", name=name, size=size)
    agrees = confirm(question)
    with suppress(OSError):
        asked.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        asked.touch()
    try:
        if agrees:
            download(backend.server, name, make_dialogue(yes=False), patience=_PATIENCE)
        else:
            say(label("pull later", name=name))
    except ServerError as error:
        cause = str(error).splitlines()[0]
        say(label("pull failed", cause=cause, name=name), "warning")


def _progress(stage: str) -> AbstractContextManager[Update]:
    from agent_cli.ui.progress import progress_bar

    say(stage)
    return progress_bar(stage)
