"""Holding a thinking model to a schema.

By its version, Ollama applies a schema only if the model thinks, or only if it does not.
"""

import re
from dataclasses import replace

from agent_cli.backends.base import ModelInfo, Request
from agent_cli.core.settings import Sampling
from agent_cli.model.lessons import Lessons

_THINKING_TOKENS = 8000


def with_thinking_set(
    request: Request, model: ModelInfo, lessons: Lessons, own: Sampling
) -> Request:
    """`own` is what the person chose."""
    sampling = request.sampling
    if _thinks(model) and request.schema is not None:
        sampling = replace(sampling, think=False)
        if lessons.holds("thinks_first"):
            sampling = replace(sampling, think=True, max_tokens=_THINKING_TOKENS)
    if _thinks(model) and sampling.think is not False:
        # With no chance in it, a thought can go round for ever.
        sampling = replace(sampling, temperature=own.temperature)
    return replace(request, sampling=sampling)


def escaped_its_schema(request: Request, model: ModelInfo, reply: str) -> bool:
    is_held = _thinks(model) and request.schema is not None and not request.sampling.think
    return is_held and not re.match(r'\s*(?:[\[{"0-9-]|true|false|null)', reply)


def _thinks(model: ModelInfo) -> bool:
    return "thinking" in (model.capabilities or ())
