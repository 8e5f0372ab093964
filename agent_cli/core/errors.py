"""The error tree. Every message says what happened and what to do about it.

AgentError
    CancelledError          another thread ended the request
    ConfigError             bad usage or configuration
        ContextError        input that cannot fit the model's window
    LimitError              a cost or balance limit was reached
    ModelError              the model gave nothing usable, even after feedback
    ServerError             the server failed or refused
        UnreachableError
        UnknownModelError
        ToolsUnsupportedError
        MalformedCallError
        ContextOverflowError
        IncompleteReplyError
            LoopingReplyError
    StoreError              saved chats cannot be read or written
    ToolError               a tool's own failure; the model is told, and the turn goes on
"""


class AgentError(Exception):
    """The base of every error that this package raises."""


class CancelledError(AgentError):
    """Another thread ended the request, as nobody waits for its answer."""


class ConfigError(AgentError):
    """A flag, file or argument is wrong."""


class ContextError(ConfigError):
    """The input cannot fit the model's window."""


class LimitError(AgentError):
    """A cost or balance limit stopped the run."""


class ModelError(AgentError):
    """The model gave nothing usable, even after feedback."""


class ServerError(AgentError):
    """The server failed, or refused the request."""

    def __init__(
        self, message: str, *, status: int | None = None, request_id: str | None = None
    ) -> None:
        super().__init__(f"{message} (request {request_id})" if request_id else message)
        self.status = status
        self.request_id = request_id


class UnreachableError(ServerError):
    """Nothing answers at the host."""


class UnknownModelError(ServerError):
    """The server has no model of that name."""


class ToolsUnsupportedError(ServerError):
    """The server refuses `tools` for this model."""


class MalformedCallError(ServerError):
    """The server could not parse the model's tool call."""


class ContextOverflowError(ServerError):
    """The server found the prompt too long. It may also say how long its window is."""

    window: int | None = None


class IncompleteReplyError(ServerError):
    """The reply ended early, stalled or hit the token limit."""


class LoopingReplyError(IncompleteReplyError):
    """The server gave up on a model that kept repeating itself."""


class StoreError(AgentError):
    """Saved chats cannot be read or written."""


class ToolError(AgentError):
    """Raise this in a tool to give the model a message, with no exception name before it."""
