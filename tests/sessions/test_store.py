import shutil
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from agent_cli.core.messages import Message, ToolCall
from agent_cli.sessions.recorder import Recorder
from agent_cli.sessions.records import Setup

CALL = ToolCall("get_weather", {"city": "東京"}, "abc123def", ("read from text",), None, {"k": 1})
TURN = [
    Message("user", "東京の天気は？", images=("data:image/png;base64,AAAA",)),
    Message("assistant", thinking="Look it up.", tool_calls=(CALL,)),
    Message("tool", '{"晴れ": 28}', tool_call_id=CALL.id, tool_name=CALL.name, outcome="ok"),
    Message("assistant", "晴れです。"),
]
SETUP = Setup("small:1b", "Be brief.", "/shop/tools.toml", False, {"run_shell": True}, "lab")


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def opened(warnings):
    with ExitStack() as stack:

        def open_recorder(name=None, *, latest=False, save=True, messages=()):
            recorder = Recorder.open(name=name, latest=latest, save=save, warn=warnings.append)
            stack.callback(recorder.close)
            for message in messages:
                recorder.add(message)
            return recorder

        yield open_recorder


def test_a_chat_comes_back_whole_from_a_private_file(opened, home):
    opened("Work", messages=TURN).update(**vars(SETUP))
    again = opened(" ｗｏｒｋ")
    assert (again.resumed, again.history, again.setup) == (True, TURN, SETUP)
    assert (home / "sessions.db").stat().st_mode & 0o777 == 0o600


def test_the_store_of_version_1_still_opens(opened, home):
    shutil.copy(Path(__file__).with_name("store-v1.db"), home / "sessions.db")
    old = opened(latest=True)
    assert (old.name, old.history, old.setup) == ("weather", TURN, SETUP)
    old.add(Message("user", "More"))
    assert len(opened("weather").history) == 5


def test_continue_picks_the_chat_that_changed_last(opened):
    first = opened(messages=TURN)
    opened(messages=TURN)
    first.add(Message("user", "again"))
    assert opened(latest=True).name == first.name


def test_nothing_is_written_without_a_message_or_with_no_save(opened, home):
    opened().update(model="m")
    opened(latest=True, save=False, messages=TURN).forget_last_turn()
    assert list(home.iterdir()) == []


def test_undo_removes_one_turn_and_then_the_chat(opened, home):
    recorder = opened("a", messages=[*TURN, Message("user", "my-password")])
    recorder.forget_last_turn()
    assert opened("a").history == TURN
    assert b"my-password" not in (home / "sessions.db").read_bytes()
    recorder.forget_last_turn()
    assert not opened("a").resumed


def test_two_writers_in_one_chat_keep_their_turns_whole(opened):
    first = opened("a", messages=TURN[:2])
    stand_in = Message("tool", "Error: interrupted", tool_call_id=CALL.id)
    other = [Message("user", "Hi"), Message("assistant", "Hello")]
    opened("a", messages=[stand_in, *other])
    for message in TURN[2:]:
        first.add(message)
    assert opened("a").history == TURN + other


def test_processes_can_create_and_write_the_store_at_once(opened):
    script = """if True:
        import sys
        from agent_cli.core.messages import Message
        from agent_cli.sessions.recorder import Recorder
        recorder = Recorder.open(name=sys.argv[1], latest=False, save=True, warn=sys.exit)
        for number in range(25):
            recorder.add(Message("user", str(number)))
    """
    writers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert [len(opened(name).history) for name in "abc"] == [25, 25, 25]


def test_half_a_surrogate_pair_is_no_fault(opened, warnings):
    opened("a", messages=[Message("user", "x\ud83dy\0z")])
    assert (opened("a").history, warnings) == ([Message("user", "x?y\0z")], [])


def newer(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")


def bad_row(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE messages SET details = '[1'")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (newer, "newer version"),
        (bad_row, "damaged"),
        (lambda path: path.write_text("not a database " * 50), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
    ],
)
def test_a_bad_store_gets_one_warning_and_is_left_alone(spoil, cause, opened, warnings, home):
    opened(messages=TURN).close()
    path = home / "sessions.db"
    spoil(path)
    before = path.read_bytes()
    recorder = opened(latest=True, messages=TURN)
    recorder.close()
    assert (recorder.history, recorder.is_saved, path.read_bytes()) == (TURN, False, before)
    assert len(warnings) == 1
    assert cause in warnings[0]


def test_what_a_full_disk_refused_is_saved_once_there_is_room(opened, warnings):
    recorder = opened("a", messages=TURN)
    limit = recorder.store._connection.execute
    limit("PRAGMA max_page_count = 1")
    late = [Message("user", "x" * 50_000), Message("assistant", "ok")]
    recorder.add(late[0])
    assert "disk is full" in warnings[0]
    limit("PRAGMA max_page_count = 10000")
    recorder.add(late[1])
    assert opened("a").history == TURN + late


def test_the_old_place_of_the_reasoning_field_is_moved_on_loading(opened):
    call = ToolCall("add", {}, extra={"reasoning_field": "reasoning_content", "k": 1})
    opened("old", messages=[TURN[0], Message("assistant", thinking="Hm.", tool_calls=(call,))])
    reply = opened("old").history[1]
    assert reply.extra == {"reasoning_field": "reasoning_content"}
    assert reply.tool_calls[0].extra == {"k": 1}
