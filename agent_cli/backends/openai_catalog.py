"""What an OpenAI-style server says about its models.

Only `/models` is standard. Where that list shows Ollama, llama-server or LM Studio, their own
routes say more.
"""

import math
import threading
import time
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote

from agent_cli.backends.base import ModelInfo, Request
from agent_cli.backends.cancellation import holding
from agent_cli.backends.draft import as_count, as_object, as_objects, as_text
from agent_cli.backends.faults import Fault
from agent_cli.backends.link import PROBE_TIMEOUT, Json, ServerLink, good_until
from agent_cli.backends.ollama_catalog import SMALLEST_DEFAULT_WINDOW, OllamaCatalog
from agent_cli.backends.ollama_names import parameters_in
from agent_cli.config import is_loopback
from agent_cli.core.errors import UnknownModelError
from agent_cli.core.settings import Sampling
from agent_cli.core.turns import Load

SOFTWARE_BY_OWNER = {"library": "ollama", "llamacpp": "llamacpp", "vllm": "vllm"}
LM_STUDIO_OWNER = "organization_owner"
WINDOW_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length")


class OpenAICatalog:
    def __init__(self, link: ServerLink) -> None:
        self.software: str | None = None
        """Known once the list has been read."""
        self._link = link
        self._root = link.server.host.removesuffix("/v1")
        self._ollama = OllamaCatalog(link, self._root)
        self._entries: dict[str, Json] | None = None
        self._properties: dict[str, Json] = {}
        self._good_until = math.inf
        self._loading = False
        self._lock = threading.RLock()

    def models(self) -> list[ModelInfo]:
        self._read_list(self._link.require("models"))
        if self.software == "ollama" and self._ollama.names():
            return self._ollama.models()
        return [self._info(name, self._ask_properties(name, load=False)) for name in self.names()]

    def names(self) -> list[str]:
        return list(self._listing())

    def describe(self, model: str) -> ModelInfo:
        if self._is_on_ollama(model):
            with suppress(UnknownModelError):
                return self._ollama.describe(model)
        return self._info(model, self._ask_properties(model, load=True))

    def _info(self, model: str, properties: Json) -> ModelInfo:
        entry = self._entry(model)
        meta, studio = as_object(entry.get("meta")), as_object(entry.get("studio"))
        vocabulary = as_count(meta.get("n_vocab"))
        lineage = [*map(as_text, (entry.get("id"), entry.get("root"), studio.get("architecture")))]
        names = [as_text(studio.get("params_string")), *reversed(lineage), model]
        parameters = next(
            filter(None, [as_count(meta.get("n_params")), *map(parameters_in, names)]), None
        )
        lineage.append(f"vocab:{vocabulary}" if vocabulary else "")
        load, trained_for = self.load_state(model, Sampling()), meta.get("n_ctx_train")
        return ModelInfo(
            model,
            capabilities=_studio_capabilities(studio) if studio else _capabilities(properties),
            size=as_count(meta.get("size") or studio.get("size_bytes")),
            quantization=as_text(as_object(studio.get("quantization")).get("name")) or None,
            parameters=_in_words(parameters) if parameters else None,
            max_context=as_count(trained_for or studio.get("max_context_length")) or _window(entry),
            loaded=_is_loaded(entry) if load is None else load == "warm",
            lineage=" ".join(filter(None, lineage)),
            template=as_text(properties.get("chat_template")) or None,
            parameter_count=parameters,
            continues=self.software in ("llamacpp", "vllm"),
        )

    def load_state(self, model: str, sampling: Sampling) -> Load | None:
        if self._is_on_ollama(model):
            return self._ollama.load_state(model, Sampling())
        entry = self._entry(model)
        if self._loading or _is_loaded(entry) is False:
            return "cold"
        # With a `status`, llama-server is a router, which may have unloaded it since.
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
        if self._loading or _is_loaded((self._entries or {}).get(request.model, {})) is False:
            # A model's window and size may be told only while it is loaded.
            self._loading, self._entries, self._properties = False, None, {}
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
        owners = [as_text(entry.get("owned_by")) for entry in entries.values()]
        software = next(filter(None, map(SOFTWARE_BY_OWNER.get, owners)), None)
        if LM_STUDIO_OWNER in owners and self._add_studio_facts(entries):
            software = "lmstudio"
        self.software, self._entries = software, entries
        return entries

    def _add_studio_facts(self, entries: dict[str, Json]) -> bool:
        listed = as_objects(
            as_object(self._link.probe(f"{self._root}/api/v1/models")).get("models")
        )
        for facts in listed:
            instances = as_objects(facts.get("loaded_instances"))
            # An instance may be served under a name of its own.
            for instance in [{"id": facts.get("key")}, *instances]:
                if entry := entries.get(as_text(instance.get("id"))):
                    window = as_object(instance.get("config")).get("context_length")
                    entry |= {"studio": facts, "context_length": window or SMALLEST_DEFAULT_WINDOW}
                    entry["status"] = {"value": "loaded" if instances else "unloaded"}
        return bool(listed)

    def _entry(self, model: str) -> Json:
        entries = self._listing()
        first = next(iter(entries.values()), {})
        if self.software == "llamacpp" and len(entries) == 1 and "status" not in first:
            return first  # It serves that model under any name.
        return entries.get(model) or entries.get(f"{model}:latest") or {}

    def _is_on_ollama(self, model: str) -> bool:
        return bool(self._entry(model)) and self.software == "ollama"

    def _ask_properties(self, model: str, *, load: bool) -> Json:
        """Only llama-server has them. Its router loads a model that it is asked about."""
        with holding(self._lock):
            loaded = _is_loaded(self._entry(model))
            if self.software != "llamacpp" or (loaded is False and not load):
                return {}
            query = "" if loaded is None else f"?model={quote(model, safe='')}"
            if query not in self._properties:
                wait = self._link.server.first_token_timeout if query else PROBE_TIMEOUT
                found = self._link.probe(f"{self._root}/props{query}", timeout=wait)
                self._properties[query] = as_object(found)
                if loaded is False:
                    self._entries = None
            return self._properties.get(query, {})


def _is_loaded(entry: Json) -> bool | None:
    """None unless the server loads models as they are asked for."""
    state = as_object(entry.get("status")).get("value")
    return state == "loaded" if state else None


def _capabilities(properties: Json) -> frozenset[str] | None:
    """llama-server leaves tools out of the prompt, silently, if its template has none."""
    tools = as_object(properties.get("chat_template_caps")).get("supports_tools")
    vision = as_object(properties.get("modalities")).get("vision")
    thinking = "enable_thinking" in as_text(properties.get("chat_template"))
    return None if tools is None else _present(tools=tools, vision=vision, thinking=thinking)


def _studio_capabilities(facts: Json) -> frozenset[str] | None:
    if facts.get("type") == "embedding":
        return frozenset(["embedding"])
    if not (can := as_object(facts.get("capabilities"))):
        return None
    tools, thinking = can.get("trained_for_tool_use"), can.get("reasoning")
    return _present(tools=tools, vision=can.get("vision"), thinking=thinking)


def _present(**capabilities: object) -> frozenset[str]:
    return frozenset(["completion", *(name for name, has in capabilities.items() if has)])


def _window(entry: Json) -> int | None:
    sizes = [as_object(entry.get("meta")).get("n_ctx"), *map(entry.get, WINDOW_FIELDS)]
    return next(filter(None, map(as_count, sizes)), None)


def _in_words(parameters: int) -> str:
    return f"{parameters / 1e9:.1f}B" if parameters >= 1e9 else f"{parameters / 1e6:.0f}M"
