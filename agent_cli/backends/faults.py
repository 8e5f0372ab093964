"""What can go wrong with a request: what to call it, whether to retry, and what to do."""

import math
from typing import NamedTuple

from agent_cli.core import errors

LONGEST_BACKOFF = 30.0
LONGEST_RETRY_AFTER = 300.0


class Kind(NamedTuple):
    summary: str
    advice: str
    error: type[errors.ServerError] = errors.ServerError
    retries: float = 0
    """The most that can help. `Server.retries` bounds it too."""


ALWAYS = math.inf
CHECK_ADDRESS = (
    "Check --host and --api. An OpenAI-style address usually ends in /v1; for one that does not, "
    "give --api openai."
)
SEE_LOG = "See the server's log, or run again with --verbose."

DOWN = Kind(
    "Cannot reach the server at {host}",
    "Start it (for Ollama: `ollama serve`), or check --host and OLLAMA_HOST.",
    errors.UnreachableError,
    ALWAYS,
)
PROXY = Kind(
    "Cannot reach {host} through the proxy",
    "Check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY, or add the host to NO_PROXY.",
    errors.UnreachableError,
)
TLS = Kind(
    "Cannot make a secure connection to {host}",
    "Check that it speaks https. For a private certificate authority, set SSL_CERT_FILE.",
    errors.UnreachableError,
)
LOST = Kind(
    "The connection was lost, so the reply is incomplete",
    "Check the network and the server's log, then try again.",
    errors.IncompleteReplyError,
    ALWAYS,
)
ENDED_EARLY = Kind(
    "The stream ended early, so the reply is incomplete",
    SEE_LOG,
    errors.IncompleteReplyError,
    ALWAYS,
)
LOOPING = Kind(
    "The stream ended early, as the model kept repeating one token, so the reply is incomplete",
    "Reword the question, raise --temperature or try another model.",
    errors.LoopingReplyError,
)
SILENT = Kind(
    "The request to {host} timed out",
    "A large model can be slow to load: raise first_token_timeout in the config file.",
    errors.IncompleteReplyError,
)
STALLED = Kind(
    "The stream stalled, so the reply is incomplete",
    "Try again, or raise stall_timeout in the config file.",
    errors.IncompleteReplyError,
)
FILTERED = Kind(
    "The server's content filter stopped the reply",
    "Reword the question.",
    errors.IncompleteReplyError,
)
TOO_LARGE = Kind(
    "The reply is too large", "Bound it with --max-tokens, and check that --host is a model server."
)
WEB_PAGE = Kind(
    "{host} answered with an HTML page, not as a model server",
    "A proxy or a sign-in page may be in the way. Check --host and the proxy variables.",
)
GATEWAY = Kind(
    "A proxy in front of {host} got no answer from the model server",
    "Check that the server behind it is running.",
    retries=ALWAYS,
)
GARBLED = Kind("{host} answered in a format that this protocol does not have", CHECK_ADDRESS)
NO_ROUTE = Kind("{host} does not have this route", CHECK_ADDRESS)
REDIRECT = Kind(
    "{host} redirects the request, and redirects are not followed",
    "If you trust the new address, give it as --host.",
)
BAD_KEY = Kind(
    "{host} did not accept the API key, or needs one",
    "Set AGENT_API_KEY, or the variable that the profile names in api_key_env.",
)
FORBIDDEN = Kind(
    "{host} refused access",
    "Check the API key and what it may use. Ollama behind a proxy needs `Host: localhost`.",
)
NO_CREDIT = Kind("The account has no credit or quota left", "Add credit, then run again.")
RATE_LIMITED = Kind(
    "The server's rate limit was reached",
    "Wait, or lower --rpm and --concurrency.",
    retries=ALWAYS,
)
BUSY = Kind("The server is busy or not ready", "Try again in a while.", retries=ALWAYS)
UNKNOWN_MODEL = Kind(
    "The server has no such model", "`agent models` lists those it has.", errors.UnknownModelError
)
NO_TOOLS = Kind(
    "The model or server does not support tools",
    "Use --calling guided, or another model. vLLM needs --enable-auto-tool-choice.",
    errors.ToolsUnsupportedError,
)
OVERFLOW = Kind(
    "The prompt is too long for the model's context window",
    "Shorten it, or raise --num-ctx (on an OpenAI-style server, its own context size).",
    errors.ContextOverflowError,
)
OVER_PLAN = Kind(
    "The request is larger than the account's plan allows, so waiting cannot help",
    "Shorten it, lower --max-tokens, or move to a plan with a higher limit.",
    errors.ContextOverflowError,
)
NO_MEMORY = Kind(
    "The server is out of memory",
    "Use a smaller model or a lower --num-ctx, or close other programs.",
)
CRASHED = Kind(
    "The model's process crashed",
    "It may lack memory: try a smaller model or a lower --num-ctx, and see the server's log.",
    retries=1,
)
MALFORMED_CALL = Kind(
    "The server could not parse the model's tool call",
    "Try again, or use --calling guided.",
    errors.MalformedCallError,
)
REFUSED = Kind("The server refused the request", "Run again with --verbose to see what was sent.")
FAILED = Kind("The server failed", SEE_LOG)


class Fault(Exception):
    """One failed attempt. It never leaves this package: `as_error` gives what does."""

    def __init__(self, kind: Kind, detail: str = "", *, status: int | None = None) -> None:
        self.kind = kind
        self.detail = detail
        self.status = status
        self.request_id: str | None = None
        self.earlier_ids: list[str] = []
        """Of the attempts before this one."""
        self.retry_after: float | None = None
        self.window: int | None = None
        self.body = ""
        """All that the server said, for finding the field that it refused."""

    def wait_before(self, retry: int, most: int) -> float | None:
        """Seconds to wait before retry number `retry`, or None to give up."""
        import random

        if retry > min(most, self.kind.retries) or self._asks_too_long():
            return None
        if self.retry_after is not None:
            return self.retry_after
        # The jitter keeps a batch's threads from coming back all at once.
        return min(LONGEST_BACKOFF, 0.5 * 2.0 ** (retry - 1)) * random.uniform(0.75, 1)

    def headline(self, host: str) -> str:
        summary = self.kind.summary.format(host=host)
        return f"{summary} (HTTP {self.status})" if self.status else summary

    def as_error(self, host: str, *, attempts: int = 1, hint: str = "") -> errors.ServerError:
        what = self.headline(host) + (f": {self.detail.rstrip('.')}" if self.detail else "")
        notes = [f"{what}."]
        if self._asks_too_long():
            notes.append(f"It asks for a wait of {self.retry_after:.0f} s, which is too long.")
        if attempts > 1:
            earlier = f", before as {', '.join(self.earlier_ids)}" if self.earlier_ids else ""
            notes.append(f"Tried {attempts} times{earlier}.")
        message = " ".join(filter(None, [*notes, hint, self.kind.advice]))
        error = self.kind.error(message, status=self.status, request_id=self.request_id)
        if isinstance(error, errors.ContextOverflowError):
            error.window = self.window
        return error

    def _asks_too_long(self) -> bool:
        return (self.retry_after or 0) > LONGEST_RETRY_AFTER
