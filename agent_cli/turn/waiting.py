"""Asking the person for a value that a call lacks, and finishing the call with their reply."""

import re
from datetime import date
from typing import Any

from agent_cli.core.messages import Message, ToolCall, Waiting
from agent_cli.core.phrases import phrase
from agent_cli.core.spoken import read_spoken
from agent_cli.core.values import codes_in, is_mentioned, plain, stems, words_of
from agent_cli.model import grammars, prompts
from agent_cli.model.client import Work
from agent_cli.tools.parameter_kinds import is_dated, is_identifier, is_numeric, unit_of
from agent_cli.tools.schema import Schema
from agent_cli.tools.tracing import as_number
from agent_cli.turn.moves import Calls, Ending
from agent_cli.turn.view import TurnView

_QUESTION_CHARS, _QUOTED_CHARS, _CRYPTIC_CHARS = 200, 60, 3
_SHORT_REPLY_WORDS, _SHORT_REPLY_BYTES = 6, 60
# A value, and then at most its unit or a polite ending.
_BARE = re.compile(
    r"\W?(?:[\w@.+:/,-]*[\d@][\w@.+:/,-]*)(?: [a-z]+|\s?[^\x00-\x7f]{1,9})?[.!。]?", re.A | re.I
)


def question_for_value(view: TurnView, ending: Ending) -> Ending | None:
    """The turn's ending, if a call is still waiting for a value."""
    draft = ending.message.content.strip()
    asks = plain(draft).endswith("?")
    has_given_up = asks or ending.status == "step_limit" or (view.small and not view.found)
    waiting = _guessed(view) or (_omitted(view) if has_given_up else None)
    if waiting is None or ending.is_checked:
        return None
    is_own = ending.shown or (asks and not view.small and len(draft) < _QUESTION_CHARS)
    text = ending.message.content if is_own else _question(view, waiting)
    return Ending(Message("assistant", text, waiting=waiting), "needs_input", ending.shown)


def waiting_call(view: TurnView) -> Work[Calls | None]:
    """The call that the last turn asked about, if this message gives its value."""
    *_, asked, reply = [Message("assistant"), *view.client.history[-2:]]
    waiting, question = asked.waiting, view.question
    if not (waiting and reply.role == "user" and waiting.name in view.tools):
        return None
    if question.has_question_mark or view.client.settings.tool_choice == "none":
        return None
    tool, text = view.tools[waiting.name], plain(question.typed)
    value, is_bare = _value_in(text, waiting.parameter, _field(view, waiting))
    if not is_bare:
        # A capable model reads any other reply by itself. A small one forgets what it asked.
        is_short = (
            len(text.split()) <= _SHORT_REPLY_WORDS and len(text.encode()) < _SHORT_REPLY_BYTES
        )
        if not view.client.is_small or (value is not None and not is_short):
            return None
        if not (yield from view.opinions.gives_the_value(asked.content, text)):
            return None
        value = value if value is not None else (yield from _models_value(view, waiting))
    arguments = waiting.arguments | {waiting.parameter: value}
    if value is None or tool.fault_in(arguments):
        return None
    view.is_bare_reply = is_bare
    call = ToolCall(tool.name, arguments, repairs=(f"took {waiting.parameter} from the reply",))
    view.finished_call = call
    return Calls(Message("assistant", tool_calls=(call,)), is_proposed=True)


def _guessed(view: TurnView) -> Waiting | None:
    for guess in reversed(view.guessed):
        tool = view.tools[guess.call.name]
        # Another read has answered, or the person's own value has been tried and was wrong.
        if not (view.stuck and view.small) and not (view.found and view.opinions.reads(tool)):
            known = {k: v for k, v in guess.call.arguments.items() if k != guess.parameter}
            return Waiting(tool.name, known, guess.parameter)
    return None


def _omitted(view: TurnView) -> Waiting | None:
    """A call was sent back for an argument that it left out."""
    done = {result.call.name for result in view.found}
    for result in reversed(view.results):
        tool, given = view.tools.get(result.call.name), result.call.arguments
        required = tool.spec.parameters.get("required", ()) if tool else ()
        if (
            result.outcome == "rejected"
            and result.call.name not in done
            and (names := [n for n in required if n not in given])
        ):
            return Waiting(result.call.name, given, names[0])
    return None


def _field(view: TurnView, waiting: Waiting) -> Schema:
    field = view.tools[waiting.name].spec.parameters["properties"].get(waiting.parameter)
    return field if isinstance(field, dict) else {}


def _question(view: TurnView, waiting: Waiting) -> str:
    field, language = _field(view, waiting), view.question.language
    name, job = words_of(waiting.parameter), words_of(waiting.name)
    if len(name) <= _CRYPTIC_CHARS and not is_dated(field):
        return phrase("which_argument", language, name=waiting.parameter, job=job)
    if options := field.get("enum"):
        return phrase(
            "which_option", language, name=name, options=" / ".join(map(str, options[:12]))
        )
    if is_dated(field):
        return phrase("which_date", language)
    spec, said = view.tools[waiting.name].spec, view.client.sources()
    known = (
        str(v)
        for k, v in waiting.arguments.items()
        if is_identifier(spec, k) and is_mentioned(v, said)
    )
    subject = next((text for text in known if len(text) < _QUOTED_CHARS), "")
    key = "how_many" if unit_of(waiting.parameter, field) and name.endswith("s") else "which_value"
    return phrase(f"{key}_for" if subject else key, language, name=name, subject=subject)


def _value_in(text: str, name: str, field: Schema) -> tuple[Any, bool]:
    """The one value of this kind that a reply holds, and whether it holds nothing else."""
    spoken = read_spoken(text, date.today())
    is_bare = bool(_BARE.fullmatch(text))
    if options := field.get("enum"):
        named = [option for option in options if is_mentioned(option, [text])]
        return (named[0], stems(text) == stems(str(named[0]))) if len(named) == 1 else (None, False)
    if len(spoken.days) == 1 and not is_numeric(field) and not spoken.times:
        is_day = is_dated(field) or bool(stems(name) & {"date", "day"})
        value = str(spoken.days[0].readings[0]) if is_day else None
        return value, is_day and spoken.is_one_value
    if is_numeric(field):
        if len(spoken.quantities) != 1:
            return None, False
        (amount,), unit = spoken.quantities, unit_of(name, field)
        number = amount.seconds / unit if unit and amount.seconds else amount.readings[0]
        is_plain = len(amount.readings) == 1 or bool(unit and amount.seconds)
        return (as_number(number), spoken.is_one_value) if is_plain else (None, False)
    codes = codes_in(text) or re.findall(r"^\d+$", text)
    return (codes[0], is_bare) if len(codes) == 1 and len(text.split()) < 4 else (None, False)


def _models_value(view: TurnView, waiting: Waiting) -> Work[Any]:
    spec = grammars.holding(view.tools[waiting.name].spec, waiting.arguments)
    call = yield from view.strategy.one_call([spec], prompts.reply_is(waiting.parameter))
    return call.arguments.get(waiting.parameter) if call else None
