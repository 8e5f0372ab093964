"""A call with a missing or invalid argument is asked for again, under its tool's grammar."""

from dataclasses import replace

from agent_cli.core.messages import ToolCall
from agent_cli.model.client import Work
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
        # What was right stays, so that one of several calls does not turn into another.
        properties = dict(tool.spec.parameters.get("properties", {}))
        faults = "; ".join(tool.check(call.arguments)) or "its arguments could not be used"
        for name, value in call.arguments.items():
            if name in properties and f'"{name}"' not in faults:
                properties[name] = {"const": value} if isinstance(value, str) else properties[name]
        spec = replace(tool.spec, parameters=tool.spec.parameters | {"properties": properties})
        again = yield from turn.strategy.one_call([spec])
        if again is None or tool.fault_in(again.arguments):
            return None
        mended = replace(call, arguments=again.arguments, unparsed=None)
        return Mend(mended, f"Asked for {call.name} again: {faults[:120]}.")
