"""Finding out whether an Ollama can convert safetensors, before any are downloaded."""

import hashlib
import json
import re
from contextlib import suppress
from typing import Any

from agent_cli.core.errors import ServerError
from agent_cli.core.settings import Server
from agent_cli.engine import api

QUANTIZATION = "q8_0"
TRIAL_MODEL = "agent-conversion-trial"
PACKED_METHODS = ("awq", "gptq", "bitsandbytes", "compressed-tensors")
ONE_TENSOR = b'{"trial":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}'


def obstacle(server: Server, config: dict[str, Any]) -> str | None:
    """Why the model of this `config.json` cannot be converted, if it cannot.

    No route says so, and it changes between releases. So the server is asked to convert a model of
    one number. It checks the architecture and the quantization before it misses the tokenizer.
    """
    packing = config.get("quantization_config")
    if isinstance(packing, dict) and packing.get("quant_method") in PACKED_METHODS:
        return f"Ollama cannot convert weights that are quantized with {packing['quant_method']}"
    files = {
        "config.json": json.dumps({"architectures": config.get("architectures")}).encode(),
        "model.safetensors": len(ONE_TENSOR).to_bytes(8, "little") + ONE_TENSOR + bytes(4),
    }
    blobs = {name: f"sha256:{hashlib.sha256(data).hexdigest()}" for name, data in files.items()}
    for name, data in files.items():
        api.put_blob(server, blobs[name], data)
    try:
        api.create(server, {"model": TRIAL_MODEL, "files": blobs, "quantize": QUANTIZATION})
    except api.JobError as error:
        if refused := re.search(r"(unsupported|unknown) architecture.*", error.reason):
            return f"This Ollama cannot convert it ({refused[0]})"
        if "unsupported quantiz" in error.reason:
            return "This Ollama no longer converts safetensors to GGUF"
        return None
    with suppress(ServerError):
        api.send(server, "DELETE", "/api/delete", json={"model": TRIAL_MODEL})
    return None
