import json
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from agent_cli.core.errors import ConfigError
from agent_cli.core.messages import ToolCall
from agent_cli.tools.lookup import default_manifest
from agent_cli.tools.manifest import load_manifest
from agent_cli.tools.runner import Runner
from tests.tools.support import eventually, is_gone, run_calls

SERVER = Path(__file__).parent / "fixtures" / "mcp_server.py"


def server(name, *args, more=""):
    arguments = json.dumps([str(SERVER), *args])
    return f'[mcp.{name}]\ncommand = "${{AGENT_PYTHON}}"\nargs = {arguments}\n{more}\n'


def all_gone(folder):
    pids = (folder / "pids").read_text().split()
    return pids and eventually(lambda: all(map(is_gone, pids)))


def test_a_server_from_start_to_death(manifest, tmp_path, home, monkeypatch, capfd):
    monkeypatch.setenv("OUTER", "passed")
    path = manifest(server("s", more='timeout = 1\nenv = { GIVEN = "${OUTER}" }'))
    with closing(load_manifest(path)) as toolbox:
        assert list(toolbox.enabled) == ["echo", "s_calculate", "hang", "die", "fail", "a_b"]
        echo = toolbox.get("echo")
        assert echo.spec.parameters["properties"]["text"]["type"] == "string"
        assert "pattern" in echo.fault_in({"text": "!"})
        assert (echo.read_only, echo.outside_text, echo.sends_out) == (False, True, False)
        assert run_calls(Runner(toolbox), ToolCall("echo"))[0].outcome == "refused"
        names = ("hang", "a_b", "fail", "die", "echo")
        calls = (ToolCall(name, {"text": "東京"}) for name in names)
        hung, echoed, failed, *dead = run_calls(Runner(toolbox, allow_all=True), *calls)
    assert "Timed out" in hung.error
    assert (echoed.value, failed.error) == ("東京 passed None", "東京 <OUTER> None")
    assert all("The MCP server s failed" in result.error for result in dead)
    assert all_gone(tmp_path)
    assert capfd.readouterr() == ("", "")
    log = home / "logs" / "mcp.log"
    assert "a banner" in log.read_text() and str(log) in dead[0].error


def test_servers_that_do_not_start_cost_only_their_own_tools(manifest, tmp_path, closed_host):
    text = (
        server("a", more='tools = ["echo", "nope"]')
        + server("b", more='tools = ["echo", "fail"]')
        + server("mute", "mute", more="start_timeout = 0.1")
        + '[mcp.absent]\ncommand = "no-such-program"\n'
        + '[mcp.dies]\ncommand = "false"\n'
        + '[mcp.unset]\ncommand = "true"\nenv = { A = "${UNSET_}" }\n'
        + f'[mcp.down]\nurl = "http://{closed_host}/mcp"\n'
        + f'[mcp.bare]\nurl = "{closed_host}/mcp"\n'
    )
    with closing(load_manifest(manifest(text))) as toolbox:
        assert list(toolbox.enabled) == ["a_echo", "b_echo", "fail"]
    causes = ("no nope", "not answer", "no program", "[mcp.dies]", "UNSET_", "[mcp.down]")
    causes += ("must start with http",)
    assert all(cause in warning for cause, warning in zip(causes, toolbox.warnings, strict=True))
    assert all_gone(tmp_path)


def test_only_the_manifest_says_what_a_tool_is(manifest):
    text = server("s", more='read_only = ["echo"]\nsends_out = true\noutside_text = false')
    text += '[tools.one]\ncallable = "shop:one"\nsends_out = true\noutside_text = true'
    with closing(load_manifest(manifest(text, shop="def one(): pass"))) as toolbox:
        tools = toolbox.enabled
    assert [name for name, tool in tools.items() if tool.read_only] == ["echo"]
    assert [name for name, tool in tools.items() if tool.outside_text] == ["one"]
    assert all(tool.sends_out for tool in tools.values())


def test_a_server_that_is_off_is_not_started(manifest, tmp_path):
    toolbox = load_manifest(manifest(server("s", more="enabled = false")))
    with pytest.raises(ConfigError, match=r"enabled = true under \[mcp.s\]"):
        toolbox.switch("s", on=True)
    assert not (tmp_path / "pids").exists()


