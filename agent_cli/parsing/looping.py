"""Noticing a reply that is stuck on a phrase or a paragraph, and would fill the window."""

_TAIL_CHARS, _LONGEST_PERIOD, _ROUNDS = 180, 2000, 3


class LoopWatch:
    def __init__(self, sources: list[str]) -> None:
        """Repetition that is in one of the `sources` is being copied, and has an end."""
        self.text = ""
        self._sources = sources

    def is_stuck_after(self, piece: str) -> bool:
        self.text += piece
        recent = self.text[-_TAIL_CHARS - _LONGEST_PERIOD :]
        tail = recent[-_TAIL_CHARS:]
        if (earlier := recent.rfind(tail, 0, -1)) < 0:
            return False
        period = recent[earlier + len(tail) :]
        repeats = self.text.endswith(period * _ROUNDS)
        return repeats and not any(tail in source for source in self._sources)
