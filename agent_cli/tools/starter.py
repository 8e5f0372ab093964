"""A first manifest, and the module that it names."""

from pathlib import Path

from agent_cli.core.errors import ConfigError
from agent_cli.tools.entries import FILE_NAME

MODULE_NAME = "my_tools.py"

_MANIFEST = """\
version = 1

[tools]
# Mark each tool that changes nothing: a small model gets help with those alone.
count_words = { callable = "my_tools:count_words", read_only = true }

# This file takes the place of the default tools. `agent tools` lists the other built-in ones.
calculate = "agent_cli.builtin.calculator:calculate"

# The long form:
# [tools.send_invoice]
# callable = "my_tools:send_invoice"
# approval = "ask"
# timeout = 60
# settings = { folder = "invoices" }
"""
_MODULE = '''\
def count_words(text: str) -> int:
    """Count the words in a text.

    Args:
        text: The text to count.
    """
    return len(text.split())
'''


def write_starter(folder: Path) -> Path:
    """Returns the manifest. Nothing is overwritten."""
    files = {folder / FILE_NAME: _MANIFEST, folder / MODULE_NAME: _MODULE}
    for file in files:
        if file.exists() or file.is_symlink():
            raise ConfigError(f"{file} exists already. Edit it, or name another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file, text in files.items():
            file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise ConfigError(f"Cannot write in {folder}: {error.strerror}. Name another.") from error
    return folder / FILE_NAME
