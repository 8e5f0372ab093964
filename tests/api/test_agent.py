import inspect

import pytest

import agent_cli
from agent_cli import Agent, ConfigError, Decision
from tests.scripted import MODEL, ScriptedServer, call
from tests.talk import add

# Released names. Add to these; never remove one.
EXPORTS = """Agent AgentError ApprovalRequest CallFinished CallStarted ConfigError Decision Event
LimitError ModelError Notice Retrying ServerError Step StepFinished StepStarted TextDelta
ThinkingDelta ToolCall ToolError ToolResult Turn TurnFinished"""
ARGUMENTS = """tools manifest model host api profile system calling max_steps temperature seed
num_ctx think approve allow"""


def test_the_public_names():
    assert agent_cli.__all__ == EXPORTS.split()
    assert all(getattr(agent_cli, name) for name in agent_cli.__all__)
    assert list(inspect.signature(Agent).parameters) == ARGUMENTS.split()


def test_ask_remembers_until_it_is_cleared(api):
    with (
        ScriptedServer(call("add", a=2, b=3), "5", "Yes.", "What?") as server,
        Agent([add], host=server.host(api)) as agent,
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
        Agent(manifest=manifest, host=server.url, **options) as agent,
    ):
        assert agent.ask("2 + 3?").calls[0].outcome == outcome


@pytest.mark.parametrize("tools", ["tools.toml", add, [3]])
def test_tools_must_be_a_list_of_functions(tools):
    with pytest.raises(ConfigError, match="list of functions"):
        Agent(tools)
