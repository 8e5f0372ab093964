"""The real command in a pseudo-terminal, with its screen emulated."""

import os
import sys
import time

import pexpect
import pyte

PATIENCE = 20


class Screen(pyte.Screen):
    """Keeps the rows that scroll off the top."""

    def __init__(self, columns, rows):
        self.scrolled = []
        super().__init__(columns, rows)

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrolled.append(self.row(0))
        super().index()

    def row(self, number):
        return "".join(self.buffer[number][x].data for x in range(self.columns)).rstrip()

    @property
    def text(self):
        return "\n".join([*self.scrolled, *map(self.row, range(self.lines))]).rstrip()


class Terminal:
    def __init__(self, *args, cwd=None, env=None, columns=80, rows=24, command=None):
        self.screen = Screen(columns, rows)
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)
        command = command or [sys.executable, "-P", "-m", "agent_cli"]
        self.child = pexpect.spawn(
            command[0],
            [*command[1:], *map(str, args)],
            cwd=cwd,
            env={**os.environ, "TERM": "xterm-256color", "PYTHONUTF8": "1", **(env or {})},
            dimensions=(rows, columns),
        )
        self.child.delaybeforesend = None
        self.child.ptyproc.delayafterclose = self.child.ptyproc.delayafterterminate = 0.02

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.child.close(force=True)
        except pexpect.ExceptionPexpect:
            # It has been killed, but on a busy machine it has yet to end.
            self.child.wait()
            self.child.close()

    @property
    def text(self):
        return self.screen.text

    def type(self, keys):
        self.child.send(keys.encode())

    def resize(self, columns):
        self.screen.resize(columns=columns)
        self.child.setwinsize(self.screen.lines, columns)

    def wait(self, wanted):
        """Until the screen holds some text, or a function returns true."""
        deadline = time.monotonic() + PATIENCE
        while not (wanted() if callable(wanted) else wanted in self.text):
            assert time.monotonic() < deadline, f"no {wanted!r} on:\n{self.text}"
            assert self._read(), f"it ended with no {wanted!r} on:\n{self.text}"

    def wait_for_prompt(self):
        self.wait(lambda: self.screen.row(self.screen.cursor.y) == ">>>")

    def enter(self, keys):
        """Type a line at the prompt, and return what appears before the next prompt."""
        self.wait_for_prompt()
        above = self.text.rindex(">>>")
        self.type(f"{keys}\r")
        self.wait(lambda: ">>>" in self.text[above + 3 :])
        self.wait_for_prompt()
        return self.text[above : self.text.rindex(">>>")]

    def exit_code(self):
        deadline = time.monotonic() + PATIENCE
        while self._read():
            assert time.monotonic() < deadline, f"still running:\n{self.text}"
        return self.child.wait()

    def _read(self):
        try:
            data = self.child.read_nonblocking(65536, timeout=0.02)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
        self.raw += data
        self._stream.feed(data)
        return True
