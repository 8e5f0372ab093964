"""Reading, listing and searching the files of the working folder."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from agent_cli.builtin.workspace import NotUtf8Error, Workspace
from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import Review, Traits, stop_requested

MAX_CHARACTERS = 4000
MAX_ENTRIES = 100
MAX_MATCHES = 20
_MAX_LINE = 1_000_000
_MATCH_WIDTH = 160
_MAX_BYTES_TO_COUNT = 20_000_000
_MAX_SKIPPED = 5
_UNDECODED = re.compile("[\udc80-\udcff]")

_READS = Traits(concurrent=True, read_only=True, reads_local_data=True, settings=("root",))


def _review_read(path: str, root: Path | None = None, **_: object) -> Review:
    workspace = Workspace(root)
    workspace.text_file(path)
    return Review(concern=f"{path} may hold secrets." if workspace.holds_secrets(path) else "")


@_READS.reviewed_by(_review_read)
def read_file(
    path: str, start_line: int | None = None, end_line: int | None = None, root: Path | None = None
) -> str:
    """Read a text file."""
    file = Workspace(root).text_file(path)
    first = max(start_line or 1, 1)
    # Models write 0 or -1 for "to the end".
    last = None if end_line in (0, -1) else end_line
    if (start_line or 0) < 0 or (last is not None and last < first):
        raise ToolError("Lines count from 1, and end_line cannot be before start_line.")
    shown: list[str] = []
    notes = []
    room = MAX_CHARACTERS
    for number, line in enumerate(islice(_lines(file), first - 1, last), first):
        if len(line) > room and shown:
            notes.append(f"[Cut after line {number - 1}{_total(file)}. Go on with start_line.]")
            break
        if _UNDECODED.search(line):
            raise NotUtf8Error(f"Line {number} of {path}")
        if len(line) > room:
            notes.append(f"[Line {number} is cut at {room} characters.]")
        shown.append(line[:room])
        room -= len(line) + 1
    if not shown and first > 1:
        raise ToolError(f"{path} has no line {first}{_total(file)}.")
    return "\n".join(shown + notes) or f"{path} is empty."


@_READS
def list_files(folder: str = "", root: Path | None = None) -> str:
    """List the files in a folder."""
    found = _folder(Workspace(root), folder)
    entries = sorted(found.iterdir(), key=lambda entry: (entry.name[0] == ".", entry.name))
    names = [entry.name + "/" * entry.is_dir() for entry in entries[:MAX_ENTRIES]]
    if len(entries) > MAX_ENTRIES:
        names.append(f"[{len(entries) - MAX_ENTRIES} more are not shown.]")
    return "\n".join(names) or "The folder is empty."


@_READS
def search_files(text: str, path: str = "", root: Path | None = None) -> str:
    """Find text in files."""
    if not text.strip():
        raise ToolError("Give the text to look for.")
    workspace = Workspace(root)
    if not workspace.locate(path).is_file():
        names = workspace.walk(_folder(workspace, path))
    elif workspace.holds_secrets(path):
        raise ToolError(f"{path} may hold secrets, so it is not searched.")
    else:
        names = iter([workspace.name_of(workspace.text_file(path))])
    wanted, undecoded = _folded(text), set[str]()
    matches = (match for name in names for match in _matches(workspace, name, wanted, undecoded))
    found = list(islice(matches, MAX_MATCHES + 1))
    if len(found) > MAX_MATCHES:
        found[-1] = "[More matches are not shown.]"
    found = found or [f'Not found: no file holds "{text}".']
    if undecoded:
        listed = ", ".join(sorted(undecoded)[:_MAX_SKIPPED])
        more = " and others" if len(undecoded) > _MAX_SKIPPED else ""
        found.append(f"[Text that is not UTF-8 was not searched, in {listed}{more}.]")
    return "\n".join(found)


def _matches(workspace: Workspace, name: str, wanted: str, undecoded: set[str]) -> Iterator[str]:
    """Plain text and no regular expression, which could hang beyond any time-out.

    `undecoded` gains the name if some of the file is in another encoding.
    """
    try:
        if workspace.holds_secrets(name):
            return
        file = workspace.text_file(name)
        if wanted in _folded(file.name):
            yield name
        for number, line in enumerate(_lines(file), 1):
            if not line.isascii() and _UNDECODED.search(line):
                undecoded.add(name)
            elif (at := _folded(line).find(wanted)) >= 0:
                start = max(0, min(at - _MATCH_WIDTH // 2, len(line) - _MATCH_WIDTH))
                yield f"{name}:{number}: {line[start : start + _MATCH_WIDTH].strip()}"
    except NotUtf8Error:
        undecoded.add(name)
    except (ToolError, OSError):
        return  # Binary, unreadable or linked out of the folder.


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _folder(workspace: Workspace, path: str) -> Path:
    folder = workspace.locate(path)
    if not folder.is_dir():
        raise ToolError(f"There is no folder {path}. Leave it out to use the working folder.")
    return folder


def _lines(file: Path) -> Iterator[str]:
    """Memory stays small however long the file or a line of it is."""
    with file.open(encoding="utf-8-sig", errors="surrogateescape") as stream:
        while not stop_requested() and (line := stream.readline(_MAX_LINE)):
            yield line.removesuffix("\n")
            while line and not line.endswith("\n"):
                line = stream.readline(_MAX_LINE)


def _total(file: Path) -> str:
    if file.stat().st_size > _MAX_BYTES_TO_COUNT:
        return ""
    return f" of {sum(1 for _ in _lines(file))}"
