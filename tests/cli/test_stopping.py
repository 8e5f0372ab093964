"""The process ends when it should, whatever a tool holds."""

import signal
import subprocess
import sys
import time

import pytest

from tests.tools.support import eventually

TOOLS = """
import atexit, ctypes, multiprocessing, re, time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
atexit.register(lambda: open("tidied", "w").close())
def threads():
    wait([ThreadPoolExecutor().submit(time.sleep, 300)], timeout=0.1)
    return "gave up"
def processes():
    wait([ProcessPoolExecutor(1).submit(time.sleep, 300)], timeout=0.1)
    return "gave up"
def spin():
    open("started", "w").close()
    re.fullmatch("(x*)*y", "x" * 50)
def crunch():
    worker = multiprocessing.get_context("fork").Process(target=time.sleep, args=[20])
    worker.start()
    time.sleep(0.3)
    worker.terminate()
    worker.join()
    ctypes.PyDLL(None).sleep(5)  # Holds the GIL.
    return "done"
def fail():
    return 1 / 0
"""


@pytest.fixture(autouse=True)
def manifest(tmp_path):
    (tmp_path / "wild.py").write_text(TOOLS)
    names = ("threads", "processes", "spin", "crunch", "fail")
    entries = (f'{name} = "wild:{name}"' for name in names)
    (tmp_path / "tools.toml").write_text("\n".join(["[tools]", *entries]))


@pytest.mark.parametrize("name", ["threads", "processes"])
def test_a_busy_pool_does_not_hold_up_the_exit(agent, tmp_path, name):
    done = agent("tools", "run", "--tools", "tools.toml", name, timeout=30)
    assert (done.returncode, done.stdout) == (0, "gave up\n")
    assert (tmp_path / "tidied").exists()


@pytest.mark.parametrize("signals", [[signal.SIGTERM], [signal.SIGINT, signal.SIGINT]])
def test_a_tool_that_holds_the_gil(tmp_path, signals):
    command = [sys.executable, "-m", "agent_cli", "tools", "run", "--tools", "tools.toml", "spin"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert eventually((tmp_path / "started").exists)
            for number in signals:
                time.sleep(0.3)
                process.send_signal(number)
            assert "isolate = true" in process.communicate(timeout=20)[1]
        finally:
            process.kill()


def test_trying_a_tool_shows_where_it_failed(agent):
    done = agent("tools", "run", "--tools", "tools.toml", "fail")
    assert done.returncode == 1 and "return 1 / 0" in done.stderr


def test_ending_a_pools_workers_is_no_signal_to_us(agent):
    done = agent("tools", "run", "--tools", "tools.toml", "crunch")
    assert (done.returncode, done.stdout) == (0, "done\n")
