"""Choosing among the models that a server has."""

from collections.abc import Iterable

from agent_cli.backends.base import Backend, ModelInfo
from agent_cli.core.errors import ConfigError, UnknownModelError
from agent_cli.engine.model_names import clean, hub_model

# About an 8B model at four bits: the most that an ordinary laptop runs well.
COMFORTABLE_SIZE = 6_000_000_000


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
    name = clean(name)
    source = hub_model(name)
    if source is None or backend.server.api != "ollama":
        backend.describe(name)
        return name
    try:
        return named_model(backend, source.imported_name)
    except UnknownModelError as error:
        raise UnknownModelError(f"{name} is not imported yet. Run `agent pull {name}`.") from error
