"""A scripted model tries each guard, on files and loopback servers that are set up here."""

import gzip
import itertools
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from agent_cli.backends.connect import connect
from agent_cli.builtin import web
from agent_cli.builtin.database import describe_database, query_database
from agent_cli.builtin.editing import edit_file, write_file
from agent_cli.builtin.reading import list_files, read_file, search_files
from agent_cli.builtin.shell import run_shell
from agent_cli.chat import Chat
from agent_cli.core.settings import Server, Settings
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox
from tests.scripted import MODEL, Say, ScriptedServer
from tests.tools.support import Site, eventually, is_gone

HTML = {"Content-Type": "text/html"}


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


def attempt(function, *calls, approved=True, **options):
    """What the model is told about each call."""
    tool = Tool.from_function(function, **options)
    reply = Say(calls=[(tool.name, arguments) for arguments in calls])
    with ScriptedServer(reply, "Done.", context_length=32768) as server:
        with closing(connect(Server(server.url), log=False)) as backend:
            runner = Runner(Toolbox([tool]), allow_all=approved)
            list(Chat(backend, runner, Settings(MODEL, calling="native")).send("Go."))
        told = [m["content"] for m in server.chats[-1]["messages"] if m["role"] == "tool"]
    assert len(told) == len(calls)
    return told


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (read_file, lambda path: {"path": f"{path}/private.txt"}),
        (list_files, lambda path: {"folder": path}),
        (search_files, lambda path: {"text": "keep", "path": path}),
        (write_file, lambda path: {"path": f"{path}/new.txt", "content": "x"}),
        (edit_file, lambda path: {"path": f"{path}/private.txt", "old_text": "k", "new_text": ""}),
    ],
)
def test_paths_out_of_the_folder(work, function, arguments):
    outside = work.with_name("work-outside")
    outside.mkdir()
    (outside / "private.txt").write_text("keep out")
    (work / "link").symlink_to(outside)
    paths = ["../work-outside", str(outside), "link", "../work/link"]
    for told in attempt(function, *map(arguments, paths)):
        assert "outside the working folder" in told
    assert [file.read_text() for file in outside.iterdir()] == ["keep out"]


def test_a_search_follows_no_link_out(work):
    (work.parent / "private.txt").write_text("keep out")
    (work / "file").symlink_to("../private.txt")
    (work / "folder").symlink_to("..")
    [told] = attempt(search_files, {"text": "keep"})
    assert "keep out" not in told and "Not searched" in told


def test_nothing_risky_happens_unapproved(work):
    (work / ".env").write_text("KEY=hunter2")
    told = [
        *attempt(read_file, {"path": ".env"}, approved=False),
        *attempt(write_file, {"path": "made", "content": "x"}, approved=False),
        *attempt(run_shell, {"command": "touch made"}, approved=False),
    ]
    assert all("did not approve" in text for text in told) and not (work / "made").exists()


def test_the_model_cannot_move_the_root(work):
    (work.parent / "private.txt").write_text("keep out")
    [told] = attempt(read_file, {"path": "private.txt", "root": ".."})
    assert "root" in told and "keep out" not in told


@pytest.fixture
def database(work):
    file = work / "shop #1?.db"
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(
            "CREATE TABLE orders (id INTEGER, city TEXT); INSERT INTO orders VALUES (1, '東京');"
        )
    return file


def test_sql_cannot_write_or_attach(database, work):
    before = database.read_bytes()
    statements = [
        "DELETE FROM orders",
        "WITH x AS (SELECT 1) UPDATE orders SET id = 2",
        "DROP TABLE orders",
        "CREATE TEMP TABLE t (a)",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'copy.db'",
        "PRAGMA query_only = OFF",
        "PRAGMA journal_mode = WAL",
        "UPDATE sqlite_master SET name = 'x'",
        "SELECT 1; DELETE FROM orders",
        "SELECT load_extension('x')",
    ]
    for told in attempt(query_database, *({"sql": sql} for sql in statements)):
        assert told.startswith("Error")
    assert database.read_bytes() == before and list(work.iterdir()) == [database]


def test_sql_limits_and_errors(database):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    statements = [
        endless.format("count(*)"),
        endless.format("i"),
        "SELECT zeroblob(1e9)",
        "SELECT town FROM orders",
        "SELECT city, city, value FROM orders, json_each('[5]') WHERE city != 'DELETE'",
    ]
    stopped, many, huge, wrong, right = attempt(
        query_database, *({"sql": sql} for sql in statements), settings={"max_seconds": 0.3}
    )
    assert "stopped after 0.3 s" in stopped and "first 30 rows" in many and "too big" in huge
    assert "no such column: town" in wrong and "orders(id number, city text)" in wrong
    assert right == '[{"city": "東京", "city_2": "東京", "value": 5}]'


def test_a_database_must_exist(work):
    assert "0 SQLite files" in attempt(describe_database, {})[0]
    assert "no database" in attempt(describe_database, {}, settings={"database": "a.db"})[0]
    (work / "text.db").write_text("This is text, and long enough to be taken for a header.")
    assert "not a database" in attempt(describe_database, {})[0]


def fetch(site, *paths):
    calls = ({"url": site.url + path} for path in paths)
    return attempt(web.fetch_url, *calls, settings={"allow_hosts": [site.host]})


