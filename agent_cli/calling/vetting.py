"""Checking a small model's calls against the chat, before they run."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from agent_cli.calling.grounding import (
    Evidence,
    is_about,
    is_asked_for,
    is_related,
    is_sum,
    made_up,
    may_be_knowledge,
    resembles,
)
from agent_cli.calling.options import made_up_numbers, without
from agent_cli.calling.screening import call_key, invented_identifiers, only_reads, validity_fault
from agent_cli.calling.stage import Stage
from agent_cli.calling.words import is_calculator
from agent_cli.core.events import Event, Notice
from agent_cli.core.messages import ToolCall
from agent_cli.model import prompts
from agent_cli.parsing.reading import Reading

Calls = Generator[Event, None, tuple[ToolCall, ...]]


class Vetter:
    """One for each turn."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._exchange = stage.exchange
        self.put_off: list[str] = []
        """Tools that the model wanted before it had values for them."""
        self.missing: list[str] = []
        """Parameters that only the user can supply."""

    def vet(self, reading: Reading) -> Calls:
        """The calls of a first reply that are valid, and that the chat supports."""
        calls = reading.message.tool_calls
        if reading.fault in ("cut_off", "unreadable") or self._faults(calls):
            calls = yield from self._mend(reading)
        if any(map(self._objection, calls)):
            yield from self._stage.translate()
        kept = []
        for call in calls:
            if objection := self._objection(call):
                yield Notice(f"Left out a call to {call.name}: {objection}.")
                self._put_aside(call, in_company=len(calls) > 1)
            else:
                kept.append(self._without_made_up_numbers(call))
        return tuple(kept)

    def supported(self, calls: Sequence[ToolCall]) -> tuple[ToolCall, ...]:
        """For calls that we asked for, which need no word of the question to justify them."""
        valid = (call for call in calls if not validity_fault(call, self._exchange.tools))
        return tuple(self._without_made_up_numbers(c) for c in valid if not self._unsupported(c))

    def _without_made_up_numbers(self, call: ToolCall) -> ToolCall:
        exchange, question = self._exchange, self._stage.question
        if "relevance" not in exchange.aids:
            return call
        evidence = Evidence(question, [*exchange.sources(), question])
        return without(call, made_up_numbers(call, exchange.specs[call.name], evidence))

    def _mend(self, reading: Reading) -> Calls:
        """Ask again under a grammar, so that the calls are valid."""
        calls, offered = reading.message.tool_calls, self._stage.offered
        faults = self._faults(calls) or [prompts.FAULTS[reading.fault or "unreadable"]]
        yield Notice(f"The model's call is not valid: {faults[0]}", "warning")
        tools = [tool for tool in offered if tool.name in {call.name for call in calls}]
        if not calls:
            tools = [tool for tool in offered if is_related(tool, self._stage.question)]
        # A name that resembles no tool's shows that the model wants one that it does not have.
        tools = tools or [tool for tool in offered if any(resembles(tool, c.name) for c in calls)]
        again = (yield from self._stage.constrained_calls(tools)) if tools else ()
        # Under a grammar it tends to go on with the list by saying the same call again.
        distinct = {call_key(call, self._exchange.specs[call.name]): call for call in again}
        repairs = (f"asked again: {faults[0]}",)
        return tuple(replace(call, repairs=repairs) for call in distinct.values())

    def _faults(self, calls: tuple[ToolCall, ...]) -> list[str]:
        return [fault for call in calls if (fault := validity_fault(call, self._exchange.tools))]

    def _unsupported(self, call: ToolCall) -> list[str]:
        """The parameters whose values nobody gave."""
        exchange, question = self._exchange, self._stage.question
        tool, sources = exchange.tools[call.name], [*exchange.sources(), question]
        if "identifiers" in exchange.aids and (
            invented := invented_identifiers(call, tool.spec, sources)
        ):
            return [name for name, value in call.arguments.items() if invented[0] in str(value)]
        if "relevance" not in exchange.aids:
            return []
        if is_calculator(tool.spec) and not any(is_sum(str(v)) for v in call.arguments.values()):
            return list(call.arguments)
        if only_reads(tool) and may_be_knowledge(call, tool.spec, question):
            return []
        return made_up(call, tool.spec, Evidence(question, sources))

    def _objection(self, call: ToolCall) -> str | None:
        if names := self._unsupported(call):
            return "nobody gave " + ", ".join(f"{n}={call.arguments[n]!r:.60}" for n in names)
        tool = self._exchange.tools[call.name]
        bare = only_reads(tool) and not any(call.arguments.values())
        if bare or "relevance" not in self._exchange.aids:
            return None
        asked = is_asked_for(call, tool.spec, self._stage.question)
        return None if asked else "the question does not ask for it"

    def _put_aside(self, call: ToolCall, *, in_company: bool) -> None:
        """Another call may yet supply its values."""
        tool, question = self._exchange.specs[call.name], self._stage.question
        if is_related(tool, question) or (in_company and is_calculator(tool)):
            self.put_off.append(call.name)
        if is_about(tool, question):
            self.missing += [name for name in self._unsupported(call) if name not in self.missing]
