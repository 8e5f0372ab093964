"""An MCP call's result, as a value."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from mcp import types

from agent_cli.core.errors import ToolError

_SAMPLED_VALUES = 100


def value_of(result: types.CallToolResult) -> Any:
    text = "\n".join(filter(str.strip, map(block_text, result.content)))
    structured = result.structured_content
    # A server should repeat its structured result as text, and most do.
    sample = islice(_leaves(structured), _SAMPLED_VALUES)
    if text and not all(_is_stated(leaf, text) for leaf in sample):
        text += f"\n{json.dumps(structured, ensure_ascii=False)}"
    if not result.is_error:
        return text or structured
    reason = text or (structured and json.dumps(structured, ensure_ascii=False))
    raise ToolError(reason or "The server reported a failure, with no reason.")


def block_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(uri=uri):
            return str(uri)
    return f"[The result holds {block.type} data, which is not shown.]"


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None:
        yield value


def _is_stated(leaf: Any, text: str) -> bool:
    if isinstance(leaf, str):
        forms = [leaf, json.dumps(leaf), json.dumps(leaf, ensure_ascii=False)]
    else:
        forms = [json.dumps(leaf).removesuffix(".0"), str(leaf)]
    return any(form in text for form in forms)
