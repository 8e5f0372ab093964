"""Choosing a skill for a message. Code shortlists, and the model is asked one short question."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from agent_cli.backends.base import Request
from agent_cli.context.instructions import PLACEHOLDER, relevance, skill_prompt
from agent_cli.core.errors import ContextError
from agent_cli.core.events import Notice
from agent_cli.core.messages import Message
from agent_cli.core.skills import Skill
from agent_cli.model import grammars
from agent_cli.model.client import Work
from agent_cli.turn.aid import Aid, Tell

_DESCRIBED = 3
_NAMED = 20
"""A name costs a few tokens, and lets the model find a skill that shares no word."""
_DOUBT, _TINY_DOUBT = 0.01, 0.5
"""A small model names a skill for any mention of its subject, but then gives `none` some odds.

A tiny one always gives it some.
"""
_DESCRIPTION = 350
_MESSAGE = 500
_NAME_TOKENS = 40
_NONE = "none"
# The format has descriptions say "use this skill when the user…", which names no subject.
_FORMULA = re.compile(r"\b(?:use|user|skill)s?\b", re.IGNORECASE)
_TASK = (
    "Each skill is a set of instructions for one kind of task. Name the skill for the task that "
    'the message asks for. If it only chats, asks for a fact, or asks for another task, say "none".'
)
_EXAMPLE_SKILLS = {
    "tax-return": "Fill in a tax return.",
    "logo-ideas": "Suggest logos for a brand.",
    "chess-coach": "Analyse a chess game.",
}
_EXAMPLES = {
    "Where was chess first played?": _NONE,
    "My café needs a new emblem": "logo-ideas",
    "I paid my tax today.": _NONE,
    "Where did I go wrong? 1. f3 e5 2. g4": "chess-coach",
    "Suggest a name for my dog": _NONE,
}


class Skills(Aid):
    name = "skills"
    summary = "Choose one of your skills for a message."
    serves = "all"

    def prepare(self) -> Work[Tell | None]:
        client, typed = self.turn.client, self.turn.question.typed
        skills = client.settings.skills
        if not skills or any(_is_in(skill, typed) for skill in skills):
            return None
        skill = yield from self.choose(typed)
        if skill is None:
            return None
        window = client.backend.window(client.settings.model, client.settings.sampling)
        words = typed if len(typed) <= _MESSAGE else f"{typed[:_MESSAGE]}… (as above)"
        warnings: list[str] = []
        try:
            text = skill_prompt(skill, words, window, warnings.append)
        except ContextError as error:
            text, warnings = "", [f"{error} This answer does without it."]
        yield from (Notice(warning, "warning") for warning in warnings)
        if not text:
            return None
        return Tell(aside=f"Follow these instructions.\n\n{text}", reason=f"Using {skill.name}.")

    def choose(self, typed: str) -> Work[Skill | None]:
        client = self.turn.client
        skills = [skill for skill in client.settings.skills if not skill.by_name_only]
        close = shortlist(skills, typed)
        if not close:
            return None
        listed = [*close, *(skill for skill in skills if skill not in close)][:_NAMED]
        menu = {skill.name: skill.description if skill in close else "" for skill in listed}
        request = Request(
            client.settings.model,
            _dialogue(menu, typed),
            replace(client.settings.sampling, temperature=0, max_tokens=_NAME_TOKENS),
            schema=grammars.one_of([*(skill.name for skill in listed), _NONE]),
            rates_choices=True,
        )
        reading = yield from client.ask(lambda _: request, show=False, calls=False, purpose="skill")
        opening = (pair for choices in reading.odds[:2] for pair in choices.items())
        doubt = sum(math.exp(odds) for token, odds in opening if token.strip(' "') == _NONE)
        if doubt > (_TINY_DOUBT if self.turn.opinions.is_tiny else _DOUBT):
            return None
        chosen = reading.message.content.strip().strip('"')
        return next((skill for skill in listed if skill.name == chosen), None)


def shortlist(skills: Sequence[Skill], typed: str) -> list[Skill]:
    """Those that share most with the message. One that shares no word with any costs nothing."""
    scores = relevance(typed, [_FORMULA.sub("", f"{s.name} {s.description}") for s in skills])
    ranked = sorted(zip(scores, skills, strict=True), key=lambda pair: -pair[0])
    return [skill for score, skill in ranked[:_DESCRIBED] if score]


def _is_in(skill: Skill, typed: str) -> bool:
    """Whether the person has named it, so that its opening is in the message already."""
    pieces = skill.body.replace(PLACEHOLDER, "\n").splitlines()[:3]
    return any(pieces) and all(piece.strip() in typed for piece in pieces if "```" not in piece)


def _dialogue(descriptions: dict[str, str], typed: str) -> list[Message]:
    def menu(skills: dict[str, str]) -> str:
        lines = "".join(
            f"- {name}: {text[:_DESCRIPTION]}".removesuffix(": ") + "\n"
            for name, text in skills.items()
        )
        return f"Skills:\n{lines}\n"

    messages = [Message("system", _TASK)]
    for said, label in _EXAMPLES.items():
        opening = "" if messages[1:] else menu(_EXAMPLE_SKILLS)
        messages += [
            Message("user", f"{opening}Message: {said}"),
            Message("assistant", f'"{label}"'),
        ]
    return [*messages, Message("user", f"{menu(descriptions)}Message: {typed[:_MESSAGE]}")]
