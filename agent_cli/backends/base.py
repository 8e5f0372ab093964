"""What the loop needs from a server."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from agent_cli.core.events import Notice, Retrying, TextDelta, ThinkingDelta
from agent_cli.core.messages import Message
from agent_cli.core.settings import Sampling, Server, Think
from agent_cli.core.turns import Load, Step


@dataclass(frozen=True)
class ToolSpec:
    """A tool as the model sees it. `parameters` is a JSON Schema with no references."""

    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Request:
    model: str
    messages: Sequence[Message]
    sampling: Sampling = Sampling()
    tools: Sequence[ToolSpec] = ()
    require_call: bool = False
    """Ask for `tool_choice: required`. A server may ignore it."""
    schema: dict[str, Any] | None = None
    """Constrain the reply. Never set together with `tools`."""
    stop: Sequence[str] = ()
    copies: bool = False
    """The reply has to copy from the prompt, so a model's own penalties on repeats are lifted."""
    stops_repeats: bool = False
    """A reply that goes round in circles is stopped: by the backend, where it is made of calls."""
    rates_choices: bool = False
    """Ask for the log-probabilities of the likeliest tokens. A server may ignore it."""
    load: Load | None = None
    """What `Backend.load_state` said just before, for the backend to check against timings."""

    @property
    def opening(self) -> str:
        """The start of the reply, if the messages end in one. See `ModelInfo.continues`."""
        last = self.messages[-1] if self.messages else None
        return last.content if last and last.role == "assistant" and not last.tool_calls else ""

    @property
    def think(self) -> Think | None:
        """Off for a reply of a set form, unless it was asked for.

        Thinking would use up a label's few tokens, and cannot come after a reply's opening.
        """
        is_formed = self.schema is not None or self.opening or self.rates_choices
        return False if is_formed and self.sampling.think is None else self.sampling.think


@dataclass(frozen=True)
class Reply:
    message: Message
    step: Step
    cut_off: bool = False
    """It stopped at the token limit."""
    odds: Sequence[Mapping[str, float]] = ()
    """For each token of the text, the log-probability of each of its likeliest choices."""


@dataclass(frozen=True)
class ModelInfo:
    """A field is None where the server does not say."""

    name: str
    capabilities: frozenset[str] | None = None
    """Ollama's words: `completion`, `tools`, `thinking`, `vision`, `embedding`."""
    size: int | None = None
    parameters: str | None = None
    quantization: str | None = None
    max_context: int | None = None
    """The length that it was trained for."""
    loaded: bool | None = None
    remote: bool = False
    """The server passes its requests on to another machine."""
    lineage: str = ""
    """Other names for what this model is: its architecture, base name, tokenizer and file."""
    template: str | None = None
    """The text of its chat template."""
    parameter_count: int | None = None
    system: str | None = None
    """Its own system prompt, which Ollama uses only where a request has none."""
    continues: bool = False
    """Its server goes on from `Request.opening`. The reply then holds only what follows."""


StreamEvent = TextDelta | ThinkingDelta | Retrying | Notice


class Backend(Protocol):
    """Safe to share between threads. `for_chat` gives each of many chats its own state."""

    server: Server
    last_request: dict[str, Any] | None
    """The last chat body, as sent."""
    stopped_step: Step | None
    """What can be told of the last reply, if it was closed, cancelled or interrupted."""

    @property
    def is_local(self) -> bool:
        """Whether the host is this machine."""

    def chat(self, request: Request) -> Generator[StreamEvent, None, Reply]:
        """Stream one reply, retrying what can succeed. Closing the generator cancels it."""

    def embed(self, model: str, texts: Sequence[str]) -> list[list[float]]:
        """A vector for each text, in order, from one request."""

    def relay(self, path: str, body: dict[str, Any]) -> Generator[str, None, None]:
        """The lines of the reply to one POST, with no retry. Raises `ServerError`."""

    def for_chat(self, *, share_budget: bool = False) -> "Backend":
        """A view with its own `last_request`, `cancel` and total for `--max-cost`.

        It shares the connections, the rate limits and what is known of the models, and needs no
        closing.
        """

    def cancel(self) -> None:
        """From any thread: end this view's requests and waits, now and for good.

        Their connections close, and each raises `CancelledError`.
        """

    def models(self) -> list[ModelInfo]: ...

    def describe(self, model: str) -> ModelInfo:
        """Asked of the server once a model. Raises `UnknownModelError` only where that is sure."""

    def load_state(self, model: str, sampling: Sampling) -> Load | None:
        """Whether a request would find the model in memory."""

    def window(self, model: str, sampling: Sampling) -> int | None:
        """The context size that a request would get, or the safest guess until it is loaded."""

    def is_free(self, model: str) -> bool:
        """Whether a request surely costs no money."""

    def version(self) -> str | None: ...

    def close(self) -> None: ...
