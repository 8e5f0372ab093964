"""Turning a Hugging Face repository into an Ollama model."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_cli.core.errors import ConfigError, ServerError
from agent_cli.core.labels import label
from agent_cli.core.settings import Server
from agent_cli.core.units import format_size
from agent_cli.engine import api, conversion, hub, templates, weights
from agent_cli.engine.dialogue import Dialogue, Update, engine_dir, exclusively
from agent_cli.engine.model_names import HubModel

# The download and Ollama's copy of it. Safetensors add a conversion and a half-size result.
GGUF_ROOM, CONVERSION_ROOM = 2.0, 3.5
WEIGHTS = (".safetensors", ".gguf")


def import_model(server: Server, model: HubModel, dialogue: Dialogue) -> str:
    """Return the new model's name."""
    repository = hub.look_up(model.repo)
    name = model.imported_name
    folder = engine_dir() / "downloads" / model.repo.replace("/", "--")
    with exclusively("download", dialogue.say):
        folder.mkdir(parents=True, exist_ok=True)
        files = list(map(repository.file, _choose(server, model, repository, folder)))
        converts = files[-1].name.endswith(".safetensors")
        _check_room(folder, files, CONVERSION_ROOM if converts else GGUF_ROOM)
        with dialogue.progress(label("downloading", name=model.repo)) as update:
            blobs = {_base_name(file): _transfer(server, file, folder, update) for file in files}
            options = {"quantize": conversion.QUANTIZATION} if converts else {}
            try:
                api.create(server, {"model": name, "files": blobs, **options}, update)
            except api.JobError as error:
                raise ServerError(
                    f"Ollama could not import {model.repo}: {error.reason}\nTry another build of "
                    f"the model, or a newer Ollama. The download is kept in {folder}."
                ) from error
        own = templates.own_template(_path(file, folder) for file in files)
        templates.ensure_template(server, name, own, dialogue.say)
        shutil.rmtree(folder)
    return name


def _choose(server: Server, model: HubModel, repository: hub.Repository, folder: Path) -> list[str]:
    """Safetensors where this server converts them, and otherwise a GGUF file."""
    names = repository.file_names
    if not model.quantization and (needed := weights.safetensors_files(names)):
        obstacle = conversion.obstacle(server, _config(repository, folder))
        if obstacle is None:
            return needed
        if not weights.gguf_files(names):
            raise ConfigError(
                f"Cannot import {model.repo}. {obstacle}, so no weights were downloaded.\n"
                "Pull a GGUF build in its place, with `agent pull hf:ORG/REPO-GGUF`. They are at "
                f"https://huggingface.co/models?other=base_model:quantized:{model.repo}"
            )
    return [weights.choose_gguf(model, names)]


def _config(repository: hub.Repository, folder: Path) -> dict[str, Any]:
    file = repository.file("config.json")
    path = _path(file, folder)
    hub.download(file, path, lambda done: None)
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        path.unlink()
        raise ServerError(
            f"The config.json of {repository.name} is not a JSON object. Run this again, or "
            "choose another repository."
        ) from None


def _check_room(folder: Path, files: list[hub.HubFile], factor: float) -> None:
    free, needed = shutil.disk_usage(folder).free, sum(file.size for file in files) * factor
    # After an interruption, Ollama may hold its copy already.
    has_begun = any(path.suffix in WEIGHTS for path in folder.iterdir())
    if not has_begun and free < needed:
        raise ConfigError(
            f"The import needs {format_size(needed)} while it runs, and {folder} has "
            f"{format_size(free)} free. Make room, or set AGENT_HOME to a larger disk."
        )


def _base_name(file: hub.HubFile) -> str:
    return re.sub(r"[^\w.-]", "_", file.name.rpartition("/")[2])


def _path(file: hub.HubFile, folder: Path) -> Path:
    """A part of an older version of the file must not be continued."""
    return folder / f"{hashlib.sha256(file.etag.encode()).hexdigest()[:12]}-{_base_name(file)}"


def _transfer(server: Server, file: hub.HubFile, folder: Path, update: Update) -> str:
    """Bring one file from the hub to Ollama, and return its digest."""
    path = _path(file, folder)

    def show(verb: str, done: int) -> None:
        if file.name.endswith(WEIGHTS):
            update(done, file.size, f"{verb} {_base_name(file)}")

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
    api.put_blob(server, blob, content())
    return blob


def _pieces(path: Path) -> Iterator[tuple[int, bytes]]:
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            yield file.tell(), piece
