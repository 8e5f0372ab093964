"""Searching the web, with no key."""

import importlib
import os
from typing import Any

from agent_cli.builtin.services import get_json
from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import Traits

_MAX_SNIPPET = 300


@Traits(
    approval="ask",
    concurrent=True,
    read_only=True,
    sends_out=True,
    outside_text=True,
    settings=("searxng_url", "max_results"),
)
def web_search(
    query: str, searxng_url: str = "", max_results: int = 5
) -> list[dict[str, str]] | str:
    """Search the web."""
    if address := (searxng_url or os.environ.get("AGENT_SEARXNG_URL", "")).strip():
        url = f"{address.rstrip('/').removesuffix('/search')}/search"
        hits = get_json("SearXNG", url, {"q": query, "format": "json"}).get("results") or []
    else:
        hits = _library_hits(query, max_results)
    return [
        {
            "title": str(hit.get("title") or "")[:_MAX_SNIPPET],
            "url": hit.get("url") or hit.get("href") or "",
            "text": str(hit.get("content") or hit.get("body") or "")[:_MAX_SNIPPET],
        }
        for hit in hits[:max_results]
    ] or "No results found."


def _library_hits(query: str, max_results: int) -> Any:
    try:
        ddgs = importlib.import_module("ddgs")
    except ImportError:
        raise ToolError(
            "Web search is not set up. The user must install the `search` extra (ddgs) "
            "or set AGENT_SEARXNG_URL."
        ) from None
    return ddgs.DDGS().text(query, max_results=max_results)
