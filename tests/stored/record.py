"""Run a commit's own code against a scripted model, and keep what it stored in a folder here.

    python -m tests.stored.record COMMIT

`read.json` holds what that commit itself made of its files, and of those in `written/`.
"""

import gzip
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.scripted import MODEL, Say, ScriptedServer, call

HERE = Path(__file__).parent
FOLDER = "PROJECT_FOLDER"
"""Stands for the project's path in the fixtures."""
ROWS = "Ship a\nShip b fatal c\nShip d\n"
FOLLOW_UP = ("ask", "--session", "stock", "And then?")
READ_WRITTEN = """
import dataclasses, json, pathlib
from agent_cli.backends.base import ModelInfo
from agent_cli.config.file import read_config
from agent_cli.tools.entries import read_manifest
try:
    from agent_cli.model.families import family_of
except ImportError:
    try:
        from agent_cli.strategies.families import family_of
    except ImportError:
        from agent_cli.calling.families import family_of
manifest = read_manifest(pathlib.Path("tools.toml"))
entries = {entry.name: entry.options for entry in (*manifest.tools, *manifest.servers)}
read = {"config": read_config(), "family": family_of(ModelInfo("tinychat:1b")), "manifest": entries}
print(json.dumps(read, default=dataclasses.asdict))
"""
_WRITE_HISTORY = """
import json, sys, agent_cli
with agent_cli.Agent(manifest="tools.toml", docs=["notes"], host=sys.argv[1]) as agent:
    agent.ask("Count ランプ and sofa", files=["note.txt", "dot.png"])
    agent.ask("When is the van's service due?")
print(json.dumps(agent.history, ensure_ascii=False, indent=1))
"""


def shopkeeper(body):
    """Thinks, and makes calls that succeed, fail, are refused and are invalid."""
    last = body["messages"][-1]
    text = json.dumps(last["content"], ensure_ascii=False)
    if last["role"] == "tool":
        return Say("ランプ: 26.", thinking="That is all.")
    if "Count" in text:
        calls = [("get_stock", {"product": name}) for name in ("ランプ", "sofa")]
        return Say(calls=[*calls, ("get_stock", {"colour": 1})], thinking="Look them up.")
    if "Refund" in text:
        return call("refund", order="A1002")
    if text.startswith('"Ship'):
        return Say(calls=[("ship", {"item": item}) for item in last["content"].split()[1:]])
    return "The van's service is due in March."


def shop_server():
    return ScriptedServer(responder=shopkeeper, capabilities=("completion", "tools", "vision"))


def set_up(project, home):
    for name in ("tools.toml", "shop.py"):
        shutil.copy(HERE / "written" / name, project)
    for name in ("config.toml", "families.toml"):
        shutil.copy(HERE / "written" / name, home)
    (project / "notes").mkdir()
    (project / "notes" / "van.txt").write_text("The van's service is due in March.")
    (project / "note.txt").write_text("大阪店のメモ", encoding="utf-8")
    (project / "dot.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    (project / "rows.txt").write_text(ROWS)
    # A manifest as Notepad saves it, and one whose trust is withdrawn.
    for name, text in (("windows", "\ufeff[tools]\r\n"), ("revoked", "[tools]\n")):
        (project / name).mkdir()
        (project / name / "tools.toml").write_bytes(text.encode())


def copy_database(source, target, old, new):
    """With one text in place of another in every cell, and nothing left in free pages."""
    with closing(sqlite3.connect(source)) as first, closing(sqlite3.connect(target)) as copy:
        first.backup(copy)
        for table, column in copy.execute(
            "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c "
            "WHERE m.type = 'table' AND c.type = 'TEXT'"
        ).fetchall():
            copy.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))
        copy.commit()
        copy.execute("VACUUM")


