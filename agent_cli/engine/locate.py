"""Which Ollama to talk to, when the user named none."""

import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from agent_cli.core.labels import label
from agent_cli.core.settings import Server
from agent_cli.engine.dialogue import Dialogue, exclusively
from agent_cli.engine.ports import is_listening


def find_server(server: Server) -> Server | None:
    """The named server, the user's running Ollama, or our running engine. It starts nothing."""
    if server.named or is_listening(server.host):
        return server
    from agent_cli.engine import process

    engine = process.running()
    return _moved(server, engine.host) if engine and is_listening(engine.host) else None


def ensure_server(server: Server, dialogue: Dialogue) -> Server:
    """As `find_server`, but start Ollama if none runs, and install it if there is none."""
    if found := find_server(server):
        return found
    from agent_cli.engine import install, process

    with exclusively("engine", dialogue.say):
        engine = process.running()
        if engine is None:
            if on_path := shutil.which("ollama"):
                engine = process.start(Path(on_path).absolute(), private=False)
            else:
                program = install.private_program() or install.install(dialogue)
                engine = process.start(program, private=True)
        process.wait_until_ready(engine)
    dialogue.say(label("ollama runs", host=engine.host))
    return _moved(server, engine.host)


def _moved(server: Server, host: str) -> Server:
    """The path stays, for it is /v1 with `--api openai`."""
    return replace(server, host=host + urlsplit(server.host).path)
