"""A call with a missing or invalid argument is asked for again, under its tool's grammar."""

from dataclasses import replace

from agent_cli.core.messages import ToolCall
from agent_cli.model import grammars
from agent_cli.model.client import Work
from agent_cli.tools.tool import Tool
from agent_cli.turn.aid import Aid, Mend


class Arguments(Aid):
    name = "arguments"
    summary = "Ask for an invalid call again, under its schema."
    serves = "tool users"
    sees_invalid_calls = True

    def check_call(self, call: ToolCall) -> Work[Mend | None]:
        turn = self.turn
        tool = turn.tools.get(call.name)
        if tool is None or not (call.unparsed or tool.fault_in(call.arguments)):
            return None
        # A larger model mends a call from feedback, and may rather ask the user.
        if not turn.small and not any(r.outcome == "rejected" for r in turn.results):
            return None
        if turn.small and (renamed := self._renamed(tool, call)):
            return renamed
        # What was right stays, so that one of several calls does not turn into another.
        fields = tool.spec.parameters.get("properties", {})
        faults = "; ".join(tool.check(call.arguments)) or "its arguments could not be used"
        kept = {k: v for k, v in call.arguments.items() if k in fields and f'"{k}"' not in faults}
        again = yield from turn.strategy.one_call([grammars.holding(tool.spec, kept)])
        if again is None or tool.fault_in(again.arguments | kept):
            return None
        mended = replace(call, arguments=again.arguments | kept, unparsed=None)
        return Mend(mended, f"Asked for {call.name} again: {faults[:120]}.")

    def _renamed(self, tool: Tool, call: ToolCall) -> Mend | None:
        """A read lacks one argument, and has one of the person's values under an unknown name."""
        schema = tool.spec.parameters
        strays = [name for name in call.arguments if name not in schema.get("properties", {})]
        missing = [name for name in schema.get("required", ()) if name not in call.arguments]
        if not (len(strays) == len(missing) == 1 and self.turn.opinions.reads(tool)):
            return None
        arguments = {missing[0] if k in strays else k: v for k, v in call.arguments.items()}
        if tool.fault_in(arguments) or not self.turn.was_given(call.arguments[strays[0]]):
            return None
        return Mend(replace(call, arguments=arguments), f"Took {strays[0][:40]} for {missing[0]}.")
