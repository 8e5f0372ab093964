"""Options, after flags, profile, environment and config file have been merged."""

from dataclasses import dataclass, field
from typing import Any, Literal

from agent_cli.core.skills import Skill

Api = Literal["ollama", "openai"]
Calling = Literal["auto", "native", "guided"]
Think = bool | Literal["low", "medium", "high", "max"]


@dataclass(frozen=True)
class Prices:
    """US dollars for a million tokens."""

    input: float
    output: float


@dataclass(frozen=True)
class Server:
    """Where requests go, and on what terms."""

    host: str = "http://127.0.0.1:11434"
    api: Api = "ollama"
    named: bool = False
    """The user chose this host, so no engine may be started in its place."""
    api_key: str | None = field(default=None, repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    prices: Prices | None = None
    max_cost: float | None = None
    min_balance: float | None = None
    concurrency: int | None = None
    rpm: float | None = None
    retries: int = 4
    first_token_timeout: float = 600.0
    stall_timeout: float = 120.0


@dataclass(frozen=True)
class Sampling:
    """None leaves the choice to the server."""

    temperature: float | None = None
    top_p: float | None = None
    seed: int | None = None
    max_tokens: int | None = None
    num_ctx: int | None = None
    think: Think | None = None
    keep_alive: str | int | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None
    stop: tuple[str, ...] = ()
    top_k: int | None = None
    min_p: float | None = None
    repeat_penalty: float | None = None


@dataclass(frozen=True)
class Settings:
    """How a turn is run."""

    model: str = ""
    """Empty until one has been chosen."""
    system: str | None = None
    sampling: Sampling = Sampling()
    calling: Calling = "auto"
    max_steps: int = 5
    tool_choice: str = "auto"
    """`auto`, `none`, `required` or a tool's name. It holds for the first round of a turn."""
    answer_schema: dict[str, Any] | None = None
    """`--json-answer` is the schema `{"type": "object"}`."""
    aids_off: frozenset[str] = frozenset()
    docs: tuple[str, ...] = ()
    """The folders and files to answer from, as absolute paths."""
    standing: str = ""
    """AGENTS.md and the remembered facts, cut to fit. It follows the system prompt."""
    skills: tuple[Skill, ...] = ()
    """Those that may be chosen for a message."""
