"""A small model's answer is held to the results: it may refuse, invent, or claim what failed."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from agent_cli.aids.figures import invented_figures
from agent_cli.aids.links import has_short_results, unused_codes
from agent_cli.aids.misreadings import is_misread, picks_a_figure_blindly
from agent_cli.aids.numbers import unsourced_figures
from agent_cli.aids.subjects import shortfall
from agent_cli.core.messages import Message, ToolResult
from agent_cli.core.phrases import phrase
from agent_cli.core.spoken import read_spoken
from agent_cli.core.values import (
    asked_fields,
    codes_in,
    is_code,
    is_mentioned,
    numbers_in,
    scalars,
    stems,
)
from agent_cli.model import prompts
from agent_cli.model.client import Work
from agent_cli.turn.aid import Aid, Answer, Flag, Rewrite
from agent_cli.turn.sentences import failure_sentence, withheld_sentence

_READ_CHARS = 2000
_COVERS_LESS = "The message names more than the call covered."
_RAW_DATA = re.compile(r"""\{\s*["']\w+["']\s*:""")


class Faithfulness(Aid):
    name = "faithfulness"
    summary = "Hold a small model's answer to the results."
    serves = "tool users"

    def holds_answer(self) -> bool:
        turn = self.turn
        return turn.small and (has_short_results(turn) or bool(turn.dropped and turn.results))

    def doubts(self, start: Message) -> bool:
        turn = self.turn
        is_settled = not (turn.stuck or turn.opinions.unread_results or self._absent_record())
        return self.holds_answer() and (
            not is_settled or bool(shortfall(turn)) or self._is_raw(start) or self._faults(start)
        )

    def propose(self, draft: Message | None) -> Answer | None:
        """Told "don't, just say what you would do", a small model says that it has."""
        turn = self.turn
        calls = [each.call for each in turn.dropped if each.call.name in turn.tools]
        if turn.opinions.known_kind != "stop" or turn.results or not calls or turn.dry_run:
            return None
        return Answer(
            Message(
                "assistant", withheld_sentence(calls[0], turn.question), model_text="I did nothing."
            )
        )

    def check_answer(self, answer: Message) -> Work[Rewrite | Flag | None]:
        turn = self.turn
        if (detour := turn.detour) and all(r.call.name != detour.goal for r in turn.found):
            opening = phrase("no_answer", turn.question.language)
            text = f"{opening}\n\n{turn.in_words([detour.result])}"
            return _in_our_words(answer, text, f"Nothing came from {detour.goal}.")
        if not self.holds_answer() or not turn.results:
            return self._undone_actions() or self._with_shortfall(answer)
        yield from turn.opinions.read_results()
        stuck = [r for r in turn.stuck if r.outcome != "rejected" or not turn.found]
        if stuck and (not turn.found or not all(self._is_read(r) for r in stuck)):
            return (yield from self._owning_up(answer, stuck))
        if absent := self._absent_record():
            text = phrase("nothing_for", turn.question.language, subject=absent, because="")
            if len(codes_in(turn.question.typed) or numbers_in(turn.question.typed)) > 1:
                text = f"{turn.in_words(self._final())}\n\n{text}"
            return _in_our_words(
                answer, text, f"No result holds {absent}, so the answer says that."
            )
        if rest := shortfall(turn):
            text = f"{turn.in_words(self._final() or turn.found[-1:])}\n\n{rest}"
            return _in_our_words(answer, text, _COVERS_LESS)
        is_raw = self._is_raw(answer)
        if not (is_raw or self._faults(answer)):
            return None
        if turn.model_plans:
            again = yield from turn.strategy.answer(prompts.ANSWER, show=False)
            if not (self._faults(again) or self._is_raw(again)):
                return Rewrite(again, "The answer strayed from the results, so it was asked anew.")
        return self._showing_results(answer)

    def _with_shortfall(self, answer: Message) -> Rewrite | None:
        """An answer to long results has been shown as it came, so it can only be added to."""
        if not (self.turn.small and (rest := shortfall(self.turn))):
            return None
        return _added_to(answer, rest, _COVERS_LESS)

    def _absent_record(self) -> str | None:
        """The person's own code, where the reads that worked were about other records."""
        turn = self.turn
        failed = [
            str(r.call.arguments)
            for r in turn.results
            if turn.found_nothing(r) and (r.is_not_found or not r.error)
        ]
        has_listing = any(isinstance(r.value, list) and not r.call.arguments for r in turn.found)
        texts = [result.text for result in turn.found]
        for code in unused_codes(turn) if all(map(self._is_read, turn.found)) else ():
            is_sought = is_mentioned(code, failed) or (has_listing and is_code(code))
            if is_sought and not is_mentioned(code, texts):
                return code
        return None

    def _is_raw(self, answer: Message) -> bool:
        """It shows JSON or a function's name that no text of the user's or a tool's held."""
        turn = self.turn
        texts = " ".join(
            [turn.question.typed, *(r.text for r in turn.found if isinstance(r.value, str))]
        )
        names = [name for name in turn.tools if len(stems(name)) > 1 and name not in texts]
        has_data = _RAW_DATA.search(answer.content) and "{" not in texts
        return bool(has_data) or any(name in answer.content for name in names)

    def _faults(self, answer: Message) -> bool:
        ignores = any(not self._tells(answer, result) for result in self._final())
        return ignores or not answer.content.strip() or self._is_wrong(answer)

    def _is_wrong(self, answer: Message) -> bool:
        turn, text = self.turn, answer.content
        if invented_figures(turn, answer) or is_misread(text, turn.found):
            return True
        # A tiny model puts the question's words to any figure.
        question = turn.question.typed
        return turn.opinions.is_tiny and picks_a_figure_blindly(text, question, self._final())

    def _showing_results(self, answer: Message) -> Rewrite:
        results = self._final()
        ignored = [result for result in results if not self._tells(answer, result)]
        if (
            (results and ignored == results)
            or self._is_wrong(answer)
            or self._is_raw(answer)
            or not answer.content.strip()
        ):
            found = self.turn.found
            text = self.turn.in_words([r for r in found if r in results or r is found[-1]])
            return _in_our_words(
                answer, text, "The answer strays from the results, so they are shown instead."
            )
        text = self.turn.in_words(ignored)
        return _added_to(answer, text, "The answer strays from a result, so that is added.")

    def _owning_up(self, answer: Message, stuck: Sequence[ToolResult]) -> Work[Rewrite | None]:
        turn = self.turn
        last = list({turn.key(result.call): result for result in stuck}.values())[:3]
        lines = (failure_sentence(r, turn.question, is_read=self._is_read(r)) for r in last)
        text = "\n".join(dict.fromkeys(lines))
        read = list(filter(self._is_read, turn.found))
        if read and (turn.question.has_question_mark or not read[-1].call.added_by):
            # The model went on to an action, but what was found may be all that was wanted.
            text = f"{turn.in_words(read[-1:])}\n\n{text}"
        values = [str(value) for result in stuck for _, value in scalars(result.call.arguments)]
        # The user's own code, or an action, leaves nothing that the model could know unaided.
        is_private = codes_in(turn.question.typed) or any(map(str.isdigit, "".join(values)))
        may_be_needless = not is_private and all(map(self._is_read, stuck))
        if may_be_needless and (
            turn.is_remembered or (yield from turn.opinions.intent()) in ("general", "remark")
        ):
            turn.memory.hidden.update(result.call.id for result in turn.results)
            again = yield from turn.strategy.answer(show=False)
            return Rewrite(again, "The lookup was needless, so the model answered without it.")
        return Rewrite(replace(answer, content=text), "No call worked, so the answer says that.")

    def _undone_actions(self) -> Flag | None:
        turn = self.turn
        tried = [
            *(r.call for r in turn.stuck if r.outcome == "rejected"),
            *(d.call for d in turn.dropped),
        ]
        done = {result.call.name for result in turn.found}
        tools = (turn.tools[c.name] for c in tried if c.name in turn.tools and c.name not in done)
        undone = ", ".join(
            dict.fromkeys(tool.name for tool in tools if not turn.opinions.reads(tool))
        )
        can_act = not all(map(turn.opinions.reads, turn.tools.values()))
        if turn.opinions.known_intent == "order" and can_act and not (undone or turn.results):
            return Flag("No tool was called, so nothing was carried out.")
        return Flag(f"Whatever the answer says, {undone} was not carried out.") if undone else None

    def _is_read(self, result: ToolResult) -> bool:
        tool = self.turn.tools.get(result.call.name)
        return bool(tool and self.turn.opinions.reads(tool))

    def _final(self) -> list[ToolResult]:
        """The reads that the answer rests on: not those that were only the way to a later call."""
        found, marked = self.turn.found, {n for n, t in self.turn.tools.items() if t.read_only}
        # By the declaration, since a small model may take an action for a read.
        deeds = [r for r in found if not (r.call.added_by or r.call.name in marked)]
        return [
            result
            for index, result in enumerate(found)
            if self._is_read(result)
            and not any(
                self.turn.feeds(result, later.call) or (result.call.added_by and later in deeds)
                for later in found[index + 1 :]
            )
        ]

    def _tells(self, answer: Message, result: ToolResult) -> bool:
        """Whether the answer holds anything that the result brought to light."""
        text, asked = answer.content, [self.turn.question.typed, str(result.call.arguments)]
        news = [str(value) for _, value in scalars(result.value) if not is_mentioned(value, asked)]
        if fields := asked_fields(result.value, self.turn.question.typed):
            news = list(map(str, fields))
        said = " ".join(value for value in news if not is_code(value))
        return (
            not news
            or any(is_mentioned(value, [text]) for value in news)
            or bool(_times_in(said) & _times_in(text))
            or bool((stems(said) - stems(self.turn.question.typed)) & stems(text))
            or len(unsourced_figures(text, [said])) < len(unsourced_figures(text, []))
        )


def _in_our_words(answer: Message, text: str, reason: str) -> Rewrite:
    return Rewrite(replace(answer, content=text, model_text=prompts.ANSWERED), reason)


def _added_to(answer: Message, text: str, reason: str) -> Rewrite:
    whole = f"{answer.content}\n\n{text}"
    return Rewrite(replace(answer, content=whole, model_text=answer.content), reason)


def _times_in(text: str) -> set[tuple[int, int]]:
    """So that "5:03 pm" tells 17:03."""
    return read_spoken(text[:_READ_CHARS], date.today()).times