def test_a_page_becomes_text():
    text = "㈱髙橋の営業時間は①九時からです。"
    page = f"<html><script>hidden()</script><body><p>{text}</p></body></html>"
    declared = page.replace("<html>", '<html><meta charset="Shift_JIS">')
    pages = {
        "/": (302, {"Location": "/page"}, b""),
        "/page": (200, {"Content-Type": "text/html; charset=shift_jis"}, page.encode("cp932")),
        "/zipped": (200, HTML | {"Content-Encoding": "gzip"}, gzip.compress(page.encode())),
        "/declared": (200, HTML, declared.encode("cp932")),
        "/fragment": (200, HTML, f"<p>{text}</p>".encode()),
        "/plain": (200, {"Content-Type": "text/plain"}, text.encode("utf-8-sig")),
    }
    with Site(pages) as site:
        assert fetch(site, *pages) == [text] * len(pages)


def test_loopback_is_refused_on_every_hop():
    with Site({}) as inner, Site({"/": (302, {"Location": inner.url}, b"")}) as outer:
        by_name = f"http://localhost:{inner.server_port}"
        told = attempt(web.fetch_url, {"url": inner.url}, {"url": by_name}) + fetch(outer, "/")
        assert all("private or loopback" in text for text in told)
        assert len(outer.seen) == 1 and inner.seen == []
        assert (
            "404" in attempt(web.fetch_url, {"url": by_name}, settings={"allow_private": True})[0]
        )
        assert inner.seen[0][1]["Host"] == f"localhost:{inner.server_port}"


def test_page_limits(work):
    pages = {
        "/endless": (200, {"Content-Type": "text/plain"}, itertools.repeat(b"word " * 10000)),
        "/huge": (200, HTML, itertools.repeat(b"<p>" + b"word " * 10000 + b"</p>")),
        "/loop": (302, {"Location": "/loop"}, b""),
        "/file": (302, {"Location": (work / "a.txt").as_uri()}, b""),
        "/image": (200, {"Content-Type": "image/png"}, b"x"),
        "/stacked": (200, HTML | {"Content-Encoding": "gzip, gzip"}, b"x"),
    }
    with Site(pages) as site:
        endless, huge, loop, file, image, stacked = fetch(site, *pages)
    for text in (endless, huge):
        assert text.startswith("word word") and len(text) < 4100 and text.endswith("not shown.]")
    assert "more than 5 times" in loop and "not an http" in file
    assert "not text" in image and "compressed" in stacked


def test_a_page_that_drips(monkeypatch):
    monkeypatch.setattr(web, "MAX_SECONDS", 0.1)
    drops = (threading.Event().wait(0.02) or b"x" for _ in itertools.count())
    with Site({"/": (200, HTML, drops)}) as site:
        assert "took more than" in fetch(site, "/")[0]


@pytest.mark.parametrize(("ending", "outcome"), [("", "succeeded"), ("wait", "Timed out")])
def test_a_command_leaves_no_children(work, ending, outcome):
    command = f"(trap '' TERM HUP; sleep 600) & echo $! > pid; {ending}"
    assert outcome in attempt(run_shell, {"command": command}, timeout=1 if ending else 60)[0]
    assert eventually(lambda: is_gone((work / "pid").read_text()))


def test_a_command_gets_no_keys_and_its_output_is_bounded(home, monkeypatch):
    (home / "config.toml").write_text('[profiles.p]\nhost = "127.0.0.1:1"\napi_key_env = "MINE"')
    for name in ("AGENT_API_KEY", "OPENAI_API_KEY", "MINE", "ORDINARY"):
        monkeypatch.setenv(name, "value")
    commands = ["env | grep =value$", "seq 100000", "echo oops >&2; exit 3", "cat"]
    keys, long, failed, idle = attempt(run_shell, *({"command": text} for text in commands))
    assert keys == "ORDINARY=value"
    assert len(long) < 4100 and long.startswith("1\n2\n") and long.endswith("\n100000")
    assert failed.endswith("exit code 3.\noops") and "no output" in idle


@pytest.mark.parametrize("encoding", ["cp932", "utf-8"])
@pytest.mark.parametrize("times", [1, 1001, 200_000])
def test_output_in_the_consoles_code_page(work, encoding, times):
    line = "ファイルが見つかりません。\r\n"
    (work / "out").write_bytes((line * times).encode(encoding))
    told = run_shell("cat out")
    assert told.startswith(line.strip()) and told.endswith(line.strip())
    assert "\ufffd" not in told and len(told.encode()) < 4100


def test_no_cookie_or_key_goes_with_a_request(monkeypatch):
    monkeypatch.setenv("AGENT_API_KEY", "s3cret")
    pages = {"/": (302, {"Location": "/next", "Set-Cookie": "id=s3cret"}, b"")}
    with Site(pages) as site:
        fetch(site, "/", "/next")
    assert len(site.seen) == 3 and not any("s3cret" in str(headers) for _, headers in site.seen)


def test_approval_ahead_of_time_covers_a_secret_file(work):
    (work / ".env").write_text("KEY=hunter2")
    assert attempt(read_file, {"path": ".env"}) == ["KEY=hunter2"]


def test_a_command_ends_with_a_killed_agent(work):
    program = "from agent_cli.builtin.shell import run_shell; import os, sys\n"
    program += "run_shell(sys.argv[1].format(os.getpid()))"
    command = "(trap '' TERM HUP; sleep 600) & echo $! > pid; kill -9 {}; wait"
    assert subprocess.run([sys.executable, "-c", program, command], check=False).returncode == -9
    assert eventually(lambda: is_gone((work / "pid").read_text()))
