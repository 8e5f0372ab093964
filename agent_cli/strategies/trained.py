"""Calling in the format that a family was trained on. Such a model decides best with no grammar."""

from agent_cli.core.messages import ToolCall
from agent_cli.model import grammars
from agent_cli.model.client import Work
from agent_cli.strategies.guided import Guided


class Trained(Guided):
    def _decide(self) -> Work[tuple[ToolCall, ...]]:
        # Prose here is as likely a refusal as an answer, so it is not waited for.
        reading = yield from self.client.ask(
            self.request,
            show=False,
            expected=self.brief.offered,
            prose_limit=1,
            purpose="calls",
        )
        if reading.fault in ("cut_off", "unreadable"):
            tools = self.brief.offered
            schema = grammars.calls_to(tools, required=True)
            return (yield from self._calls_under(schema, tools, "", "calls"))
        return reading.message.tool_calls
