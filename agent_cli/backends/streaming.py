"""What both protocols share: one streamed reply, with its retries and its bill."""

import copy
import json
import time
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Protocol, Self

import httpx

from agent_cli.backends import diagnosis, embeddings, faults
from agent_cli.backends.base import ModelInfo, Reply, Request, StreamEvent
from agent_cli.backends.cancellation import Cancellation
from agent_cli.backends.draft import Delta, Draft
from agent_cli.backends.faults import Fault
from agent_cli.backends.ledger import Budget
from agent_cli.backends.link import CLOSING_TIMEOUT, Json, OpenResponse, ServerLink
from agent_cli.backends.ollama_names import model_hint
from agent_cli.backends.remedies import Remedies, Remedy
from agent_cli.backends.schemas import fits
from agent_cli.backends.shaping import for_template
from agent_cli.config import is_loopback
from agent_cli.core.errors import ServerError
from agent_cli.core.events import Notice, Retrying
from agent_cli.core.messages import Message
from agent_cli.core.settings import Sampling
from agent_cli.core.turns import Load, Step

BYTES_PER_TOKEN = 3
"""On the high side, for holding `--max-cost` where a server reports no usage."""


class Catalog(Protocol):
    """What a server says about its models."""

    def models(self) -> list[ModelInfo]: ...

    def names(self) -> list[str]: ...

    def describe(self, model: str) -> ModelInfo: ...

    def load_state(self, model: str, sampling: Sampling) -> Load | None: ...

    def window(self, model: str, sampling: Sampling) -> int | None: ...

    def is_free(self, model: str) -> bool: ...

    def version(self) -> str | None: ...

    def settle_load(self, request: Request, load_seconds: float | None) -> Load | None:
        """Called after each reply, to say whether it found the model in memory."""


