"""Choosing among the models that a server has."""

from collections.abc import Iterable

from agent_cli.backends.base import Backend, ModelInfo
from agent_cli.engine.names import clean, closest, hub_repo, imported_name, short
from agent_cli.errors import ConfigError, UnknownModelError

# About an 8B model at four bits: the most that an ordinary laptop runs well.
COMFORTABLE_SIZE = 6_000_000_000
NAMES_SHOWN = 8


def can_call_tools(model: ModelInfo) -> bool:
    return "tools" in (model.capabilities or ())


def chat_models(models: Iterable[ModelInfo]) -> list[ModelInfo]:
    """The best default first. A cloud model is never one: the chat would leave the machine."""

    def can_chat(model: ModelInfo) -> bool:
        if model.capabilities is None:
            return "embed" not in model.name.lower()
        return "completion" in model.capabilities or can_call_tools(model)

    def rank(model: ModelInfo) -> tuple[bool, bool, bool, int]:
        size = model.size or 0
        too_large = size > COMFORTABLE_SIZE
        return not can_call_tools(model), not model.loaded, too_large, size if too_large else -size

    return sorted((model for model in models if can_chat(model) and not model.remote), key=rank)


def default_model(backend: Backend) -> ModelInfo | None:
    """None where Ollama has none pulled."""
    models = chat_models(backend.models())
    if backend.server.api == "ollama":
        return models[0] if models else None
    # A hosted service lists many models at many prices, so the choice is the user's.
    if not models or (len(models) > 1 and not backend.is_local):
        raise ConfigError(
            f"Choose a model of {backend.server.host} with --model. `agent models` lists them."
        )
    return models[0]


def named_model(backend: Backend, name: str) -> str:
    """The name to send, for a model that the user named. A typo raises, with a suggestion."""
    typed = clean(name)
    repo = hub_repo(typed)
    name = imported_name(repo) if repo else typed
    try:
        backend.describe(name)
    except UnknownModelError as error:
        raise UnknownModelError(_advice(backend, typed), status=error.status) from error
    return name


def _advice(backend: Backend, name: str) -> str:
    names = [short(model.name) for model in backend.models()]
    sentences = [f"The model {name} was not found at {backend.server.host}."]
    if match := closest(name, names):
        sentences.append(f"Did you mean {match}?")
    elif names:
        more = ", ..." if len(names) > NAMES_SHOWN else ""
        sentences.append(f"It has: {', '.join(names[:NAMES_SHOWN])}{more}.")
    if backend.server.api == "ollama":
        sentences.append(f"To download it, run `agent pull {name}`.")
    return " ".join(sentences)
