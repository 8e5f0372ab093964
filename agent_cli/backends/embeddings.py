"""Reading a reply of embeddings, in either protocol's form."""

import math
from typing import Any

from agent_cli.backends import faults
from agent_cli.backends.draft import as_count, as_object, as_objects
from agent_cli.backends.faults import Fault
from agent_cli.backends.link import Json


def vectors_in(reply: Json, count: int) -> list[list[float]]:
    entries = sorted(as_objects(reply.get("data")), key=lambda e: as_count(e.get("index")) or 0)
    vectors = reply.get("embeddings") or [entry.get("embedding") for entry in entries]
    if not isinstance(vectors, list) or len(vectors) != count:
        raise Fault(faults.GARBLED, "the reply does not hold one embedding for each text")
    if not all(map(_is_vector, vectors)) or len(set(map(len, vectors))) > 1:
        raise Fault(faults.GARBLED, "the embeddings are not lists of numbers of one length")
    return vectors


def tokens_read(reply: Json) -> int | None:
    usage = as_object(reply.get("usage"))
    return as_count(reply.get("prompt_eval_count") or usage.get("prompt_tokens"))


def _is_vector(value: Any) -> bool:
    try:
        return isinstance(value, list) and bool(value) and all(map(math.isfinite, value))
    except (TypeError, OverflowError):
        return False
