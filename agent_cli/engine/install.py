"""Installing a private Ollama from conda-forge."""

import os
import shutil
from pathlib import Path

from agent_cli.core.errors import ServerError
from agent_cli.core.labels import label
from agent_cli.core.units import format_size
from agent_cli.engine import installer
from agent_cli.engine.dialogue import Dialogue, engine_dir

PACKAGE = "ollama 0.24.* cpu*"
"""Only what has been tried: later releases change how models are imported and run."""
USUAL_SIZE = 25_000_000
OFFICIAL_INSTALLER = "https://ollama.com/download"


def private_program() -> Path | None:
    """None until an install has run to its end."""
    if not _receipt().exists():
        return None
    folders = [_prefix() / "bin", _prefix() / "Library" / "bin"]
    found = shutil.which("ollama", path=os.pathsep.join(map(str, folders)))
    return Path(found) if found else None


def install(dialogue: Dialogue) -> Path:
    import asyncio

    dialogue.say(label("no ollama", url=OFFICIAL_INSTALLER))
    must_fetch = not installer.is_present()
    fetched = label("its installer", size=format_size(installer.DOWNLOAD_SIZE))
    dialogue.require_consent(
        label(
            "download ollama",
            installer=fetched if must_fetch else "",
            size=format_size(USUAL_SIZE),
            folder=engine_dir(),
        )
    )
    # Half of a prefix cannot be trusted. The packages that did arrive are still in the cache.
    shutil.rmtree(_prefix(), ignore_errors=True)
    cache = engine_dir() / "packages"
    if must_fetch:
        _fetch_installer(cache / "installer", dialogue)
    with installer.importable(cache / "installer"):
        asyncio.run(_install(cache, dialogue))
    _receipt().touch()
    shutil.rmtree(cache, ignore_errors=True)
    program = private_program()
    if program is None:
        raise _failure("the package holds no `ollama` program")
    return program


def _fetch_installer(folder: Path, dialogue: Dialogue) -> None:
    try:
        with dialogue.progress(label("getting installer")):
            installer.fetch(folder)
    except installer.InstallerError as error:
        raise _failure(f"its installer, py-rattler, could not be fetched. {error}") from error


async def _install(cache: Path, dialogue: Dialogue) -> None:
    import rattler

    # Rattler's errors share no base class.
    try:
        with dialogue.progress(label("reading index")):
            records = await rattler.solve(
                ["conda-forge"],
                [PACKAGE],
                gateway=rattler.Gateway(cache_dir=cache / "index"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
    except Exception as error:
        raise _failure(error) from error
    size = sum(record.size or 0 for record in records)
    if size > 2 * USUAL_SIZE:
        dialogue.require_consent(label("takes more", size=format_size(size)))
    try:
        with dialogue.progress(label("installing ollama", size=format_size(size))):
            await rattler.install(records, _prefix(), cache_dir=cache, show_progress=False)
    except Exception as error:
        raise _failure(error) from error


def _failure(reason: object) -> ServerError:
    return ServerError(
        f"Could not install Ollama from conda-forge: {reason}\n"
        f"Check the network and run this again, or install it from {OFFICIAL_INSTALLER}"
    )


def _prefix() -> Path:
    return engine_dir() / "ollama"


def _receipt() -> Path:
    return _prefix() / "installed"
