"""Writing and editing files in the working folder."""

import codecs
import difflib
import os
import re
from itertools import takewhile
from pathlib import Path

from agent_cli.builtin.workspace import Workspace
from agent_cli.core.errors import ToolError
from agent_cli.core.files import NotTextError, decode
from agent_cli.core.toolkit import Review, Traits
from agent_cli.personal import undo

MAX_BYTES = 1_000_000
_CONTEXT = 3
_MAX_PAIRS = 4_000_000
"""Matching lines is quadratic, so a longer change is shown as one block replaced by another."""
_LINE_END = r"(?:\r\n|\r(?!\n)|\n)"
_MARKS = {
    codecs.BOM_UTF8: "utf_8",
    codecs.BOM_UTF16_LE: "utf_16_le",
    codecs.BOM_UTF16_BE: "utf_16_be",
}

_WIDE_WORD = re.compile("[\u3041-\u30ff\u4e00-\u9fff\uac00-\ud7a3]{2}")
_DECLARATION = re.compile(rb"""(?:<\?xml.*encoding=|#.*coding[:=] *)["']?([\w-]+)""")
_META = re.compile(rb"""<meta[^>]*charset=["']?([\w-]+)""", re.IGNORECASE)

_WRITES = Traits(approval="ask", settings=("root",))


class _Target:
    """A file as it is now. A missing one is empty, and UTF-8."""

    def __init__(self, path: str, root: Path | None, *, must_exist: bool) -> None:
        self._workspace = workspace = Workspace(root)
        self._file = workspace.existing(path) if must_exist else workspace.locate(path)
        self.name = workspace.name_of(self._file)
        self.concern = f"{path} may hold secrets." if workspace.holds_secrets(path) else ""
        workspace.check_replaceable(self._file)
        self._data = self._read()
        try:
            self._text, encoding = decode(self._data, self.name)
        except NotTextError as error:
            raise ToolError(str(error)) from error
        if encoding.startswith("iso2022"):  # Its bytes mean nothing out of their context.
            raise ToolError(f"{self.name} is saved as {encoding}. Save it as UTF-8 first.")
        self._mark = next(filter(self._data.startswith, _MARKS), b"")
        self._encoding = _MARKS.get(self._mark, encoding)

    def rewritten(self, content: str) -> bytes:
        return self._in_one_encoding(self._mark + self._encoded(content.removeprefix("\ufeff")))

    def edited(self, old_text: str, new_text: str) -> bytes:
        if not old_text:
            raise ToolError("old_text is empty. Give the text to replace.")
        pattern = _LINE_END.join(map(re.escape, re.split(_LINE_END, old_text)))
        matches = list(re.finditer(pattern, self._text))
        if not matches:
            raise ToolError(f"old_text is not in {self.name}. Read the file and copy it exactly.")
        if len(matches) > 1:
            raise ToolError(f"old_text is in {self.name} {len(matches)} times. Give more of it.")
        # The rest keeps its bytes, since cp932 has two forms of some letters.
        start, end = (
            len(self._mark + self._text[:at].encode(self._encoding)) for at in matches[0].span()
        )
        return self._in_one_encoding(
            self._data[:start] + self._encoded(new_text) + self._data[end:]
        )

    def review(self, after: bytes) -> Review:
        new_text = after.removeprefix(self._mark).decode(self._encoding)
        old, new = (re.split(_LINE_END, text) for text in (self._text, new_text))
        if not any((old[-1], new[-1])):
            old, new = old[:-1], new[:-1]
        source = self.name if self._file.exists() else "(new file)"
        target = self.name if self._encoding == "utf_8" else f"{self.name} ({self._encoding})"
        diff = _diff(old, new, source, target)
        return Review(diff or "(no change to the text)", "diff", self.concern)

    def save(self, after: bytes) -> None:
        if journal := undo.journal.get():
            before = self._data if self._file.exists() else None
            journal.note(self._workspace, self._file, before, after)
        self._workspace.write(self._file, after)

    def _read(self) -> bytes:
        from agent_cli.documents.readers import is_packed

        if is_packed(self.name):
            raise ToolError(f"{self.name} is not a text file. Write a .txt, .md or .csv file.")
        if not self._file.exists():
            return b""
        with self._workspace.open(self._file) as stream:
            data = stream.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ToolError(f"{self.name} is over {MAX_BYTES:,} bytes, too large to change here.")
        # Replacing a file needs no right to the file itself, so its mode would not protect it.
        if not os.access(self._file, os.W_OK):
            raise ToolError(f"{self.name} is read-only.")
        return data

    def _in_one_encoding(self, after: bytes) -> bytes:
        """Refuse new letters where the encoding is in doubt, since they would be in another."""
        if self._mark or (self._encoding == "utf_8" and not _names_another_encoding(self._data)):
            return after
        text = after.decode(self._encoding)
        new = [letter for letter in set(text) - set(self._text) if not letter.isascii()]
        if new and not self._is_certain(after, text):
            raise ToolError(
                f"{self.name} is not UTF-8, and its encoding cannot be told for certain, so "
                f"{min(new)!r} cannot be added. Do without it, or save the file as UTF-8 first."
            )
        return after

    def _is_certain(self, after: bytes, text: str) -> bool:
        # A lone wide letter, or any half-width one, is what a Western file looks like in these.
        is_wide = len("あ".encode(self._encoding, "ignore")) > 1
        if self._encoding == "utf_8" or (is_wide and not _WIDE_WORD.search(self._text)):
            return False
        try:
            return decode(after, self.name).text == text
        except NotTextError:
            return False

    def _encoded(self, text: str) -> bytes:
        """With the file's own line ends."""
        if own := re.findall(_LINE_END, self._text):
            text = re.sub(_LINE_END, max(dict.fromkeys(own), key=own.count), text)
        try:
            return text.encode(self._encoding)
        except UnicodeEncodeError as error:
            raise ToolError(
                f"{self.name} is saved as {self._encoding}, which has no {text[error.start]!r}. "
                "Do without it, or write a new file."
            ) from None


