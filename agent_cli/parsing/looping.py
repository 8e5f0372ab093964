"""Noticing a reply that is stuck on one phrase. A small model would fill its window with it."""

_TAIL_CHARS, _LONGEST_PHRASE = 200, 20


class LoopWatch:
    def __init__(self, sources: list[str]) -> None:
        """Repetition that is in one of the `sources` is being copied, and has an end."""
        self.text = ""
        self._sources = sources

    def is_stuck_after(self, piece: str) -> bool:
        self.text += piece
        tail = self.text[-_TAIL_CHARS:]
        repeats = len(tail) == _TAIL_CHARS and any(
            tail[length:] == tail[:-length] for length in range(1, _LONGEST_PHRASE + 1)
        )
        return repeats and not any(tail in source for source in self._sources)
