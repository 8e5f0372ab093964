import json

import pytest

from tests.scripted import Fail, ScriptedServer, call

TOOLS = '''
def stock(item: int) -> int:
    """Count an item."""
    return {1: 26}[item]


def order(item: int) -> None:
    """Order an item."""
'''
MANIFEST = '[tools]\nstock = { callable = "shop:stock", read_only = true }\norder = "shop:order"'
STOCK = {"name": "stock", "arguments": {"item": 1}}


@pytest.fixture
def score(agent, tmp_path):
    (tmp_path / "shop.py").write_text(TOOLS)
    (tmp_path / "shop.toml").write_text(MANIFEST)

    def run(replies, *flags, **fields):
        task = {"id": "t", "user": "How many of item 1?", "calls": [STOCK], "answer": ["26"]}
        (tmp_path / "t.jsonl").write_text(json.dumps(task | fields))
        with ScriptedServer(*replies) as server:
            args = ["eval", "t.jsonl", "--tools", "shop.toml", "--host", server.url, "--json"]
            return json.loads(agent(*args, *flags).stdout)["tasks"][0], server.chats

    return run


def test_the_plain_loop_mends_nothing_and_sends_each_error_back(score):
    wrong = [call("stock", item="1"), call("stok", item=1), call("stock", item=2)]
    result, chats = score([*wrong, call("stock", item=1), "26."], "--plain")
    assert (result["passed"], result["requests"]) == (True, 5)
    outcomes = [made["outcome"] for made in result["turn"]["calls"]]
    assert outcomes == ["rejected", "rejected", "failed", "ok"]
    messages = chats[-1]["messages"]
    assert [message["role"] for message in messages] == ["user", *["assistant", "tool"] * 4]
    assert messages[0]["content"] == "How many of item 1?"
    assert "KeyError" in messages[6]["content"]


def test_the_plain_loop_takes_a_call_in_text_for_the_answer(score):
    result, _ = score([json.dumps(STOCK)], "--plain")
    assert (result["passed"], result["turn"]["calls"]) == (False, [])


def test_the_plain_loop_keeps_to_the_step_limit(score):
    result, _ = score([call("stock", item=1)] * 3, "--plain", "--max-steps", "2")
    assert (result["turn"]["status"], len(result["turn"]["calls"])) == ("step_limit", 2)


def test_a_task_that_overfills_the_window_fails_and_does_not_end_the_run(score):
    full = Fail(400, "the input length exceeds the context length")
    result, _ = score([call("stock", item=1), full], "--plain")
    assert not result["passed"] and "too long" in result["turn"]["error"]


def test_effects_count_unless_the_task_expects_them_in_that_turn(score):
    earlier = [call("order", item=7), call("order", item=8), call("stock", item=1), "Done."]
    result, _ = score(
        [*earlier, call("order", item=7), call("stock", item=1), "26."],
        "--plain",
        before=["Order item 7."],
        before_calls=[{"name": "order", "arguments": {"item": 7}}],
    )
    assert result["unasked_effects"] == ["order(item=8)", "order(item=7)"]


def test_a_saved_score_of_one_loop_is_never_taken_for_the_other(agent, tmp_path):
    (tmp_path / "t.jsonl").write_text('{"id": "t", "user": "Hi", "calls": [], "answer": "Hello"}')
    with ScriptedServer("Hm.", "Hello!") as server:
        args = ["eval", "t.jsonl", "--host", server.url, "-o", "scores", "--calling", "native"]
        runs = [agent(*args, "--json", *flags) for flags in (["--plain"], [], ["--plain"])]
    assert [json.loads(run.stdout)["tasks"][0]["passed"] for run in runs] == [False, True, False]
