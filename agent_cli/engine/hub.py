"""Downloading a model's files from Hugging Face."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import huggingface_hub as hf
from huggingface_hub import constants, errors

from agent_cli.backends.http import make_client
from agent_cli.core.errors import ServerError, UnknownModelError

ATTEMPTS = 3


@dataclass(frozen=True)
class HubFile:
    name: str
    url: str
    size: int
    etag: str
    """For weights, the SHA-256 of the content."""


@dataclass(frozen=True)
class Repository:
    """As it was at one commit."""

    name: str
    commit: str | None
    file_names: list[str]

    def file(self, name: str) -> HubFile:
        url = hf.hf_hub_url(self.name, name, revision=self.commit)
        with _explained(self.name):
            about = hf.get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        return HubFile(name, url, about.size or 0, about.etag or "")


def look_up(repo: str) -> Repository:
    with _explained(repo):
        info = hf.model_info(repo, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    return Repository(repo, info.sha, [sibling.rfilename for sibling in info.siblings or ()])


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    try:
        yield
    except errors.HfHubHTTPError as error:
        if error.response.status_code not in (401, 403, 404):
            raise _unreachable(error) from error
        raise UnknownModelError(
            f"Hugging Face has no open model {repo}. Check the name. For a gated or private one, "
            "accept its terms there and set HF_TOKEN."
        ) from error
    except Exception as error:
        # The library's network errors are those of whichever HTTP client its version uses.
        raise _unreachable(error) from error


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


def _unreachable(reason: object) -> ServerError:
    return ServerError(
        f"Could not download from Hugging Face: {reason}\n"
        "Check the network, then run this again to go on where it stopped."
    )
