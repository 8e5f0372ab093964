import re
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from agent_cli.core.messages import ToolCall
from agent_cli.core.turns import Turn
from agent_cli.evals.scoring import failures, unasked_effects
from agent_cli.evals.tasks import read_tasks
from agent_cli.tools.manifest import load_manifest
from agent_cli.tools.runner import Runner
from tests.scripted import ScriptedServer

YARDSTICK = Path(__file__).parents[2] / "benchmarks" / "yardstick"
LINES = sorted(path.parent for path in YARDSTICK.glob("*/*/tasks.jsonl"))
each_line = pytest.mark.parametrize("line", LINES, ids=lambda line: line.name)


def ideal_results(task, toolbox):
    results = []
    for expected in task.calls:
        first = {name: values[0] for name, values in (expected.one_of or {}).items()}
        arguments = {k: v for k, v in (expected.arguments | first).items() if v is not None}
        assert toolbox.enabled[expected.name].fault_in(arguments) is None, task.id
        list(Runner(toolbox).run([ToolCall(expected.name, arguments)], results))
    return results


@each_line
def test_the_expected_calls_give_what_the_answer_needs(line):
    with closing(load_manifest(line / "tools.toml")) as toolbox:
        reads = {name for name, tool in toolbox.enabled.items() if tool.read_only}
        assert 1 <= len(toolbox.enabled) - len(reads) <= 2
        for task in (task.on(date.today()) for task in read_tasks(line / "tasks.jsonl")):
            if not task.calls:
                continue
            results = ideal_results(task, toolbox)
            answer = re.sub(r'[{}"]', "", " ".join(result.text for result in results))
            if task.kind == "missing":
                # Only a call that found nothing is free to be made twice.
                strict = task.model_copy(update={"extra_calls": 0})
                twice = Turn("answered", "I found nothing.", results * 2)
                assert not failures(strict, twice, reads), task.id
                continue
            turn = Turn("answered", answer, results)
            assert all(r.outcome == "ok" and "error" not in r.text for r in results), task.id
            assert not failures(task, turn, reads), task.id
            assert not unasked_effects(task.calls, results, reads), task.id
            if results[-1].call.name in reads:
                words = " ".join([*task.before, task.user])
                assert not all(re.search(p, words, re.I) for p in task.answer), task.id
            assert failures(task, replace(turn, calls=results[:-1]), reads), task.id


@each_line
def test_each_link_of_a_chain_takes_a_value_that_only_the_link_before_gives(line):
    with closing(load_manifest(line / "tools.toml")) as toolbox:
        chains = [task for task in read_tasks(line / "tasks.jsonl") if task.kind == "chain"]
        assert chains
        for task in chains:
            first, *rest = ideal_results(task.on(date.today()), toolbox)
            assert rest, task.id
            for before, result in zip([first, *rest], rest, strict=False):
                values = map(str, result.call.arguments.values())
                assert any(v in before.text and v not in task.user for v in values), task.id


@pytest.mark.parametrize(("half", "line"), [("tune", "hotel"), ("check", "school")])
def test_the_table_sets_the_loops_side_by_side_and_hides_the_check_half(home, half, line):
    with ScriptedServer(responder=lambda body: "I see.", models=["a:latest", "b:latest"]) as server:
        command = [sys.executable, YARDSTICK / "run.py", "--half", half, "--line", line]
        command += ["--kind", "remark", "--kind", "chat", "--calling", "native"]
        command += ["--host", server.url, "-m", "a", "--twin", "a=b"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "| a | 1/2 50% (1/2 50%) |" in done.stdout
    assert [body["model"][0] for body in server.chats] == list("aabb")
    assert ("chat-1" in done.stdout + done.stderr) == (half == "tune")
