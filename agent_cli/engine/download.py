"""Getting a model: one that the user named, or a first one."""

import os
from contextlib import suppress

from agent_cli.backends.base import Backend
from agent_cli.config import is_loopback
from agent_cli.core.errors import ServerError, UnknownModelError, UnreachableError
from agent_cli.core.labels import label
from agent_cli.core.settings import Server
from agent_cli.engine import api, conversion
from agent_cli.engine.choice import chat_models
from agent_cli.engine.dialogue import Dialogue, exclusively
from agent_cli.engine.model_names import hub_model

FIRST_MODEL = "qwen3:4b-instruct", "2.5 GB"
FIRST_MODEL_FOR_LITTLE_MEMORY = "qwen3:1.7b", "1.4 GB"
# A machine that is sold with 8 GB reports somewhat less.
ENOUGH_MEMORY = 7 * 2**30
SECOND_MODEL, SECOND_SIZE = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct", "3.4 GB"
SECOND_CONFIG = {"architectures": ["LlamaForCausalLM"]}
SECOND_GGUF, SECOND_GGUF_SIZE = f"{SECOND_MODEL}-GGUF", "1.1 GB"
FIRST_PATIENCE = 15.0


def download(server: Server, name: str, dialogue: Dialogue, *, patience: float = 60.0) -> str:
    """Return the name by which the server knows the model."""
    if source := hub_model(name):
        from agent_cli.engine.hub_import import import_model

        return import_model(server, source, dialogue)
    return _pull(server, name, dialogue, patience=patience)


def get_first_model(backend: Backend, dialogue: Dialogue) -> str:
    with exclusively("first model", dialogue.say):
        if pulled_meanwhile := chat_models(backend.models()):
            return pulled_meanwhile[0].name
        dialogue.say(label("no model yet", host=backend.server.host))
        name, size = _first_model(backend)
        dialogue.require_consent(label("from library", name=name, size=size))
        try:
            return download(backend.server, name, dialogue, patience=FIRST_PATIENCE)
        except UnreachableError:
            raise
        except ServerError as error:
            dialogue.say(str(error).splitlines()[0])
        name, size = SECOND_MODEL, SECOND_SIZE
        if conversion.obstacle(backend.server, SECOND_CONFIG):
            name, size = SECOND_GGUF, SECOND_GGUF_SIZE
        dialogue.require_consent(label("from hub", name=name, size=size))
        return download(backend.server, name, dialogue)


def _first_model(backend: Backend) -> tuple[str, str]:
    import psutil

    is_tight = backend.is_local and psutil.virtual_memory().total < ENOUGH_MEMORY
    return FIRST_MODEL_FOR_LITTLE_MEMORY if is_tight else FIRST_MODEL


def _pull(server: Server, name: str, dialogue: Dialogue, *, patience: float) -> str:
    """From Ollama's library or a mirror, until that is silent for `patience` seconds."""
    source, plain_http = _source(name)
    request = {"model": source, "insecure": plain_http}
    try:
        with dialogue.progress(label("pulling", name=name)) as update:
            api.run_job(server, "/api/pull", request, update, patience=patience)
    except api.JobError as error:
        if "file does not exist" in error.reason:
            raise UnknownModelError(
                f"The model library has no {name}. Look up its name at https://ollama.com/library"
            ) from error
        raise ServerError(
            f"Could not pull {name}: {error.reason}\nRun this again to go on where it stopped, "
            "or import a model from Hugging Face with `agent pull hf:ORG/REPO`."
        ) from error
    if source != name:
        with suppress(ServerError):
            api.send(server, "POST", "/api/copy", json={"source": source, "destination": name})
            mirrored, source = source, name
            api.send(server, "DELETE", "/api/delete", json={"model": mirrored})
    return source


def _source(name: str) -> tuple[str, bool]:
    """Ollama pulls HOST/NAMESPACE/MODEL from that host."""
    mirror = os.environ.get("AGENT_MODEL_LIBRARY", "").strip().rstrip("/")
    if not mirror or name.count("/") > 1:
        return name, False
    scheme, _, host = mirror.rpartition("://")
    plain_http = scheme.lower() == "http" if scheme else is_loopback(f"http://{host}")
    return f"{host}/{name}" if "/" in name else f"{host}/library/{name}", plain_http
