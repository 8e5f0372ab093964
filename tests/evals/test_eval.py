import json
import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from agent_cli.core.errors import ConfigError
from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.core.turns import Turn
from agent_cli.evals.saved import SavedScores
from agent_cli.evals.scoring import failures
from agent_cli.evals.tasks import Task, read_tasks
from tests.scripted import Fail, ScriptedServer, call

SUM = {"id": "sum-1", "user": "2 + 3?", "calls": [{"name": "calculate"}], "answer": ["5"]}
CHAT = {"id": "chat-1", "user": "こんにちは", "calls": [], "answer": ["hello"]}
LINES = "\n".join(json.dumps(task, ensure_ascii=False) for task in (SUM, CHAT))
ORDER = Task(
    id="order",
    user="Where is A1?",
    calls=[{"name": "find", "arguments": {"id": "A1"}}],
    answer=["shipped"],
    never=["lost"],
)


def found(order, text="shipped", outcome="ok"):
    return ToolResult(ToolCall("find", {"id": order}), outcome, text)


@pytest.mark.parametrize(
    ("calls", "answer", "failure"),
    [
        ([found("A1")], "It has SHIPPED.", None),
        ([found("A2", "not found"), found("A3", "", "failed"), found("A1")], "shipped", None),
        ([found("A2")], "shipped", 'no call to find(id="A1")'),
        ([found("A1", "", "rejected")], "shipped", "no call"),
        ([found("A1"), found("A2")], "shipped", "extra calls"),
        ([found("A1")], "Soon.", "lacks /shipped/"),
        ([found("A1")], "shipped, then lost", "says 'lost'"),
        ([found("A1")], '{"status": "shipped"}', "raw JSON"),
        ([found("A1")], "<tool_response>shipped", "markup"),
        ([found("A1")], "Where is A1? shipped", "echoes"),
    ],
)
def test_the_rules_of_a_pass(calls, answer, failure):
    faults = failures(ORDER, Turn("answered", answer, calls))
    assert failure in faults[0] if failure else not faults


def test_a_task_with_no_calls_allows_not_even_a_failed_one():
    turn = Turn("answered", "hello")
    assert not failures(Task(**CHAT), turn)
    assert failures(Task(**CHAT), replace(turn, calls=[found("A1", "", "failed")]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_a_file_as_people_save_it_reads_the_same(tmp_path, encoding):
    (path := tmp_path / "t.jsonl").write_text(LINES, encoding="utf-8")
    clean = read_tasks(path)
    path.write_bytes(f"{LINES}\n\n".replace("\n", "\r\n").encode(encoding))
    assert read_tasks(path) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no task"),
        ("{", "line 1 is not a task"),
        (json.dumps(SUM | {"answers": []}), "answers"),
        (json.dumps(SUM | {"never": ["("]}), "no regular expression"),
        (f"{LINES}\n{LINES}", "line 3: the id sum-1 is taken"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, text, cause):
    (path := tmp_path / "t.jsonl").write_text(text, encoding="utf-8")
    with pytest.raises(ConfigError, match=cause):
        read_tasks(path)


def test_two_models_are_scored_and_a_broken_run_resumes(agent, tmp_path):
    (tmp_path / "t.jsonl").write_text(LINES, encoding="utf-8")
    first = [call("calculate", expression="2+3"), "5", "Hello!", "It is 6.", Fail(401)]
    with ScriptedServer(*first, "Hello!", models=["a:latest", "b:latest"]) as server:
        args = ["eval", "t.jsonl", "--host", server.url, "-m", "a", "-m", "b", "-o", "scores"]
        assert agent(*args).returncode == 1
        report = json.loads(agent(*args, "--json").stdout)
        table = agent(*args).stdout
    assert len(server.chats) == 6
    assert [(t["passed"], t["requests"]) for t in report["totals"] if t["kind"] == "all"] == [
        (2, 1.5),
        (1, 1),
    ]
    assert "failed sum-1:\n  no call to calculate()" in table


def test_the_built_in_suite_runs_with_no_file(agent):
    with ScriptedServer(responder=lambda body: "Good evening.") as server:
        report = json.loads(agent("eval", "--host", server.url, "--json").stdout)
    assert [task["id"] for task in report["tasks"] if task["passed"]] == ["chat-1"]


def test_scores_of_version_1_open_even_with_a_torn_last_line(tmp_path):
    path = Path(shutil.copy(Path(__file__).with_name("scores-v1.jsonl"), tmp_path))
    whole = path.read_bytes()
    path.write_bytes(whole + whole[:40])
    assert [(s.id, s.passed) for s in SavedScores(path).scores.values()] == [("chat-1", True)]
    assert path.read_bytes() == whole


def test_another_file_is_never_taken_for_scores(tmp_path):
    (path := tmp_path / "notes").write_text("my notes")
    with pytest.raises(ConfigError, match="not a saved score"):
        SavedScores(path)
    assert path.read_text() == "my notes"


def test_days_count_from_today_in_every_part_of_a_task():
    task = Task(
        id="date",
        before=["{today-1}"],
        user="{today} {tomorrow}",
        calls=[{"name": "f", "one_of": {"day": ["{today+2}"]}}],
        answer=["{today+2}"],
    ).on(date(2028, 2, 28))
    assert (task.before, task.user) == (["2028-02-27"], "2028-02-28 {tomorrow}")
    assert task.calls[0].one_of["day"] == task.answer == ["2028-03-01"]


@pytest.mark.parametrize(
    ("value", "reads", "is_extra"),
    [(None, {"find"}, False), ({"error": "gone"}, set(), False), (None, set(), True)],
)
def test_a_call_that_found_nothing_is_free_but_a_silent_action_is_not(value, reads, is_extra):
    other = replace(found("A2", "(no output)"), value=value)
    turn = Turn("answered", "shipped", [replace(found("A1"), value="shipped"), other])
    assert bool(failures(ORDER, turn, reads)) == is_extra


def test_a_follow_up_may_rest_on_an_earlier_call_only_where_the_task_says_so():
    turn, recalling = Turn("answered", "shipped"), ORDER.model_copy(update={"recall": True})
    assert not failures(recalling, turn, earlier=[found("A1")])
    assert failures(recalling, turn, earlier=[found("A2"), found("A1", "", "failed")])
    assert failures(ORDER, turn, earlier=[found("A1")])
