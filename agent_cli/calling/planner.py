"""Steering a model that makes single calls well, but cannot plan."""

from collections.abc import Iterator
from dataclasses import replace

from agent_cli.calling.chaining import found_numbers, narrowed
from agent_cli.calling.figures import numbers_in, unsourced_figures
from agent_cli.calling.leads import CONVERSION, Lead, asks_only_for_a_choice, find_leads, uses
from agent_cli.calling.options import made_up_paths, without
from agent_cli.calling.outcomes import is_fruitless
from agent_cli.calling.screening import call_key, only_reads
from agent_cli.calling.stage import Stage
from agent_cli.calling.vetting import Calls, Vetter
from agent_cli.calling.words import is_calculator, request_in
from agent_cli.core.events import Notice
from agent_cli.core.messages import ToolCall, new_call_id
from agent_cli.model import prompts

_MAX_LEADS = 6


class Planner:
    """One for each turn."""

    def __init__(self, stage: Stage, vetter: Vetter) -> None:
        self._stage = stage
        self._exchange = stage.exchange
        self._vetter = vetter
        self._followed: set[tuple[object, ...]] = set()

    def has_lead(self) -> bool:
        return any(self._leads())

    def follow_leads(self) -> Calls:
        if "follow-through" in self._exchange.aids and CONVERSION.search(self._stage.question):
            # Results name their units in English.
            yield from self._stage.translate()
        if calls := self._plainer_retries():
            return calls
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
        if asks_only_for_a_choice(self._stage.question):
            return ()
        arguments = [str(result.call.arguments) for result in exchange.turn.calls]
        figures = unsourced_figures(answer, [*exchange.sources(), *arguments])
        lead = Lead(calculators, f"The draft answer has {', '.join(figures[:3])} from nowhere.")
        if not figures or self._key(lead) in self._followed:
            return ()
        return (yield from self._follow(lead))

    def _plainer_retries(self) -> tuple[ToolCall, ...]:
        """Reads that failed, without the options that nobody gave. It costs no request."""
        exchange, retries = self._exchange, []
        for result in exchange.turn.calls if "follow-through" in exchange.aids else ():
            tool = exchange.tools.get(result.call.name)
            if tool and only_reads(tool) and result.outcome == "failed":
                # The error quotes the path.
                sources = [text for text in exchange.sources() if result.text not in text]
                names = made_up_paths(result.call, tool.spec, sources)
                retries.append(replace(without(result.call, names), id=new_call_id()))
        return tuple(filter(self._is_new, retries))

    def _is_new(self, call: ToolCall) -> bool:
        spec = self._exchange.specs[call.name]
        made = (result.call for result in self._exchange.turn.calls)
        return all(call_key(call, spec) != call_key(other, spec) for other in made)

    def _leads(self) -> Iterator[Lead]:
        exchange = self._exchange
        if "follow-through" not in exchange.aids:
            return
        question, offered = request_in(self._stage.question), self._stage.offered
        readers = [tool for tool in offered if only_reads(exchange.tools[tool.name])]
        found = find_leads(question, offered, readers, exchange.turn.calls, self._vetter.put_off)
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
        for name in dict.fromkeys([*self._vetter.put_off, *retried]):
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
        if lead.stands_in:
            self._vetter.put_off.clear()
        yield Notice(f"{lead.reason} Asking for a call.")
        results = exchange.turn.calls
        question, numbers = (
            stage.question.rpartition("\n")[2],
            found_numbers(lead.tools[0], results),
        )
        hint = prompts.call_for(question, lead.tools, numbers) if results else ""
        tools = [narrowed(t, results) if results and not lead.value else t for t in lead.tools]
        calls = yield from stage.constrained_calls(tools, hint, single=True)
        fitting = [call for call in calls if lead.value is None or uses(call, lead.value)]
        return tuple(filter(self._is_new, self._vetter.supported(fitting)))

    def _key(self, lead: Lead) -> tuple[object, ...]:
        return (*(tool.name for tool in lead.tools), lead.value)

    def _has_numbers(self) -> bool:
        return bool(numbers_in(r.text for r in self._exchange.turn.calls if not is_fruitless(r)))
