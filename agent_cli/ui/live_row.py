"""The one row of the screen that may still change.

Nothing above the cursor's row is ever redrawn. So no line can repeat or flicker, however tall
the output grows and whenever the window is resized.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import ClassVar, TextIO

from agent_cli.ui.text import cells, columns, one_line, tint

_FRAME_SECONDS = 0.04
_drawing = threading.RLock()


@contextmanager
def paused() -> Iterator[None]:
    """Keep spinners off the screen, while the user is asked something."""
    with _drawing:
        for spinner in Spinner.active:
            spinner.hide()
        try:
            yield
        finally:
            for spinner in Spinner.active:
                spinner.started = time.monotonic()


class LiveRow:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._shown = ""

    def draw(self, finished: list[str], row: str) -> None:
        """Replace the live row with some finished rows and a new live one, in a single write."""
        first, *rest = [*finished, row]
        only_grew = first.startswith(self._shown)
        first = first.removeprefix(self._shown) if only_grew else f"\r\x1b[K{first}"
        self._shown = row
        self._write("\n".join([first, *rest]))

    def leave(self, erase: int) -> None:
        """Start a new row, taking only the last `erase` cells off the old one."""
        self._shown = ""
        self._write(f"\x1b[{erase}D\x1b[K\n" if erase else "\n")

    def _write(self, output: str) -> None:
        if output:
            self._stream.write(output)
            self._stream.flush()


class Ticker:
    """Draws frames from a thread, so a fast stream is batched and a stalled one still shows."""

    def __init__(self, frame: Callable[[], None]) -> None:
        self._frame = frame
        self._stopped = threading.Event()
        threading.Thread(target=self._run, name="draw", daemon=True).start()

    def stop(self) -> None:
        """No frame is drawn once this returns."""
        with _drawing:
            self._stopped.set()

    def _run(self) -> None:
        # The main thread meets a closed terminal at its next write, and reports it there.
        with suppress(OSError):
            while not self._stopped.wait(_FRAME_SECONDS):
                with _drawing:
                    if not self._stopped.is_set():
                        self._frame()


class Spinner:
    """Names an activity and counts its seconds. A short wait shows nothing."""

    active: ClassVar[list["Spinner"]] = []

    def __init__(self, stream: TextIO, activity: str) -> None:
        self.started = time.monotonic()
        self._stream = stream
        self._activity = one_line(activity)
        self._row = LiveRow(stream)
        self.active.append(self)
        self._ticker = Ticker(self._frame)

    def stop(self) -> None:
        self._ticker.stop()
        self.hide()
        with suppress(ValueError):
            self.active.remove(self)

    def hide(self) -> None:
        self._row.draw([], "")

    def _frame(self) -> None:
        seconds = time.monotonic() - self.started
        if seconds > 0.2:
            mark = "|/-\\"[int(seconds * 6) % 4]
            line, room = f"{mark} {self._activity}… {seconds:.0f} s", columns(self._stream) - 3
            line = line[:room]
            while line and cells(line) > room:
                line = line[:-1]
            self._row.draw([], tint(line, "info", self._stream))
