import asyncio
import inspect
from contextlib import ExitStack

import pytest
from pydantic import BaseModel, field_validator

import agent_cli
from agent_cli import (
    Agent,
    AsyncAgent,
    CallStarted,
    ConfigError,
    Decision,
    ModelError,
    TextDelta,
    tool,
)
from tests.scripted import MODEL, Say, ScriptedServer, call
from tests.talk import add

EXPORTS = """Agent AgentError ApprovalRequest CallFinished CallStarted ConfigError Decision Event
LimitError ModelError Notice Retrying ServerError Step StepFinished StepStarted TextDelta
ThinkingDelta ToolCall ToolError ToolResult Turn TurnFinished
ActionsReported AidActed AidNote AsyncAgent ParsedTurn Progress Source tool"""
ARGUMENTS = """tools manifest model host api profile system calling max_steps temperature seed
num_ctx think approve allow max_tokens docs history"""


def test_the_public_names():
    assert agent_cli.__all__ == sorted(EXPORTS.split())
    assert all(getattr(agent_cli, name) for name in agent_cli.__all__)
    for kind in (Agent, AsyncAgent):
        assert list(inspect.signature(kind).parameters) == ARGUMENTS.split()


def test_ask_remembers_until_it_is_cleared(api):
    with (
        ScriptedServer(call("add", a=2, b=3), "5", "Yes.", "What?") as server,
        Agent([add], host=server.host(api), calling="native") as agent,
    ):
        turn = agent.ask("2 + 3?")
        agent.ask("Sure?")
        agent.clear()
        agent.ask("Sure?")
    assert (agent.model, turn.answer, turn.calls[0].value) == (MODEL, "5", 5)
    assert [len(body["messages"]) for body in server.chats] == [1, 3, 5, 1]


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ({}, "refused"),
        ({"allow": ["add"]}, "ok"),
        ({"approve": lambda request: Decision(request.call.arguments["a"] == 2)}, "ok"),
    ],
)
def test_a_manifest_s_approval_holds(tmp_path, options, outcome):
    manifest = tmp_path / "tools.toml"
    manifest.write_text('[tools.add]\ncallable = "tests.talk:add"\napproval = "ask"')
    with (
        ScriptedServer(call("add", a=2, b=3), "No.") as server,
        Agent(manifest=manifest, host=server.url, calling="native", **options) as agent,
    ):
        assert agent.ask("2 + 3?").calls[0].outcome == outcome


@pytest.mark.parametrize("tools", ["tools.toml", add, [3]])
def test_tools_must_be_a_list_of_functions(tools):
    with pytest.raises(ConfigError, match="list of functions"):
        Agent(tools)


@pytest.fixture
def start():
    """An Agent, and the scripted server behind it."""
    with ExitStack() as stack:

        def make(*replies, tools=(add,), **options):
            server = stack.enter_context(ScriptedServer(*replies))
            agent = Agent(tools, host=server.url, calling="native", **options)
            return stack.enter_context(agent), server

        yield make


def test_approve_is_asked_only_about_marked_tools(start):
    asked = []
    marked = tool(name="sum", approval="ask")(add)
    replies = [call("add", a=2, b=3), call("sum", a=2, b=3), "5"]
    agent, _ = start(
        *replies, tools=[add, marked], approve=lambda r: bool(asked.append(r.call.name))
    )
    assert [result.outcome for result in agent.ask("2 + 3?").calls] == ["ok", "refused"]
    assert asked == ["sum"]


def test_built_in_tools_by_name(start):
    agent, _ = start(call("calculate", expression="6*7"), "42", tools=["calculate", add])
    assert "42" in agent.ask("6*7?").calls[0].text
    with pytest.raises(ConfigError, match="Did you mean calculate"):
        start(tools=["calculat"])


def test_files_and_max_tokens(start, tmp_path):
    (note := tmp_path / "note.txt").write_text("納期は金曜", encoding="utf-8")
    agent, server = start("Friday.", max_tokens=50)
    agent.ask("When?", files=note)
    assert "納期は金曜" in server.chats[0]["messages"][-1]["content"]
    assert server.chats[0]["options"]["num_predict"] == 50


class Total(BaseModel):
    total: int

    @field_validator("total")
    @classmethod
    def is_lucky(cls, total):
        assert total != 13, "unlucky"
        return total


def test_a_schema_holds_for_one_turn(start):
    agent, server = start('{"total": 5}', '{"a": 1}', '{"total": 13}', "Hello.", tools=[])
    assert agent.ask("2 + 3?", schema=Total).parsed == Total(total=5)
    assert agent.ask("Any object?", schema={"type": "object"}).parsed == {"a": 1}
    with pytest.raises(ModelError, match="unlucky"):
        agent.ask("6 + 7?", schema=Total)
    assert agent.ask("Hi").answer == "Hello."
    assert ["format" in body for body in server.chats] == [True, True, True, False]


@pytest.mark.parametrize("schema", [{"type": "strin"}, int, Total(total=1)])
def test_a_wrong_schema_costs_no_request(start, schema):
    agent, server = start()
    with pytest.raises(ConfigError, match="`schema`"):
        agent.ask("Hi", schema=schema)
    assert server.chats == agent.history == []


def test_a_new_turn_ends_an_abandoned_stream(start):
    agent, _ = start(call("add", a=2, b=3), "Hello.")
    stream = agent.stream("2 + 3?")
    next(event for event in stream if isinstance(event, CallStarted))
    agent.ask("Hi")
    assert list(stream) == []
    del stream
    roles = [(message["role"], message.get("outcome")) for message in agent.history]
    assert roles[2:] == [("tool", "interrupted"), ("user", None), ("assistant", None)]


def test_an_abandoned_stream_gives_up_the_only_slot(start, home):
    (home / "config.toml").write_text("concurrency = 1")
    agent, _ = start(Say("Once upon a time", end="stall"), "Hello.", tools=[])
    stream = agent.stream("A story?")
    next(event for event in stream if isinstance(event, TextDelta))
    assert agent.ask("Hi").answer == "Hello."


def test_a_tool_cannot_ask_its_own_agent(start):
    def consult():
        """Ask again."""
        return agent.ask("Hi")

    agent, _ = start(call("consult"), "It failed.", tools=[consult])
    assert "middle of a turn" in agent.ask("Go").calls[0].error


def test_a_closed_agent_says_so(start):
    agent, _ = start("Hello.")
    agent.ask("Hi")
    agent.close()
    with pytest.raises(ConfigError, match="closed"):
        agent.ask("Hi")
    assert len(agent.history) == 2


def test_an_async_tool_runs_on_the_loop_that_made_the_agent(start):
    async def main():
        ready = asyncio.get_running_loop().create_future()

        async def fetch():
            """Fetch it."""
            ready.get_loop().call_soon(ready.set_result, "here")
            return await ready

        agent, _ = start(call("fetch"), "Here.", tools=[fetch])
        agent.clear()
        return await asyncio.to_thread(agent.ask, "Fetch it")

    assert asyncio.run(main()).calls[0].value == "here"
