"""A program on a pseudo-terminal."""

import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

import pexpect

# Line editors wait for the terminal to answer these: the cursor's place, the background colour
# and the kind of terminal.
ANSWERS = {
    b"\x1b[6n": b"\x1b[40;1R",
    b"\x1b]11;?": b"\x1b]11;rgb:0000/0000/0000\x1b\\",
    b"\x1b]10;?": b"\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
    b"\x1b[c": b"\x1b[?62c",
}
QUERY = re.compile(b"|".join(map(re.escape, ANSWERS)))
PATIENCE = 300

Command = list[str | Path]


class Terminal:
    def __init__(self, command: Command, env: dict[str, str], cwd: Path) -> None:
        program, *args = map(str, command)
        self.child = pexpect.spawn(program, args, env=env, cwd=cwd, dimensions=(40, 100))
        self.began = time.perf_counter()
        self.child.delaybeforesend = None
        self.unread = bytearray()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.child.close(force=True)

    def enter(self, line: str) -> None:
        self.child.send(f"{line}\r")

    def cpu_seconds(self) -> float:
        # Linux's clock for a whole process, which is far finer than the ticks in /proc.
        return time.clock_gettime(~self.child.pid << 3 | 2)

    def wait_for(self, pattern: bytes) -> None:
        self.wait_until(lambda: re.search(pattern, self.unread))
        del self.unread[: re.search(pattern, self.unread).end()]

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if not self._read() or time.monotonic() > deadline:
                sys.exit(f"{self.child.name} ended or hung after: {bytes(self.unread[-600:])}")

    def idle(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.wait_until(lambda: time.monotonic() >= end)

    def read_to_end(self) -> str:
        while self._read():
            pass
        return self.unread.decode(errors="replace")

    def _read(self) -> bool:
        try:
            data = self.child.read_nonblocking(65536, timeout=0.02)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
        self.unread += data
        for query in QUERY.findall(data):
            self.child.send(ANSWERS[query])
        return True
