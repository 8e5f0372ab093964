"""What earlier commits stored opens whole. `record.py` made each folder by running that commit."""

import gzip
import json
import os
import subprocess
import sys
from dataclasses import asdict
from datetime import datetime

import pytest

from agent_cli import Agent
from agent_cli.evals.saved import SavedScores
from agent_cli.sessions.export import to_json
from agent_cli.sessions.store import Store
from agent_cli.tools import trust
from agent_cli.tools.lookup import as_found
from tests.scripted import MODEL
from tests.stored import record

COMMITS = sorted(file.parent.name for file in record.HERE.glob("*/read.json"))


class Earlier:
    """A project and a home folder as one commit left them."""

    def __init__(self, commit, project, home):
        self.folder, self.project = record.HERE / commit, project
        record.set_up(project, home)
        (home / "trust.json").write_text(self.text("trust.json"), encoding="utf-8")
        chats = self.folder / "sessions.db"
        record.copy_database(chats, home / chats.name, record.FOLDER, str(project))
        self.read = json.loads(self.text("read.json"))

    def text(self, name):
        return (self.folder / name).read_text("utf-8").replace(record.FOLDER, str(self.project))


@pytest.fixture(params=COMMITS)
def earlier(request, tmp_path, home):
    return Earlier(request.param, tmp_path, home)


@pytest.fixture
def server(monkeypatch):
    with record.shop_server() as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        monkeypatch.setenv("AGENT_MODEL", MODEL)
        yield server


def less_new_keys(now, then):
    """A format may gain keys. Every other difference is left for the comparison to show."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: less_new_keys(now[key], then[key]) for key in now if key in then}
    if isinstance(now, list) and isinstance(then, list):
        return list(map(less_new_keys, now, then)) + now[len(then) :]
    return now


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_both_releases_are_here():
    assert {"871aba2", "2981772"} <= set(COMMITS)


def test_every_chat_exports_as_it_did(earlier):
    store, then = Store(), earlier.read["chats"]
    now = json.loads(json.dumps([to_json(s, store.entries(s.name)) for s in store.recent()]))
    store.close()
    for message in (message for chat in then for message in chat["messages"]):
        for call in message.get("tool_calls", ()):
            # The first release kept this on each call, and it is now on their message.
            if field := call["extra"].pop("reasoning_field", None):
                message["extra"] = {"reasoning_field": field}
    for chat in (*now, *then):
        for moment in ("created", "updated"):
            chat[moment] = datetime.fromisoformat(chat[moment])
    assert less_new_keys(now, then) == then


def test_a_resumed_chat_sends_what_it_did(earlier, server, agent):
    done = agent(*record.FOLLOW_UP, "--host", server.openai_url)
    assert done.returncode == 0 and "Skipped" not in done.stderr, done.stderr
    sent, then = server.chats[0], earlier.read["follow_up"]
    assert less_new_keys(sent["messages"], then) == then
    offered = {tool["function"]["name"] for tool in sent["tools"]}
    assert offered == {"ship", "run_shell", "get_stock", "refund"}


def test_a_call_that_a_kill_cut_off_is_reported_and_not_run(earlier, server, agent):
    assert agent("ask", "--session", "killed", "And then?").returncode == 0
    assert "interrupted" in server.chats[0]["messages"][-2]["content"]
    assert not (earlier.project / "shipped.txt").exists()


def test_the_config_the_families_and_the_manifest_mean_what_they_did(earlier, agent):
    command = [sys.executable, "-P", "-c", record.READ_WRITTEN]
    now = json.loads(subprocess.check_output(command, cwd=earlier.project))
    now["tools"] = [
        json.loads(agent("tools", "show", tool["name"], "--json").stdout)
        for tool in earlier.read["tools"]
    ]
    then = {part: earlier.read[part] for part in ("config", "family", "manifest", "tools")}
    assert less_new_keys(now, then) == then


def test_trust_holds_and_a_withdrawal_does_too(earlier, home):
    def trusted():
        manifests = (earlier.project / name / "tools.toml" for name in ("", "windows", "revoked"))
        return [trust.holds(as_found(manifest)) for manifest in manifests]

    assert trusted() == [True, True, False]
    assert json.loads((home / "trust.json").read_text())["version"] == trust.VERSION
    assert trusted() == [True, True, False]
    (earlier.project / "shop.py").write_text("print('changed')")
    os.utime(earlier.project / "shop.py", (0, 0))
    assert trusted() == [False, True, False]


def test_a_killed_batch_ends_as_it_would_have(earlier, server, agent):
    output = earlier.project / "out.jsonl"
    output.write_text(earlier.text(output.name), encoding="utf-8")
    for packed in earlier.folder.glob("*.journal*.gz"):
        (earlier.project / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    done = agent("batch", "rows.txt", "-o", output.name)
    assert done.returncode == 0 and 'ship(item="fatal") was cut off' in done.stderr
    assert (earlier.project / "shipped.txt").read_text().split() == ["c", "d"]
    now, then = lines(output.read_text("utf-8")), earlier.read["rows"]
    for rows in (now, then):
        # What is done after the kill has its own times and request ids.
        rows[1]["steps"][1:] = rows[2]["steps"] = []
        rows[1]["calls"][2]["seconds"] = rows[2]["calls"][0]["seconds"] = 0
    assert less_new_keys(now, then) == then


def test_every_score_is_read(earlier):
    path = earlier.project / "scores.jsonl"
    path.write_text(earlier.text(path.name), encoding="utf-8")
    scores, then = SavedScores(path).scores, lines(path.read_text("utf-8"))
    now = [{"eval_version": 1, "fingerprint": key, **asdict(each)} for key, each in scores.items()]
    assert [score["passed"] for score in now] == [True, False]
    assert less_new_keys(now, then) == then


@pytest.mark.parametrize("file", sorted(record.HERE.glob("*/history.json")))
def test_a_history_comes_back_unchanged_and_goes_on(file, server):
    stored = json.loads(file.read_text("utf-8"))
    with Agent(history=stored, host=server.openai_url, calling="native") as agent:
        assert agent.history == stored
        agent.ask("And then?")
        assert agent.history[:-2] == stored
    assert [sent["role"] for sent in server.chats[0]["messages"][:-1]] == [
        message["role"] for message in stored
    ]
