"""Files that go with a prompt: text inline, and images for a model that can see."""

import base64
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_text

MAX_TEXT_BYTES = 4_000_000
MAX_IMAGE_BYTES = 20_000_000
_IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_MENTION = re.compile(r"""(?<![A-Za-z0-9_.+-])[@＠](?:"([^"\n]+)"|((?:\\ |\S){1,1024}))""")


def attach(
    prompt: str, paths: Sequence[Path], *, vision: Callable[[], bool]
) -> tuple[str, tuple[str, ...]]:
    """Return the prompt with the text files after it, and the images as `data:` URLs."""
    parts, images = [prompt], []
    for path in dict.fromkeys(paths):
        _check_attachable(path)
        if kind := _IMAGE_TYPES.get(path.suffix.lower()):
            if not vision():
                raise ConfigError(
                    f"{path} is an image, and this model cannot see images. "
                    "Choose a model with the vision capability; `agent models` lists them."
                )
            images.append(_data_url(path, kind))
        else:
            parts.append(f"File {path}:\n{fenced(read_text(path).rstrip())}")
    return "\n\n".join(filter(None, parts)), tuple(images)


def mentions(prompt: str) -> list[Path]:
    """The files that the prompt names as `@path`. Any other `@word` is only text."""
    return [path for _, path in _mentioned(prompt) if path]


def missing_mentions(prompt: str) -> list[str]:
    """The `@words` that look like paths and name no file."""
    return [word for word, path in _mentioned(prompt) if not path and re.search(r"[./]\w", word)]


def fenced(text: str) -> str:
    """A Markdown code block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    body = text.removesuffix("\n")
    return f"{fence}\n{body}\n{fence}"


def _check_attachable(path: Path) -> None:
    limit = MAX_IMAGE_BYTES if path.suffix.lower() in _IMAGE_TYPES else MAX_TEXT_BYTES
    try:
        size = path.stat().st_size
    except OSError as error:
        raise ConfigError(f"Cannot attach {path}: {error.strerror}. Check the path.") from error
    if not path.is_file():
        raise ConfigError(f"Cannot attach {path}: it is a folder, pipe or device. Name a file.")
    if size > limit:
        raise ConfigError(
            f"Cannot attach {path}: it has {size:,} bytes, and the limit is {limit:,}. "
            "Attach a smaller file."
        )


def _mentioned(prompt: str) -> list[tuple[str, Path | None]]:
    found, position = [], 0
    while mention := _MENTION.search(prompt, position):
        word = mention[1] or mention[2].replace("\\ ", " ")
        path, length = _leading_file(word)
        found.append((word, path))
        position = mention.start() + 1 + length
    return found


def _leading_file(word: str) -> tuple[Path | None, int]:
    """Punctuation may follow a path, and in Japanese so may the rest of the sentence."""
    ends = [at.start() for at in re.finditer(r"$|[^\x00-\x7f]|[,;:!?)'\"]|\.(?!\w)", word)]
    for end in reversed(ends):
        # Unlike their pathlib forms, these accept any text, such as `~nobody` or a long name.
        name = os.path.expanduser(word[:end])  # noqa: PTH111
        if os.path.isfile(name):  # noqa: PTH113
            return Path(name), end
    return None, 0


def _data_url(path: Path, kind: str) -> str:
    try:
        return f"data:image/{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
    except OSError as error:
        raise ConfigError(f"Cannot attach {path}: {error.strerror}. Check its mode.") from error
