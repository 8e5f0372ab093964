"""The part of a turn that looks in the user's files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from agent_cli.consulting import wording
from agent_cli.consulting.capable_models import is_remote, research
from agent_cli.consulting.evidence import gather
from agent_cli.consulting.file_tools import FileTools
from agent_cli.consulting.meaning import Meaning
from agent_cli.consulting.quoting import reading_request
from agent_cli.consulting.short_requests import Answer
from agent_cli.consulting.side_chat import Conversation, SideChat
from agent_cli.consulting.small_models import Guide
from agent_cli.context.window import last_turn_start
from agent_cli.core.events import Notice, TextDelta
from agent_cli.core.messages import Message
from agent_cli.documents.library import Library
from agent_cli.model.client import Client, Work
from agent_cli.tools.runner import Runner


@dataclass
class Consultant:
    new_chat: Callable[..., Conversation]
    _warned: set[str] = field(default_factory=set)
    _meaning: Meaning | None = None

    def consult(
        self,
        client: Client,
        history: Sequence[Message],
        runner: Runner,
        record: Callable[[Message], None],
        *,
        dry_run: bool,
        hand_back: frozenset[str],
    ) -> Work[bool]:
        """Returns whether the turn is over. `history` is whole, whatever the client's hides."""
        message = history[-1] if history else None
        wants_call = client.settings.tool_choice not in ("auto", "none")
        if not message or message.role != "user" or message.images or wants_call:
            return False
        before = _before(client.context.view(history))
        with Library(client.settings.docs) as library:
            yield from library.refresh()
            for warning in [*library.warnings(), *_disclosure(client)]:
                if warning not in self._warned:
                    self._warned.add(warning)
                    yield Notice(warning, "warning")
            meaning = self._meaning_for(client)
            yield from meaning.prepare(library)
            evidence = gather(library, client.question.typed, before)
            side = SideChat(client, self.new_chat, before)
            if not _needs_guiding(client):
                return (
                    yield from research(
                        side,
                        FileTools(library, meaning),
                        evidence,
                        runner,
                        record,
                        dry_run=dry_run,
                        hand_back=hand_back,
                    )
                )
            # A question that comes with its own text is about that text.
            if client.question.attached:
                return False
            side = replace(side, before=_before(client.context.view(client.history)))
            answer = yield from Guide(side, library, meaning, evidence, dry_run=dry_run).answer()
        if answer:
            yield from _deliver(side, answer, record, dry_run=dry_run)
        return answer is not None

    def warm_up(self, client: Client) -> bool:
        """Have the server read the examples, where a turn would start with them."""
        if _needs_guiding(client):
            client.prefill(reading_request(client, "", ""))
        return _needs_guiding(client)

    def _meaning_for(self, client: Client) -> Meaning:
        if "embeddings" in client.settings.aids_off:
            return Meaning(client.backend, None)
        if not self._meaning or self._meaning.backend is not client.backend:
            self._meaning = Meaning.on(client.backend)
        return self._meaning


def _before(messages: list[Message]) -> list[Message]:
    return messages[: last_turn_start(messages)]


def _needs_guiding(client: Client) -> bool:
    capabilities = client.model.capabilities
    return client.is_small or (capabilities is not None and "tools" not in capabilities)


def _disclosure(client: Client) -> list[str]:
    host = client.backend.server.host.rpartition("@")[2]
    where = (
        f"{client.settings.model}, which runs on another machine"
        if client.backend.is_local
        else host
    )
    return [f"Passages from your files will be sent to {where}."] if is_remote(client) else []


def _deliver(
    side: SideChat, answer: Answer, record: Callable[[Message], None], *, dry_run: bool
) -> Work[None]:
    client, text = side.client, answer.text
    if text and client.settings.answer_schema is not None:
        facts = [text if answer.sources else wording.NOTHING_FOUND]
        shaped, _ = yield from replace(side, before=()).run(
            wording.with_findings(client.history[-1].content, facts)
        )
        text = shaped.answer
    elif text:
        yield TextDelta(text)
    record(Message("assistant", text, sources=answer.sources))
    turn = client.turn
    turn.answer, turn.sources = text, list(answer.sources)
    turn.status = "dry_run" if dry_run else "answered"
