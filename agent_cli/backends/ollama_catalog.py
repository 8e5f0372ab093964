"""What Ollama says about its models, and whether one is in memory."""

import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from agent_cli.backends import faults
from agent_cli.backends.base import ModelInfo, Request
from agent_cli.backends.cancellation import holding
from agent_cli.backends.draft import as_count, as_object, as_objects, as_text
from agent_cli.backends.faults import Fault
from agent_cli.backends.link import Json, ServerLink, good_until
from agent_cli.backends.ollama_names import model_hint, name_key, parameters_in, release_of
from agent_cli.config import is_loopback
from agent_cli.core.errors import UnknownModelError
from agent_cli.core.settings import Sampling
from agent_cli.core.turns import Load

OWN_PARAMETER = re.compile(r"(?m)^(num_ctx|temperature|top_p) +([0-9]{1,9}(?:\.[0-9]+)?) *$")
SMALLEST_DEFAULT_WINDOW = 4096
SHIFT_SET_AT_LAUNCH = (0, 30)
STILL_LOADED_SECONDS = 2.0
"""For this long after our own reply, there is no need to ask."""
# `load_duration` is never zero, and grows with the model, so it only checks what `/api/ps` said.
SURELY_WARM_SECONDS = 0.3
LIKELY_COLD_SECONDS = 0.6
SURELY_COLD_SECONDS = 2.0


@dataclass
class _Known:
    """What we have learned of one model."""

    info: ModelInfo | None = None
    good_until: float = 0
    own_window: int | None = None
    """The Modelfile's `num_ctx`."""
    own_sampling: dict[str, float] = field(default_factory=dict)
    """The Modelfile's `temperature` and `top_p`."""
    window: int | None = None
    """As last seen loaded with our options."""
    num_ctx: int | None = None
    """The option that `window` and `replied_at` hold for."""
    replied_at: float = -STILL_LOADED_SECONDS
    quickest_load: float | None = None


