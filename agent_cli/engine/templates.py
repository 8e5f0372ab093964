"""Making sure that an imported model has a chat template.

Ollama before 0.30 cannot run a model's own, and picks one of its stock only if it is much alike.
"""

import json
import mmap
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from agent_cli.backends.connect import connect
from agent_cli.core.settings import Server
from agent_cli.engine import api

NO_TEMPLATE = "{{ .Prompt }}"
CHATML = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)
GGUF_KEY = b"tokenizer.chat_template\x08\0\0\0"
"""With the type number of a string. Its length and its bytes follow."""
GGUF_HEADER_BYTES = 64 * 2**20


def own_template(files: Iterable[Path]) -> bytes:
    """The model's Jinja template."""
    found = b""
    for path in files:
        if path.suffix == ".gguf":
            found += _in_gguf(path)
        elif path.name.endswith("chat_template.jinja"):
            found += path.read_bytes()
        elif path.name.endswith("tokenizer_config.json"):
            found += _in_config(path)
    return found


def ensure_template(server: Server, name: str, own: bytes, say: Callable[[str], None]) -> None:
    with closing(connect(server)) as backend:
        info = backend.describe(name)
    if (info.template or "").strip() not in ("", NO_TEMPLATE):
        return
    if b"<|im_start|>" in own and b"<|im_sep|>" not in own:
        parameters = {"stop": ["<|im_start|>", "<|im_end|>"]}
        api.create(
            server, {"model": name, "from": name, "template": CHATML, "parameters": parameters}
        )
        say("Ollama has no chat template for it, so it got a plain ChatML one.")
    elif own:
        say(
            f"Warning: this Ollama cannot use the chat template of {name}, so its answers will be "
            "poor. Pull it from https://ollama.com/library instead, or give it a TEMPLATE with "
            "`ollama create`."
        )
    elif "embedding" not in (info.capabilities or ()):
        say(
            f"Warning: {name} has no chat template, so it only continues text. For a chat, pull "
            "its Instruct version."
        )


def _in_config(path: Path) -> bytes:
    try:
        return str(json.loads(path.read_bytes()).get("chat_template") or "").encode(
            errors="replace"
        )
    except (ValueError, AttributeError):
        return b""


def _in_gguf(path: Path) -> bytes:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if (start := data.find(GGUF_KEY, 0, GGUF_HEADER_BYTES)) < 0:
            return b""
        start += len(GGUF_KEY) + 8
        length = int.from_bytes(data[start - 8 : start], "little")
        return data[start : start + min(length, 2**20)]
