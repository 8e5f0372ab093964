import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from agent_cli.batch.journal import BatchJournal
from agent_cli.core.errors import ConfigError
from tests.scripted import MODEL, Fail, Say, ScriptedServer

TOOLS = '''
import os, pathlib, time

def ship(item: str) -> str:
    """Ship an item."""
    print("noise")
    with open("ran.txt", "a") as file:
        file.write(item + "\\n")
    if item == "fatal":
        os.kill(os.getpid(), 9)
    while item == "slow" and not pathlib.Path("go").exists():
        time.sleep(0.01)
    return "007"
'''


def shipper(body):
    """Ships each word of the prompt in one reply, then answers."""
    if body["messages"][-1]["role"] == "tool":
        return Say("Shipped.", tokens=(1200, 150))
    words = body["messages"][-1]["content"].split()
    return Say(calls=[("ship", {"item": word}) for word in words], tokens=(1200, 150))


class Desk:
    def __init__(self, folder, server, agent):
        self.folder, self.server, self.agent = folder, server, agent
        self.out = folder / "out.jsonl"
        self.args = ["batch", "in.txt", "--host", server.openai_url, "-m", MODEL]
        self.args += ["--tools", "t.toml", "-o", "out.jsonl"]
        (folder / "depot.py").write_text(TOOLS)
        (folder / "t.toml").write_text('[tools]\nship = "depot:ship"')
        (folder / "ran.txt").touch()

    def prompts(self, *lines):
        (self.folder / "in.txt").write_text("\n".join(lines))

    def run(self, *flags):
        return self.agent(*self.args, *flags)

    @property
    def ran(self):
        return (self.folder / "ran.txt").read_text().split()

    @property
    def results(self):
        return sorted(map(json.loads, self.out.read_text().splitlines()), key=lambda r: r["id"])

    @property
    def statuses(self):
        return [result["status"] for result in self.results]


@pytest.fixture
def desk(tmp_path, agent):
    with ScriptedServer(responder=shipper) as server:
        yield Desk(tmp_path, server, agent)


def test_rows_go_to_stdout_with_a_summary(desk, home):
    (home / "config.toml").write_text("prices = { input = 150, output = 500 }")
    desk.prompts("a", "b", "c d")
    desk.server.add(Fail(429, headers={"Retry-After": 0}))
    done = desk.agent(*desk.args[:-2], "--concurrency", 2)
    results = sorted(map(json.loads, done.stdout.splitlines()), key=lambda result: result["id"])
    assert [(r["id"], r["answer"], len(r["calls"])) for r in results] == [
        (1, "Shipped.", 1),
        (2, "Shipped.", 1),
        (3, "Shipped.", 2),
    ]
    assert "3 rows: 3 answered." in done.stderr and "Retry 1 in 0.0 s" in done.stderr
    assert "6 requests · 1 retried · 7,200 tokens in, 900 out · $1.53" in done.stderr
    assert done.returncode == 0 and desk.server.most_open_chats <= 2


def test_prompts_may_be_piped(desk):
    desk.out.touch()
    done = desk.agent("batch", "-", *desk.args[2:], input="\ufeff東京\r\n")
    assert (done.returncode, desk.results[0]["prompt"]) == (0, "東京")


def test_a_failed_row_stops_nothing_and_later_reuses_its_result(desk):
    desk.prompts("a", "b")
    desk.server.add(shipper, Fail(500, "broken"))
    assert desk.run().returncode == 1
    assert desk.statuses == ["error", "answered"]
    with desk.out.open("ab") as file:
        file.write('{"id": 3, "prompt": "東'.encode()[:-1])
    assert desk.run().returncode == 0
    assert desk.statuses == ["answered", "answered"] and desk.ran == ["a", "b"]
    assert desk.results[0]["calls"][0]["result"] == "007"
    assert len(desk.results[0]["steps"]) == 2 and len(desk.server.chats) == 5
    assert "Nothing to do" in desk.run().stderr and len(desk.server.chats) == 5
    assert not list(desk.folder.glob("out.jsonl?*"))


def check_resumed_after_kill(desk):
    done = desk.run()
    assert done.returncode == 0
    assert 'Row 2: ship(item="fatal") was cut off' in done.stderr
    calls = desk.results[1]["calls"]
    assert [call["result"] for call in calls] == ["007", None, "007"]
    assert "Cut off" in calls[1]["error"]


