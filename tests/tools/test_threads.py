"""Which thread and loop a tool runs on, with many chats in one process."""

import asyncio
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from agent_cli.core.errors import AgentError
from agent_cli.core.messages import ToolCall
from agent_cli.core.toolkit import stop_signal
from agent_cli.tools.approval import Decision
from agent_cli.tools.manifest import load_manifest, reload_manifest
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox
from tests.tools.support import eventually, result_of, run_calls

STORE = """
import sqlite3, threading
conn = sqlite3.connect(":memory:")
conn.execute("CREATE TABLE t (n)")
release = threading.Event()
def add():
    return conn.execute("INSERT INTO t VALUES (1)").lastrowid
async def add_later():
    return add()
def stick():
    release.wait(20)
def close():
    conn.close()
"""
TOOLS = """[tools]
add = "store:add"
add_later = "store:add_later"
add_too = "other:add_too"
close = "store:close"
stick = { callable = "store:stick", timeout = 0.1 }
plain = "plain:plain"
"""
OTHER = "import store\ndef add_too(): return store.add()"


@pytest.fixture
def toolbox(manifest):
    toolbox = load_manifest(manifest(TOOLS, store=STORE, other=OTHER, plain="def plain(): pass"))
    yield toolbox
    assert call(toolbox, "close").outcome == "ok"


def call(toolbox, name):
    return run_calls(Runner(toolbox), ToolCall(name))[0]


def test_a_connection_made_on_import_serves_every_call(toolbox):
    names = ["add", "add_later", "add_too"] * 4
    with ThreadPoolExecutor(4) as chats:
        results = list(chats.map(lambda name: call(toolbox, name), names))
    assert [result.error for result in results] == [None] * 12
    assert sorted(result.value for result in results) == list(range(1, 13))


def test_a_stuck_call_costs_others_nothing_lasting(toolbox):
    stuck = call(toolbox, "stick")
    assert "Timed out" in stuck.error and "in stick" in stuck.traceback
    assert call(toolbox, "plain").outcome == "ok"
    assert "stick is still stuck" in call(toolbox, "stick").error
    threading.Timer(0.8, sys.modules["store"].release.set).start()
    assert call(toolbox, "add").value == 1


def test_reloading_leaves_a_stuck_thread_behind(manifest):
    source = "import threading\nrelease = threading.Event()\ndef stick(): release.wait(20)"
    path = manifest('[tools]\nstick = { callable = "s:stick", timeout = 0.1 }', s=source)
    old = load_manifest(path)
    release = sys.modules["s"].release
    call(old, "stick")
    manifest('[tools]\nstick = "s:stick"', s="def stick(): return 1")
    assert call(reload_manifest(old), "stick").value == 1
    release.set()


def test_a_module_that_needs_the_main_thread_still_loads(manifest):
    source = "import signal\nsignal.signal(signal.SIGUSR1, signal.SIG_DFL)\ndef one(): return 1"
    assert call(load_manifest(manifest('[tools]\none = "sig:one"', sig=source)), "one").value == 1


def test_a_function_that_uses_its_callers_connection():
    with closing(sqlite3.connect(":memory:")) as connection:
        assert result_of(lambda: connection.execute("SELECT 7").fetchone()).value == [7]


def test_unrelated_toolboxes_do_not_wait_for_each_other():
    together = threading.Barrier(2)

    def meet():
        together.wait(5)

    with ThreadPoolExecutor(2) as chats:
        assert [r.error for r in chats.map(result_of, [meet, meet])] == [None, None]


def test_a_tool_may_run_a_chat_over_its_own_toolbox():
    toolbox = Toolbox([Tool.from_function(lambda: 1, name="inner")])
    toolbox.add(Tool.from_function(lambda: call(toolbox, "inner").value, name="outer", timeout=5))
    assert call(toolbox, "outer").value == 1


def test_a_toolbox_leaves_no_thread_behind():
    thread = result_of(lambda: threading.get_ident()).value
    assert eventually(lambda: thread not in [each.ident for each in threading.enumerate()])


def test_the_host_keeps_its_streams_and_its_path(manifest):
    before = sys.stdout, sys.stdin, list(sys.path)
    call(load_manifest(manifest('[tools]\none = "shop:one"', shop="def one(): print(1)")), "one")
    assert (sys.stdout, sys.stdin, sys.path) == before


def test_an_approval_belongs_to_one_chat():
    toolbox = Toolbox([Tool.from_function(lambda: 1, name="pay", approval="ask")])
    agreed = Runner(toolbox, approver=lambda _: Decision(True, always=True))
    assert run_calls(agreed, ToolCall("pay"))[0].outcome == "ok"
    assert call(toolbox, "pay").outcome == "refused"


def test_another_thread_cancels_a_running_call():
    def wait():
        runner.cancel()
        stop_signal.get().wait(20)
        raise InterruptedError

    later = Tool.from_function(lambda: 1, name="later")
    runner, results = Runner(Toolbox([Tool.from_function(wait), later])), []
    for _ in range(2):
        with pytest.raises(AgentError, match="cancelled"):
            list(runner.run([ToolCall("wait"), ToolCall("later")], results))
    assert [result.outcome for result in results] == ["interrupted"] * 4
    assert ["Not run" in result.text for result in results] == [False, True, True, True]
    runner.resume()
    assert run_calls(runner, ToolCall("later"))[0].value == 1


def test_a_tool_that_went_away_during_the_turn():
    assert "no longer" in call(Toolbox(), "gone").error


def test_an_async_tool_runs_on_the_callers_loop():
    async def main():
        loop = asyncio.get_running_loop()

        async def on_my_loop():
            return asyncio.get_running_loop() is loop

        runner = Runner(Toolbox([Tool.from_function(on_my_loop)]))
        [from_a_thread] = await asyncio.to_thread(run_calls, runner, ToolCall("on_my_loop"))
        [while_blocked] = run_calls(runner, ToolCall("on_my_loop"))
        return runner, from_a_thread.value, while_blocked.value

    runner, *values = asyncio.run(main())
    assert values == [True, False]
    assert run_calls(runner, ToolCall("on_my_loop"))[0].value is False
