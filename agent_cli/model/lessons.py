"""What has been learnt of a model from its replies, kept for later runs."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from agent_cli.backends.base import ModelInfo
from agent_cli.core.paths import cache_dir

Lesson = Literal[
    "calls_natively",
    "calls_needlessly",
    "needs_guiding",
    "thinks_first",
    "reads",
    "acts",
    "slip",
    "order_scale",
    "tool_scale",
]

_FORMAT = 1
_SLIPS = 4
# A server's fault may have been mended since.
_KEPT_SECONDS = 7 * 24 * 3600


class Lessons:
    """A file for each, so that processes need no lock."""

    def __init__(self, host: str, model: ModelInfo) -> None:
        identity = repr((host, model.name, model.template, model.capabilities is None))
        self._key = _digest(identity)
        self._unsaved: set[Path] = set()
        self._has_slipped = False

    @property
    def has_slipped_often(self) -> bool:
        return self.holds("slip", str(_SLIPS))

    def holds(self, lesson: Lesson, subject: str = "") -> bool:
        path = self._path(lesson, subject)
        with suppress(OSError):
            return time.time() - path.stat().st_mtime < _KEPT_SECONDS
        return path in self._unsaved

    def recall(self, lesson: Lesson) -> Any:
        """The value that was learnt with it, if any."""
        with suppress(OSError, ValueError):
            return json.loads(self._path(lesson, "").read_bytes()) if self.holds(lesson) else None
        return None

    def learn(self, lesson: Lesson, subject: str = "", value: object = None) -> None:
        if value or not self.holds(lesson, subject):
            self._unsaved.add(path := self._path(lesson, subject))
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(json.dumps(value))

    def note_slip(self) -> None:
        """It made up a value or a figure, or went round in circles. A turn counts once."""
        counts = (str(count) for count in range(1, _SLIPS + 1))
        if not self._has_slipped:
            self.learn("slip", next((n for n in counts if not self.holds("slip", n)), "1"))
        self._has_slipped = True

    def _path(self, lesson: Lesson, subject: str) -> Path:
        about = f".{_digest(subject)}" if subject else ""
        return cache_dir() / f"lessons-v{_FORMAT}" / f"{self._key}{about}.{lesson}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
