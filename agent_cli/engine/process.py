"""The Ollama process that we start: it outlives us, so a file records which one it is."""

import json
import os
import subprocess
import sys
import time
import warnings
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from agent_cli.config import secret_variables
from agent_cli.core.errors import ConfigError, ServerError
from agent_cli.engine.dialogue import engine_dir
from agent_cli.engine.ports import free_port, is_listening

RECORD_VERSION = 1
START_SECONDS = 60
STOP_SECONDS = 10
MARK = "AGENT_ENGINE_MARK"


@dataclass(frozen=True)
class Engine:
    pid: int
    mark: str
    """A random value in its environment. A pid alone may since have gone to another program."""
    host: str
    program: str
    models: str

    def process(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if process.environ().get(MARK) == self.mark:
                return process
        return None


def record_path() -> Path:
    return engine_dir() / "engine.json"


def log_path() -> Path:
    return engine_dir() / "engine.log"


def running() -> Engine | None:
    """The engine that we started, if it is still alive."""
    try:
        record = json.loads(record_path().read_bytes())
        if record.pop("version", 1) > RECORD_VERSION:
            raise ConfigError(f"{record_path()} is from a newer agent. Upgrade this one.")
        engine = Engine(**record)
        return engine if engine.process() else None
    except (FileNotFoundError, ValueError, TypeError, AttributeError):
        return None


def start(program: Path, *, private: bool) -> Engine:
    """`private` keeps its models and keys in our folder, and not in the user's ~/.ollama."""
    address, mark = f"127.0.0.1:{free_port()}", os.urandom(8).hex()
    env = _environment(private) | {"OLLAMA_HOST": address, MARK: mark}
    pid = _spawn(program, env)
    models = env.get("OLLAMA_MODELS") or str(Path.home() / ".ollama" / "models")
    engine = Engine(pid, mark, f"http://{address}", str(program), models)
    draft = record_path().with_suffix(".new")
    draft.write_text(json.dumps({"version": RECORD_VERSION, **asdict(engine)}), encoding="utf-8")
    draft.replace(record_path())
    return engine


def wait_until_ready(engine: Engine) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not is_listening(engine.host):
        if _has_ended(engine.pid) or time.monotonic() > deadline:
            stop(engine)
            lines = log_path().read_text(encoding="utf-8", errors="replace").strip().splitlines()
            reason = lines[-1][:300] if lines else "it gave no reason"
            raise ServerError(f"{engine.program} did not start: {reason}\nSee {log_path()}.")
        time.sleep(0.05)


def stop(engine: Engine) -> None:
    if process := engine.process():
        with suppress(psutil.NoSuchProcess):
            _end([process, *process.children(recursive=True)])
    record_path().unlink(missing_ok=True)


def _end(family: list[psutil.Process]) -> None:
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    while time.monotonic() < deadline and not all(_has_ended(member.pid) for member in family):
        time.sleep(0.05)
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()


def _has_ended(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _spawn(program: Path, env: dict[str, str]) -> int:
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    with log_path().open("wb") as log, warnings.catch_warnings():
        # It is meant to go on running after its handle is dropped.
        warnings.simplefilter("ignore", ResourceWarning)
        try:
            return subprocess.Popen(
                [program, "serve"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=engine_dir(),
                env=env,
                start_new_session=True,
                creationflags=flags,
            ).pid
        except OSError as error:
            raise ServerError(f"Cannot run {program}: {error.strerror}. Reinstall it.") from error


def _environment(private: bool) -> dict[str, str]:
    secrets = secret_variables()
    env = {name: value for name, value in os.environ.items() if name not in secrets}
    env.setdefault("OLLAMA_KEEP_ALIVE", "30m")
    # From 0.30, each model keeps up to 8 GiB of old prompts. Our short requests would fill that.
    env.setdefault("LLAMA_ARG_CACHE_RAM", "1024")
    if private:
        env["HOME"] = env["USERPROFILE"] = str(engine_dir())
        env.setdefault("OLLAMA_MODELS", str(engine_dir() / "models"))
        env.setdefault("OLLAMA_NO_CLOUD", "1")
    return env
