import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_cli.backends import link
from agent_cli.backends.base import Request
from agent_cli.core.errors import CancelledError, LimitError
from agent_cli.core.messages import Message
from agent_cli.core.settings import Prices
from tests.scripted import MODEL, Fail, Raw, Say


@pytest.fixture
def waits():
    """Here the back-offs are really slept."""


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as pool:
        yield pool


def ask(backend, text="hi", events=None):
    stream = backend.chat(Request(MODEL, [Message("user", text)]))
    while True:
        try:
            ([] if events is None else events).append(next(stream))
        except StopIteration as end:
            return end.value.message.content


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def cancel(view, future):
    view.cancel()
    with pytest.raises(CancelledError):
        future.result(20)


@pytest.mark.parametrize("reused", [False, True])
@pytest.mark.parametrize("stuck", [Say("x", wait=40), Say("x", end="stall")])
def test_cancel_hangs_up_on_the_server_and_spares_other_chats(dial, api, pool, reused, stuck):
    go = threading.Event()
    line = dial(api, *["first"] * reused, stuck, Say("other", wait=go), "later")
    if reused:
        ask(line.backend)
    view = line.backend.for_chat()
    blocked = pool.submit(ask, view)
    until(lambda: len(line.server.replies) == 2)
    other = pool.submit(ask, line.backend.for_chat())
    until(lambda: len(line.server.replies) == 1)
    cancel(view, blocked)
    until(lambda: line.server.hang_ups == 1)
    go.set()
    assert other.result(20) == "other"
    with pytest.raises(CancelledError):
        ask(view)
    assert ask(line.backend) == "later"


def test_cancel_ends_a_back_off(dial, pool):
    line, events = dial("openai", Fail(429, headers={"Retry-After": "40"})), []
    view = line.backend.for_chat()
    waiting = pool.submit(ask, view, events=events)
    until(lambda: events)
    cancel(view, waiting)


def test_cancel_ends_a_wait_for_the_rate_limit(dial, pool):
    line = dial("ollama", "first", rpm=1.5)
    ask(line.backend)
    for wait in (ask, lambda view: view.describe(MODEL)):
        view = line.backend.for_chat()
        waiting = pool.submit(wait, view)
        until(lambda: line.backend._link._limiter._queue)
        cancel(view, waiting)
    assert len(line.server.requests) == 1


def test_cancel_ends_a_wait_for_a_slot_and_loses_none(dial, pool):
    go = threading.Event()
    line = dial("ollama", Say("first", wait=go), "next", concurrency=1)
    first = pool.submit(ask, line.backend.for_chat())
    until(lambda: line.server.open_chats)
    view = line.backend.for_chat()
    waiting = pool.submit(ask, view)
    until(lambda: line.backend._link._limiter._queue)
    cancel(view, waiting)
    go.set()
    assert (first.result(20), ask(line.backend)) == ("first", "next")


def test_a_chat_has_its_own_budget_and_last_request(dial):
    line = dial("openai", *"abc", prices=Prices(1e5, 0), max_cost=1)
    one, two = line.backend.for_chat(), line.backend.for_chat()
    ask(one, "mine")
    with pytest.raises(LimitError):
        ask(one.for_chat(share_budget=True))
    assert ask(two, "theirs") == "b"
    assert one.last_request["messages"][0]["content"] == "mine"
    assert line.backend.last_request is None


def test_views_share_the_connection_and_the_catalogue(dial):
    line = dial("ollama", *"ab")
    for _ in range(2):
        view = line.backend.for_chat()
        view.describe(MODEL)
        ask(view)
        view.close()
    assert line.paths == ["/api/show", "/api/version", "/api/chat", "/api/chat"]
    assert len({seen.port for seen in line.server.requests}) == 1


def test_no_reply_reaches_another_chat(dial, api, pool):
    line = dial(
        api, script={"responder": lambda body: Say(body["messages"][0]["content"], piece=1)}
    )
    texts = [f"chat {number}" for number in range(80)]
    assert list(pool.map(lambda text: ask(line.backend.for_chat(), text), texts)) == texts
    assert len({seen.port for seen in line.server.requests}) <= 8


def test_cancel_ends_a_wait_behind_another_chats_question(dial, pool):
    go = threading.Event()
    line = dial("ollama", script={"routes": {"/api/show": lambda _: go.wait(40) and Raw({})}})
    first = pool.submit(line.backend.for_chat().describe, MODEL)
    until(lambda: line.paths)
    view = line.backend.for_chat()
    waiting = pool.submit(view.describe, MODEL)
    threading.Timer(0.1, view.cancel).start()
    with pytest.raises(CancelledError):
        waiting.result(10)
    go.set()
    assert first.result(20).name == MODEL


def test_a_busy_moment_is_not_taken_for_what_the_model_is(dial, api, monkeypatch):
    monkeypatch.setattr(link, "ASK_AGAIN_SECONDS", 0)
    busy = dict.fromkeys(["/api/show", "/v1/models"], Raw("busy", 503))
    line = dial(api, script={"routes": busy})
    assert line.backend.describe(MODEL).max_context is None
    busy.clear()
    assert line.backend.describe(MODEL).max_context
