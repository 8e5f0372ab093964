"""Downloading a model's safetensors from Hugging Face."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import httpx
import huggingface_hub as hf
from huggingface_hub import constants, errors

from agent_cli.backends.http import make_client
from agent_cli.core.errors import ConfigError, ServerError, UnknownModelError

WANTED = (
    "model*.safetensors",
    "model.safetensors.index.json",
    "config.json",
    "tokenizer*.json",
    "tokenizer.model",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
)
ATTEMPTS = 3


@dataclass(frozen=True)
class HubFile:
    name: str
    url: str
    size: int
    etag: str
    """For weights, the SHA-256 of the content."""


def list_files(repo: str) -> list[HubFile]:
    """The files that an import needs, all from one commit."""
    timeout = constants.HF_HUB_ETAG_TIMEOUT
    try:
        info = hf.model_info(repo, timeout=timeout)
        names = [sibling.rfilename for sibling in info.siblings or ()]
        files = []
        for name in _needed(repo, names):
            url = hf.hf_hub_url(repo, name, revision=info.sha)
            about = hf.get_hf_file_metadata(url, timeout=timeout)
            files.append(HubFile(name, url, about.size or 0, about.etag or ""))
    except errors.HfHubHTTPError as error:
        if error.response.status_code not in (401, 403, 404):
            raise _unreachable(error) from error
        raise UnknownModelError(
            f"Hugging Face has no open model {repo}. Check the name. For a gated or private one, "
            "accept its terms there and set HF_TOKEN."
        ) from error
    except ConfigError:
        raise
    except Exception as error:
        # The library's network errors are those of whichever HTTP client its version uses.
        raise _unreachable(error) from error
    return files


def download(file: HubFile, path: Path, on_size: Callable[[int], None]) -> None:
    """Go on from what `path` holds. The library would start a file of gigabytes over."""
    path.touch()
    reason: object = "the file came short"
    for _ in range(ATTEMPTS):
        if path.stat().st_size >= file.size:
            return
        try:
            _fetch_rest(file, path, on_size)
        except httpx.HTTPError as error:
            reason = error
    if path.stat().st_size < file.size:
        raise _unreachable(reason)


def _fetch_rest(file: HubFile, path: Path, on_size: Callable[[int], None]) -> None:
    headers = {"Accept-Encoding": "identity"}
    if token := hf.get_token():
        headers["Authorization"] = f"Bearer {token}"
    if start := path.stat().st_size:
        headers["Range"] = f"bytes={start}-"
    timeout = max(constants.HF_HUB_DOWNLOAD_TIMEOUT, 60)
    with (
        make_client(file.url, timeout=timeout, follow_redirects=True) as client,
        client.stream("GET", file.url, headers=headers) as response,
    ):
        response.raise_for_status()
        with path.open("ab" if response.status_code == 206 else "wb") as target:
            for piece in response.iter_bytes():
                target.write(piece)
                on_size(target.tell())


def _needed(repo: str, names: list[str]) -> list[str]:
    needed = [
        name
        for name in names
        if re.fullmatch(r"[\w.-]+", name) and any(fnmatch(name, wanted) for wanted in WANTED)
    ]
    if any(name.endswith(".safetensors") for name in needed):
        return needed
    if any(name.endswith(".gguf") for name in names):
        raise ConfigError(f"{repo} holds GGUF files. Get one with `agent pull hf.co/{repo}`.")
    raise ConfigError(f"{repo} holds no model.safetensors. Choose a repository that does.")


def _unreachable(reason: object) -> ServerError:
    return ServerError(
        f"Could not download from Hugging Face: {reason}\n"
        "Check the network, then run this again to go on where it stopped."
    )
