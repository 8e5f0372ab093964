"""An answer streamed to a terminal."""

from collections import deque
from typing import TextIO

from rich.cells import cell_len

from agent_cli.ui.live_row import LiveRow, Ticker
from agent_cli.ui.markdown.blocks import Renderer
from agent_cli.ui.markdown.spans import to_ansi, width_of
from agent_cli.ui.text import columns, strip_controls


class MarkdownAnswer:
    """`write` only queues. Frames are drawn on a timer, whatever the rate of tokens."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._row = LiveRow(stream)
        self._queue: deque[str] = deque()
        self._ticker: Ticker | None = None
        self._renderer = Renderer(self._width())
        self._settled_cells = self._preview_cells = 0

    def write(self, delta: str) -> None:
        self._queue.append(delta)
        if self._ticker is None:
            self._ticker = Ticker(self._frame)

    def end(self) -> None:
        if self._ticker:
            self._ticker.stop()
            self._ticker = None
        rows = self._take()
        renderer, self._renderer = self._renderer, Renderer(self._width())
        self._row.draw([*rows, *renderer.finish()], "")
        self._settled_cells = self._preview_cells = 0

    def _frame(self) -> None:
        if self._queue:
            rows = self._take()
            settled, preview = self._renderer.open_row()
            self._settled_cells, self._preview_cells = width_of(settled), cell_len(preview)
            self._row.draw(rows, to_ansi(settled) + preview)

    def _take(self) -> list[str]:
        width = self._width()
        # Terminals differ in what they do with a row that no longer fits, so it is left alone.
        overflows = self._settled_cells + self._preview_cells > width
        if overflows:
            self._row.leave(erase=self._preview_cells)
        self._renderer.resize(width, restart_row=overflows)
        deltas = [self._queue.popleft() for _ in range(len(self._queue))]
        return self._renderer.feed(strip_controls("".join(deltas)))

    def _width(self) -> int:
        # Writing in the last column leaves the cursor in a state that terminals disagree on.
        return max(columns(self._stream) - 1, 8)
