"""Passing a prompt on to the model's server, for it to go on from."""

import json
import time
from collections.abc import Generator, Iterator
from contextlib import closing

from agent_cli.backends.base import Backend
from agent_cli.backends.draft import as_count, as_object, as_objects, as_text
from agent_cli.core.errors import IncompleteReplyError, ServerError
from agent_cli.core.events import Event, TextDelta
from agent_cli.core.message_json import Json
from agent_cli.core.settings import Settings
from agent_cli.core.turns import Step, Turn
from agent_cli.serve.protocols.base import Prompt
from agent_cli.serve.request import present

_SAMPLING = ("temperature", "top_p", "seed", "presence_penalty", "frequency_penalty")
_LOCAL_SAMPLING = ("top_k", "min_p", "repeat_penalty")


def complete(
    backend: Backend, settings: Settings, prompt: Prompt, turn: Turn
) -> Generator[Event, None, bool]:
    """Fills `turn` in. Returns False where the server only chats, and a chat will do."""
    started, texts, finish = time.monotonic(), [], ""
    usage: Json = {}
    try:
        for chunk in _chunks(backend, *_request(backend, settings, prompt)):
            choice = next(iter(as_objects(chunk.get("choices"))), {})
            texts.append(as_text(chunk.get("response") or choice.get("text")))
            finish = as_text(chunk.get("done_reason") or choice.get("finish_reason")) or finish
            usage = as_object(chunk.get("usage")) or chunk
            yield TextDelta(texts[-1])
    except ServerError as error:
        if error.status in (404, 405) and not (prompt.raw or prompt.suffix):
            return False
        raise
    if not finish:
        raise ServerError(f"{backend.server.host} ended its reply early. Ask again.")
    read = as_count(usage.get("prompt_eval_count") or usage.get("prompt_tokens"))
    written = as_count(usage.get("eval_count") or usage.get("completion_tokens"))
    turn.steps.append(Step(time.monotonic() - started, input_tokens=read, output_tokens=written))
    turn.answer = "".join(texts)
    turn.status = "error" if finish == "length" else "answered"
    if finish == "length":
        raise IncompleteReplyError("The reply stopped at the token limit.")
    return True


def _request(backend: Backend, settings: Settings, prompt: Prompt) -> tuple[str, Json]:
    sampling = settings.sampling
    body = {"model": settings.model, "prompt": prompt.text, "suffix": prompt.suffix or None}
    options = {name: getattr(sampling, name) for name in (*_SAMPLING, *_LOCAL_SAMPLING)}
    options["stop"] = list(sampling.stop) or None
    if backend.server.api == "openai":
        options |= {"max_tokens": sampling.max_tokens, "stream_options": {"include_usage": True}}
        return "completions", present(body | options | {"stream": True})
    options |= {"num_predict": sampling.max_tokens, "num_ctx": sampling.num_ctx}
    more = {
        "raw": prompt.raw,
        "format": settings.answer_schema,
        "keep_alive": sampling.keep_alive,
        "options": present(options),
    }
    return "api/generate", present(body | more)


def _chunks(backend: Backend, path: str, body: Json) -> Iterator[Json]:
    with closing(backend.relay(path, body)) as lines:
        for line in lines:
            if not (data := line.removeprefix("data:").strip()).startswith("{"):
                continue
            try:
                chunk = json.loads(data)
            except (ValueError, RecursionError):
                raise ServerError(f"{backend.server.host} sent a line that is not JSON.") from None
            if error := chunk.get("error"):
                raise ServerError(f"{backend.server.host} failed: {str(error)[:300]}")
            yield chunk
