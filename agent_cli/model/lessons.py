"""What has been learnt of a model from its replies, kept for later runs."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from agent_cli.backends.base import ModelInfo
from agent_cli.core.paths import cache_dir

Lesson = Literal["calls_natively", "needs_guiding", "thinks_first"]

_FORMAT = 1
# A server's fault may have been mended since.
_KEPT_SECONDS = 7 * 24 * 3600


class Lessons:
    """An empty file for each, so that processes need no lock."""

    def __init__(self, host: str, model: ModelInfo) -> None:
        identity = repr((host, model.name, model.template, model.capabilities is None))
        self._key = hashlib.sha256(identity.encode()).hexdigest()[:16]
        self._unsaved: set[Lesson] = set()

    def holds(self, lesson: Lesson) -> bool:
        with suppress(OSError):
            return time.time() - self._path(lesson).stat().st_mtime < _KEPT_SECONDS
        return lesson in self._unsaved

    def learn(self, lesson: Lesson) -> None:
        if not self.holds(lesson):
            self._unsaved.add(lesson)
            with suppress(OSError):
                self._path(lesson).parent.mkdir(parents=True, exist_ok=True)
                self._path(lesson).touch()

    def _path(self, lesson: Lesson) -> Path:
        return cache_dir() / f"lessons-v{_FORMAT}" / f"{self._key}.{lesson}"
