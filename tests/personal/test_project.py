"""What a project brings, and the one question about it."""

import json
import sys
from pathlib import Path

import pytest

from agent_cli.tools.mcp_config import as_table

SERVER = Path(__file__).parents[1] / "tools" / "fixtures" / "mcp_server.py"
CONFIG = json.dumps({"mcpServers": {"s": {"command": sys.executable, "args": [str(SERVER)]}}})


@pytest.fixture
def project(write, skill):
    write("tools.toml", '[tools]\none = "shop:one"')
    write("shop.py", "open('imported', 'w').close()\ndef one(): return 1")
    write(".mcp.json", CONFIG)
    write("AGENTS.md", "Sign as Zebra.")
    skill("haiku", "Write a haiku.", "Count the syllables.", under=".")


@pytest.fixture
def answering(monkeypatch):
    def answer_with(answer):
        asked = []
        monkeypatch.setattr("agent_cli.cli.project.can_ask", lambda: True)
        monkeypatch.setattr("agent_cli.cli.project.confirm", lambda q: asked.append(q) or answer)
        return asked

    return answer_with


@pytest.mark.parametrize("terminal", [False, True])
def test_untrusted_files_start_nothing_and_reach_no_prompt(
    project, begin, server, answering, terminal
):
    asked = answering(False) if terminal else []
    said = begin()("Write a haiku", "/haiku rain")
    assert said.count("not trusted") == 4 and "Unknown command" in said and len(asked) == terminal
    assert not any(word in str(server.chats) for word in ("Zebra", "syllables"))
    assert not Path("imported").exists() and not Path("pids").exists()


def test_one_question_covers_all(project, begin, sent, answering, write):
    asked = answering(True)
    said = begin()("/tools", "/haiku rain")
    assert all(name in asked[0] for name in ("shop:one", "mcp_server.py", "haiku", "AGENTS.md"))
    assert "echo" in said and "Zebra" in sent("system") and "syllables" in sent("user")
    write("AGENTS.md", "Sign as Yak.")
    begin()
    assert len(asked) == 2 and "AGENTS.md has changed" in asked[1] and "shop" not in asked[1]


def test_the_command_trusts_all_and_a_change_costs_only_its_part(project, agent, skill):
    assert agent("tools", "trust").stdout.count("Trusted") == 4
    (listed,) = json.loads(agent("skills", "--json").stdout)
    path = str(Path(".agents/skills/haiku/SKILL.md").absolute())
    assert listed == {"name": "haiku", "description": "Write a haiku.", "path": path}
    skill("haiku", "Write a haiku.", "Changed.", under=".")
    assert agent("skills", "--json").stdout == "[]\n"
    assert agent("tools", "run", "one").stdout == "1\n"


def test_faulty_files_are_named_and_the_chat_goes_on(begin, write, answering, sent):
    answering(True)
    write(".mcp.json", '{"mcpServers": {\n"s": oops}}')
    write("AGENTS.md", "Be brief.\n" + "A rule of some length.\n" * 5000)
    write(".agents/skills/bare/SKILL.md", "No front matter.")
    write(".agents/skills/torn/SKILL.md", "---\nname: [torn\ndescription: x\n---\n")
    write(".agents/skills/vague/SKILL.md", "---\nname: vague\n---\n")
    said = " ".join(begin()("Hello").split())
    for words in (
        ".mcp.json is not valid JSON: Expecting value: line 2",
        "AGENTS.md is too long",
        "bare/SKILL.md has no front matter",
        "torn/SKILL.md is not valid YAML",
        "vague/SKILL.md has no `description`",
        "Fine.",
    ):
        assert words in said
    assert "Be brief." in sent("system") and len(sent("system")) < 20_000


def test_instructions_join_from_the_root_down_and_the_farthest_is_cut(
    begin, write, home, answering, sent, monkeypatch
):
    answering(True)
    write(home / "AGENTS.md", "Mine.")
    write("AGENTS.md", "Outside.")
    write("repo/.git", "")
    write("repo/AGENTS.md", "Root.")
    monkeypatch.chdir(write("repo/part/AGENTS.md", "Near.").parent)
    begin()("Hello")
    assert "Mine.\n\nRoot.\n\nNear." in sent("system") and "Outside" not in sent("system")
    write(home / "AGENTS.md", "Mine.\n" * 1000 + "Last.")
    assert str(home / "AGENTS.md") in begin(num_ctx=4096)("Hello")
    assert "Root.\n\nNear." in sent("system") and "Last." not in sent("system")


def test_an_editors_config(agent, write):
    write(".env", "GIVEN='from a file'")
    write("server.py", SERVER.read_text())
    config = f"""{{ // VS Code's
        "servers": {{
            "s": {{"command": "${{UNSET_:-{sys.executable}}}",
                  "args": ["${{workspaceFolder}}/server.py",], "envFile": ".env",
                  "autoApprove": ["echo"]}},
            "off": {{"command": "false", "disabled": true}},
            "odd": {{"args": []}},
        }}}}"""
    run = ("tools", "run", "--tools", write(".vscode/mcp.json", config), "echo", "hi")
    assert agent(*run).returncode == 1
    done = agent(*run, "--allow", "echo")
    assert done.stdout == "hi from a file None\n" and "server `odd`" in done.stderr


def test_the_variables_of_each_editor():
    server = {
        "type": "sse",
        "url": "http://x//${env:A}",
        "headers": {"K": "${input:api-key}", "N": 1},
    }
    headers = {"K": "${API_KEY}", "N": "1"}
    assert as_table(server, Path()) == {
        "url": "http://x//${A}",
        "headers": headers,
        "transport": "sse",
    }


def test_a_python_file_needs_no_manifest(agent, write):
    source = """
from os.path import join
from agent_cli import tool
def stock(product: str) -> int: return 26
@tool(name="pay_back", approval="ask")
async def refund(order: str): ...
def _helper(): ...
def anything(**options): ...
def main(): ...
"""
    done = agent("tools", "--json", "--tools", write("shop.py", source))
    listed = [(each["name"], each["approval"]) for each in json.loads(done.stdout)]
    assert listed == [("stock", "auto"), ("pay_back", "ask")] and "`anything`" in done.stderr
    for faulty, cause in [
        ("import nowhere\ndef a(): ...", "nowhere"),
        ("def a(:", "line 1"),
        ("", "no public"),
    ]:
        done = agent("tools", "--tools", write("shop.py", faulty))
        assert done.returncode == 2 and cause in done.stderr
