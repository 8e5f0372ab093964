"""What an MCP server asks of the person. It runs in a call's thread, which Ctrl-C never reaches."""

import os
import select
import sys
import unicodedata
from typing import Any

from agent_cli.core.labels import label
from agent_cli.core.toolkit import POLL_SECONDS, stop_requested
from agent_cli.tools.waiting import Person, Reply
from agent_cli.ui import keyboard, live_row
from agent_cli.ui.questions import NO, YES, answer_word
from agent_cli.ui.say import say
from agent_cli.ui.text import fitted, one_line, strip_controls

_FLAGS = dict.fromkeys((*YES, "true"), True) | dict.fromkeys((*NO, "false"), False)


def at_the_terminal() -> Person:
    def tell(text: str) -> None:
        with live_row.paused():
            print(one_line(text), file=sys.stderr, flush=True)  # Unwrapped, for its address.

    return Person(tell, fill_in, visit)


def fill_in(server: str, message: str, schema: dict[str, Any]) -> Reply:
    with live_row.paused():
        say(label("server asks", server=server, message=one_line(message)))
        try:
            if schema.get("properties") and not _agrees(label("fill in")):
                return "decline"
            values: dict[str, Any] = {}
            for name, field in schema.get("properties", {}).items():
                value = _field(name, field, required=name in schema.get("required", ()))
                values |= {} if value is None else {name: value}
            for name, value in values.items():
                say(one_line(f"  {name} = {value}"))
            return (
                values
                if _agrees(label("send this", server=server) if values else label("agree"))
                else "decline"
            )
        except EOFError:
            return "cancel"


def visit(server: str, message: str, url: str) -> Reply:
    import webbrowser

    with live_row.paused():
        say(label("server asks", server=server, message=one_line(message)))
        print(f"  {one_line(url)}", file=sys.stderr)
        try:
            if not url.lower().startswith(("https://", "http://")):
                say(label("no address"))
            elif _agrees(label("open address")):
                if not webbrowser.open(url):
                    say(label("no browser"))
                return {}
        except EOFError:
            return "cancel"
    return "decline"


def _field(name: str, field: dict[str, Any], *, required: bool) -> Any:
    from jsonschema import Draft202012Validator as Validator

    choices = _choices(field.get("items", field))
    notes = [field.get("description"), "; ".join(f"{at}: {t}" for at, (_, t) in choices.items())]
    hint = {"boolean": label("y or n"), "array": label("with commas")}.get(str(field.get("type")))
    default = field.get("default")
    hints = [
        hint,
        label("enter gives", default=default)
        if default is not None
        else None
        if required
        else label("optional"),
    ]
    question = f"{field.get('title') or name} ({', '.join(filter(None, hints))})".removesuffix(
        " ()"
    )
    for note in filter(None, notes):
        say(one_line(f"  {note}"))
    validator = Validator(field, format_checker=Validator.FORMAT_CHECKER)
    while True:
        typed = _read(f"{question}:")
        if not typed and (default is not None or not required):
            return default
        value = _value(typed, str(field.get("type")), choices)
        fault = next((error.message for error in validator.iter_errors(value)), None)
        if typed and fault is None:
            return value
        say(label("bad value", fault=fault if typed else label("needed")), "warning")


def _choices(field: dict[str, Any]) -> dict[str, tuple[Any, str]]:
    """By the number that picks it, each value and its title."""
    values = field.get("enum", [])
    pairs = list(zip(values, field.get("enumNames", values), strict=False))
    for each in field.get("oneOf") or field.get("anyOf") or ():
        pairs.append((each.get("const"), each.get("title", each.get("const"))))
    return {str(at): (value, str(title)) for at, (value, title) in enumerate(pairs, 1)}


def _value(typed: str, kind: str, choices: dict[str, tuple[Any, str]]) -> Any:
    plain = unicodedata.normalize("NFKC", typed).strip()
    if kind == "array":
        return [_value(each, "string", choices) for each in plain.replace("、", ",").split(",")]
    if kind == "boolean":
        return _FLAGS.get(answer_word(plain), typed)
    if choices:
        by_word = {str(word).lower(): pair[0] for pair in choices.values() for word in pair}
        return by_word.get(plain.lower(), choices.get(plain, [plain])[0])
    for number in {"integer": (int,), "number": (int, float)}.get(kind, ()):
        try:
            if (value := number(plain)) - value == 0:  # Not nan or inf, which JSON lacks.
                return value
        except ValueError:
            continue
    return typed


def _agrees(question: str) -> bool:
    while not isinstance(answer := _value(_read(f"{question} [y/N]") or "n", "boolean", {}), bool):
        say(label("type y or n"))
    return answer


def _read(question: str) -> str:
    """Raises `EOFError` at Ctrl-D, and when the call is given up on."""
    with keyboard.opened() as keys, keyboard.line_mode(keys, on=True):
        keyboard.discard_typed(keys)
        print(fitted(one_line(question), sys.stderr), end=" ", file=sys.stderr, flush=True)
        while sys.platform != "win32" and not stop_requested():
            if select.select([keys], [], [], POLL_SECONDS)[0]:
                break
        typed = b"" if stop_requested() else os.read(keys, 65536)
    if not typed.endswith(b"\n"):
        print(file=sys.stderr)
        raise EOFError
    return strip_controls(typed.decode(sys.stderr.encoding, "replace")).strip()
