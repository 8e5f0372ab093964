"""A call with a missing or invalid argument is asked for again, under its tool's grammar."""

from dataclasses import replace

from agent_cli.aids.hooks import Aid, Mend
from agent_cli.core.messages import ToolCall
from agent_cli.model.client import Work


class Arguments(Aid):
    name = "arguments"

    def check_call(self, call: ToolCall) -> Work[Mend | None]:
        turn = self.turn
        tool = turn.tools.get(call.name)
        if tool is None or not (fault := call.unparsed or tool.fault_in(call.arguments)):
            return None
        # A larger model mends a call from feedback, and may rather ask the user.
        if not turn.small and not any(r.outcome == "rejected" for r in turn.results):
            return None
        # What was right stays, so that one of several calls does not turn into another.
        properties = dict(tool.spec.parameters.get("properties", {}))
        for name, value in call.arguments.items():
            if name in properties and f'"{name}"' not in fault.partition(". Call ")[0]:
                properties[name] = {"const": value} if isinstance(value, str) else properties[name]
        spec = replace(tool.spec, parameters=tool.spec.parameters | {"properties": properties})
        again = yield from turn.strategy.one_call([spec])
        if again is None or tool.fault_in(again.arguments):
            return None
        mended = replace(call, arguments=again.arguments, unparsed=None)
        return Mend(mended, f"Asked for {call.name} again: {fault.partition('. Call ')[0][:120]}.")
