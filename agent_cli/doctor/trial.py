"""One real round trip, with a harmless tool of our own."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from agent_cli.backends.base import Backend
from agent_cli.chat import Chat
from agent_cli.core.errors import IncompleteReplyError, ModelError
from agent_cli.core.settings import Settings
from agent_cli.core.turns import Turn
from agent_cli.doctor.findings import EMPTY_REPLY, NO_CALLS, SLOW_START, WRONG_NAMES, Finding
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox

TOPIC = "round trip"
QUESTION = "How many items of part B17 are in stock?"
SLOW_SECONDS = 60
REPLY_TOKENS = 1024


def count_stock(part: str) -> str:
    """Look up how many items of a part are in stock.

    Args:
        part: The part's code.
    """
    return f"{part}: 42 in stock"


def check_round_trip(backend: Backend, settings: Settings) -> Iterator[Finding]:
    sampling = replace(settings.sampling, max_tokens=settings.sampling.max_tokens or REPLY_TOKENS)
    settings = replace(settings, sampling=sampling, tool_choice="auto", answer_schema=None)
    chat = Chat(
        backend, Runner(Toolbox([Tool.from_function(count_stock, read_only=True)])), settings
    )
    began = time.perf_counter()
    try:
        deque(chat.send(QUESTION), maxlen=0)
    except (ModelError, IncompleteReplyError) as error:
        yield Finding("failed", TOPIC, f"{error} {_likely_cause(error, chat.last_turn)}".strip())
        return
    turn = chat.last_turn
    assert turn is not None
    yield _judge(turn, _timing(turn, time.perf_counter() - began))
    if turn.steps[0].seconds > SLOW_SECONDS:
        yield Finding("warning", TOPIC, f"The first request was slow. {SLOW_START}")


def _judge(turn: Turn, timing: str) -> Finding:
    if any(result.outcome == "ok" for result in turn.calls):
        return Finding("ok", TOPIC, f"The model called a test tool and answered in {timing}.")
    if turn.calls:
        text = f"The calls did not match the test tool, in {timing}. {WRONG_NAMES}"
        return Finding("warning", TOPIC, text)
    return Finding("warning", TOPIC, f"No tool call came back, in {timing}. {NO_CALLS}")


def _likely_cause(error: Exception, turn: Turn | None) -> str:
    if not isinstance(error, ModelError):
        return ""
    rejected = turn and any(result.outcome == "rejected" for result in turn.calls)
    return WRONG_NAMES if rejected else EMPTY_REPLY


def _timing(turn: Turn, seconds: float) -> str:
    steps = (f"{step.seconds:.2f} s {step.load or ''}".strip() for step in turn.steps)
    return f"{seconds:.2f} s ({', '.join(steps)})"
