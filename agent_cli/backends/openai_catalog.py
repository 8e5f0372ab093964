"""What an OpenAI-style server says about its models.

Only `/models` is standard. Where that list shows Ollama or llama-server, their own routes say more.
"""

import math
import threading
import time
from contextlib import suppress
from dataclasses import replace

from agent_cli.backends.base import ModelInfo, Request
from agent_cli.backends.cancellation import holding
from agent_cli.backends.draft import as_count, as_object, as_objects, as_text
from agent_cli.backends.faults import Fault
from agent_cli.backends.link import Json, Link, good_until
from agent_cli.backends.ollama_catalog import OllamaCatalog
from agent_cli.config import is_loopback
from agent_cli.core.errors import UnknownModelError
from agent_cli.core.settings import Sampling
from agent_cli.core.turns import Load

SOFTWARE_BY_OWNER = {"library": "ollama", "llamacpp": "llamacpp", "vllm": "vllm"}
WINDOW_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length")


class OpenAICatalog:
    def __init__(self, link: Link) -> None:
        self.software: str | None = None
        """Known once the list has been read."""
        self._link = link
        self._root = link.server.host.removesuffix("/v1")
        self._ollama = OllamaCatalog(link, self._root)
        self._entries: dict[str, Json] | None = None
        self._properties: Json | None = None
        self._good_until = math.inf
        self._loading = False
        self._lock = threading.RLock()

    def models(self) -> list[ModelInfo]:
        self._read_list(self._link.require("models"))
        if self.software == "ollama" and self._ollama.names():
            return self._ollama.models()
        return [self.describe(name) for name in self.names()]

    def names(self) -> list[str]:
        return list(self._listing())

    def describe(self, model: str) -> ModelInfo:
        if self._is_on_ollama(model):
            with suppress(UnknownModelError):
                return self._ollama.describe(model)
        entry = self._entry(model)
        meta = as_object(entry.get("meta"))
        vocabulary, parameters = as_count(meta.get("n_vocab")), as_count(meta.get("n_params"))
        lineage = [as_text(entry.get("id")), as_text(entry.get("root"))]
        lineage.append(f"vocab:{vocabulary}" if vocabulary else "")
        load = self.load_state(model, Sampling())
        return ModelInfo(
            model,
            capabilities=self._capabilities(),
            size=as_count(meta.get("size")),
            parameters=_in_words(parameters) if parameters else None,
            max_context=as_count(meta.get("n_ctx_train")) or _window(entry),
            loaded=None if load is None else load == "warm",
            lineage=" ".join(filter(None, lineage)),
            template=as_text(self._ask_properties().get("chat_template")) or None,
            parameter_count=parameters or None,
            continues=self.software in ("llamacpp", "vllm"),
        )

    def load_state(self, model: str, sampling: Sampling) -> Load | None:
        if self._is_on_ollama(model):
            return self._ollama.load_state(model, Sampling())
        if self._loading:
            return "cold"
        entry = self._entry(model)
        # With a `status`, llama-server is a router, which loads and unloads as it goes.
        return "warm" if self.software == "llamacpp" and entry and "status" not in entry else None

    def window(self, model: str, sampling: Sampling) -> int | None:
        """`num_ctx` cannot change such a server's window, so it only lowers our own budget."""
        if self._is_on_ollama(model):
            window = self._ollama.window(model, Sampling())
        else:
            window = _window(self._entry(model))
        return min(filter(None, [window, sampling.num_ctx]), default=None)

    def own_sampling(self, model: str) -> dict[str, float]:
        """Ollama's `/v1` replaces a Modelfile's values with 1.0, unless the request has them."""
        return self._ollama.own_sampling(model)

    def settle_load(self, request: Request, load_seconds: float | None) -> Load | None:
        if self.software == "ollama":
            self._ollama.settle_load(replace(request, sampling=Sampling()), None)
        if self._loading:
            self._loading, self._entries = False, None
        return request.load

    def is_free(self, model: str) -> bool:
        if self._is_on_ollama(model):
            return self._ollama.is_free(model)
        # An unknown server on this machine may be a gateway to a paid one.
        return self.software is not None and is_loopback(self._link.server.host)

    def version(self) -> str | None:
        self._listing()
        return self._ollama.version() if self.software == "ollama" else None

    def _listing(self) -> dict[str, Json]:
        with holding(self._lock):
            if self._entries is not None and time.monotonic() < self._good_until:
                return self._entries
            found = self._link.probe("models")
            self._good_until = good_until(found)
            self._loading = isinstance(found, Fault) and "loading model" in found.detail.lower()
            return self._read_list(as_object(found))

    def _read_list(self, found: Json) -> dict[str, Json]:
        entries = {as_text(entry.get("id")): entry for entry in as_objects(found.get("data"))}
        entries.pop("", None)
        owners = (as_text(entry.get("owned_by")) for entry in entries.values())
        self.software = next(filter(None, map(SOFTWARE_BY_OWNER.get, owners)), None)
        self._entries = entries
        return entries

    def _entry(self, model: str) -> Json:
        entries = self._listing()
        if self.software == "llamacpp" and len(entries) == 1:
            return next(iter(entries.values()))  # It serves that model under any name.
        return entries.get(model) or entries.get(f"{model}:latest") or {}

    def _is_on_ollama(self, model: str) -> bool:
        return bool(self._entry(model)) and self.software == "ollama"

    def _ask_properties(self) -> Json:
        """Only llama-server has them."""
        with holding(self._lock):
            if self._properties is None and self.software == "llamacpp":
                self._properties = as_object(self._link.probe(f"{self._root}/props"))
            return self._properties or {}

    def _capabilities(self) -> frozenset[str] | None:
        """llama-server leaves tools out of the prompt, silently, if its template has none."""
        properties = self._ask_properties()
        tools = as_object(properties.get("chat_template_caps")).get("supports_tools")
        vision = as_object(properties.get("modalities")).get("vision")
        present = {"completion": True, "tools": tools, "vision": vision}
        return None if tools is None else frozenset(name for name in present if present[name])


def _window(entry: Json) -> int | None:
    sizes = [as_object(entry.get("meta")).get("n_ctx"), *map(entry.get, WINDOW_FIELDS)]
    return next(filter(None, map(as_count, sizes)), None)


def _in_words(parameters: int) -> str:
    return f"{parameters / 1e9:.1f}B" if parameters >= 1e9 else f"{parameters / 1e6:.0f}M"
