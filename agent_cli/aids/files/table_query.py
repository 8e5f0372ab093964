"""Ask for SQL in a request of its own, check it against the tables, and give its result."""

import math
from dataclasses import replace

from agent_cli.aids.files import requests, sql_prompt
from agent_cli.aids.files.base import FileAid
from agent_cli.aids.files.figures import Figure
from agent_cli.context.window import last_turn_start
from agent_cli.core.messages import Message, Source
from agent_cli.documents.asking.binding import Flaw
from agent_cli.documents.asking.checking import Checked, Doubt, check
from agent_cli.documents.asking.mentions import Asked
from agent_cli.model.client import Work
from agent_cli.turn.aid import Answer, Propose

_REPLY_TOKENS = 100
# The probability of a whole reply, below which a second query must agree with it.
_SURE = 0.005
_UNSURE = "The model was unsure, and no second query agreed."
_CHOOSE = "Choose the table or file that answers the question."
_SOURCES = "sales(day, item, price)\nrota(day, name, hours)\nstock(item, left)\nlease.pdf"
# With no examples, a small model takes the first.
_CHOSEN = [
    (f"{_SOURCES}\n\nQuestion: who worked longest", "rota"),
    ("Question: when must we move out", "lease.pdf"),
    ("Question: what are we running low on", "stock"),
    ("Question: what did we take in", "sales"),
]
# Prose that merely mentions a table's subject should not take its questions.
_TABLE_LEAD = 0.85
_FOLLOW_UP_TERMS, _NAMED_COLUMNS, _NAMED_FILES = 3, 12, 12


