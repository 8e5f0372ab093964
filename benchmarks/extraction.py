"""Reading a reply takes linear time: the CPU for 1 MB against that for 125 kB, on hard texts.

Run it as `python benchmarks/extraction.py`. It exits with 1 where the growth is not linear.
"""

import sys
import time

from agent_cli.backends.base import Reply, ToolSpec
from agent_cli.core.messages import Message, ToolCall
from agent_cli.core.turns import Step
from agent_cli.parsing.gate import Gate
from agent_cli.parsing.quoted import is_quoted
from agent_cli.parsing.replies import read_reply

SPECS = {"add": ToolSpec("add", "Add.", {"type": "object", "properties": {"a": {}}})}
AIDS = ("recovery", "coercion")
CALL = '{"name": "add", "arguments": {"a": '
# How each text starts, and what then repeats.
TEXTS = {
    "prose": ("", "The quick fox ran. "),
    "quotation marks": ("", '"'),
    "Japanese": ("", "東京の天気は晴れです。"),
    "spaces": ("Well", " "),
    "only spaces": ("", " "),
    "blank lines": ("<tool_call>", "\n"),
    "open braces": ("<tool_call>", "{"),
    "open tags": ("", "<tool_call>"),
    "angle brackets": ("", "<a <| "),
    "open string": (f'<tool_call>{CALL}"', "x"),
    "escapes": (f'<tool_call>{CALL}"', '\\"'),
    "single quotes": (f"<tool_call>{CALL}", " '"),
    "many calls": ("", f"{CALL}1}}}}\n"),
    "cut calls": ("", f"{CALL}\n"),
    "Python calls": ("", "add(\n"),
    "XML parameters": ("<function=add>", "<parameter=a>"),
    "fences": ("", "```json\n"),
    "thinking": ("<think>", "hmm "),
    "lone closers": ("", "So.</think>"),
    "empty thoughts": ("", "<think></think>"),
    "byte tokens": ("", "<0xE3><0x80>"),
    "backticks": ("", "`"),
    "bare values": ("call:add{a:", "x, "),
    "Gemma quotes": ("call:add{a:", '<|"|>'),
    "after thinking": ("<think></think>", " "),
}
SMALL, LARGE = 125_000, 1_000_000
# Linear is 8 and quadratic is 64.
LIMIT = 16


def seconds(start: str, unit: str, size: int) -> float:
    """To stream it in pieces of four characters, to read it, and to search it as a source."""
    text = start + unit * (size // len(unit))
    began, gate = time.process_time(), Gate(SPECS)
    for at in range(0, len(text), 4):
        list(gate.feed(text[at : at + 4]))
    reading = read_reply(Reply(Message("assistant", text), Step(0)), SPECS, (), AIDS)
    is_quoted(ToolCall("add", {"a": 0}), [text], SPECS)
    gate.rest_of(reading.message.content)
    return time.process_time() - began


def main() -> None:
    ratios = []
    for name, text in TEXTS.items():
        small, large = min(seconds(*text, SMALL) for _ in range(3)), seconds(*text, LARGE)
        ratios.append(large / small)
        print(f"{name:16}{small:7.3f} s{large:7.3f} s{ratios[-1]:6.1f}x", flush=True)
    sys.exit(max(ratios) > LIMIT)


if __name__ == "__main__":
    main()
