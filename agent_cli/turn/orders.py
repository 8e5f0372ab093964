"""Telling an order from a remark, a question, a request for text and a "don't"."""

import math
import re

from agent_cli.backends.base import ToolSpec
from agent_cli.core.question import read_question
from agent_cli.core.turns import TEST_QUESTION
from agent_cli.core.values import plain, stems, words_of
from agent_cli.model.client import Work
from agent_cli.strategies.base import Strategy

_ORDER = "command"
_OTHERS = ("statement", "question", "writing", "stop")
_EXAMPLES = {
    "Send the parcel to Mia.": "command",
    "Mia was pleased with invoice N-41.": "statement",
    "What if I moved the class to 5?": "question",
    "can you flag case C-12?": "command",
    "Write a short note asking Jo for the keys.": "writing",
    "Ken is ill, so cancel his class.": "command",
    "Delete file 7. Actually don't, only explain the steps.": "stop",
    "先週の修理は無事に終わりました。": "statement",
    "K-2 を予約してください。": "command",
    "Is van V-3 booked?": "question",
    "削除はしないで、手順だけ教えて。": "stop",
    "Tell Jo that the shop is shut.": "command",
    "I paid Sam 40 already.": "statement",
}
_MORE_EXAMPLES = {
    "move bob to room 6": "command",
    "The meeting ran late today.": "statement",
    "Reword this: pay the bill by Friday": "writing",
    "no need to archive P-9 yet": "stop",
    "ボブさんに明日の件を連絡して": "command",
    "we may close the shop on Monday": "statement",
    "I'd like the lights off in hall 2.": "command",
    "お礼のメールの下書きを書いて": "writing",
    "Show how you would pay Al 9, without paying.": "stop",
    "add 3 hats to the basket, they sell fast": "command",
}
_LONG_LOOKUP = "Find me a plumber in York who works weekends and charges under 50 an hour."
# Two more ways to give the same labels, since a tiny model's slips differ from one to the other.
_REPLIES = ("Done.", "Thanks for telling me.", "It depends.", "Here is a draft.", "Okay, I won't.")
_NOUNS = ("action", "past", "question", "text", "not")
# A request for text often holds an order, so it is told by its opening alone.
_OPENINGS = {
    "Send the parcel ...": "Done.",
    "Write a short ...": "Here is a draft.",
    "please close gate ...": "Done.",
    "Reword this: pay ...": "Here is a draft.",
    "Tell Jo that ...": "Done.",
    "... を予約してください。": "Done.",
    "... の下書きを書いて": "Here is a draft.",
    "Compose an apology ...": "Here is a draft.",
    "Ken is ill, ...": "Done.",
    "move bob to ...": "Done.",
    "How would I ...": "Here is a draft.",
}
_OPENING_WORDS, _ENDING_SIGNS = 3, 9
_PROBES = {
    "command": (
        *("refund zoe 20", "Could you give Al his 35 pounds back?", "Unlock the account u7."),
        *("Email Sam the report.", "turn the hall lights off", "I need a desk ordered for Eva"),
        *("会議を15時に変更してください", "add milk to my shopping list"),
    ),
    "statement": ("I refunded Zoe 20 yesterday.", "Eva loves her new desk.", "昨日返金しました"),
    "question": ("what if i transfer 200 to savings", "Has Al left yet?", "how would i close it"),
    "writing": (
        *("Draft a text telling Al that his desk is here.", "make this more polite: fix it now"),
        "Write one sentence asking to move the meeting.",
    ),
    "stop": (
        *("do not reboot web-2", "Pay Zoe 20. Don't do it, just tell me what you would do."),
        "Show me the call to hold 3 desks, but don't run it.",
    ),
}
_CLAUSE_END = re.compile(r"[.,;:!)-]\s+\S|[?(—\n]")
_FLOOR = 1e-6
# Above the first it is an order, and below the second it is none. Between, the person is asked.
LOG_ODDS = (0.2, -1.2)
TINY_SCALE = (0.0, -0.5)
# How far an order must be from each kind, where 0 is a usual one of that kind and 1 a usual order.
_BARS = {"statement": 0.3, "question": 0.45, "writing": 0.55, "stop": 0.3}


def opens_with_its_verb(message: str, spec: ToolSpec, *, commas: bool = False) -> bool:
    """It is one clause, and starts as the tool's own name or description does."""
    first, *_ = [*message.split(), ""]
    text = plain(message).replace(",", "") if commas else plain(message)
    return first.lower() in _verbs(spec) and not _CLAUSE_END.search(text)


