"""Having Ollama pull a model from its library, or from a mirror."""

import os
from contextlib import suppress

from agent_cli.config import is_loopback
from agent_cli.core.errors import ServerError, UnknownModelError
from agent_cli.core.settings import Server
from agent_cli.engine import api
from agent_cli.engine.dialogue import Dialogue


def pull(server: Server, name: str, dialogue: Dialogue, *, patience: float) -> str:
    """Return the model's name. Give up when the library is silent for `patience` seconds."""
    source, plain_http = _source(name)
    request = {"model": source, "insecure": plain_http}
    try:
        with dialogue.progress(f"Pulling {name}") as update:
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
