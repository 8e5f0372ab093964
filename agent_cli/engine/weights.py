"""Choosing which of a repository's files to import."""

import re
from fnmatch import fnmatch

from agent_cli.core.errors import ConfigError
from agent_cli.engine.model_names import HubModel

FOR_CONVERSION = (
    "config.json",
    "generation_config.json",
    "tokenizer*.json",
    "tokenizer.model",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "model.safetensors.index.json",
    "model*.safetensors",
)
PREFERRED = ("q4_k_m", "q8_0", "q5_k_m", "q6_k", "q4_0", "f16", "bf16")
QUANTIZATION = re.compile(r"(?i)(?<![^-._/])(ud-)?(i?q[0-9]\w*|b?fp?16|fp?32)(?=[-.])")
ONE_PART = re.compile(r"-[0-9]{5}-of-[0-9]{5}\.gguf$")


def safetensors_files(names: list[str]) -> list[str]:
    """With what their conversion needs, and the weights last. Empty where there are none."""
    plain = [name for name in names if re.fullmatch(r"[\w.-]+", name)]
    needed = [name for wanted in FOR_CONVERSION for name in plain if fnmatch(name, wanted)]
    return needed if "config.json" in needed and needed[-1].endswith(".safetensors") else []


def gguf_files(names: list[str]) -> list[str]:
    """An `mmproj` file is a vision model's second part, and no model by itself."""
    return [name for name in names if name.endswith(".gguf") and "mmproj" not in name.lower()]


def choose_gguf(model: HubModel, names: list[str]) -> str:
    found = gguf_files(names)
    whole = [name for name in found if not ONE_PART.search(name)]
    if not whole:
        what = "GGUF files only in parts" if found else "no GGUF file"
        also = "" if found or model.quantization else " and no model.safetensors"
        raise ConfigError(f"{model.repo} holds {what}{also}. Choose another repository.")
    if len(whole) == 1 and not model.quantization:
        return whole[0]
    tags = [_tag(name) for name in whole]
    # Where two files share a quantization, their names tell them apart.
    stems = [name.rpartition("/")[2].removesuffix(".gguf").lower() for name in whole]
    choices = [
        tag if tags.count(tag) == 1 and tag else stem for tag, stem in zip(tags, stems, strict=True)
    ]
    for wanted in (
        [model.quantization.lower().removesuffix(".gguf")] if model.quantization else PREFERRED
    ):
        for labels in (choices, stems):
            if wanted in labels:
                return whole[labels.index(wanted)]
    raise ConfigError(
        f"Name one of the GGUF files of {model.repo}, as in hf:{model.repo}:{choices[0]}. "
        f"It has: {', '.join(choices)}."
    )


def _tag(name: str) -> str:
    found = [match[0].lower() for match in QUANTIZATION.finditer(name)]
    return found[-1] if found else ""
