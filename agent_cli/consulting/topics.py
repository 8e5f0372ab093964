"""Whether a message is for the files, for a tool, or for neither."""

from agent_cli.consulting import wording
from agent_cli.consulting.evidence import Question
from agent_cli.consulting.short_requests import choose
from agent_cli.core.messages import Message
from agent_cli.documents.terms import terms_of
from agent_cli.model.client import Client, Work

_MAX_TOOLS = 10
_MAX_CHARACTERS = 300


def tool_overlaps(client: Client, question: Question) -> dict[str, int]:
    """For each tool, how many of the question's key terms its name and description hold."""
    described = terms_of([f"{name} {text}" for name, text in _summaries(client).items()])
    return {n: len(question.match(t).terms) for n, t in zip(client.tools, described, strict=True)}


def topic_of(client: Client, question: Question, overlaps: dict[str, int]) -> Work[str | None]:
    """A tool's name, or one of the topics in `wording`."""
    nearest = sorted(overlaps, key=lambda name: -overlaps[name])[:_MAX_TOOLS]
    tools = {name: text for name, text in _summaries(client).items() if name in nearest}
    messages = [*wording.topic_examples(tools), Message("user", question.text[:_MAX_CHARACTERS])]
    topics = [wording.RECORDS, wording.KNOWLEDGE, wording.WRITING, wording.SMALL_TALK, *tools]
    chosen = yield from choose(client, wording.TOPIC, messages, {"topic": topics}, "topic")
    return chosen["topic"] if chosen else None


def _summaries(client: Client) -> dict[str, str]:
    return {
        name: tool.spec.description.partition("\n")[0][:100] or name.replace("_", " ")
        for name, tool in client.tools.items()
    }
