"""Files that go with a prompt: text inline, and images for a model that can see."""

import base64
import glob
import os
import re
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_data
from agent_cli.core.folder import is_secret_match

MAX_TEXT_BYTES = 4_000_000
MAX_IMAGE_BYTES = 20_000_000
MAX_MATCHES = 200
_IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_MENTION = re.compile(r"""(?<![A-Za-z0-9_.+-])[@＠](?:"([^"\n]+)"|((?:\\ |\S){1,1024}))""")


def attach(
    prompt: str, paths: Sequence[Path], *, vision: Callable[[], bool]
) -> tuple[str, tuple[str, ...]]:
    """Return the prompt with the text files after it, and the images as `data:` URLs."""
    parts, images = [prompt], []
    for path in dict.fromkeys(paths):
        _check_is_file(path)
        if kind := _IMAGE_TYPES.get(path.suffix.lower()):
            if not vision():
                raise ConfigError(
                    f"{path} is an image, and this model cannot see images. "
                    "Choose a model with the vision capability; `agent models` lists them."
                )
            images.append(_data_url(path, kind))
        else:
            parts.append(f"File {path}:\n{fenced(_text_of(path).rstrip())}")
    return "\n\n".join(filter(None, parts)), tuple(images)


def mentions(prompt: str) -> list[Path]:
    """The files that the prompt names as `@path` or `@glob`. Any other `@word` is only text."""
    return [path for _, paths in _mentioned(prompt) for path in paths]


def missing_mentions(prompt: str) -> list[str]:
    """The `@words` that look like paths or globs and name no file."""
    unmatched = (word for word, paths in _mentioned(prompt) if not paths)
    return [word for word in unmatched if re.search(r"[./][\w*]", word)]


def fenced(text: str) -> str:
    """A Markdown code block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    body = text.removesuffix("\n")
    return f"{fence}\n{body}\n{fence}"


def _check_is_file(path: Path) -> None:
    try:
        path.stat()
    except OSError as error:
        raise ConfigError(f"Cannot attach {path}: {error.strerror}. Check the path.") from error
    if not path.is_file():
        raise ConfigError(
            f"Cannot attach {path}: it is a folder, pipe or device. "
            "Name a file, or answer from a folder with --docs."
        )


def _check_size(path: Path, size: int, limit: int, advice: str) -> None:
    if size > limit:
        raise ConfigError(
            f"Cannot attach {path}: it has {size:,} bytes, and the limit is {limit:,}. {advice}"
        )


def _text_of(path: Path) -> str:
    from agent_cli.documents.content import UnreadableError
    from agent_cli.documents.readers import is_packed, packed_text

    advice = "Use --docs, which finds the passages that matter."
    if not is_packed(path):
        _check_size(path, path.stat().st_size, MAX_TEXT_BYTES, advice)
        return read_data(path)
    try:
        with path.open("rb") as stream:
            text = packed_text(path, stream)
    except UnreadableError as error:
        raise ConfigError(f"Cannot attach {path}: {error}") from error
    except OSError as error:
        raise ConfigError(f"Cannot attach {path}: {error.strerror}. Check its mode.") from error
    _check_size(path, len(text.encode(errors="replace")), MAX_TEXT_BYTES, advice)
    return text


def _mentioned(prompt: str) -> list[tuple[str, list[Path]]]:
    found, position = [], 0
    while mention := _MENTION.search(prompt, position):
        word = mention[1] or mention[2].replace("\\ ", " ")
        paths, length = _leading_files(word)
        found.append((word.rstrip(".,;:!?)"), paths))
        position = mention.start() + 1 + length
    return found


def _leading_files(word: str) -> tuple[list[Path], int]:
    """Punctuation may follow a path, and in Japanese so may the rest of the sentence."""
    ends = [at.start() for at in re.finditer(r"$|[^\x00-\x7f]|[,;:!?)'\"]|\.(?![\w*])", word)]
    for end in reversed(ends):
        # Unlike their pathlib forms, these accept any text, such as `~nobody` or a long name.
        name = os.path.expanduser(word[:end])  # noqa: PTH111
        if os.path.isfile(name):  # noqa: PTH113
            return [Path(name)], end
        if "*" in name and re.search(r"[./]", name) and (paths := _matches(name)):
            return paths, end
    return [], 0


def _matches(pattern: str) -> list[Path]:
    """Only `*` is special. A secret file is attached only by its own name."""
    if "\0" in pattern:
        return []
    names = glob.iglob("*".join(map(glob.escape, pattern.split("*"))), recursive=True)  # noqa: PTH207
    files = (path for path in map(Path, names) if path.is_file())
    kept = (path for path in files if not is_secret_match(path, pattern))
    paths = sorted(islice(kept, MAX_MATCHES + 1))
    if len(paths) > MAX_MATCHES:
        raise ConfigError(f"@{pattern} matches over {MAX_MATCHES} files. Narrow it, or use --docs.")
    return paths


def _data_url(path: Path, kind: str) -> str:
    _check_size(path, path.stat().st_size, MAX_IMAGE_BYTES, "Attach a smaller picture.")
    try:
        return f"data:image/{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
    except OSError as error:
        raise ConfigError(f"Cannot attach {path}: {error.strerror}. Check its mode.") from error