def _names_another_encoding(data: bytes) -> bool:
    """A file that is all ASCII may still be in another encoding, by its escapes or its heading."""
    heading = b"\n".join(data[:1024].split(b"\n")[:2])
    declared = _DECLARATION.search(heading) or _META.search(data[:1024])
    is_foreign = declared and not declared[1].lower().startswith((b"utf", b"ascii", b"us-ascii"))
    return data.isascii() and bool(is_foreign or b"\x1b$" in data)


def _diff(old: list[str], new: list[str], old_name: str, new_name: str) -> str:
    """A unified diff whose cost grows in line with the file."""
    if old == new:
        return ""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    start, unshown = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    old, new = old[start : len(old) - unshown], new[start : len(new) - unshown]
    if len(old) * len(new) <= _MAX_PAIRS:
        hunks = list(difflib.unified_diff(old, new, n=_CONTEXT, lineterm=""))[2:]
    else:
        hunks = [f"@@ -1,{len(old)} +1,{len(new)} @@"]
        hunks += [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    return "\n".join([f"--- {old_name}", f"+++ {new_name}", *(_moved(h, start) for h in hunks)])


def _shared(old: list[str], new: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))


def _moved(line: str, by: int) -> str:
    if not line.startswith("@@"):
        return line
    return re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + by), line)


def _review_write(path: str, content: str, root: Path | None = None) -> Review:
    target = _Target(path, root, must_exist=False)
    return target.review(target.rewritten(content))


def _review_edit(path: str, old_text: str, new_text: str, root: Path | None = None) -> Review:
    target = _Target(path, root, must_exist=True)
    # Telling the model whether old_text is there would let it guess a secret unasked.
    try:
        return target.review(target.edited(old_text, new_text))
    except ToolError as error:
        if not target.concern:
            raise
        return Review(str(error), concern=target.concern)


@_WRITES.reviewed_by(_review_write)
def write_file(path: str, content: str, root: Path | None = None) -> str:
    """Create or overwrite a text file."""
    target = _Target(path, root, must_exist=False)
    target.save(target.rewritten(content))
    return f"Wrote {target.name}."


@_WRITES.reviewed_by(_review_edit)
def edit_file(path: str, old_text: str, new_text: str, root: Path | None = None) -> str:
    """Replace one piece of text in a file."""
    target = _Target(path, root, must_exist=True)
    target.save(target.edited(old_text, new_text))
    return f"Edited {target.name}."
