"""Counting the prompt tokens that Ollama reads anew. Only its debug log tells them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agent_cli.backends.http import make_client
from agent_cli.core.messages import ToolResult

_CACHE_LINE = re.compile(rb"loading cache slot.* remaining=(\d+)")


class ServerLog:
    def __init__(self, path: Path) -> None:
        self._path, self._offset = path, path.stat().st_size

    def read_anew(self) -> list[int]:
        """For each request since this was last asked."""
        with self._path.open("rb") as file:
            file.seek(self._offset)
            text = file.read()
        self._offset += len(text)
        if not (counts := [int(count) for count in _CACHE_LINE.findall(text)]):
            raise SystemExit(f"{self._path} tells of no request. Start Ollama with OLLAMA_DEBUG=1.")
        return counts


def tokens_added(host: str, model: str, turns: Sequence[Sequence[ToolResult]]) -> int:
    """What these turns' calls and results add to a prompt, in the model's own template."""

    def size(messages: list[dict[str, Any]]) -> int:
        asked = [{"role": "user", "content": "Go on."}, *messages]
        body = {"model": model, "messages": asked, "stream": False, "options": {"num_predict": 1}}
        return client.post("/api/chat", json=body).raise_for_status().json()["prompt_eval_count"]

    with make_client(host, timeout=600) as client:
        bare = size([])
        return sum(size([m for r in turn for m in _messages(r)]) - bare for turn in turns if turn)


def _messages(result: ToolResult) -> list[dict[str, Any]]:
    call = {"function": {"name": result.call.name, "arguments": result.call.arguments}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": result.text}]
