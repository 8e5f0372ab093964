"""Installing this tree, an earlier release and the peers, each in an environment of its own."""

import asyncio
import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.peers.clients import EARLIER

ROOT = Path(__file__).parents[2]


def install_clients(folder: Path, earlier: str | None) -> dict[str, Path]:
    """`earlier` is a git revision."""
    programs = {
        "agent": _agent(ROOT, folder, "agent"),
        "llm": _llm(folder / "llm"),
        "aichat": _aichat(folder / "aichat"),
    }
    if earlier:
        with tempfile.TemporaryDirectory() as source:
            archive = subprocess.check_output(["git", "-C", ROOT, "archive", earlier])
            subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
            programs[EARLIER] = _agent(Path(source), folder, "earlier")
    versions = (subprocess.check_output([p, "--version"], text=True) for p in programs.values())
    print(", ".join(map(str.strip, versions)))
    return programs


def _agent(source: Path, folder: Path, name: str) -> Path:
    # A dependency that was dropped must not count towards the size.
    digest = hashlib.sha256((source / "pyproject.toml").read_bytes()).hexdigest()[:8]
    return _pip_install(folder / f"{name}-{digest}", source) / "agent"


def _llm(venv: Path) -> Path:
    if not (venv / "bin" / "llm").exists():
        _pip_install(venv, "llm", "llm-ollama")
    return venv / "bin" / "llm"


def _pip_install(venv: Path, *wanted: str | Path) -> Path:
    print(f"Installing into {venv}", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-Im", "pip", "--python", venv, "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "-q", "--no-compile", *wanted], check=True)
    return venv / "bin"


def _aichat(prefix: Path) -> Path:
    if found := shutil.which("aichat") or shutil.which("aichat", path=prefix / "bin"):
        return Path(found)
    import rattler

    print(f"Installing into {prefix}", file=sys.stderr)

    async def install() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], ["aichat"], virtual_packages=machine)
        await rattler.install(records, prefix, show_progress=False)

    asyncio.run(install())
    return prefix / "bin" / "aichat"
