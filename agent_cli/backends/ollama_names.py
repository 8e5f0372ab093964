"""Model names and versions. Ollama adds `:latest` to a name with no tag, and ignores case."""

import re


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


def release_of(version: str | None) -> tuple[int, int]:
    """The first two numbers, or zeros where there are none."""
    match = re.match(r"v?([0-9]{1,6})\.([0-9]{1,6})", version or "")
    return (int(match[1]), int(match[2])) if match else (0, 0)