class OllamaCatalog:
    def __init__(self, link: ServerLink, root: str) -> None:
        self._link = link
        self._root = root
        self._models: dict[str, _Known] = {}
        self._running: dict[str, Json] | None = None
        self._may_ask = True
        self._has_described = False
        self._version: str | None = None
        self._lock = threading.RLock()

    def models(self) -> list[ModelInfo]:
        entries = as_objects(self._link.require(f"{self._root}/api/tags").get("models"))
        running = self._ask_running() if entries else None
        return [self._listed(entry, running) for entry in entries if _name(entry)]

    def names(self) -> list[str]:
        found = as_object(self._link.probe(f"{self._root}/api/tags"))
        return [_name(entry) for entry in as_objects(found.get("models"))]

    def describe(self, model: str) -> ModelInfo:
        with holding(self._lock):
            known = self._known(model)
            if known.info is None or time.monotonic() >= known.good_until:
                found = self._link.probe(f"{self._root}/api/show", {"model": model})
                if isinstance(found, Fault) and found.kind is faults.UNKNOWN_MODEL:
                    del self._models[name_key(model)]
                    hint = model_hint(model, self.names(), can_pull=True)
                    raise found.as_error(self._link.server.host, hint=hint)
                shown, known.good_until = as_object(found), good_until(found)
                self._has_described |= bool(shown)
                known.info = _model_info(model, shown)
                own = dict(OWN_PARAMETER.findall(as_text(shown.get("parameters"))))
                known.own_window = int(float(own.pop("num_ctx", 0))) or None
                known.own_sampling = {name: float(value) for name, value in own.items()}
            return replace(known.info, name=model)

    def own_sampling(self, model: str) -> dict[str, float]:
        """Empty until the model has been described."""
        return self._known(model).own_sampling

    def load_state(self, model: str, sampling: Sampling) -> Load | None:
        with holding(self._lock):
            if self.describe(model).remote:
                return None
            known = self._known(model, sampling)
            just_replied = time.monotonic() - known.replied_at < STILL_LOADED_SECONDS
            just_replied &= sampling.keep_alive not in (0, "0s", "0m")
            asked = sampling.num_ctx or known.own_window
            if just_replied and (known.window or asked or not self._may_ask):
                return "warm"
            if not self._may_ask or (running := self._ask_running()) is None:
                return None
            entry = running.get(name_key(model))
            window = as_count(entry.get("context_length")) if entry else None
            if entry is None or (window and asked and window != self._capped(model, asked)):
                return "warm" if just_replied else "cold"
            known.window = window
            return "warm"

    def window(self, model: str, sampling: Sampling) -> int | None:
        info = self.describe(model)
        if info.remote:
            return info.max_context
        known = self._known(model, sampling)
        asked = sampling.num_ctx or known.own_window
        if not asked and self._running is None:
            self.load_state(model, sampling)
        return known.window or self._capped(model, asked or SMALLEST_DEFAULT_WINDOW)

    def loaded_window(self, model: str) -> int | None:
        """Ask for the real window of a model that has just served us."""
        entry = (self._ask_running() or {}).get(name_key(model), {})
        window = self._known(model).window = as_count(entry.get("context_length"))
        return window

    def settle_load(self, request: Request, load_seconds: float | None) -> Load | None:
        known = self._known(request.model, request.sampling)
        known.replied_at = time.monotonic()
        if not load_seconds:
            return request.load
        quickest = known.quickest_load or 0
        known.quickest_load = min(load_seconds, quickest or load_seconds)
        if request.load is None:
            return "cold" if load_seconds >= LIKELY_COLD_SECONDS else "warm"
        if request.load == "cold":
            # Models that share weights share a runner, which is listed under one name only.
            shared = bool(self._running) and name_key(request.model) not in (self._running or {})
            return "warm" if shared and load_seconds < SURELY_WARM_SECONDS else "cold"
        if load_seconds < max(LIKELY_COLD_SECONDS, 4 * quickest):
            return "warm"
        # Another client may have loaded it with another window, which our request replaced.
        expected = self.window(request.model, request.sampling)
        reloaded = self._may_ask and expected != self.loaded_window(request.model)
        return "cold" if reloaded or load_seconds >= SURELY_COLD_SECONDS else "warm"

    def is_free(self, model: str) -> bool:
        server = self._link.server
        hosted = server.api_key is not None and not is_loopback(server.host)
        return not hosted and "//ollama.com" not in server.host and not self.describe(model).remote

    def version(self) -> str | None:
        found = as_object(self._link.probe(f"{self._root}/api/version"))
        self._version = as_text(found.get("version"))
        return self._version or None

    @property
    def reloads_for_shift(self) -> bool:
        """Whether `shift: false` would reload a model that another client uses too."""
        with holding(self._lock):
            # A server that has described no model may be a stand-in with only the chat route.
            if self._version is None and self._has_described:
                self.version()
        return release_of(self._version) >= SHIFT_SET_AT_LAUNCH

    def _known(self, model: str, sampling: Sampling | None = None) -> _Known:
        known = self._models.setdefault(name_key(model), _Known())
        if sampling and sampling.num_ctx != known.num_ctx:
            known.num_ctx, known.window = sampling.num_ctx, None
            known.replied_at = _Known.replied_at
        return known

    def _capped(self, model: str, window: int) -> int:
        return min(window, self.describe(model).max_context or window)

    def _ask_running(self) -> dict[str, Json] | None:
        found = self._link.probe(f"{self._root}/api/ps")
        lacks_route = isinstance(found, Fault) and not found.kind.retries
        # Under a rate limit each further probe would take the place of a real request.
        self._may_ask = not lacks_route and self._link.server.rpm is None
        entries = as_objects(as_object(found).get("models"))
        self._running = {name_key(_name(entry)): entry for entry in entries if not _expired(entry)}
        return None if isinstance(found, Fault) else self._running

    def _listed(self, entry: Json, running: dict[str, Json] | None) -> ModelInfo:
        info = listed = _model_info(_name(entry), entry)
        if listed.capabilities is None or listed.max_context is None:
            with suppress(UnknownModelError):
                info = self.describe(listed.name)
        return replace(
            info,
            capabilities=info.capabilities or listed.capabilities,
            size=as_count(entry.get("size")),
            parameters=listed.parameters or info.parameters,
            quantization=listed.quantization or info.quantization,
            loaded=None if running is None else name_key(listed.name) in running,
            remote=listed.remote or info.remote,
        )


def _model_info(name: str, shown: Json) -> ModelInfo:
    details, facts = as_object(shown.get("details")), as_object(shown.get("model_info"))
    architecture = as_text(facts.get("general.architecture") or details.get("family"))
    context = facts.get(f"{architecture}.context_length") or details.get("context_length")
    vocabulary = as_count(facts.get(f"{architecture}.vocab_size"))
    lineage = [
        architecture,
        as_text(facts.get("general.basename")),
        as_text(details.get("parent_model")),
        as_text(facts.get("tokenizer.ggml.pre")),
        f"vocab:{vocabulary}" if vocabulary else "",
    ]
    listed, parameters = shown.get("capabilities"), as_text(details.get("parameter_size"))
    remote = bool(shown.get("remote_host")) or name.lower().endswith((":cloud", "-cloud"))
    return ModelInfo(
        name,
        capabilities=frozenset(map(str, listed)) if isinstance(listed, list) else None,
        parameters=parameters or None,
        quantization=as_text(details.get("quantization_level")) or None,
        max_context=as_count(context) or None,
        remote=remote,
        continues=bool(details) and not remote,
        lineage=" ".join(filter(None, lineage)),
        system=as_text(shown.get("system")) or None,
        template=as_text(shown.get("template")) or None,
        parameter_count=as_count(facts.get("general.parameter_count")) or parameters_in(parameters),
    )


def _name(entry: Json) -> str:
    return as_text(entry.get("name") or entry.get("model"))


def _expired(entry: Json) -> bool:
    try:
        return datetime.fromisoformat(as_text(entry.get("expires_at"))) < datetime.now(UTC)
    except (ValueError, TypeError):
        return False
