"""A call that was already made is sent back, unless something may have changed since."""

from contextlib import suppress

from agent_cli.core.errors import AgentError
from agent_cli.core.messages import ToolCall
from agent_cli.model import prompts
from agent_cli.turn.aid import Aid, SendBack


class Repeats(Aid):
    name = "repeats"
    summary = "Do not run a call again when nothing has changed."
    serves = "tool users"

    def check_call(self, call: ToolCall) -> SendBack | None:
        turn = self.turn
        tried = (r for r in turn.results if r.outcome not in ("rejected", "interrupted"))
        earlier = [(result.call, result.outcome == "ok") for result in tried]
        # A larger model that rolls a die twice in one reply means it.
        counted = len(earlier) + len(turn.accepted) * turn.small
        key, stale, seen = turn.key(call), False, set()
        for index, (other, ran) in enumerate([*earlier, *((c, True) for c in turn.accepted)]):
            other_key = turn.key(other)
            if other_key == key:
                stale = stale or index < counted
            # A to-and-fro changes nothing anew.
            elif ran and other_key not in seen and self._may_change(call, other):
                stale = False
            seen.add(other_key)
        if stale:
            turn.client.lessons.note_slip()
        return SendBack(prompts.REPEATED) if stale else None

    def _may_change(self, call: ToolCall, other: ToolCall) -> bool:
        tool = self.turn.tools.get(other.name)
        if tool is None or tool.read_only:
            return False
        # One tool that runs commands both edits and reads; one that sends mail does neither.
        with suppress(AgentError):
            return other.name != call.name or tool.review(other.arguments).preview_kind == "command"
        return False
