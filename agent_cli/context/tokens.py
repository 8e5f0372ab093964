"""Estimating tokens. Ollama has no tokenizer route, so its counts only correct us afterwards."""

import json
import string
from functools import lru_cache

from agent_cli.backends.base import Request
from agent_cli.core.messages import Message

_WORD_BYTES = (string.ascii_letters + " ").encode()
_LETTERS_PER_TOKEN = 4.0
_TOKENS_PER_SYMBOL = 0.85
_MESSAGE_TOKENS = 6
_IMAGE_TOKENS = 600
_TOOL_PROMPT_TOKENS = 120


@lru_cache(maxsize=1024)
def _measure(text: str) -> tuple[float, int]:
    """Tokens of the ASCII part, and the number of other characters."""
    narrow = text.encode("ascii", "ignore")
    symbols = len(narrow.translate(None, _WORD_BYTES))
    tokens = (len(narrow) - symbols) / _LETTERS_PER_TOKEN + symbols * _TOKENS_PER_SYMBOL
    return tokens, len(text) - len(narrow)


def _texts(message: Message) -> list[str]:
    calls = [f"{call.name} name arguments {call.arguments}" for call in message.tool_calls]
    return [message.content, *calls, message.thinking if calls else ""]


class TokenCounter:
    def __init__(self) -> None:
        self._scale = 1.0
        # A Japanese character is 0.7 tokens for some models and over 2 for others.
        self._per_wide_char = 1.6

    def text(self, text: str) -> int:
        narrow, wide = _measure(text)
        return round(narrow * self._scale + wide * self._per_wide_char)

    def message(self, message: Message) -> int:
        fixed = _MESSAGE_TOKENS + _IMAGE_TOKENS * len(message.images)
        return fixed + sum(map(self.text, _texts(message)))

    def request(self, request: Request) -> int:
        tools = _TOOL_PROMPT_TOKENS + self.text(_tools_text(request)) if request.tools else 0
        return tools + sum(map(self.message, request.messages))

    def learn(self, request: Request, actual: int) -> None:
        """Correct the estimate by the server's count."""
        estimate = self.request(request)
        if any(message.images for message in request.messages) or estimate < 200:
            return
        wide = sum(_measure(text)[1] for m in request.messages for text in _texts(m))
        if wide * self._per_wide_char > estimate / 4:
            corrected = self._per_wide_char + (actual - estimate) / wide
            # A count outside this range comes from a server that leaves cached tokens out.
            if 0.5 <= corrected <= 4:
                self._per_wide_char = corrected * 1.05
        elif actual > estimate:
            self._scale = min(self._scale * actual / estimate, 2.0)

    def assume_more(self) -> None:
        self._scale *= 1.3
        self._per_wide_char *= 1.3


def _tools_text(request: Request) -> str:
    tools = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
    return json.dumps(tools, ensure_ascii=False)
