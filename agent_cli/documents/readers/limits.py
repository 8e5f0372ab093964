"""How much a file may hold. Each limit is checked before the work that it bounds."""

from agent_cli.core.units import format_size
from agent_cli.documents.content import UnreadableError

MAX_FILE_BYTES = 200_000_000
MAX_TEXT_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 300_000_000
MAX_PAGES = 5_000
MAX_CELLS = 20_000_000
LOCKED = "it is locked with a password. Save a copy without one."


def check_size(size: int, limit: int, verb: str = "has") -> None:
    if size > limit:
        raise UnreadableError(
            f"it {verb} {format_size(size)}, and the limit is {format_size(limit)}. Split it."
        )
