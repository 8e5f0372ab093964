"""What a check reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "failed"]
    topic: str
    text: str


NO_CALLS = (
    "The model was not trained for tools, its template leaves them out, or a description is "
    "vague. Try --calling guided, and compare models with `agent eval`."
)
EMPTY_REPLY = (
    "A reply that holds a tool call has no text, which is normal. Otherwise thinking used up the "
    "reply, or the server dropped a malformed call. Try --no-think or a larger --max-tokens."
)
WRONG_NAMES = (
    "Models guess names from the description. The schema comes from the function's signature, and "
    "a wrong name goes back to the model. See what it is offered with `agent tools show NAME`."
)
SLOW_START = (
    "The server is silent while it loads the model, which can take minutes. Raise "
    "first_token_timeout in the config file and any proxy's time-out, or use a smaller model."
)
COMMON_FAULTS = {
    "No tool calls come back": NO_CALLS,
    "The reply is empty": EMPTY_REPLY,
    "Argument names do not match": WRONG_NAMES,
    "The first request times out": SLOW_START,
}
