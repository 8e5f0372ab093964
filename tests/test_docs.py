"""The manual's examples run, its commands parse and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from typer.core import TyperGroup
from typer.main import get_command

from agent_cli.aids.names import AIDS
from agent_cli.backends.base import ModelInfo
from agent_cli.batch.rows import read_rows
from agent_cli.cli.app import app
from agent_cli.config.file import KEYS, read_config
from agent_cli.evals.tasks import read_tasks
from agent_cli.model.families import family_of
from agent_cli.tools.entries import read_manifest
from agent_cli.ui.repl.commands import COMMANDS
from tests.scripted import ScriptedServer, call

ROOT = Path(__file__).resolve().parent.parent
PAGES = ["README.md", "examples/README.md", *(f"docs/{p.name}" for p in ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return [body for found, body in FENCE.findall(text(page)) if found == language]


def commands(block):
    found = re.findall(r"(?:^|\| )agent\b([^|\n]*)", block, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in found]


def save_files(page, folder):
    """A block that opens with a file's name is that file."""
    for _, body in FENCE.findall(text(page)):
        if name := re.match(r"# (\w+\.(?:py|toml))\n", body):
            (folder / name[1]).write_text(body, encoding="utf-8")


@pytest.mark.parametrize(
    ("page", "after", "wanted", "result"),
    [
        ("README.md", 1, call("get_order_status", order_id="A1002"), "shipped, due Friday"),
        ("docs/tools.md", 0, call("get_stock", product="lamp"), "26"),
        ("docs/ja.md", 1, call("get_stock", product="ランプ"), "26"),
    ],
)
def test_writing_a_first_tool(agent, tmp_path, page, after, wanted, result):
    save_files(page, tmp_path)
    with ScriptedServer(wanted, "Done.") as server:
        for arguments in commands(blocks(page, "sh")[after]):
            done = agent(*arguments, env={"OLLAMA_HOST": server.url})
            assert done.returncode == 0, done.stderr
        assert server.chats[1]["messages"][-1]["content"] == result


def test_the_python_api(tmp_path, monkeypatch, capsys, home):
    (home / "config.toml").write_text('calling = "native"')
    save_files("docs/python-api.md", tmp_path)
    stock = [call("get_stock", product="lamp"), "26 lamps."]
    write = [call("write_file", path="notes.md", content="hello"), "Saved."]
    monkeypatch.chdir(tmp_path)
    with ScriptedServer(*stock, *stock, *stock, "Yes.", "Lamps.", *write) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        exec("\n".join(blocks("docs/python-api.md", "python")), {})
    printed = capsys.readouterr().out
    assert printed.startswith("26 lamps.\n[('get_stock', 26)]\n[get_stock: 26]\n26 lamps.")
    assert "26 lamps.\nYes.Lamps.\n" in printed
    assert "+hello" in printed
    assert (tmp_path / "notes.md").read_text() == "hello"


def test_the_config_file_and_the_family(home):
    save_files("docs/servers.md", home)
    save_files("docs/models.md", home)
    assert read_config().profile("hosted")["prices"].output == 0.5
    assert family_of(ModelInfo("tinychat:1b")).small


@pytest.mark.parametrize("manifest", blocks("docs/tools.md", "toml"), ids=range(4))
def test_the_manifests(tmp_path, monkeypatch, manifest):
    for variable in re.findall(r"\$\{(\w+)\}", manifest):
        monkeypatch.setenv(variable, "secret")
    (path := tmp_path / "tools.toml").write_text(manifest, encoding="utf-8")
    found = read_manifest(path)
    assert found.tools or found.servers


def test_the_batch_and_the_tasks(tmp_path):
    (path := tmp_path / "rows.jsonl").write_text(*blocks("docs/batch.md", "jsonl"), "utf-8")
    assert [row.id for _, row in read_rows(path, set())] == ["a1", "a2"]
    path.write_text(*blocks("docs/models.md", "jsonl"), "utf-8")
    assert [task.kind for task in read_tasks(path)] == ["stock", "chat"]


def test_every_command_line_parses():
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in commands(block)]
    assert len(lines) > 30
    for arguments in lines:
        command = get_command(app)
        while arguments and isinstance(command, TyperGroup) and arguments[0][0] != "-":
            command = command.commands[arguments.pop(0)]
        command.make_context("agent", arguments)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("docs/models.md", AIDS),
        ("docs/servers.md", KEYS),
        ("docs/chat.md", [f"/{command.name}" for command in COMMANDS]),
    ],
)
def test_nothing_is_left_undocumented(page, names):
    assert [name for name in names if not re.search(f"`{name}[` ]", text(page))] == []
