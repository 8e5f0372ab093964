import asyncio
import contextvars
import functools
import threading

import pytest

from agent_cli import (
    AsyncAgent,
    CallStarted,
    ConfigError,
    Decision,
    ServerError,
    TextDelta,
    TurnFinished,
    tool,
)
from tests.scripted import MODEL, Fail, Say, ScriptedServer, call
from tests.talk import add


def in_a_loop(test):
    @functools.wraps(test)
    def run(**fixtures):
        asyncio.run(asyncio.wait_for(test(**fixtures), 60))

    return run


@pytest.fixture
def server():
    with ScriptedServer() as scripted:
        yield scripted


def agent_of(server, tools=(), **options):
    return AsyncAgent(tools, host=server.url, calling="native", **options)


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


@in_a_loop
async def test_a_tool_and_approve_run_on_the_caller_s_loop_and_context(server):
    seen, user = [], contextvars.ContextVar("user")

    @tool(approval="ask")
    async def whoami():
        """Name the user."""
        seen.append(asyncio.get_running_loop())
        return user.get()

    async def approve(request):
        seen.append(asyncio.get_running_loop())
        return Decision(True)

    server.add(call("whoami"), "Aiko.")
    async with agent_of(server, [whoami], approve=approve) as agent:
        user.set("Aiko")
        events = [event async for event in agent.stream("Who am I?")]
    assert isinstance(events[-1], TurnFinished)
    assert (events[-1].turn.calls[0].value, agent.model) == ("Aiko", MODEL)
    assert seen == [asyncio.get_running_loop()] * 2


@in_a_loop
async def test_cancelling_ends_the_request(server):
    server.add(Say("Never.", wait=threading.Event()), "Hello.")
    async with agent_of(server) as agent:
        asking = asyncio.create_task(agent.ask("Slow?"))
        await until(lambda: server.open_chats)
        asking.cancel()
        await until(lambda: server.hang_ups)
        assert (await agent.ask("Hi")).answer == "Hello."
    assert asking.cancelled()


@pytest.mark.parametrize("stuck_in", ["tool", "approve"])
@in_a_loop
async def test_cancelling_ends_a_call(server, stuck_in):
    entered, left = asyncio.Event(), asyncio.Event()

    async def hang(request=None):
        entered.set()
        try:
            await asyncio.Event().wait()
        finally:
            left.set()

    @tool(approval="ask" if stuck_in == "approve" else "auto")
    async def wait():
        """Wait."""
        await hang()

    server.add(call("wait"), call("add", a=2, b=3), "5")
    async with agent_of(server, [wait, add], approve=hang) as agent:
        asking = asyncio.create_task(agent.ask("Wait"))
        await entered.wait()
        asking.cancel()
        await left.wait()
        assert (await agent.ask("2 + 3?")).calls[0].value == 5
    assert agent.history[2]["outcome"] == "interrupted"


@in_a_loop
async def test_an_abandoned_stream_runs_nothing_more(server):
    ran = []

    def send():
        """Send it."""
        ran.append(True)

    server.add(call("send"), Say("Once upon a time", end="stall"), "Hello.")
    async with agent_of(server, [send]) as agent:
        streams = [agent.stream("Send it"), agent.stream("A story?")]
        for stream, last in zip(streams, (CallStarted, TextDelta), strict=True):
            async for event in stream:
                if isinstance(event, last):
                    break
        assert (await agent.ask("Hi")).answer == "Hello."
        assert [event for stream in streams async for event in stream] == []
    assert not ran


@in_a_loop
async def test_questions_asked_at_once_take_turns(server):
    server.responder = lambda body: body["messages"][-1]["content"].upper()
    agent = agent_of(server)
    turns = await asyncio.gather(*map(agent.ask, "abc"))
    await agent.aclose()
    assert [turn.answer for turn in turns] == list("ABC")
    assert "".join(message["content"] for message in agent.history) == "aAbBcC"
    with pytest.raises(ConfigError, match="closed"):
        await agent.ask("d")


@in_a_loop
async def test_an_error_and_a_clear_leave_it_usable(server):
    server.add(Fail(401), Say("Once upon a time", end="stall"), "Hello.")
    async with agent_of(server) as agent:
        with pytest.raises(ServerError):
            await agent.ask("Hi")
        async for event in agent.stream("A story?"):
            if isinstance(event, TextDelta):
                agent.clear()
        await agent.ask("Hi")
    assert [message["content"] for message in agent.history] == ["Hi", "Hello."]
