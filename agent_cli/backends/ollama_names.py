"""Model names and versions. Ollama adds `:latest` to a name with no tag, and ignores case."""

import re

_SIZE = re.compile(
    r"(?i)(?<![a-z0-9.])(?:([0-9]{1,3})x)?([0-9]{1,4}(?:\.[0-9]+)?)([mbt])(?![a-z0-9])"
)
_SCALES = {"m": 1e6, "b": 1e9, "t": 1e12}
# Anything less is the length of a context, as in `-1M`.
_SMALLEST_MODEL = 1e7


def short_name(model: str) -> str:
    """The name as people type it."""
    return model.removesuffix(":latest")


def name_key(model: str) -> str:
    """Equal for two names of one model."""
    return short_name(model.lower())


def model_hint(model: str, names: list[str], can_pull: bool) -> str:
    """What to try in place of a model that the server lacks."""
    import difflib

    by_key = {name_key(name): name for name in names}
    wanted = name_key(model)
    nearest = difflib.get_close_matches(wanted, by_key, n=1)
    nearest = nearest or [key for key in by_key if key.startswith(wanted)]
    hints = [f"Did you mean {by_key[nearest[0]]}?"] if nearest else []
    return " ".join([*hints, f"`agent pull {model}` downloads it."] if can_pull else hints)


def parameters_in(name: str) -> int | None:
    """From words such as `1.7B` or `8x7B`. `26B-A4B` has 26 billion, of which 4 are active."""
    counts = [
        round(int(experts or 1) * float(number) * _SCALES[scale.lower()])
        for experts, number, scale in _SIZE.findall(name)
    ]
    return max((count for count in counts if count >= _SMALLEST_MODEL), default=None)


def release_of(version: str | None) -> tuple[int, int]:
    """The first two numbers, or zeros where there are none."""
    match = re.match(r"v?([0-9]{1,6})\.([0-9]{1,6})", version or "")
    return (int(match[1]), int(match[2])) if match else (0, 0)
