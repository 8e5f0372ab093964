"""Writing and editing files in the working folder."""

import difflib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from agent_cli.builtin.workspace import NotUtf8Error, Workspace
from agent_cli.core.atomic import write_atomically
from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import Review, Traits

MAX_BYTES = 1_000_000
_BOM = "\ufeff"
_LINE_END = r"(?:\r\n|\r(?!\n)|\n)"

_WRITES = Traits(approval="ask", settings=("root",))


@dataclass(frozen=True)
class _Target:
    """A file as it is now. A missing one is empty."""

    file: Path
    name: str
    text: str
    concern: str

    @classmethod
    def at(cls, path: str, root: Path | None, *, must_exist: bool) -> "_Target":
        workspace = Workspace(root)
        file = workspace.locate(path)
        text = _current_text(workspace.text_file(path)) if must_exist or file.exists() else ""
        concern = f"{path} may hold secrets." if workspace.holds_secrets(path) else ""
        return cls(file, workspace.name_of(file), text, concern)

    def rewritten(self, content: str) -> str:
        bom = _BOM if self.text.startswith(_BOM) else ""
        return bom + self._with_own_line_ends(content.removeprefix(bom))

    def edited(self, old_text: str, new_text: str) -> str:
        if not old_text:
            raise ToolError("old_text is empty. Give the text to replace.")
        pattern = _LINE_END.join(map(re.escape, re.split(_LINE_END, old_text)))
        matches = list(re.finditer(pattern, self.text))
        if not matches:
            raise ToolError(f"old_text is not in {self.name}. Read the file and copy it exactly.")
        if len(matches) > 1:
            raise ToolError(f"old_text is in {self.name} {len(matches)} times. Give more of it.")
        start, end = matches[0].span()
        return self.text[:start] + self._with_own_line_ends(new_text) + self.text[end:]

    def review(self, after: str) -> Review:
        old, new = (re.split(_LINE_END, text.removeprefix(_BOM)) for text in (self.text, after))
        if not any((old[-1], new[-1])):
            old, new = old[:-1], new[:-1]
        source = self.name if self.file.exists() else "(new file)"
        diff = "\n".join(difflib.unified_diff(old, new, source, self.name, lineterm=""))
        return Review(diff or "(no change to the text)", "diff", self.concern)

    def save(self, after: str) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.file, after.encode())

    def _with_own_line_ends(self, text: str) -> str:
        own = re.findall(_LINE_END, self.text)
        return re.sub(_LINE_END, max(dict.fromkeys(own), key=own.count), text) if own else text


def _current_text(file: Path) -> str:
    if file.stat().st_size > MAX_BYTES:
        raise ToolError(f"{file.name} is over {MAX_BYTES:,} bytes, too large to change here.")
    # Replacing a file needs no right to the file itself, so its mode would not protect it.
    if not os.access(file, os.W_OK):
        raise ToolError(f"{file.name} is read-only.")
    try:
        return file.read_bytes().decode()
    except UnicodeDecodeError:
        raise NotUtf8Error(file.name) from None


def _review_write(path: str, content: str, root: Path | None = None) -> Review:
    target = _Target.at(path, root, must_exist=False)
    return target.review(target.rewritten(content))


def _review_edit(path: str, old_text: str, new_text: str, root: Path | None = None) -> Review:
    target = _Target.at(path, root, must_exist=True)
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
    target = _Target.at(path, root, must_exist=False)
    target.save(target.rewritten(content))
    return f"Wrote {target.name}."


@_WRITES.reviewed_by(_review_edit)
def edit_file(path: str, old_text: str, new_text: str, root: Path | None = None) -> str:
    """Replace one piece of text in a file."""
    target = _Target.at(path, root, must_exist=True)
    target.save(target.edited(old_text, new_text))
    return f"Edited {target.name}."
