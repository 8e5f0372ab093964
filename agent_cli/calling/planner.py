"""Steering a model that makes single calls well, but cannot plan."""

from collections.abc import Generator, Iterator
from dataclasses import replace

from agent_cli.calling import prompts
from agent_cli.calling.chaining import found_numbers, narrowed
from agent_cli.calling.figures import numbers_in, unsourced_figures
from agent_cli.calling.grounding import (
    Evidence,
    is_about,
    is_asked_for,
    is_related,
    made_up,
    may_be_knowledge,
)
from agent_cli.calling.leads import Lead, find_leads, uses
from agent_cli.calling.outcomes import is_fruitless
from agent_cli.calling.reading import Reading
from agent_cli.calling.screening import call_key, invented_identifiers, only_reads, validity_fault
from agent_cli.calling.stage import Stage
from agent_cli.calling.words import is_calculator
from agent_cli.events import Event, Notice
from agent_cli.messages import ToolCall

Calls = Generator[Event, None, tuple[ToolCall, ...]]

_MAX_LEADS = 6


class Planner:
    """One for each turn."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._exchange = stage.exchange
        self._put_off: list[str] = []
        self._followed: set[tuple[object, ...]] = set()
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
                kept.append(call)
        return tuple(kept)

    def has_lead(self) -> bool:
        return any(self._leads())

    def follow_leads(self) -> Calls:
        while len(self._followed) < _MAX_LEADS and (lead := next(self._leads(), None)):
            if calls := (yield from self._follow(lead)):
                return calls
        return ()

    def calculation_for(self, answer: str) -> Calls:
        """A figure with no source was worked out in the model's head, so probably wrongly."""
        exchange = self._exchange
        calculators = tuple(tool for tool in self._stage.offered if is_calculator(tool))[:1]
        if not (calculators and "figures" in exchange.aids and self._has_numbers()):
            return ()
        figures = unsourced_figures(answer, exchange.sources())
        lead = Lead(calculators, f"The draft answer has {', '.join(figures[:3])} from nowhere.")
        if not figures or self._key(lead) in self._followed:
            return ()
        return (yield from self._follow(lead))

    def _mend(self, reading: Reading) -> Calls:
        """Ask again under a grammar, so that the calls are valid."""
        calls, offered = reading.message.tool_calls, self._stage.offered
        faults = self._faults(calls) or [prompts.FAULTS[reading.fault or "unreadable"]]
        yield Notice(f"The model's call is not valid: {faults[0]}", "warning")
        tools = [tool for tool in offered if tool.name in {call.name for call in calls}]
        tools = tools or [tool for tool in offered if is_related(tool, self._stage.question)]
        again = (yield from self._stage.constrained_calls(tools)) if tools else ()
        return tuple(replace(call, repairs=(f"asked again: {faults[0]}",)) for call in again)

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
        if only_reads(tool) and may_be_knowledge(call, tool.spec, question):
            return []
        return made_up(call, tool.spec, Evidence(question, sources))

    def _objection(self, call: ToolCall) -> str | None:
        if names := self._unsupported(call):
            return "nobody gave " + ", ".join(f"{n}={call.arguments[n]!r:.60}" for n in names)
        tool = self._exchange.tools[call.name]
        if "relevance" not in self._exchange.aids or (only_reads(tool) and not call.arguments):
            return None
        asked = is_asked_for(call, tool.spec, self._stage.question)
        return None if asked else "the question does not ask for it"

    def _put_aside(self, call: ToolCall, *, in_company: bool) -> None:
        """Another call may yet supply its values."""
        tool, question = self._exchange.specs[call.name], self._stage.question
        if is_related(tool, question) or (in_company and is_calculator(tool)):
            self._put_off.append(call.name)
        if is_about(tool, question):
            self.missing += [name for name in self._unsupported(call) if name not in self.missing]

    def _leads(self) -> Iterator[Lead]:
        exchange = self._exchange
        if "follow-through" not in exchange.aids:
            return
        readers = [tool for tool in self._stage.offered if only_reads(exchange.tools[tool.name])]
        found = find_leads(self._stage.question, readers, exchange.turn.calls, self._put_off)
        for lead in (*self._now_possible(), *found):
            if self._key(lead) not in self._followed:
                yield lead

    def _now_possible(self) -> Iterator[Lead]:
        """The tools that the model wanted too early, once another has brought something."""
        exchange = self._exchange
        results = exchange.turn.calls
        failed = [r.call.name for r in results if is_fruitless(r) and r.outcome != "refused"]
        retried = [
            name for name in failed if name in exchange.tools and only_reads(exchange.tools[name])
        ]
        for name in dict.fromkeys([*self._put_off, *retried]):
            own = [index for index, result in enumerate(results) if result.call.name == name]
            since = results[own[-1] :] if own else results
            if is_calculator(exchange.specs[name]):
                since = [r for r in results if r.call.name != name] + since[:1]
            fruitful = {result.call.name for result in since if not is_fruitless(result)}
            if fruitful and name not in fruitful:
                yield Lead((exchange.specs[name],), f"A result may hold what {name} needs.")

    def _follow(self, lead: Lead) -> Calls:
        exchange, stage = self._exchange, self._stage
        self._followed.add(self._key(lead))
        yield Notice(f"{lead.reason} Asking for a call.")
        results = exchange.turn.calls
        question, numbers = (
            stage.question.rpartition("\n")[2],
            found_numbers(lead.tools[0], results),
        )
        hint = prompts.call_for(question, lead.tools, numbers) if results else ""
        tools = lead.tools if lead.value else [narrowed(tool, results) for tool in lead.tools]
        calls = yield from stage.constrained_calls(tools, hint, single=True)
        made = {
            call_key(r.call, exchange.specs[r.call.name])
            for r in results
            if r.call.name in exchange.specs
        }
        return tuple(
            call
            for call in calls
            if not validity_fault(call, exchange.tools)
            and call_key(call, exchange.specs[call.name]) not in made
            and (lead.value is None or uses(call, lead.value))
            and not self._unsupported(call)
        )

    def _key(self, lead: Lead) -> tuple[object, ...]:
        return (*(tool.name for tool in lead.tools), lead.value)

    def _has_numbers(self) -> bool:
        return bool(numbers_in(r.text for r in self._exchange.turn.calls if not is_fruitless(r)))
