"""Noticing a reply that is stuck on a phrase or a paragraph, and would fill the window."""

_TAIL_CHARS, _LONGEST_PERIOD, _ROUNDS = 180, 2000, 3


class LoopWatch:
    def __init__(self, sources: list[str]) -> None:
        """Repetition that is in one of the `sources` is being copied, and has an end."""
        self._sources = sources
        self._pieces: list[str] = []
        self._recent = ""
        self._size = self._checked_size = self._checked_pieces = 0

    @property
    def text(self) -> str:
        """All that has come. It is joined anew each time."""
        return "".join(self._pieces)

    def is_stuck_after(self, piece: str) -> bool:
        self._pieces.append(piece)
        self._size += len(piece)
        # A long reply is looked at less often.
        if self._size - self._checked_size < self._size // 200:
            return False
        unseen = self._pieces[self._checked_pieces :]
        self._checked_size, self._checked_pieces = self._size, len(self._pieces)
        recent = self._recent = "".join([self._recent, *unseen])[-_ROUNDS * _LONGEST_PERIOD :]
        tail = recent[-_TAIL_CHARS:]
        if (earlier := recent.rfind(tail, -_TAIL_CHARS - _LONGEST_PERIOD, -1)) < 0:
            return False
        repeats = recent.endswith(recent[earlier + len(tail) :] * _ROUNDS)
        return repeats and not any(tail in source for source in self._sources)