def test_no_child_outlives_a_killed_agent(manifest, tmp_path):
    program = (
        "import os, pathlib; from agent_cli.tools.manifest import load_manifest\n"
        "load_manifest(pathlib.Path('tools.toml')); os.kill(os.getpid(), 9)"
    )
    manifest(server("s", "stubborn"))
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == -9
    assert all_gone(tmp_path)


def test_streamable_http(manifest):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    script = default_manifest().parent / "examples" / "mcp" / "units.py"
    path = manifest(f'[mcp.units]\nurl = "http://127.0.0.1:{port}/mcp"\napproval = "auto"')
    call = ToolCall("convert_length", {"length": 1, "from_unit": "mile", "to_unit": "foot"})
    with subprocess.Popen([sys.executable, script, str(port)]) as process:
        try:
            assert eventually(listening)
            with closing(load_manifest(path)) as toolbox:
                assert run_calls(Runner(toolbox), call)[0].text == "5280.0"
                assert toolbox.get("convert_length").sends_out
                process.kill()
                process.wait()
                assert "units failed" in run_calls(Runner(toolbox), call)[0].error
        finally:
            process.kill()


def test_a_bad_tool_costs_only_itself(manifest):
    with closing(load_manifest(manifest(server("s", "sloppy")))) as toolbox:
        assert list(toolbox.enabled) == ["echo", "no_schema", "no_type", "odd_output"]
        calls = (ToolCall(name, {"text": "hi"}) for name in toolbox.enabled)
        results = run_calls(Runner(toolbox, allow_all=True), *calls)
    assert [result.error for result in results] == [None] * 4
    left_out = ("text_schema", "a tool with no name", "odd_properties", "odd_type")
    assert all(f"left out {name}" in "".join(toolbox.warnings) for name in left_out)


def test_a_structured_result_arrives_beside_what_cannot_be_shown(manifest):
    audio = {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}
    texts = ([{"type": "text", "text": text}] for text in (" \n", '{"seconds":12}', "Done."))
    calls = [ToolCall("echo", {"content": content}) for content in ([], [audio], *texts)]
    with closing(load_manifest(manifest(server("s")))) as toolbox:
        empty, heard, blank, same, worded = run_calls(Runner(toolbox, allow_all=True), *calls)
    assert empty.value == blank.value == {"seconds": 12}
    assert '{"seconds": 12}' in heard.text and "audio" in heard.text
    assert same.text == '{"seconds":12}' and worded.text == 'Done.\n{"seconds": 12}'


def test_a_changed_list_holds_from_the_next_turn(manifest):
    text = server("s", more='tools = ["echo", "fail", "die", "fresh"]')
    with closing(load_manifest(manifest(text))) as toolbox:
        toolbox.switch("die", on=False)
        assert list(toolbox.enabled) == ["echo", "fail"]
        change = ToolCall("echo", {"become": ["echo", "die", "fresh", "unlisted"]})
        run_calls(Runner(toolbox, allow_all=True), change)
        assert list(toolbox.enabled) == ["echo", "fresh"]
        assert run_calls(Runner(toolbox), ToolCall("fresh"))[0].outcome == "refused"


def test_a_change_on_the_protocol_that_needs_a_subscription(manifest):
    source = (
        "from mcp.server.mcpserver import Context, MCPServer\n"
        "server = MCPServer('s')\n"
        "def second() -> int: return 2\n"
        "@server.tool()\n"
        "async def first(context: Context) -> None:\n"
        "    server.add_tool(second)\n"
        "    await context.notify_tools_changed()\n"
        "server.run()\n"
    )
    text = '[mcp.s]\ncommand = "${AGENT_PYTHON}"\nargs = ["growing.py"]'
    with closing(load_manifest(manifest(text, growing=source))) as toolbox:
        runner = Runner(toolbox, allow_all=True)
        assert run_calls(runner, ToolCall("first"))[0].outcome == "ok"
        assert eventually(lambda: "second" in toolbox.enabled)
        assert run_calls(runner, ToolCall("second"))[0].text == "2"