class StreamingBackend(ABC):
    chat_path: str
    embed_path: str
    draft_type: type[Draft]

    def __init__(self, link: ServerLink, catalog: Catalog) -> None:
        self.server = link.server
        self.last_request: Json | None = None
        self.stopped_step: Step | None = None
        self._link = link
        self._catalog = catalog
        self._budget = Budget(link.server)
        self._cancellation = Cancellation()
        self._owns_link = True
        self._remedies = Remedies(self._remedies_for)

    @abstractmethod
    def _body(self, request: Request) -> Json: ...

    @abstractmethod
    def _remedies_for(self, fault: Fault) -> Iterable[Remedy]: ...

    @abstractmethod
    def _streams_single_tokens(self) -> bool: ...

    @property
    def is_local(self) -> bool:
        return is_loopback(self.server.host)

    def for_chat(self, *, share_budget: bool = False) -> Self:
        view = copy.copy(self)
        view.last_request, view._cancellation, view._owns_link = None, Cancellation(), False
        if not share_budget:
            view._budget = Budget(self.server)
        return view

    def cancel(self) -> None:
        self._cancellation.cancel()

    def models(self) -> list[ModelInfo]:
        with self._cancellation.applied():
            return self._catalog.models()

    def describe(self, model: str) -> ModelInfo:
        with self._cancellation.applied():
            return self._catalog.describe(model)

    def load_state(self, model: str, sampling: Sampling) -> Load | None:
        with self._cancellation.applied():
            return self._catalog.load_state(model, sampling)

    def window(self, model: str, sampling: Sampling) -> int | None:
        with self._cancellation.applied():
            return self._catalog.window(model, sampling)

    def is_free(self, model: str) -> bool:
        billed = self.server.prices is not None or self._link.account.balance is not None
        with self._cancellation.applied():
            return not billed and self._catalog.is_free(model)

    def version(self) -> str | None:
        with self._cancellation.applied():
            return self._catalog.version()

    def close(self) -> None:
        if self._owns_link:
            self._link.close()

    def embed(self, model: str, texts: Sequence[str]) -> list[list[float]]:
        body = {"model": model, "input": list(texts)}

        def attempt() -> list[list[float]]:
            with self._open(self.embed_path, body) as exchange:
                reply = self._link.document(exchange)
                self._budget.charge(embeddings.tokens_read(reply) or _guess_tokens(body), 0)
                return embeddings.vectors_in(reply, len(texts))

        with self._cancellation.applied():
            return self._link.retrying(attempt) if texts else []

    def relay(self, path: str, body: Json) -> Generator[str, None, None]:
        try:
            with self._open(path, body) as exchange:
                yield from self._link.lines(exchange)
        except Fault as fault:
            raise fault.as_error(self.server.host) from None

    def chat(self, request: Request) -> Generator[StreamEvent, None, Reply]:
        wanted, self.stopped_step = self._wanted_body(request), None
        refused: list[Json] = []
        failed_ids: list[str] = []
        retry = 0
        while True:
            body = self.last_request = self._remedies.applied(wanted)
            try:
                reply = yield from self._attempt(request, body)
                break
            except Fault as fault:
                failed_ids += filter(None, [fault.request_id])
                if remedy := self._remedies.learn(fault, wanted, [*refused, body]):
                    refused.append(body)
                    if remedy.notice:
                        yield Notice(remedy.notice, "warning")
                    continue
                retry += 1
                if (wait := self._link.wait_before(fault, retry)) is None:
                    fault.earlier_ids = [each for each in failed_ids if each != fault.request_id]
                    with self._cancellation.applied():
                        raise self._final_error(fault, request, retry) from None
                yield Retrying(fault.headline(self.server.host), wait, retry)
                self._cancellation.sleep(wait)
        if warning := self._link.account.warning():
            yield Notice(warning, "warning")
        with self._cancellation.applied():
            load = self._catalog.settle_load(request, reply.step.load_seconds)
        step = replace(reply.step, load=load, failed_request_ids=tuple(failed_ids))
        return replace(reply, step=step)

    def _wanted_body(self, request: Request) -> Json:
        if any(message.content and message.tool_calls for message in request.messages):
            template = self.describe(request.model).template
            request = replace(request, messages=for_template(request.messages, template))
        with self._cancellation.applied():
            return self._body(request)

    def _open(self, path: str, body: Json) -> AbstractContextManager[OpenResponse]:
        timeout = self.server.first_token_timeout
        return self._link.open(path, body, timeout, self._cancellation, self._budget)

    def _attempt(self, request: Request, body: Json) -> Generator[Delta, None, Reply]:
        draft = self.draft_type()
        with self._open(self.chat_path, body) as exchange:
            try:
                yield from self._read(exchange, draft, request.stops_repeats)
            except BaseException as error:
                if self._cancellation.is_set or not isinstance(error, Exception):
                    step = self._step(exchange, draft, body, was_stopped=True)
                    self.stopped_step = replace(step, load=request.load)
                raise
            # Charged before the slot is given up, so that the next request sees the new total.
            step = self._step(exchange, draft, body, was_stopped=draft.repeats_a_call)
            if draft.finish == "content_filter":
                raise Fault(faults.FILTERED)
        message = draft.message()
        is_empty = not (message.content.strip() or message.tool_calls)
        if is_empty and request.schema is not None and fits(message.thinking, request.schema):
            # LM Studio takes all that a thinking model writes for reasoning, even under a schema.
            message = Message("assistant", message.thinking.strip())
        content = self._link.secrets.hide_in_reply(message.content)
        return Reply(replace(message, content=content), step, draft.finish == "length", draft.odds)

    def _read(
        self, exchange: OpenResponse, draft: Draft, stops_repeats: bool
    ) -> Generator[Delta, None, None]:
        try:
            for line in self._link.lines(exchange):
                if draft.closed:
                    continue
                size = draft.size
                yield from draft.read(line)
                if stops_repeats and draft.repeats_a_call and draft.finish is None:
                    return draft.stop()
                if draft.closed:
                    exchange.body.patience = CLOSING_TIMEOUT
                elif draft.size > size:
                    exchange.body.patience = self.server.stall_timeout
        except httpx.RequestError as error:
            if draft.finish is None and not isinstance(error, httpx.ReadTimeout):
                raise
            if draft.finish is None:
                raise self._timed_out(draft) from None
        yield from draft.end()
        if draft.finish is None:
            raise draft.unfinished()

    def _timed_out(self, draft: Draft) -> Fault:
        if draft.size:
            return Fault(faults.STALLED, f"nothing came for {self.server.stall_timeout:g} s")
        return Fault(faults.SILENT, f"no token came in {self.server.first_token_timeout:g} s")

    def _step(self, exchange: OpenResponse, draft: Draft, body: Json, *, was_stopped: bool) -> Step:
        cost, written = None, draft.output_tokens
        if was_stopped and written is None:
            # The server never reports its counts, but may well bill them.
            written = draft.likely_tokens(one_a_piece=self._streams_single_tokens())
        if draft.input_tokens is not None or draft.output_tokens is not None:
            cost = self._budget.charge(draft.input_tokens or 0, draft.output_tokens or 0)
        elif self.server.prices:
            self._budget.charge(_guess_tokens(body), draft.size)
        return Step(
            seconds=time.monotonic() - exchange.started,
            input_tokens=draft.input_tokens,
            output_tokens=written,
            load_seconds=draft.load_seconds,
            prompt_seconds=draft.prompt_seconds,
            generation_seconds=draft.generation_seconds,
            cost_usd=cost,
            balance_usd=exchange.balance,
            request_id=exchange.request_id,
        )

    def _final_error(self, fault: Fault, request: Request, attempts: int) -> ServerError:
        hint = ""
        if request.tools and diagnosis.blames_call(fault):
            fault.kind = faults.MALFORMED_CALL
        elif fault.kind is faults.UNKNOWN_MODEL:
            hint = model_hint(request.model, self._catalog.names(), self.server.api == "ollama")
        return fault.as_error(self.server.host, attempts=attempts, hint=hint)


def _guess_tokens(body: Json) -> int:
    return len(json.dumps(body, ensure_ascii=False).encode(errors="replace")) // BYTES_PER_TOKEN


def without_none(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
