"""Finding the peers, or installing them."""

import asyncio
import shutil
import subprocess
import sys
from pathlib import Path


def find_peers(folder: Path) -> dict[str, str | Path]:
    programs = {"llm": _llm(folder / "llm"), "aichat": _aichat(folder / "aichat")}
    programs["agent"] = Path(sys.executable).with_name("agent")
    print(", ".join(_output(program, "--version").strip() for program in programs.values()))
    return programs


def _llm(venv: Path) -> str | Path:
    for found in (shutil.which("llm"), shutil.which("llm", path=venv / "bin")):
        if found and "llm-ollama" in _output(found, "plugins"):
            return found
    print(f"Installing llm and llm-ollama into {venv}", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin" / "pip", "install", "-q", "llm", "llm-ollama"], check=True)
    return venv / "bin" / "llm"


def _aichat(prefix: Path) -> str | Path:
    if found := shutil.which("aichat") or shutil.which("aichat", path=prefix / "bin"):
        return found
    import rattler

    print(f"Installing aichat into {prefix}", file=sys.stderr)

    async def install() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], ["aichat"], virtual_packages=machine)
        await rattler.install(records, prefix, show_progress=False)

    asyncio.run(install())
    return prefix / "bin" / "aichat"


def _output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout
