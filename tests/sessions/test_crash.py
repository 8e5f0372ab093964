"""`kill -9` at seeded points of a turn. A point is a count of Python lines run, so it repeats."""

import json
import random
import subprocess
import sys

import pytest

from agent_cli.cli.options import Options
from agent_cli.cli.startup import open_chat
from tests.scripted import MODEL, Say, ScriptedServer

POINTS = 50
# Forking from one interpreter spares fifty start-ups.
VICTIMS = """
import json, os, signal, sys
from agent_cli.cli.options import Options
from agent_cli.cli.startup import open_chat

def turn(name, fatal_line):
    lines = 0
    def step(frame, event, arg):
        nonlocal lines
        if not frame.f_code.co_filename.endswith(("loop.py", "chat.py", "store.py", "recorder.py")):
            return None
        lines += 1
        if lines == fatal_line:
            os.kill(os.getpid(), signal.SIGKILL)
        return step

    options = Options(host=sys.argv[1], model=sys.argv[2], session=name, calling="native")
    with open_chat(options) as (chat, recorder):
        def save(message):
            recorder.add(message)
            print(json.dumps([name, message.role]), flush=True)
        chat.on_message = save
        sys.settrace(step)
        list(chat.send("What are 2+3 and 4*5?"))
        sys.settrace(None)
    return lines

turn("warm", None)
lines = turn("whole", None)
for number, share in enumerate(json.loads(sys.argv[3])):
    if not (child := os.fork()):
        turn(f"killed{number}", 1 + int(share * lines))
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
"""


def respond(body):
    if "2+3" not in body["messages"][-1]["content"]:
        return "Done."
    return Say(calls=[("calculate", {"expression": each}) for each in ("2 + 3", "4 * 5")])


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork and SIGKILL")
def test_every_finished_message_survives_and_the_next_request_is_valid(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chance = random.Random(9)
    shares = json.dumps([chance.random() for _ in range(POINTS)])
    with ScriptedServer(responder=respond) as server:
        command = [sys.executable, "-c", VICTIMS, server.url, MODEL, shares]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        finished = [json.loads(line) for line in output.splitlines()]
        lengths = set()
        for name in (f"killed{number}" for number in range(POINTS)):
            expected = [role for owner, role in finished if owner == name]
            options = Options(host=server.openai_url, model=MODEL, session=name, calling="native")
            with open_chat(options) as (chat, recorder):
                saved = [message.role for message in recorder.history]
                list(chat.send("Go on."))
                assert not recorder.failing
            assert saved[: len(expected)] == expected
            lengths.add(len(saved))
            sent = server.chats[-1]["messages"]
            for at, message in enumerate(sent):
                ids = [call["id"] for call in message.get("tool_calls", [])]
                assert [each.get("tool_call_id") for each in sent[at + 1 :][: len(ids)]] == ids
            roles = [message["role"] for message in sent]
            assert roles.count("tool") == (2 if len(saved) > 1 else 0)
    assert lengths >= {0, 1, 2, 3, 4}, "the points must fall all through the turn"
