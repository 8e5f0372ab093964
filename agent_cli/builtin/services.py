"""Asking a JSON service whose address the user or the package chose."""

from typing import Any

from agent_cli.core.errors import ToolError

_TIMEOUT = 10.0


def get_json(service: str, url: str, query: dict[str, Any]) -> dict[str, Any]:
    import httpx

    from agent_cli.backends.http import make_client

    try:
        with make_client(url, timeout=_TIMEOUT) as client:
            document = client.get(url, params=query).raise_for_status().json()
    except httpx.HTTPStatusError as error:
        raise ToolError(f"{service} refused, with HTTP {error.response.status_code}.") from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ToolError(f"Cannot reach {service} ({error}). The network may be down.") from error
    except ValueError:
        document = None
    if not isinstance(document, dict):
        raise ToolError(f"{service} did not answer with the expected JSON.")
    return document
