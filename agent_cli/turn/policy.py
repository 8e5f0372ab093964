"""How a turn gets its next move, and has it checked by the aids."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from agent_cli.core.errors import LoopingReplyError, ModelError, ToolsUnsupportedError
from agent_cli.core.events import AidActed, Notice, TextDelta
from agent_cli.core.messages import Message
from agent_cli.model import prompts
from agent_cli.model.client import Work
from agent_cli.model.structured import structured_answer
from agent_cli.strategies.base import BrokenReplyError
from agent_cli.strategies.choose import choose_strategy
from agent_cli.strategies.guided import Guided
from agent_cli.strategies.native import Native
from agent_cli.strategies.plain import Plain
from agent_cli.turn.aid import (
    Aid,
    Answer,
    Flag,
    Narrow,
    Propose,
    Rewrite,
    SetAside,
    Tell,
    settled,
)
from agent_cli.turn.checking import check_calls
from agent_cli.turn.moves import Calls, Checked, Ending
from agent_cli.turn.releasing import Release
from agent_cli.turn.sentences import failure_sentence, withheld_sentence
from agent_cli.turn.view import TurnView

_MAX_PROPOSALS = 16
_NO_ANSWER = Message("assistant")


class Policy:
    """Asks the model and streams its reply. A model that behaves pays no extra request."""

    def __init__(self, view: TurnView, aids: Sequence[Aid]) -> None:
        self.view, self._client, self._aids = view, view.client, aids
        self._choice = view.client.settings.tool_choice
        self._proposals = 0
        self._has_dropped_all = False

    def prepare(self) -> Work[None]:
        brief = self.view.strategy.brief
        had_tools = bool(brief.offered)
        for aid in self._aids:
            verdict = yield from settled(aid.prepare())
            if isinstance(verdict, Narrow):
                brief.offered = verdict.tools
                yield from self._client.note(aid.name, "narrowed", verdict.reason)
            elif isinstance(verdict, Tell):
                brief.system += filter(None, [verdict.system])
                brief.asides += filter(None, [verdict.aside])
                yield from self._client.note(aid.name, "switched", verdict.reason)
        if had_tools and not brief.offered:
            self.view.strategy = Plain(self._client, brief)

    def next_move(self) -> Work[Calls | Ending]:
        view, choice, self._choice = self.view, self._choice, "auto"
        if choice not in ("auto", "none"):
            named = self._client.specs.get(choice)
            tools = [named] if named else view.strategy.brief.offered
            return Calls((yield from view.strategy.required_calls(tools)), is_ordered=True)
        if choice == "none":
            view.strategy.brief.offered = []
            view.strategy = Native(self._client, view.strategy.brief)
        return (yield from self._proposed(None)) or (yield from self._models_move())

    def check_calls(self, move: Calls) -> Work[Checked]:
        checked = yield from check_calls(self.view, self._aids, move)
        self._has_dropped_all = not checked and (self._has_dropped_all or not move.is_proposed)
        return checked

    def conclude(self, rounds: int) -> Work[Ending]:
        yield Notice(f"Stopped after round {rounds} of calls, with more asked for.", "warning")
        if self._client.settings.answer_schema is not None:
            return Ending(_NO_ANSWER, "step_limit")
        return Ending(
            (yield from self.view.strategy.answer(prompts.CONCLUDE, show=False)), "step_limit"
        )

    def check_answer(self, ending: Ending) -> Work[Ending]:
        answer = ending.message
        if self._client.settings.answer_schema is not None:
            shaped = yield from structured_answer(self._client, answer if answer.content else None)
            answer = replace(shaped, sources=answer.sources)
        flags: list[AidActed] = []
        is_prose = self._client.settings.answer_schema is None and not self.view.dry_run
        for aid in self._aids if is_prose and not ending.is_checked else ():
            verdict = yield from settled(aid.check_answer(answer))
            if isinstance(verdict, Flag):
                flags += self._client.note(aid.name, "flagged", verdict.reason)
            elif isinstance(verdict, Rewrite):
                answer = verdict.answer
                yield from self._client.note(aid.name, "mended", verdict.reason)
        if is_prose and not answer.content.strip():
            answer = self._results_as_answer()
        if not answer.content.startswith(ending.shown):
            answer = replace(answer, content=f"{ending.shown}\n\n{answer.content}")
        sources = answer.sources or tuple(s for aid in self._aids for s in aid.sources(answer))
        answer = replace(answer, sources=sources)
        return replace(ending, message=answer, flags=flags)

    def _models_move(self) -> Work[Calls | Ending]:
        return (yield from self._move_by(self._answer if self._has_dropped_all else self._ask))

    def _move_by(self, ask: Callable[[bool], Work[Message]]) -> Work[Calls | Ending]:
        """Make a request that streams, is shown by checked sentence, or is held back whole."""
        view, streams = self.view, self._streams()
        release = Release(lambda start: not any(aid.doubts(start) for aid in self._aids))
        if streams or not view.found or view.guessed or self._client.settings.answer_schema:
            message = yield from ask(streams)
        else:
            try:
                message = yield from release.of(ask(True))
            except LoopingReplyError:
                message = _NO_ANSWER  # The results can stand in for it.
        if message.tool_calls:
            return Calls(message)
        if streams and self._client.shown and message.content:
            return Ending(message, shown=message.content)
        if proposed := (yield from self._proposed(message)):
            yield from [TextDelta("\n\n")] * bool(release.shown)
        return proposed or Ending(message, shown=release.shown)

    def _answer(self, show: bool) -> Work[Message]:
        view = self.view
        if view.dry_run or view.guessed or self._client.settings.answer_schema is not None:
            return _NO_ANSWER
        if view.small and (view.was_refused or (view.stuck and not view.found)):
            return _NO_ANSWER  # A failure is told in our own words, so a draft would be wasted.
        # Asked for an answer, a small model says that the person can do what it has just done.
        last = next(
            (view.tools.get(r.call.name) for r in view.results[-1:] if r in view.found), None
        )
        has_acted = view.small and last is not None and not view.opinions.reads(last)
        return (yield from view.strategy.answer(prompts.REPORT * has_acted, show=show))

    def _ask(self, show: bool, *, briefly: bool = False) -> Work[Message]:
        """The model's own next move. A server or model that fails natively is guided instead."""
        view, client = self.view, self._client
        if not view.strategy.brief.offered and client.settings.answer_schema is not None:
            return _NO_ANSWER
        is_native = isinstance(view.strategy, Native) and bool(view.strategy.brief.offered)
        if not is_native or client.settings.calling != "auto":
            return (yield from view.strategy.next_move(show=show, briefly=briefly))
        try:
            message = yield from view.strategy.next_move(show=show, briefly=briefly)
        except (BrokenReplyError, ToolsUnsupportedError) as error:
            refused = isinstance(error, ToolsUnsupportedError)
            cause = "The server takes no tools" if refused else "The reply was empty or broken"
            yield from client.note("calling", "switched", f"{cause}, so calls are now guided.")
            view.strategy = Guided(client, view.strategy.brief)
            message = yield from view.strategy.next_move(show=show, briefly=briefly)
            # One bad reply is no case against a model that has called well before.
            if refused or not client.lessons.holds("calls_natively"):
                client.lessons.learn("needs_guiding")
        else:
            if message.tool_calls:
                client.lessons.learn("calls_natively")
        return message

    def _streams(self) -> bool:
        is_prose = self._client.settings.answer_schema is None
        return is_prose and not self.view.guessed and not any(a.holds_answer() for a in self._aids)

    def _proposed(self, draft: Message | None) -> Work[Calls | Ending | None]:
        for aid in self._aids if self._proposals < _MAX_PROPOSALS else ():
            verdict = yield from settled(aid.propose(draft))
            if isinstance(verdict, Answer):
                yield from self._client.note(aid.name, "mended", verdict.reason)
                return Ending(verdict.message, verdict.status, is_checked=True)
            if isinstance(verdict, SetAside):
                self.view.detour = verdict.detour
                yield from self._client.note(aid.name, "dropped", verdict.reason)
            if isinstance(verdict, Propose):
                self._proposals += 1
                yield from self._client.note(
                    aid.name, "asked again" if verdict.is_own else "added", verdict.reason
                )
                call = verdict.call if verdict.is_own else replace(verdict.call, added_by=aid.name)
                return Calls(Message("assistant", tool_calls=(call,)), is_proposed=True)
        return None

    def _results_as_answer(self) -> Message:
        view = self.view
        failures = (failure_sentence(r, view.question, is_read=False) for r in view.results[-1:])
        withheld = (
            withheld_sentence(d.call, view.question)
            for d in view.dropped[:1]
            if d.call.name in view.tools
        )
        if not (text := view.in_words(view.found) or "".join(failures) or "".join(withheld)):
            raise ModelError(f"{prompts.FAULTS['empty']} {prompts.GAVE_UP}")
        return Message("assistant", text, model_text=prompts.ANSWERED)


