"""Turning a Hugging Face repository into an Ollama model."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from agent_cli.core.errors import ConfigError, ServerError
from agent_cli.core.settings import Server
from agent_cli.core.units import format_size
from agent_cli.engine import api, hub
from agent_cli.engine.dialogue import Dialogue, Update, engine_dir, exclusively
from agent_cli.engine.names import imported_name

QUANTIZATION = "q8_0"
# The download, Ollama's copy of it, its conversion, and the half-size result.
ROOM_FACTOR = 3.5


def import_model(server: Server, repo: str, dialogue: Dialogue) -> str:
    """Return the new model's name."""
    files = hub.list_files(repo)
    name = imported_name(repo)
    folder = engine_dir() / "downloads" / repo.replace("/", "--")
    with exclusively("download", dialogue.say):
        folder.mkdir(parents=True, exist_ok=True)
        _check_room(folder, sum(file.size for file in files))
        with dialogue.progress(f"Downloading {repo}") as update:
            digests = {file.name: _transfer(server, file, folder, update) for file in files}
            request = {"model": name, "files": digests, "quantize": QUANTIZATION}
            try:
                api.run_job(
                    server, "/api/create", request, _stages(update), patience=api.WORK_SECONDS
                )
            except api.JobError as error:
                raise ServerError(
                    f"Ollama could not import {repo}: {error.reason}\nIt converts only some "
                    f"architectures; try a GGUF build. The download is kept in {folder}."
                ) from error
        shutil.rmtree(folder)
    return name


def _check_room(folder: Path, size: int) -> None:
    free = shutil.disk_usage(folder).free
    if not any(folder.iterdir()) and free < size * ROOM_FACTOR:
        raise ConfigError(
            f"The import needs {format_size(size * ROOM_FACTOR)} while it runs, and {folder} has "
            f"{format_size(free)} free. Make room, or set AGENT_HOME to a larger disk."
        )


def _transfer(server: Server, file: hub.HubFile, folder: Path, update: Update) -> str:
    """Bring one file from the hub to Ollama, and return its digest."""
    # A part of an older version of the file must not be continued.
    path = folder / f"{hashlib.sha256(file.etag.encode()).hexdigest()[:12]}-{file.name}"
    is_weights = file.name.endswith(".safetensors")

    def show(verb: str, done: int) -> None:
        if is_weights:
            update(done, file.size, f"{verb} {file.name}")

    hub.download(file, path, lambda done: show("downloading", done))
    digest = hashlib.sha256()
    for done, piece in _pieces(path):
        digest.update(piece)
        show("checking", done)
    if re.fullmatch("[0-9a-f]{64}", file.etag) and file.etag != digest.hexdigest():
        path.unlink()
        raise ServerError(f"{file.name} arrived damaged, and was deleted. Run this again.")

    def content() -> Iterator[bytes]:
        for done, piece in _pieces(path):
            show("handing over", done)
            yield piece

    blob = f"sha256:{digest.hexdigest()}"
    if not _has_blob(server, blob):
        api.send(server, "POST", f"/api/blobs/{blob}", content=content())
    return blob


def _has_blob(server: Server, blob: str) -> bool:
    try:
        api.send(server, "HEAD", f"/api/blobs/{blob}")
    except api.JobError as error:
        if error.status != 404:
            raise
        return False
    return True


def _pieces(path: Path) -> Iterator[tuple[int, bytes]]:
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            yield file.tell(), piece


def _stages(update: Update) -> Update:
    """Ollama's counts while it converts are not bytes done, so show only the stage."""
    return lambda done, total=None, label=None: update(0, None, label)