def test_after_a_kill_no_tool_runs_twice_and_none_is_skipped(desk):
    desk.prompts("a", "b fatal c", "d")
    assert desk.run().returncode == -signal.SIGKILL
    check_resumed_after_kill(desk)
    assert desk.ran == ["a", "b", "fatal", "c", "d"]


def test_a_version_1_journal_resumes(desk):
    desk.prompts("a", "b fatal c")
    desk.out.write_text('{"id": 1, "prompt": "a", "status": "answered", "answer": "Shipped."}\n')
    shutil.copy(Path(__file__).with_name("journal-v1.db"), desk.folder / "out.jsonl.journal")
    check_resumed_after_kill(desk)
    assert desk.ran == ["c"]


def test_a_model_cannot_repeat_a_call_that_was_cut_off(desk):
    desk.prompts("fatal")
    desk.run()
    desk.server.add(Say(calls=[("ship", {"item": "fatal"})]))
    assert desk.run().returncode == 0
    assert desk.ran == ["fatal"]


def test_ctrl_c_lets_the_running_tool_reach_the_journal(desk):
    desk.prompts("slow next")
    command = [sys.executable, "-P", "-m", "agent_cli", *desk.args]
    with subprocess.Popen(command, cwd=desk.folder, stderr=subprocess.PIPE, text=True) as process:
        while not desk.ran and process.poll() is None:
            time.sleep(0.01)
        (desk.folder / "soft").symlink_to(desk.out)
        (desk.folder / "hard").hardlink_to(desk.out)
        for name in ("out.jsonl", "soft", "hard"):
            assert "Another run is using" in desk.run("-o", name).stderr
        process.send_signal(signal.SIGINT)
        next(line for line in process.stderr if "Waiting a moment" in line)
        (desk.folder / "go").touch()
        assert "1 not finished" in process.stderr.read()
    assert (process.returncode, desk.ran) == (130, ["slow"])
    assert "cut off" not in desk.run().stderr
    assert (desk.statuses, desk.ran) == (["answered"], ["slow", "next"])


def test_a_cost_limit_stops_the_run_and_loses_nothing(desk, home):
    (home / "config.toml").write_text("prices = { input = 150, output = 500 }")
    desk.prompts("a", "b", "c")
    done = desk.run("--max-cost", 0.6)
    assert (done.returncode, desk.statuses) == (1, ["answered"])
    assert "cost limit" in done.stderr and len(desk.server.chats) == 3
    assert desk.run().returncode == 0 and desk.ran == ["a", "b", "c"]


@pytest.mark.parametrize("fault", [Fail(401), Fail(429, "You exceeded your current quota")])
def test_a_bad_key_or_no_credit_does_not_burn_through_the_file(desk, fault):
    desk.prompts(*(f"item{n}" for n in range(200)))
    desk.server.responder = fault
    done = desk.run()
    assert done.returncode == 1 and "Stopped after 5 rows" in done.stderr
    assert len(desk.server.chats) < 100


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("my notes", "not a result of agent batch"),
        ('{"id": 1, "prompt": "z", "status": "answered", "answer": ""}\n', "input has changed"),
    ],
)
def test_an_output_that_is_not_this_batchs_is_left_alone(desk, text, words):
    desk.prompts("a")
    desk.out.write_text(text)
    done = desk.run()
    assert (done.returncode, desk.out.read_text(), desk.server.requests) == (2, text, [])
    assert words in done.stderr


def test_a_newer_journal_is_left_alone(tmp_path):
    path = Path(shutil.copy(Path(__file__).with_name("journal-v1.db"), tmp_path))
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    before = path.read_bytes()
    with pytest.raises(ConfigError, match="newer release"):
        BatchJournal(path)
    assert path.read_bytes() == before


def test_a_row_resumes_through_a_link_to_the_output(desk):
    desk.prompts("first fatal")
    desk.run()
    (desk.folder / "latest").symlink_to(desk.out)
    assert desk.run("-o", "latest").returncode == 0
    assert desk.ran == ["first", "fatal"]


def test_a_piped_table_gives_a_row_for_each_record(agent):
    with ScriptedServer(responder=lambda body: "ok") as server:
        flags = ["--host", server.url, "--no-tools", "--calling", "native"]
        done = agent("batch", *flags, input='id;prompt\na;"two\nlines"\n')
    [row] = map(json.loads, done.stdout.splitlines())
    assert (row["id"], row["prompt"], row["sources"]) == ("a", "two\nlines", [])
