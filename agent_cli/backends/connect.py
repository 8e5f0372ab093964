"""Choosing the backend for a server."""

from agent_cli.backends.base import Backend
from agent_cli.backends.link import ServerLink
from agent_cli.core.settings import Server


def connect(
    server: Server, *, verbose: bool = False, curl: bool = False, log: bool = True
) -> Backend:
    """Makes no request. `verbose` and `curl` write the traffic to stderr."""
    link = ServerLink(server, verbose=verbose, curl=curl, log=log)
    if server.api == "openai":
        from agent_cli.backends.openai import OpenAIBackend

        return OpenAIBackend(link)
    from agent_cli.backends.ollama import OllamaBackend

    return OllamaBackend(link)
