"""What both protocols share: one streamed reply, with its retries and its bill."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import replace
from typing import Protocol

import httpx

from agent_cli.backends import diagnosis, faults
from agent_cli.backends.base import ModelInfo, Reply, Request, StreamEvent
from agent_cli.backends.draft import Delta, Draft
from agent_cli.backends.faults import Fault
from agent_cli.backends.link import CLOSING_TIMEOUT, Client, Json, Link
from agent_cli.backends.names import model_hint
from agent_cli.config import is_loopback
from agent_cli.core.errors import ServerError
from agent_cli.core.events import Notice, Retrying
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
    draft_type: type[Draft]

    def __init__(self, link: Link, catalog: Catalog) -> None:
        self.server = link.server
        self.last_request: Json | None = None
        self._link = link
        self._catalog = catalog
        self._refused: set[tuple[str, str]] = set()
        """Each a model and an optional field that the server would not take for it."""

    @abstractmethod
    def _body(self, request: Request) -> Json: ...

    @abstractmethod
    def _refused_field(self, fault: Fault, body: Json) -> str | None:
        """The field of `body` that caused `fault`, if the request can do without it."""

    def _without(self, field: str, body: Json) -> Json:
        return {name: value for name, value in body.items() if name != field}

    @property
    def is_local(self) -> bool:
        return is_loopback(self.server.host)

    def models(self) -> list[ModelInfo]:
        return self._catalog.models()

    def describe(self, model: str) -> ModelInfo:
        return self._catalog.describe(model)

    def load_state(self, model: str, sampling: Sampling) -> Load | None:
        return self._catalog.load_state(model, sampling)

    def window(self, model: str, sampling: Sampling) -> int | None:
        return self._catalog.window(model, sampling)

    def is_free(self, model: str) -> bool:
        billed = self.server.prices is not None or self._link.ledger.balance is not None
        return not billed and self._catalog.is_free(model)

    def version(self) -> str | None:
        return self._catalog.version()

    def close(self) -> None:
        self._link.close()

    def chat(self, request: Request) -> Generator[StreamEvent, None, Reply]:
        failed_ids: list[str] = []
        retry = 0
        while True:
            body = self.last_request = self._accepted_body(request)
            try:
                reply = yield from self._attempt(request, body)
                break
            except Fault as fault:
                failed_ids += filter(None, [fault.request_id])
                if fault.status and (field := self._refused_field(fault, body)):
                    self._refused.add((request.model, field))
                    yield Notice(f"The server refuses `{field}` for this model, so it is left out.")
                    continue
                retry += 1
                if (wait := self._link.wait_before(fault, retry)) is None:
                    fault.earlier_ids = [each for each in failed_ids if each != fault.request_id]
                    raise self._final_error(fault, request, retry) from None
                yield Retrying(fault.headline(self.server.host), wait, retry)
                time.sleep(wait)
        if warning := self._link.ledger.warning():
            yield Notice(warning, "warning")
        load = self._catalog.settle_load(request, reply.step.load_seconds)
        step = replace(reply.step, load=load, failed_request_ids=tuple(failed_ids))
        return replace(reply, step=step)

    def _accepted_body(self, request: Request) -> Json:
        body = self._body(request)
        for field in list(body):
            if (request.model, field) in self._refused:
                body = self._without(field, body)
        return body

    def _attempt(self, request: Request, body: Json) -> Generator[Delta, None, Reply]:
        draft = self.draft_type()
        timeout = self.server.first_token_timeout
        with self._link.open(self.chat_path, body, timeout, paid=True) as exchange:
            yield from self._read(exchange, draft)
            # Charged before the slot is given up, so that the next request sees the new total.
            step = self._step(exchange, draft, body)
            if draft.finish == "content_filter":
                raise Fault(faults.FILTERED)
        message = draft.message()
        message = replace(message, content=self._link.secrets.hide_in_reply(message.content))
        return Reply(message, step, cut_off=draft.finish == "length")

    def _read(self, exchange: Client, draft: Draft) -> Generator[Delta, None, None]:
        try:
            for line in self._link.lines(exchange):
                if draft.closed:
                    continue
                size = draft.size
                yield from draft.read(line)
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

    def _step(self, exchange: Client, draft: Draft, body: Json) -> Step:
        cost = None
        if draft.input_tokens is not None or draft.output_tokens is not None:
            cost = self._link.ledger.charge(draft.input_tokens or 0, draft.output_tokens or 0)
        elif self.server.prices:
            sent = len(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
            self._link.ledger.charge(sent // BYTES_PER_TOKEN, draft.size)
        return Step(
            seconds=time.monotonic() - exchange.started,
            input_tokens=draft.input_tokens,
            output_tokens=draft.output_tokens,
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


def without_none(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
