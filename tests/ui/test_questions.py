import sys

import pytest

from agent_cli.ui.questions import can_ask, confirm
from tests.terminal import Terminal

ASKING = """
import pathlib, sys, time
from agent_cli.core.messages import ToolCall
from agent_cli.core.toolkit import Review
from agent_cli.tools.approval import ApprovalRequest
from agent_cli.ui.questions import approve

while not pathlib.Path(sys.argv[1]).exists():
    time.sleep(0.01)
call = ToolCall("pay", {"to": "a\\x1b[2J\\u202eb"})
decision = approve(ApprovalRequest(call, Review("-old\\n+new\\r", "diff", "It is a secret.")))
print("GOT", decision.approved, decision.always, repr(decision.reason), decision.arguments)
"""


@pytest.mark.parametrize(
    ("keys", "decision"),
    [
        ("y\r", "True False '' None"),
        ("Ｙ \r", "True False '' None"),
        ("a\r", "True True '' None"),
        ("\r", "False False '' None"),
        ("\x04", "False False '' None"),
        ("r 高すぎる\r", "False False '高すぎる' None"),
        ("no, too much\r", "False False 'too much' None"),
    ],
)
def test_choices(keys, decision, tmp_path):
    with Terminal(tmp_path, command=[sys.executable, "-c", ASKING]) as terminal:
        terminal.wait("[e]dit:")
        terminal.type(keys)
        terminal.wait(f"GOT {decision}")
        assert terminal.text.startswith(
            'Approve pay(to="a\\u001b[2J\\u202eb")\n  -old\n  +new\\r\nWarning: It is a secret.'
        )


@pytest.mark.parametrize(
    ("keys", "decision"),
    [
        ("はい。", "True False '' None"),
        ("あ", "True True '' None"),
        ("ん", "False False '' None"),
        ("ｒ\u3000高すぎる", "False False '高すぎる' None"),
        ("あ、\rはい、でも少しだけ\rいいえ、高すぎる", "False False '高すぎる' None"),
    ],
)
def test_choices_in_japanese_with_an_ime(keys, decision, tmp_path):
    japanese = {"LANGUAGE": "ja", "LC_ALL": "C.UTF-8"}
    with Terminal(tmp_path, command=[sys.executable, "-c", ASKING], env=japanese) as terminal:
        for number, line in enumerate(keys.split("\r"), 1):
            terminal.wait(lambda number=number: terminal.text.count("実行しますか？") == number)
            terminal.type(f"{line}\r")
        terminal.wait(f"GOT {decision}")


def test_editing_goes_on_until_the_arguments_are_json(tmp_path):
    with Terminal(tmp_path, command=[sys.executable, "-c", ASKING]) as terminal:
        terminal.wait("[e]dit:")
        terminal.type("yes but less\r")
        terminal.wait(lambda: terminal.text.count("[e]dit:") == 2)
        terminal.type("e\r")
        terminal.wait('Arguments (JSON): {"to":')
        terminal.type('\x15{"to": "東京"\r')
        terminal.wait(lambda: terminal.text.count("Arguments (JSON)") == 2)
        terminal.type("}\r")
        terminal.wait("GOT True False '' {'to': '東京'}")


@pytest.mark.parametrize("launch", ['"$@"', 'yes | "$@"'])
def test_neither_type_ahead_nor_piped_text_is_consent(launch, tmp_path):
    ready = tmp_path / "ready"
    command = ["sh", "-c", launch, "sh", sys.executable, "-c", ASKING]
    with Terminal(ready, command=command) as terminal:
        terminal.type("y\ry")
        terminal.wait("y\ny")
        ready.touch()
        terminal.wait("[e]dit:")
        terminal.type("\r")
        terminal.wait("GOT False")


def test_with_piped_input_the_terminal_is_opened_by_its_own_name():
    """macOS cannot wait for keys on /dev/tty, so editing an answer would fail there."""
    script = """if True:
        import os
        from agent_cli.ui import keyboard
        with keyboard.opened() as keys:
            print("same:", os.fstat(keys).st_rdev == os.fstat(2).st_rdev)
    """
    with Terminal(
        command=["sh", "-c", 'true | "$@"', "sh", sys.executable, "-c", script]
    ) as terminal:
        assert (terminal.exit_code(), terminal.text) == (0, "same: True")


def test_with_no_terminal_the_answer_is_no():
    assert not can_ask()
    assert not confirm("Go on?", default=True)
