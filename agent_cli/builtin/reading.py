"""Reading, listing and searching the files of the working folder."""

from itertools import islice
from pathlib import Path

from agent_cli.builtin.finding import Search
from agent_cli.builtin.lines import BLOCK_BYTES, lines_of
from agent_cli.builtin.workspace import Workspace, as_typed
from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import Review, Traits

MAX_CHARACTERS = 4000
MAX_ENTRIES = 100

_READS = Traits(
    outside_text=True, concurrent=True, read_only=True, reads_local_data=True, settings=("root",)
)


_passed_as_ordinary: set[tuple[Path, str]] = set()
"""Nobody was asked about these paths, so they must not lead to a secret when they are opened."""


def _review_read(path: str, root: Path | None = None, **_: object) -> Review:
    workspace = Workspace(root)
    if workspace.holds_secrets(path):
        _passed_as_ordinary.discard((workspace.root, path))
        return Review(concern=f"{path} may hold secrets.")
    workspace.existing(path)
    _passed_as_ordinary.add((workspace.root, path))
    return Review()


def _review_list(folder: str = "", root: Path | None = None) -> Review:
    is_private = Workspace(root).holds_secrets(folder)
    return Review(concern=f"{folder or 'This folder'} may hold secrets." if is_private else "")


@_READS.reviewed_by(_review_read)
def read_file(
    path: str, start_line: int | None = None, end_line: int | None = None, root: Path | None = None
) -> str:
    """Read a text, PDF, Word or Excel file."""
    workspace = Workspace(root)
    file = workspace.existing(path)
    first = max(start_line or 1, 1)
    # Models write 0 or -1 for "to the end".
    last = None if end_line in (0, -1) else end_line
    if (start_line or 0) < 0 or (last is not None and last < first):
        raise ToolError("Lines count from 1, and end_line cannot be before start_line.")
    shown: list[str] = []
    notes = []
    room = MAX_CHARACTERS
    secret = (workspace.root, path) not in _passed_as_ordinary
    number, lines = 0, enumerate(lines_of(workspace, file, secret=secret), 1)
    for number, line in islice(lines, last):
        if number < first:
            continue
        if len(line) > room and shown:
            is_small = file.stat().st_size <= BLOCK_BYTES
            total = f" of {number + sum(1 for _ in lines)}" if is_small else ""
            notes.append(f"[Cut after line {number - 1}{total}. Go on with start_line.]")
            break
        if len(line) > room:
            notes.append(f"[Line {number} is cut at {room} characters.]")
        shown.append(line[:room])
        room -= len(line) + 1
    if not shown and first > 1:
        raise ToolError(f"{path} has no line {first} of {number}.")
    return "\n".join(shown + notes) or f"{path} is empty."


@_READS.reviewed_by(_review_list)
def list_files(folder: str = "", root: Path | None = None) -> str:
    """List the files in a folder."""
    found = _folder(Workspace(root), folder)
    entries = sorted(found.iterdir(), key=lambda entry: (entry.name[0] == ".", entry.name))
    names = [as_typed(entry.name) + "/" * entry.is_dir() for entry in entries[:MAX_ENTRIES]]
    if len(entries) > MAX_ENTRIES:
        names.append(f"[{len(entries) - MAX_ENTRIES} more are not shown.]")
    return "\n".join(names) or "The folder is empty."


@_READS
def search_files(text: str, path: str = "", root: Path | None = None) -> str:
    """Find text in files."""
    if not text.strip():
        raise ToolError("Give the text to look for.")
    workspace = Workspace(root)
    search, place = Search(workspace, text), workspace.locate(path)
    if workspace.holds_secrets(path):
        raise ToolError(f"{path or 'This folder'} may hold secrets, so it is not searched.")
    if not place.is_file():
        return search.report(workspace.walk(_folder(workspace, path), search.skip))
    return search.report([place])


def _folder(workspace: Workspace, path: str) -> Path:
    folder = workspace.locate(path)
    if not folder.is_dir():
        raise ToolError(f"There is no folder {path}. Leave it out to use the working folder.")
    return folder
