import asyncio
import dataclasses
import datetime
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_cli.core.errors import ToolError
from agent_cli.core.events import CallFinished
from agent_cli.core.messages import ToolCall
from agent_cli.core.toolkit import Review, Traits, stop_requested, stop_signal
from agent_cli.tools.approval import Decision
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox
from tests.tools.support import eventually, result_of, run_calls


def runner_of(function, runner_options=None, **options):
    tool = Tool.from_function(function, name="tool", **options)
    return Runner(Toolbox([tool]), **runner_options or {})


def call(**arguments):
    return ToolCall("tool", arguments)


@dataclasses.dataclass
class Point:
    x: int


class Plain:
    def __init__(self):
        self.name, self._private = "n", 1


CIRCULAR = []
CIRCULAR.append(CIRCULAR)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"天気": "晴れ"}, '{"天気": "晴れ"}'),
        ("plain", "plain"),
        (None, "(no output)"),
        (0, "0"),
        (float("nan"), "NaN"),
        ({1: Point(2)}, '{"1": {"x": 2}}'),
        (datetime.date(2030, 1, 2), "2030-01-02"),
        (iter([1, 2]), "[1, 2]"),
        (b"a\xff", "[2 bytes of binary data, not shown]"),
        ("a\udcff", "a?"),
        (Plain(), '{"name": "n"}'),
        (CIRCULAR, "[[...]]"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_value_becomes_text(value, text):
    result = result_of(lambda: value)
    assert (result.outcome, result.text) == ("ok", text)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    ("error", "text"),
    [
        (LookupError("gone"), "LookupError: gone"),
        (ToolError("Say this."), "Say this."),
        (SystemExit(3), "The tool exited instead of returning: 3"),
        (KeyboardInterrupt(), "KeyboardInterrupt"),
    ],
)
def test_any_failure_becomes_a_result(error, text, is_async):
    def fail():
        raise error

    async def fail_later():
        raise error

    assert result_of(fail_later if is_async else fail).error == text


def test_a_tool_gets_neither_stdout_nor_stdin(capsys, monkeypatch):
    monkeypatch.setattr("agent_cli.tools.own_process.is_ours", True)

    async def noisy():
        print("noise")
        sys.stdin.close()

    assert result_of(noisy).outcome == "ok"
    assert result_of(lambda: input()).error.startswith("EOFError")
    print("ours")
    assert capsys.readouterr() == ("ours\n", "noise\n")


def test_async_tools_keep_their_loop_and_are_cancelled_at_the_time_out():
    cancelled = threading.Event()

    async def loop_id():
        return id(asyncio.get_running_loop())

    async def hang():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    assert result_of(loop_id).value == result_of(loop_id).value
    assert result_of(hang, timeout=0.05).error.startswith("Timed out after 0.05 s")
    assert cancelled.wait(20)


def test_marked_tools_run_together_and_report_in_order():
    together = threading.Barrier(3)

    def meet(number: int):
        together.wait(20)
        return number

    results = run_calls(runner_of(meet, concurrent=True), *(call(number=n) for n in range(3)))
    assert [result.value for result in results] == [0, 1, 2]


def test_an_unmarked_function_never_runs_twice_at_once():
    inside = threading.Lock()

    def alone():
        assert inside.acquire(blocking=False)
        threading.Event().wait(0.01)
        inside.release()

    toolbox = runner_of(alone).toolbox
    with ThreadPoolExecutor(4) as pool:
        batches = list(pool.map(lambda _: run_calls(Runner(toolbox), call(), call()), range(4)))
    assert [result.outcome for batch in batches for result in batch] == ["ok"] * 8


def test_a_stuck_call_keeps_others_out_until_it_ends():
    release, entered, journal = threading.Event(), [], []

    def stick():
        entered.append(1)
        release.wait(20)

    runner = runner_of(stick, {"on_result": journal.append}, timeout=0.05)
    first, second = run_calls(runner, call(), call())
    assert "Timed out" in first.error and "still stuck" in second.error
    assert len(entered) == 1
    release.set()
    assert result_of(stick).outcome == "ok"
    assert journal == [first, second]


