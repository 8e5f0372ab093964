"""A tool's arguments, as typed on the command line."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from agent_cli.core.errors import ConfigError
from agent_cli.tools.schema import Schema


def parse_arguments(words: Sequence[str], schema: Schema) -> dict[str, Any]:
    """One JSON object, or NAME=VALUE words. A bare value goes to the next free parameter."""
    if len(words) == 1 and words[0].lstrip().startswith("{"):
        try:
            return dict(json.loads(words[0]))
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"The arguments are not JSON: {error}. Or use NAME=VALUE.") from error
    properties = schema["properties"]
    texts: dict[str, str] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not (equals and (name.isidentifier() or name in properties)):
            name, text = next((free for free in properties if free not in texts), ""), word
        if not name or name in texts:
            raise ConfigError(f"`{word}` is one value too many. Quote a value that has spaces.")
        texts[name] = text
    return {name: _value(text, properties.get(name, {})) for name, text in texts.items()}


def _value(text: str, schema: Schema) -> Any:
    if schema.get("type") != "string":
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text