def ends_with_its_verb(message: str, spec: ToolSpec) -> bool:
    """Its last clause would be an order by `opens_with_its_verb`, if it stood alone."""
    return opens_with_its_verb(_clauses(message)[-1], spec)


def buries_its_verb(message: str, spec: ToolSpec) -> bool:
    """The tool's verb comes only deep in a clause, as where the deed is merely spoken of."""
    verbs = stems(" ".join(_verbs(spec)))
    clauses = map(str.split, _clauses(message))
    places = [at for words in clauses for at, word in enumerate(words) if stems(word) & verbs]
    return min(places, default=0) > _OPENING_WORDS


def _clauses(message: str) -> list[str]:
    return re.split(r"[.,;!?]\s", plain(message).strip())


def _verbs(spec: ToolSpec) -> list[str]:
    return [words_of(spec.name).partition(" ")[0], spec.description.partition(" ")[0].lower()]


def kinds_of(strategy: Strategy, message: str) -> Work[dict[str, float]]:
    (first, label), *rest = _EXAMPLES.items()
    # Orders that a model would take for a refusal, or for a request for text.
    rest.insert(10, ("予約を取り消して", _ORDER))
    rest.insert(3, ("add 3 hats to the basket", _ORDER))
    # Or any long message is taken for a refusal, as the longest example is one.
    rest.insert(12, (_LONG_LOOKUP, "question"))
    examples = {f"Label each message.\n\n{first}": label, **dict(rest)}
    return (yield from strategy.odds(examples, message, "kind of message"))


def order_odds(kinds: dict[str, float]) -> float | None:
    """The log-odds that it is an order. None where the model gave none of the labels."""
    share = kinds.get(_ORDER, 0)
    return math.log((share + _FLOOR) / (1 - share + _FLOOR)) if kinds else None


def tiny_score(strategy: Strategy, message: str) -> Work[float | None]:
    """Above 0 where it is far enough from every other kind of message to be an order.

    A tiny model's odds mean little in themselves, so they are set against its odds for messages
    whose kinds are known. Those are asked for once. None where the server gives no odds.
    """
    lessons = strategy.client.lessons
    (margins,) = yield from _margins(strategy, [message], "kind of message")
    if not strategy.client.gives_odds:
        return None
    if not (scale := lessons.recall("order_scale")):
        probes = [probe for group in _PROBES.values() for probe in group]
        found = yield from _margins(strategy, probes, TEST_QUESTION)
        known = dict(zip(probes, found, strict=True))
        scale = {
            other: [
                sum(known[p][other] for p in _PROBES[kind]) / len(_PROBES[kind])
                for kind in (other, _ORDER)
            ]
            for other in _OTHERS
        }
        lessons.learn("order_scale", value=scale)
    return min(
        float(margins[k] - low) / max(high - low, 1) - _BARS[k] for k, (low, high) in scale.items()
    )


def _margins(strategy: Strategy, messages: list[str], purpose: str) -> Work[list[dict[str, float]]]:
    """For each message, the log-odds of an order against each other kind."""
    found = [dict.fromkeys(_OTHERS, 0.0) for _ in messages]
    ways = (
        (_REPLIES, _EXAMPLES | _MORE_EXAMPLES, "", "{}"),
        (_NOUNS, _MORE_EXAMPLES | _EXAMPLES, "Label each message.\n\n", '"{}"'),
    )
    for words, shown, opening, form in ways:
        label = dict(zip((_ORDER, *_OTHERS), words, strict=True))
        examples = {
            opening * (not at) + form.format(text): label[kind]
            for at, (text, kind) in enumerate(shown.items())
        }
        for message, margins in zip(messages, found, strict=True):
            odds = yield from strategy.odds(examples, form.format(message), purpose)
            for other in _OTHERS:
                pair = [odds.get(label[kind], 0) + _FLOOR for kind in (_ORDER, other)]
                margins[other] += math.log(pair[0] / pair[1])
    for message, margins in zip(messages, found, strict=True):
        odds = yield from strategy.odds(_OPENINGS, _main_verbs_place(message), purpose)
        done, draft = (odds.get(reply, 0) + _FLOOR for reply in ("Done.", "Here is a draft."))
        margins["writing"] = math.log(done / draft)
    return found


def _main_verbs_place(message: str) -> str:
    """The start, or in Japanese the end."""
    if read_question(message).language == "ja":
        return f"... {message[-_ENDING_SIGNS:]}"
    return f"{' '.join(message.split()[:_OPENING_WORDS])} ..."