class SmallModel(Policy):
    """Holds doubtful answers back, and keeps a model that has needed help from choosing again."""

    _has_glanced = False

    def _models_move(self) -> Work[Calls | Ending]:
        view = self.view
        self._hide_dead_ends()
        if not view.model_plans and (view.results or view.dropped or self._has_glanced):
            return (yield from self._move_by(self._answer))
        # A reply that may give way to a call is not waited for.
        briefly = not (self._has_glanced or view.results or self._streams())
        move = yield from self._move_by(partial(self._ask, briefly=briefly))
        is_open = briefly and isinstance(move, Ending) and not move.is_checked
        if is_open and not (move.message.content and view.model_plans):
            self._has_glanced = True
            return (yield from self._models_move())
        return move

    def _hide_dead_ends(self) -> None:
        """Our reads that found nothing, and the model's that we put right."""
        view = self.view
        is_mended = any(result.call.added_by for result in view.found)
        for result in filter(view.found_nothing, view.results):
            tool = view.tools.get(result.call.name)
            if result.call.added_by or (is_mended and tool and view.opinions.reads(tool)):
                view.memory.hidden.add(result.call.id)


def choose_policy(view: TurnView, aids: Sequence[Aid]) -> Work[Policy]:
    """Gather the turn's tools, and then pick the way to ask and the aids that apply."""
    client, offered = view.client, list(view.client.tools)
    for aid in aids:
        if aid.serves == "all" and (provided := (yield from settled(aid.provide()))):
            tools = {tool.name: tool for tool in provided.tools if tool.name not in client.tools}
            client.tools = client.tools | tools
            offered += tools if provided.offered else ()
    view.strategy = choose_strategy(client, offered, view.memory.hidden)
    served = {
        "all": True,
        "tool users": bool(offered),
        "small models": bool(offered) and view.small,
    }
    policy = (SmallModel if view.small else Policy)(view, [a for a in aids if served[a.serves]])
    yield from policy.prepare()
    return policy
