"""A small model stops after the first link of a chain, and invents the rest.

It can still name the tool that has the answer, once the question no longer shows the value that
drew it to the first one. This asks it so, and follows the links from the results to that tool.
"""

from agent_cli.aids.figures import invented_figures
from agent_cli.aids.links import (
    LIKELY,
    has_short_results,
    links_into,
    next_link,
    open_parameters,
    sibling_of,
    unused_codes,
    wants_a_code,
)
from agent_cli.aids.wording import masked_question, pointed_to
from agent_cli.core.messages import Message, ToolCall, ToolResult
from agent_cli.core.values import asked_fields, is_code, is_mentioned, scalars, stems
from agent_cli.model.client import Work
from agent_cli.tools.tool import Tool
from agent_cli.turn.aid import Aid, Propose
from agent_cli.turn.view import TurnView

_SHORT_FOLLOW_UP, _FEW_OPTIONS = 4, 5


class Onward(Aid):
    name = "onward"
    summary = "Follow a chain of reads to the one that has the answer."

    def __init__(self, turn: TurnView) -> None:
        super().__init__(turn)
        self._goal: str | None = None
        self._given_up: set[str] = set()

    def holds_answer(self) -> bool:
        return has_short_results(self.turn) and bool(self._unused() or self._next_option())

    def doubts(self, start: Message) -> bool:
        turn = self.turn
        is_going = any(tool.name == self._goal for tool in self._unused())
        has_more = (
            is_going or self._pointed_to() or sibling_of(turn, turn.found) or self._next_option()
        )
        return bool(has_more) or (self._goal is None and self._may_go_on(start))

    def propose(self, draft: Message | None) -> Work[Propose | None]:
        turn = self.turn
        if not (turn.found and (draft or not turn.model_plans)):
            return None
        if sibling := sibling_of(turn, turn.found):
            return Propose(sibling, "The message names more than the call covered.")
        if option := self._next_option():
            return Propose(option, "The message names none of the choices, so each is read.")
        if self._goal is None and self._may_go_on(draft):
            self._goal = self._earlier_goal() or (yield from self._named_goal())
        goal = next((tool for tool in self._unused() if tool.name == self._goal), None)
        if goal and (step := (yield from self._step_towards(goal))):
            return step
        goal = self._pointed_to()
        return (yield from self._step_towards(goal)) if goal else None

    def _pointed_to(self) -> Tool | None:
        """The model often names the tool that it has just called, whatever the message lacks."""
        turn = self.turn
        tool = pointed_to(turn) if turn.found and self._unused() else None
        if tool is None or tool.name in self._given_up:
            return None
        links = links_into(turn, tool, self._latest())
        has_way = next_link(turn, self._latest()) or unused_codes(turn)
        return tool if has_way or any(link.strength >= LIKELY for link in links) else None

    def _next_option(self) -> ToolCall | None:
        """Asked about any or all of a few things, a small model reads the first."""
        turn = self.turn
        for result in turn.found:
            tool = turn.tools.get(result.call.name)
            if tool not in turn.reads or tool is None or len(result.call.arguments) != 1:
                continue
            ((name, _),) = result.call.arguments.items()
            options = tool.spec.parameters["properties"].get(name, {}).get("enum", [])
            said = [turn.question.typed, *(r.text for r in turn.found if r.call.name != tool.name)]
            is_required = name in tool.spec.parameters.get("required", ())
            if (
                is_required
                and len(options) <= _FEW_OPTIONS
                and not any(is_mentioned(o, said) for o in options)
            ):
                calls = (ToolCall(tool.name, {name: option}) for option in options)
                return next(filter(turn.is_new, calls), None)
        return None

    def _unused(self) -> list[Tool]:
        used = {result.call.name for result in self.turn.found}
        has_acted = self.turn.was_refused or not used <= {tool.name for tool in self.turn.reads}
        return [] if has_acted else [tool for tool in self.turn.reads if tool.name not in used]

    def _latest(self) -> list[ToolResult]:
        """Each tool's last record. Its chain is followed, and `subjects` sees to the others."""
        return list({result.call.name: result for result in self.turn.found}.values())

    def _may_go_on(self, draft: Message | None) -> bool:
        turn = self.turn
        if draft and self._unused() and invented_figures(turn, draft):
            return True
        given = [value for _, value in scalars(turn.found[-1].call.arguments)]
        if len(self._latest()) < len(turn.found) and not any(map(_is_a_name, given)):
            # Records that were each fetched by their id are what was wanted.
            return False
        has_links = any(
            link.strength >= LIKELY or not tool.is_builtin
            for tool in self._unused()
            for link in links_into(turn, tool, turn.found)
        )
        fields = asked_fields(turn.found[-1].value, turn.question.typed)
        return has_links and all(map(is_code, fields))

    def _named_goal(self) -> Work[str]:
        goal = yield from self._ask([tool.name for tool in self.turn.reads])
        takers = [tool.name for tool in self._unused() if self._has_only_a_key_for(tool)]
        if not takers or any(tool.name == goal for tool in self._unused()):
            return goal
        return (yield from self._ask(takers)) if takers[1:] else takers[0]

    def _has_only_a_key_for(self, tool: Tool) -> bool:
        """A result that is just this tool's argument, which nobody asked for, is no answer."""
        turn, last = self.turn, self.turn.found[-1]
        links = links_into(turn, tool, [last])
        if (
            len(links) != 1
            or links[0].strength < LIKELY
            or asked_fields(last.value, turn.question.typed)
        ):
            return False
        arguments = links[0].call.arguments
        known = [turn.question.typed, str(last.call.arguments), str(arguments)]
        is_named = any(stems(name) <= stems(turn.question.typed) for name in arguments)
        return not is_named and all(is_mentioned(v, known) for _, v in scalars(last.value))

    def _earlier_goal(self) -> str | None:
        """A few words that start the last turn's chain again ask the last question again."""
        turn, earlier = self.turn, self.turn.earlier_results
        repeats = earlier and earlier[0].call.name == turn.found[0].call.name
        is_short = len(stems(masked_question(self.turn)) - {"x"}) < _SHORT_FOLLOW_UP
        return earlier[-1].call.name if repeats and is_short else None

    def _ask(self, names: list[str]) -> Work[str]:
        return (yield from self.turn.strategy.tool_for(masked_question(self.turn), names)) or ""

    def _step_towards(self, goal: Tool) -> Work[Propose | None]:
        turn = self.turn
        links, step = links_into(turn, goal, self._latest()), next_link(turn, self._latest())
        takes_code = any(wants_a_code(goal, name) for name in open_parameters(goal))
        # Trying a code in a read does no harm, and finds a link that no name shows.
        is_worth_a_try = goal.read_only and any(link.carries_a_code for link in links)
        if len(links) == 1 and (
            links[0].strength >= LIKELY or (takes_code and not step) or is_worth_a_try
        ):
            return Propose(links[0].call, links[0].reason)
        if step and step.call.name != goal.name:
            # Nothing shows that this leads to the goal, so a tiny model has to prefer it.
            names = [turn.found[-1].call.name, step.call.name]
            if (
                takes_code
                or not turn.opinions.is_tiny
                or (yield from self._ask(names)) == step.call.name
            ):
                return Propose(step.call, step.reason)
        others = (tool for tool in self._unused() if tool.read_only and tool is not goal)
        tries = (link for tool in others for link in links_into(turn, tool, turn.found[-1:]))
        has_failed = any(result.call.name == goal.name for result in turn.results)
        if has_failed and (link := next((each for each in tries if each.carries_a_code), None)):
            return Propose(link.call, link.reason)
        self._goal = ""
        self._given_up.add(goal.name)
        call = yield from turn.strategy.one_call([goal.spec])
        reason = f"The answer needs {goal.name}, which was not called."
        found = [value for result in turn.found for _, value in scalars(result.value)]
        found += unused_codes(turn)
        if (
            call
            and turn.is_new(call)
            and any(is_mentioned(v, [str(call.arguments)]) for v in found)
        ):
            return Propose(call, reason)
        return None


def _is_a_name(value: object) -> bool:
    return not any(map(str.isdigit, str(value)))