def record(commit, work, server):
    code, project, home = (work / name for name in ("code", "project", "home"))
    for folder in (code, project, home):
        folder.mkdir()
    archive = subprocess.check_output(["git", "archive", commit], cwd=HERE.parent.parent)
    subprocess.run(["tar", "-x"], input=archive, cwd=code, check=True)
    set_up(project, home)
    env = {"PYTHONPATH": str(code), "AGENT_HOME": str(home), "AGENT_MODEL": MODEL, "TZ": "UTC"}
    env |= {"OLLAMA_HOST": server.url, "HOME": str(work), "PATH": os.defpath}

    def python(*arguments, input="", exits=0):
        options = {"cwd": project, "env": env, "capture_output": True, "encoding": "utf-8"}
        done = subprocess.run([sys.executable, "-P", *arguments], input=input, **options)
        assert done.returncode == exits, (arguments, done.stderr)
        return done.stdout

    def agent(*arguments, **options):
        return python("-m", "agent_cli", *arguments, **options)

    target = HERE / commit
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()

    def keep(name, text):
        text = text.replace(str(project), FOLDER).replace(str(code), "PACKAGE_FOLDER")
        (target / name).write_text(text, encoding="utf-8")

    for manifest in ("tools.toml", "windows/tools.toml", "revoked/tools.toml"):
        agent("tools", "trust", manifest)
    agent("tools", "trust", "--revoke", "revoked/tools.toml")
    keep("trust.json", (home / "trust.json").read_text())

    # The first release had neither `--docs` nor `Agent.history`.
    has_docs = "--docs" in agent("--help")
    openai = ("--host", server.openai_url)
    setup = ("--system", "簡潔に。", "--with", "run_shell", "--profile", "local")
    files = ("-f", "note.txt", "-f", "dot.png")
    agent("ask", "--session", "stock", *openai, *setup, *files, "Count ランプ and sofa")
    agent("ask", "--session", "stock", *openai, "Refund A1002")
    agent("--session", "要約", "--no-tools", input="Hello\nAgain\n/compact\nAnd now?\n")
    agent("ask", "--session", "killed", "--tools", "tools.toml", "Ship fatal", exits=-9)
    if has_docs:
        agent("ask", "--session", "van", "-d", "notes", "When is the van's service due?")
        keep("history.json", python("-c", _WRITE_HISTORY, server.openai_url))
    copy_database(home / "sessions.db", work / "sessions.db", str(code), "PACKAGE_FOLDER")
    copy_database(work / "sessions.db", target / "sessions.db", str(project), FOLDER)

    read = json.loads(python("-c", READ_WRITTEN))
    names = [chat["name"] for chat in json.loads(agent("sessions", "--json"))]
    read["chats"] = [json.loads(agent("sessions", "export", name, "--json")) for name in names]
    agent(*FOLLOW_UP, *openai)
    read["follow_up"] = server.chats[-1]["messages"]
    shown = [("tools", "show", name, "--json") for name in ("ship", "get_stock", "refund")]
    read["tools"] = [json.loads(agent(*command)) for command in shown]

    batch = ("batch", "rows.txt", "-o", "out.jsonl")
    agent(*batch, exits=-9)
    keep("out.jsonl", (project / "out.jsonl").read_text())
    # As the kill left them: the entries are still in the write-ahead log.
    for file in project.glob("out.jsonl.journal*"):
        (target / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))
    agent(*batch)
    read["rows"] = list(map(json.loads, (project / "out.jsonl").read_text().splitlines()))

    wanted = [{"name": "ship", "arguments": {"item": "a"}}]
    tasks = [{"id": f"ship-{item}", "user": f"Ship {item}", "calls": wanted} for item in "ab"]
    (project / "tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)))
    agent("eval", "tasks.jsonl", "--tools", "tools.toml", "-o", "scores.jsonl")
    keep("scores.jsonl", (project / "scores.jsonl").read_text())
    keep("read.json", json.dumps(read, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work, shop_server() as server:
        record(sys.argv[1], Path(work).resolve(), server)
