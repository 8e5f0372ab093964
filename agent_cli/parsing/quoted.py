"""Telling a call that the model copied from a file or a result from one that it means."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from agent_cli.core.messages import ToolCall
from agent_cli.parsing.coerce import mend_call
from agent_cli.parsing.literals import NoValueError
from agent_cli.parsing.syntaxes import Specs, read_calls

_ESCAPES = re.compile(r"""(?:\\(?:u[0-9a-fA-F]{4}|["\\/nrt]))++""")
_MAX_ESCAPINGS = 3
_LEAD_IN = re.compile(r"(?:<[^<>]*|function<[^<>]*>|call:|to=[\w.]*|Action: )\Z")
_LEAD_IN_CHARS = 60
# Keeps the work linear. A source that uses it up is crowded with such calls, and counts as a match.
_MAX_CHARS_READ = 8_000_000


def is_quoted(call: ToolCall, sources: Sequence[str], specs: Specs) -> bool:
    """Whether one of the `sources` holds the same call, in any syntax or layout."""
    call = mend_call(call, specs)
    if call.unparsed is not None or not call.name:
        return False
    wanted, room = _essence(call, specs), _MAX_CHARS_READ
    for source in sources:
        for text in _unescaped(source) if call.name in source else ():
            for passage in _passages(text, call):
                if (room := room - len(passage)) < 0:
                    return True
                with suppress(NoValueError):
                    if wanted in (_essence(c, specs) for c in read_calls(passage, 0, specs)[0]):
                        return True
    return False


def _essence(call: ToolCall, specs: Specs) -> tuple[str, dict[str, Any]]:
    """What decides a call's effect: neither stray keys nor defaults that are spelled out."""
    call = mend_call(call, specs)
    known = specs[call.name].parameters.get("properties") if call.name in specs else None
    known = known or dict.fromkeys(call.arguments)
    defaults = {k: v["default"] for k, v in known.items() if isinstance(v, dict) and "default" in v}
    return call.name, defaults | {k: v for k, v in call.arguments.items() if k in known}


def _unescaped(text: str) -> Iterator[str]:
    """The text, and then what it says with each layer of JSON's escapes taken off."""
    yield text
    for _ in range(_MAX_ESCAPINGS):
        text, count = _ESCAPES.subn(lambda run: json.loads(f'"{run[0]}"'), text)
        if count:
            yield text


def _passages(text: str, call: ToolCall) -> Iterator[str]:
    """The text from each place where a call to this tool may start."""
    written = json.dumps(call.arguments)
    reach = 400 + 8 * len(written)
    for name in re.finditer(rf"(?<![\w-]){re.escape(call.name)}(?![\w-])", text, re.ASCII):
        start, end = name.start(), name.end() + reach
        if lead_in := _LEAD_IN.search(text, max(0, start - _LEAD_IN_CHARS), start):
            yield text[lead_in.start() : end]
        if not text.startswith(("'", '"'), name.end()):
            yield text[start:end]
        # An object's arguments may come before its name.
        for _ in range(written.count("{") + 4):
            if (start := text.rfind("{", max(0, name.start() - reach), start)) < 0:
                break
            yield text[start:end]
