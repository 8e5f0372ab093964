"""A model says that it will remember, though only the person can store a fact."""

import re
from dataclasses import replace

from agent_cli.core.messages import Message
from agent_cli.turn.aid import Aid, Rewrite

_SHORT_ANSWER = 400
"""A longer one that promises is likelier a letter or a story."""
# Only such a turn's answer is kept from streaming, so that the promise is never seen.
_MAY_CONCERN_MEMORY = re.compile(r"rememb|memor|forget|in mind|覚え|記憶|忘れ", re.IGNORECASE)
_PROMISE = re.compile(
    r"\bI(?:['’]ll| will| shall| can)(?: \w+| \w+ \w+ to| \w+ to)? "
    r"(?:remember|remind you|keep (?:\w+ ){0,4}in mind|(?:make|take) (?:a )?note)"
    r"|\bI (?:won['’]t|will not|will never) forget"
    r"|\bI(?:['’]ve| have) (?:\w+ )?(?:memori[sz]ed|remembered|noted|made a note|taken note)"
    r"|覚えて(?:お[きく]|います)|覚えま(?:す|した)|記憶(?:しました|してお[きく]|します)|忘れません",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"\b(?:not|never|only) (?:\w+ \w+ )?remember", re.IGNORECASE)
_SENTENCE = re.compile(r"(?<=[.!?])(?=\s)|(?<=[。！？\n])")
_HOW_TO_KEEP = {
    "en": "Nothing is stored for later chats. To keep a fact, type `/remember` and the fact, "
    "or run `agent memory add`.",
    "ja": "今後のチャット用には保存されていません。残すには `/remember` に続けて内容を入力するか、"
    "`agent memory add` を実行してください。",
}


class Promises(Aid):
    name = "promises"
    summary = "Take back a promise to remember, and say how to keep the fact."
    serves = "all"

    def holds_answer(self) -> bool:
        typed = self.turn.question.typed
        return len(typed) < _SHORT_ANSWER and bool(_MAY_CONCERN_MEMORY.search(typed))

    def check_answer(self, answer: Message) -> Rewrite | None:
        turn, text = self.turn, answer.content
        ran = (turn.tools.get(each.call.name) for each in turn.results if each.outcome == "ok")
        if any(tool and not tool.read_only for tool in ran):
            return None  # One of the person's own tools may have stored it.
        sentences = _SENTENCE.split(text)
        kept = [each for each in sentences if not _PROMISE.search(each) or _DENIAL.search(each)]
        is_held = self.holds_answer()
        if kept == sentences or (len(text) > _SHORT_ANSWER and not is_held):
            return None
        rest = "".join(kept).strip() if is_held and len(text) <= _SHORT_ANSWER else text
        content = f"{rest}\n\n{_HOW_TO_KEEP[turn.question.language]}".lstrip()
        return Rewrite(replace(answer, content=content))
