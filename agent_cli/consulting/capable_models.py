"""A capable model's turn with the files: the best passages, and tools to search and query.

The user's tools are on offer too, but once the model has seen any of the files only plain reads
run here. A call to another tool is dropped, and the turn starts again without the files' text.
"""

from collections.abc import Callable, Sequence

from agent_cli.consulting import wording
from agent_cli.consulting.evidence import Evidence
from agent_cli.consulting.file_tools import FileTools
from agent_cli.consulting.rounds import plan_round, run_round
from agent_cli.consulting.side_chat import SideChat
from agent_cli.core.events import Notice
from agent_cli.core.messages import Message, ToolCall
from agent_cli.model.client import Client, Work
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool

_WORTH_SHOWING = 0.2
_MAX_BYTES, _ASSUMED_WINDOW = 8000, 8192


def research(
    side: SideChat,
    files: FileTools,
    evidence: Evidence,
    runner: Runner,
    record: Callable[[Message], None],
    *,
    dry_run: bool,
    hand_back: frozenset[str],
) -> Work[bool]:
    """Returns whether the turn is over."""
    client, question = side.client, evidence.question
    findings = []
    if question.follows or (evidence.match.words and evidence.match.share >= _WORTH_SHOWING):
        # A byte for each token of the window takes about a quarter of it.
        room = min(client.window() or _ASSUMED_WINDOW, _MAX_BYTES)
        findings = files.findings(f"{question.text} {question.earlier}", room)
    tools = {tool.name: tool for tool in files.tools()} | client.tools
    guarded = {name for name, tool in client.tools.items() if not _is_plain_read(tool)} | hand_back
    inner, messages = yield from side.run(
        wording.with_findings(client.history[-1].content, findings),
        tools.values(),
        hand_back=guarded,
        dry_run=dry_run,
        system="\n\n".join(filter(None, [client.settings.system, wording.RESEARCH])),
    )
    wanted = [result.call for result in inner.calls if result.outcome == "planned"]
    if any(call.name in guarded for call in wanted):
        if files.was_used or any(message.sources for message in side.before):
            yield Notice("A tool was called for, so the model is asked again without the files.")
            return False
        return (
            yield from _carry_out(
                client, runner, messages, wanted, record, hand_back, dry_run=dry_run
            )
        )
    client.turn.answer, client.turn.status = inner.answer, inner.status
    if files.was_used and not wanted:
        client.turn.sources = list(files.sources(client.history[-1].content, inner.answer))
        messages = [Message("assistant", inner.answer, sources=tuple(client.turn.sources))]
    for message in messages:
        record(message)
    return True


def is_remote(client: Client) -> bool:
    return not client.backend.is_local or client.model.remote


def _is_plain_read(tool: Tool) -> bool:
    return tool.read_only and tool.approval == "auto" and not tool.reads_local_data


def _carry_out(
    client: Client,
    runner: Runner,
    messages: Sequence[Message],
    calls: list[ToolCall],
    record: Callable[[Message], None],
    hand_back: frozenset[str],
    *,
    dry_run: bool,
) -> Work[bool]:
    """Calls that no file can have prompted stand, and the ordinary turn goes on from them."""
    calls = [call for call in calls if call.name in client.tools]
    if planned := [call for call in calls if dry_run or call.name in hand_back]:
        yield from plan_round(client, planned)
        return True
    for message in [*messages, Message("assistant", tool_calls=tuple(calls))]:
        record(message)
    yield from run_round(client, runner, [(call, None) for call in calls], record)
    return False
