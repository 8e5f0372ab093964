"""A small model jumps to the end of a chain, with a name or a guess where an id belongs.

This finds the read that supplies the id, and carries it across.
"""

from collections.abc import Iterator
from itertools import product

from agent_cli.aids.links import (
    LIKELY,
    links_into,
    next_link,
    open_parameters,
    suits,
    unused_codes,
    wants_a_code,
    with_value,
)
from agent_cli.backends.base import ToolSpec
from agent_cli.core.messages import Message, ToolCall, ToolResult
from agent_cli.core.values import as_written, is_code, is_mentioned, names_in, plain, stems
from agent_cli.model import grammars
from agent_cli.model.client import Work
from agent_cli.tools.tool import Tool
from agent_cli.tools.tracing import is_composed
from agent_cli.turn.aid import Aid, Propose
from agent_cli.turn.view import TurnView

_MAX_PROBES = 10
# Each costs a client one of the few rounds that its loop allows.
_MAX_CLIENT_MISSES = 3
_SEARCH = ToolSpec(
    "search",
    "Search for a person, a company or a thing by name.",
    grammars.record(name={"type": "string"}),
)


class Binding(Aid):
    name = "binding"
    summary = "Find the identifier that a call lacks, with the read that supplies it."

    def __init__(self, turn: TurnView) -> None:
        super().__init__(turn)
        self._probes = 0
        self._name: str | None = None

    def holds_answer(self) -> bool:
        return len(self.turn.reads) > 1 and bool(self._wanted())

    def propose(self, draft: Message | None) -> Work[Propose | None]:
        turn = self.turn
        if turn.results or turn.guessed or turn.earlier_results:
            yield from turn.opinions.sort_tools(
                turn.tools[spec.name] for spec in turn.strategy.brief.offered
            )
        if all(tool.is_builtin for tool in turn.reads):
            return None
        yield from turn.opinions.read_results()
        for call in self._wanted():
            if proposal := (yield from self._step_towards(call)):
                return proposal
        return None

    def _wanted(self) -> list[ToolCall]:
        failed = [r.call for r in self.turn.stuck if r.outcome in ("ok", "failed")]
        return [*failed, *self.turn.sought]

    def _step_towards(self, call: ToolCall) -> Work[Propose | None]:
        turn, tool = self.turn, self.turn.tools[call.name]
        # Where one value is known to be lacking, the others are in their right places.
        lacking = [guess.parameter for guess in turn.guessed if guess.call is call]
        opened = open_parameters(tool)
        # Beside a number or a code, a word is the likelier to be a name in an id's place.
        worded = [n for n in opened if not any(map(str.isdigit, str(call.arguments.get(n))))]
        values = {name: call.arguments.get(name, "") for name in lacking or worded or opened}
        placed = [
            str(value)
            for name, value in call.arguments.items()
            if name not in values and not is_composed(str(value))
        ]
        # "No such X" is no source for X.
        echoes = {result.text for result in turn.stuck}
        said = [text for text in turn.client.sources() if text not in echoes]
        seeds = [seed for value in values.values() if (seed := as_written(value, said))]
        guessed = len(seeds) < len(values)
        # What the user named must not be swapped for something that was found another way.
        pool = [r for r in turn.found if guessed or r.call.added_by or _was_given(r, seeds)]
        # Each try of an unmarked tool costs an approval, which only an id is worth.
        is_unmarked = not any(read.read_only and not read.is_builtin for read in turn.reads)
        if is_unmarked and lacking and not _stands_for_an_id(tool, lacking[0], values[lacking[0]]):
            return None
        if pool:
            # Of several calls in one reply, this one was only given to the wrong tool.
            has_served = tool in turn.reads and any(r.call.name == tool.name for r in turn.found)
            return None if has_served and not guessed else self._carry(call, pool)
        # The value may be a part of a name, or have been taken with the words around one.
        wider = [
            n for n in names_in(turn.question.typed) if any(is_mentioned(s, [n]) for s in seeds)
        ]
        if proposal := self._probe(call, [n for n in wider if n not in seeds], itself=True):
            return proposal
        names = [n for n in names_in(turn.question.typed) if guessed or is_mentioned(n, seeds)]
        names = [name for name in names if not is_mentioned(name, placed)]
        if any(map(is_code, seeds)):
            return (guessed and self._probe(call, names)) or self._probe(call, seeds)
        spare = [code for code in unused_codes(turn) if not is_mentioned(code, placed)]
        if proposal := self._probe(call, spare, itself=True):
            return proposal
        if guessed and (proposal := self._carry(call, turn.earlier_results)):
            return proposal
        lacks_code = any(wants_a_code(tool, name) for name in values)
        itself = not lacks_code and not guessed
        proposal = self._probe(call, seeds, itself=itself)
        if proposal := proposal or self._probe(call, names, itself=itself):
            return proposal
        if guessed or lacks_code:
            named = yield from self._name_in_question()
            seeds = [name for name in named if not is_mentioned(name, placed)]
        return self._probe(call, seeds or names, listings=lacks_code)

    def _carry(self, call: ToolCall, results: list[ToolResult]) -> Propose | None:
        turn, tool = self.turn, self.turn.tools[call.name]
        links = links_into(turn, tool, results, call)
        takes_code = any(wants_a_code(tool, name) for name in open_parameters(tool))
        step = next_link(turn, results) if turn.found else None
        if step and step.call.arguments.keys() & open_parameters(tool):
            step = None
        if links and (links[0].strength >= LIKELY or (takes_code and not step)):
            link = links[0] if len(links) == 1 and tool in turn.reads else None
        else:
            # A read that failed may just have been the wrong one. `onward` asks which is right.
            link = step if takes_code else None
        return Propose(link.call, link.reason) if link else None

    def _probe(
        self, call: ToolCall, seeds: list[str], *, itself: bool = False, listings: bool = False
    ) -> Propose | None:
        turn = self.turn
        misses = [r for r in turn.results if r.call.added_by and turn.found_nothing(r)]
        if sum(result.call.name in turn.hand_back for result in misses) >= _MAX_CLIENT_MISSES:
            return None
        for probe in self._probes_for(call, seeds, itself, listings):
            # Listings are few, and come last.
            if (self._probes < _MAX_PROBES or not probe.arguments) and turn.is_new(probe):
                self._probes += 1
                return Propose(probe, f"{call.name} lacks a value, so {probe.name} is tried.")
        return None

    def _probes_for(
        self, call: ToolCall, seeds: list[str], itself: bool, listings: bool
    ) -> Iterator[ToolCall]:
        """The user's value in each read that takes one of its kind, then reads that take none."""
        # The built-in tools supply no ids, and some would send the value to another machine.
        own = [tool for tool in self.turn.reads if not tool.is_builtin]
        asked = stems(f"{self.turn.question.typed} {call.name} {' '.join(call.arguments)}")

        def distance(tool: Tool) -> tuple[bool, bool, int]:
            # One that takes what the call lacks is no nearer to supplying it.
            is_alike = bool(call.arguments.keys() & open_parameters(tool))
            return tool.name != call.name, is_alike, -len(stems(str(tool.spec)) & asked)

        tools = sorted((t for t in own if itself or t.name != call.name), key=distance)
        for seed, tool in product(seeds, tools):
            others = call.arguments if tool.name == call.name else {}
            names = (name for name in open_parameters(tool) if suits(tool, name, seed))
            yield from filter(None, (with_value(tool, others, name, seed) for name in names))
        for tool in tools if listings else ():
            is_kin = stems(tool.spec.description) & stems(f"{call.name} {' '.join(call.arguments)}")
            if (is_kin or not seeds) and not tool.spec.parameters.get("required"):
                yield ToolCall(tool.name)

    def _name_in_question(self) -> Work[list[str]]:
        if self._name is None:
            # It would copy the value of its own call.
            hidden = {result.call.id for result in self.turn.results}
            call = yield from self.turn.strategy.apart([_SEARCH], hidden).one_call([_SEARCH])
            self._name = str(call.arguments.get("name", "")) if call else ""
        # It copies the words around the name too. Those that the tools use are no part of one.
        known = stems(str(self.turn.strategy.brief.offered))
        bare = (plain(word).replace("’", "'").removesuffix("'s") for word in self._name.split())
        words = [word for word in bare if word.isalpha() and not stems(word) <= known]
        names = dict.fromkeys([self._name, " ".join(words[:2]), *words[:1]])
        return list(filter(None, (as_written(n, self.turn.client.sources()) for n in names if n)))


def _stands_for_an_id(tool: Tool, name: str, guess: object) -> bool:
    """The model's guess shows the kind of value: a code or an address, and not a word."""
    return wants_a_code(tool, name) or is_code(guess) or "@" in str(guess)


def _was_given(result: ToolResult, seeds: list[str]) -> bool:
    return any(is_mentioned(seed, map(str, result.call.arguments.values())) for seed in seeds)
