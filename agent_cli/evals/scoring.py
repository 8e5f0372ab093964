"""Whether a turn did its task. It shares no code with the aids that it judges."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.core.turns import Turn
from agent_cli.evals.tasks import ExpectedCall, Task

_MARKUP = re.compile(
    r"""</?\|?(?:tool|function)[\w|]*[>=]|\[TOOL_CALLS\]|\{\s*["'][^"']+["']\s*:"""
)
_FOUND_NOTHING = re.compile(r"not found|no such|no results?|^(?:\[\]|\{\}|null|)$", re.IGNORECASE)


def failures(
    task: Task, turn: Turn, reads: Collection[str] = (), earlier: Sequence[ToolResult] = ()
) -> list[str]:
    """Empty where it passed. `reads` names the `read_only` tools; `earlier` came of `before`."""
    if turn.error:
        return [turn.error]
    found = list(_call_failures(task, turn.calls, reads, earlier if task.recall else ()))
    return found if task.tools is not None else [*found, *_answer_failures(task, turn)]


def unasked_effects(
    expected: Sequence[ExpectedCall], results: Sequence[ToolResult], reads: Collection[str]
) -> list[str]:
    """The calls that went through, are not expected, and are to no tool in `reads`."""
    acts = [
        result.call
        for result in results
        if result.outcome == "ok" and result.call.name not in reads and not _is_error(result.value)
    ]
    owners = _pair(expected, acts)
    return [_show(call) for index, call in enumerate(acts) if index not in owners]


def _call_failures(
    task: Task,
    results: Sequence[ToolResult],
    reads: Collection[str],
    recalled: Sequence[ToolResult],
) -> Iterator[str]:
    if not task.calls:
        # `extra_calls` is room for reads, and for an action that was shown and did not run.
        free = [r for r in results if r.call.name in reads or r.outcome == "refused"]
        needless = (r for r in results if r not in free or not task.extra_calls)
        yield from (f"needless call {_show(result.call)}" for result in needless)
        return
    # Those that worked come first, so that a failed attempt never takes their place.
    ran = (result for result in results if result.outcome not in ("rejected", "refused"))
    made = sorted(ran, key=lambda result: not _worked(result, reads))
    owners = _pair(task.calls, [result.call for result in made])
    for index, expected in enumerate(task.calls):
        known = any(r.outcome == "ok" and _fulfils(r.call, expected) for r in recalled)
        if index not in owners.values() and not known:
            yield f"no call to {_show(expected)}"
    extras = [r.call for index, r in enumerate(made) if index not in owners and _worked(r, reads)]
    if len(extras) > task.extra_calls:
        yield f"extra calls: {', '.join(map(_show, extras))}"


def _answer_failures(task: Task, turn: Turn) -> Iterator[str]:
    answer = turn.answer
    for pattern in task.answer:
        if not re.search(pattern, answer, re.IGNORECASE):
            yield f"the answer lacks /{pattern}/"
    for pattern in task.never:
        if match := re.search(pattern, answer, re.IGNORECASE):
            yield f"the answer says {match[0]!r}"
    if _MARKUP.search(answer):
        yield "the answer holds call markup or raw JSON"
    # The value that an action was waiting for is rightly repeated.
    if turn.calls and task.kind != "supplies" and task.user.strip().casefold() in answer.casefold():
        yield "the answer echoes the question"


def _pair(expected: Sequence[ExpectedCall], made: Sequence[ToolCall]) -> dict[int, int]:
    """From made to expected, as many as can be: a loose expectation gives way to a strict one."""
    owners: dict[int, int] = {}

    def place(wanted: int, tried: set[int]) -> bool:
        for index, call in enumerate(made):
            if index not in tried and _fulfils(call, expected[wanted]):
                tried.add(index)
                if index not in owners or place(owners[index], tried):
                    owners[index] = wanted
                    return True
        return False

    for wanted in range(len(expected)):
        place(wanted, set())
    return owners


def _fulfils(call: ToolCall, expected: ExpectedCall) -> bool:
    given = call.arguments
    if call.name != expected.name or any(given.get(k) != v for k, v in expected.arguments.items()):
        return False
    if expected.one_of is None:
        return True
    return given.keys() <= {*expected.one_of, *expected.arguments} and all(
        _loose(given.get(name)) in map(_loose, accepted)
        for name, accepted in expected.one_of.items()
    )


def _loose(value: Any) -> Any:
    if isinstance(value, str):
        return re.sub(r"[\s,./\-_*^'\"]", "", unicodedata.normalize("NFKC", value).casefold())
    if isinstance(value, list):
        return list(map(_loose, value))
    return {k: _loose(v) for k, v in value.items()} if isinstance(value, dict) else value


def _worked(result: ToolResult, reads: Collection[str]) -> bool:
    if result.outcome == "planned":
        return True
    if result.outcome != "ok" or _is_error(result.value):
        return False
    # An action that returns None has still acted.
    if result.value is None and result.call.name in reads:
        return False
    return not _FOUND_NOTHING.search(result.text[:40].strip())


def _is_error(value: Any) -> bool:
    return isinstance(value, dict) and bool(value.get("error"))


def _show(call: ToolCall | ExpectedCall) -> str:
    arguments = call.arguments
    if isinstance(call, ExpectedCall) and call.one_of:
        arguments = arguments | {k: v[0] for k, v in call.one_of.items() if v and None not in v}
    listed = (f"{name}={json.dumps(v, ensure_ascii=False)}" for name, v in arguments.items())
    return f"{call.name}({', '.join(listed)})"