def test_closing_leaves_one_result_for_each_call():
    started = threading.Event()

    def work(slow: bool):
        if not slow:
            return started.wait(20)
        started.set()
        stop_signal.get().wait(20)
        raise InterruptedError

    runner = runner_of(work, concurrent=True)
    runner.toolbox.add(Tool.from_function(lambda: 1, name="later"))
    calls, results = [call(slow=False), call(slow=True), ToolCall("later")], []
    events = runner.run(calls, results)
    next(event for event in events if isinstance(event, CallFinished))
    events.close()
    assert [result.call for result in results] == calls
    assert [result.outcome for result in results] == ["ok", "interrupted", "interrupted"]
    assert "may have taken effect" in results[1].text and "Not run" in results[2].text


def test_ctrl_c_waits_for_the_tool_to_clean_up(monkeypatch):
    monkeypatch.setattr("agent_cli.tools.job._CLEAN_UP_SECONDS", 20)
    cleaned = []

    def tool():
        threading.Event().wait(0.02)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        eventually(stop_requested)
        cleaned.append(threading.Event().wait(0.05))

    with pytest.raises(KeyboardInterrupt):
        result_of(tool)
    assert cleaned


def test_a_journal_that_fails_keeps_the_tool_from_running():
    def full_disk(_):
        raise OSError("full")

    ran = []
    with pytest.raises(OSError, match="full"):
        run_calls(runner_of(lambda: ran.append(1), {"on_start": full_disk}), call())
    assert ran == []


class User:
    def __init__(self, *decisions):
        self.decisions, self.asked = list(decisions), []

    def __call__(self, request):
        self.asked.append(request)
        return self.decisions.pop(0)


def pay(amount: int):
    return amount


def test_approval_with_nobody_to_ask():
    refused = run_calls(runner_of(pay, approval="ask"), call(amount=1))[0]
    assert refused.outcome == "refused" and "--allow tool" in refused.text
    for options in ({"allow": ["tool"]}, {"allow_all": True}):
        assert run_calls(runner_of(pay, options, approval="ask"), call(amount=1))[0].value == 1


def test_no_with_a_reason_then_always_until_forgotten():
    user = User(Decision(False, "Too much."), Decision(True, always=True), Decision(False))
    runner = runner_of(pay, {"approver": user}, approval="ask")
    results = run_calls(runner, call(amount=1), call(amount=2), call(amount=3))
    assert [result.value for result in results] == [None, 2, 3]
    assert results[0].text.endswith("Too much.")
    runner.forget_approvals()
    assert run_calls(runner, call(amount=4))[0].outcome == "refused"


def test_an_edit_is_validated_and_shown_again():
    edits = (Decision(True, arguments={"amount": value}) for value in ("x", 5))
    user = User(*edits, Decision(True))
    [result] = run_calls(runner_of(pay, {"approver": user}, approval="ask"), call(amount=1))
    assert [request.call.arguments["amount"] for request in user.asked] == [1, 1, 5]
    assert "The edit was not used" in user.asked[1].review.concern
    assert result.text == 'The user changed the arguments to {"amount": 5}.\n5'


def test_a_remote_chat_asks_once_and_always_does_not_cover_a_secret():
    @Traits(reads_local_data=True, review=lambda secret: Review(concern="Secret." * secret))
    def read(secret: bool):
        return "text"

    user = User(Decision(False), Decision(True, always=True), Decision(False))
    calls = [call(secret=False)] * 3 + [call(secret=True)]
    results = run_calls(runner_of(read, {"approver": user}), *calls, remote=True)
    assert [result.outcome for result in results] == ["refused", "ok", "ok", "refused"]
    assert "another machine" in user.asked[0].review.concern
    [allowed] = run_calls(runner_of(read, {"allow": ["tool"]}), call(secret=True), remote=True)
    assert allowed.outcome == "ok"