class TableQuery(FileAid):
    name = "table-query"
    _has_tried = False
    _checked: Checked | None = None

    def propose(self, draft: Message | None) -> Work[Propose | Answer | None]:
        desk = self.desk
        if not (yield from self.router.is_for_files(draft)) or not (asked := desk.asked):
            return None
        if self._checked and self.result and self.result.outcome == "ok":
            sources = [Source(table.path) for table in self._checked.result.tables]
            return self.answer(Figure(self._checked, asked, desk.words).text(), sources)
        if self._has_tried or desk.table_match.share < _TABLE_LEAD * desk.evidence.match.share:
            return None
        self._has_tried = True
        if not (yield from self._finds_table(asked)):
            return None
        # A query that fails does not show that the tables lack the answer.
        desk.last_resort = desk.words.not_worked_out
        if asked.doubt:
            field, cell = asked.doubt[1].cells[0]
            return self._ask_which(f"{cell} ({field.column})", desk.words.the_month)
        try:
            self._checked = yield from self._query(asked)
        except Doubt as doubt:
            return self._ask_which(*(doubt.columns or desk.words.total_or_row))
        except Flaw as flaw:
            yield from self.turn.client.note(self.name, "dropped", str(flaw))
            is_elsewhere = not desk.table_match.words and flaw.is_about(asked.terms)
            desk.reason = "" if is_elsewhere else self._explained(flaw, asked)
            return None
        return self.call(desk.query_tool, "", sql=self._checked.sql)

    def _query(self, asked: Asked) -> Work[Checked]:
        """Ask by examples. If that fails, finds nothing or is unsure, ask again in plain words.

        A small model cannot mend a query that it is shown, but two prompts seldom err alike.
        """
        earlier, japanese = self._earlier(asked), self.turn.question.language == "ja"
        messages = sql_prompt.by_examples(asked, japanese=japanese, earlier=earlier)
        # An unsure query stands alone only where the tables have most of the question's words.
        is_covered = asked.is_covered
        first, was_sure, hint = None, False, ""
        try:
            first, was_sure = yield from self._attempt(asked, sql_prompt.SYSTEM, messages, earlier)
            if was_sure and not first.is_empty:
                return first
        except Flaw as flaw:
            # Told that a column or a value is not there, a small model takes any other.
            is_reaching = flaw.cause == "no column" and asked.mentions and not asked.named_terms
            if is_reaching or flaw.is_about(asked.terms - asked.covered):
                raise
            hint = str(flaw) if flaw.cause == "unaccounted" else ""
            yield from self.turn.client.note(self.name, "asked again", str(flaw))
        messages = sql_prompt.in_plain_words(asked, hint, earlier)
        try:
            second, is_sure = yield from self._attempt(asked, "", messages, earlier)
        except Flaw:
            if not first:
                raise
            if was_sure or (is_covered and not first.is_empty):
                return first
            raise Flaw("unsound", _UNSURE) from None
        if first and (first.agrees_with(second) or (was_sure and not is_sure)):
            return first
        if is_sure or (is_covered and not second.is_empty and (not first or first.is_empty)):
            return second
        raise Flaw("unsound", _UNSURE)

    def _attempt(
        self, asked: Asked, system: str, messages: list[Message], earlier: tuple[str, str] | None
    ) -> Work[tuple[Checked, bool]]:
        """A checked query, and whether the model was sure of it."""
        reading = yield from requests.ask(
            self.turn.client, system, messages, _REPLY_TOKENS, "query", rates_choices=True
        )
        if reading.cut_off:
            raise Flaw("no query", "The query was too long.")
        checked = check(reading.message.content, asked, earlier[1] if earlier else "")
        odds = math.exp(sum(max(token.values(), default=0) for token in reading.odds))
        return checked, odds >= _SURE

    def _finds_table(self, asked: Asked) -> Work[bool]:
        """Where the words match nothing, the model chooses among the tables and files."""
        schema, files = asked.schema, self.desk.library.prose_paths(_NAMED_FILES)
        if any(map(asked.matched, asked.tables)) or len(schema.tables) + len(files) == 1:
            return True
        if earlier := self._earlier(asked):
            asked.focus(next(iter(schema.layer.named(earlier[1])), schema.layer.all[0]).name)
            return True
        if self.turn.opinions.is_tiny:
            # It mostly picks the wrong table, and then gives a figure from that one.
            self.desk.last_resort = self.desk.words.name_a_table
            return False
        tables = {label: name for name, label in schema.labels.items()}
        listed = [schema.described([name]) for name in schema.tables] + files
        text = "\n".join([*listed, "", f"Question: {asked.typed}"])
        chosen = yield from requests.choose(
            self.turn.client, _CHOOSE, _CHOSEN, text, [*tables, *files], "source"
        )
        if chosen in tables:
            asked.focus(tables[chosen])
        return chosen in tables

    def _earlier(self, asked: Asked) -> tuple[str, str] | None:
        """The last question and its query, where this one is too short to stand alone."""
        last = self.desk.before[last_turn_start(self.desk.before) :]
        calls = [call for m in last for call in m.tool_calls if call.name == self.desk.query_tool]
        if not calls or len(asked.terms) > _FOLLOW_UP_TERMS or not last[-1].sources:
            return None
        return last[0].content, str(calls[-1].arguments.get("sql"))

    def _ask_which(self, one: str, other: str) -> Answer:
        self.desk.kept.doubted = self.desk.text
        return replace(self.answer(self.desk.words.which.format(one, other)), status="needs_input")

    def _explained(self, flaw: Flaw, asked: Asked) -> str:
        words = self.desk.words
        table = asked.schema.tables[asked.likeliest]
        # A name that the model made up would mean nothing to the person.
        is_theirs = flaw.cause == "unaccounted" or flaw.is_about(asked.terms)
        cause = words.causes[flaw.cause].format(flaw.subject) if is_theirs else words.not_worked_out
        file = f"{table.path} ({table.sheet})" if table.sheet else table.path
        columns = ", ".join(column.name for column in table.columns[:_NAMED_COLUMNS])
        return f"{cause}\n\n{words.likeliest.format(file=file, columns=columns)}"
