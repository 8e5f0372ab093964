import os
import subprocess
import sys

import pytest

PROGRAM = r"""
import dataclasses, re, sys
from agent_cli.core import compiled

compiled.install()
sources, parse = [], re._parser.parse
re._parser.parse = lambda text, flags: sources.append(text) or parse(text, flags)
sys.addaudithook(lambda event, _: event == "compile" and sources.append(event))
with compiled.compiled_once("test"):
    pattern = re.compile(sys.argv[1], re.IGNORECASE)

    @dataclasses.dataclass(frozen=True)
    class Point:
        x: int = int(sys.argv[2])

print(pattern.search("東京 AB12").groupdict(), Point(), len(sources) > 0)
re.compile("the user's own text")
"""
WORD = r"(?P<word>[a-z東]+)\d"
FIRST, REPEAT = "{'word': 'AB'} Point(x=1) True", "{'word': 'AB'} Point(x=1) False"


@pytest.fixture(scope="module")
def bytecode(tmp_path_factory):
    return tmp_path_factory.mktemp("bytecode")


@pytest.fixture
def start(bytecode):
    def run(pattern=WORD, default="1", **more):
        env = os.environ | {"PYTHONPYCACHEPREFIX": str(bytecode), "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, "-Xutf8", "-c", PROGRAM, pattern, default]
        return subprocess.check_output(command, env=env | more, encoding="utf-8").strip()

    yield run
    for file in bytecode.rglob("*.marshal"):
        file.unlink()


def test_a_second_start_compiles_nothing_and_only_the_block_is_kept(start, bytecode):
    assert [start(), start()] == [FIRST, REPEAT]
    (file,) = bytecode.rglob("*.marshal")
    assert b"own text" not in file.read_bytes()


def test_changed_code_is_never_stale(start):
    start()
    assert start(r"(?P<number>\d+)", "2") == "{'number': '12'} Point(x=2) True"


def test_a_damaged_file_is_made_again(start, bytecode):
    start()
    (file,) = bytecode.rglob("*.marshal")
    file.write_bytes(file.read_bytes()[:200])
    assert [start(), start()] == [FIRST, REPEAT]


def test_nothing_is_written_where_bytecode_is_not(start, bytecode):
    assert start(PYTHONDONTWRITEBYTECODE="1") == FIRST
    assert not list(bytecode.rglob("*.marshal"))
