import pytest

from agent_cli.backends.connect import connect
from agent_cli.config import Flags, resolve
from agent_cli.doctor.examine import examine_server
from agent_cli.doctor.findings import COMMON_FAULTS
from tests.scripted import Fail, Raw, ScriptedServer, call

HEALTHY = (call("count_stock", part="B17"), "There are 42.")


@pytest.mark.parametrize("api", ["ollama", "openai"])
def test_a_healthy_set_up(agent, api):
    with ScriptedServer(*HEALTHY) as server:
        done = agent("doctor", "--host", server.host(api), env={"AGENT_API_KEY": "sk-secret"})
    findings = done.stdout.partition("\n\n")[0].splitlines()
    assert (done.returncode, {line.split()[0] for line in findings}) == (0, {"ok"})
    assert "called a test tool" in findings[-1]
    assert all(fault in done.stdout for fault in COMMON_FAULTS)
    assert "sk-secret" not in done.stdout + done.stderr


def test_a_broken_manifest_and_a_down_server_are_both_reported(agent, tmp_path):
    (tmp_path / "m.toml").write_text('[tools]\nlook_up = "missing:look_up"\n')
    done = agent("doctor", "--tools", "m.toml")
    failed = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("failed")]
    assert (done.returncode, failed) == (1, ["manifest", "server"])


def test_a_missing_description_is_reported(agent, tmp_path):
    (tmp_path / "mine.py").write_text("print('noise')\ndef look_up(order: str): ...\n")
    (tmp_path / "m.toml").write_text('[tools]\nlook_up = "mine:look_up"\n')
    assert "look_up has no description" in agent("doctor", "--tools", "m.toml").stdout


@pytest.mark.parametrize(
    ("script", "level", "topic", "words"),
    [
        ({"routes": {"/api/version": Raw({"version": "0.8.1"})}}, "warning", "server", "--think"),
        ({"models": ()}, "failed", "model", "agent pull"),
        ({"context_length": 2048, "loaded": True}, "warning", "context", "--num-ctx"),
        ({"capabilities": ["completion"]}, "warning", "calling", "no tools capability"),
        ({"responder": Fail(401, "bad key")}, "failed", "key", "key"),
        ({"responder": "No idea."}, "warning", "round trip", "No tool call came back"),
        ({"responder": ""}, "failed", "round trip", "--no-think"),
        ({"responder": call("count_stock", code="B17")}, None, "round trip", "agent tools show"),
    ],
)
def test_each_fault_is_explained(script, level, topic, words):
    with ScriptedServer(**{"responder": "No idea.", **script}) as server:
        findings = list(examine_server(resolve(Flags(host=server.url)), connect))
    *_, finding = [finding for finding in findings if finding.topic == topic]
    assert finding.level == level if level else finding.level != "ok"
    assert words in finding.text
