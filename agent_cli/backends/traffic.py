"""Showing raw traffic, and keeping secrets out of everything that is shown or saved."""

import json
import re
import sys
from urllib.parse import quote

import httpx

from agent_cli.core.settings import Server

HIDDEN = "[hidden]"
SECRET_HEADER = re.compile(r"auth|key|token|secret|cookie|password|signature", re.IGNORECASE)
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Local servers take dummy keys such as "ollama" or "EMPTY", which an answer may well contain.
SHORTEST_IN_REPLIES = 12
SHORTEST_IN_ERRORS = 4


def escape_controls(text: str) -> str:
    """Text that cannot steer a terminal. JSON keeps its meaning."""
    return CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


class Secrets:
    """The key and secret headers of one server, in each form that it might echo."""

    def __init__(self, server: Server) -> None:
        values = [value for name, value in server.headers.items() if SECRET_HEADER.search(name)]
        values = [re.sub(r"(?i)^(bearer|basic) ", "", value) for value in values]
        forms = set()
        for value in filter(None, [server.api_key, *values]):
            escaped = json.dumps(value)[1:-1]
            forms |= {value, escaped, escaped.replace("/", "\\/"), quote(value, safe="")}
        self._forms = sorted(forms, key=len, reverse=True)

    def hide(self, text: str, shortest: int = SHORTEST_IN_ERRORS) -> str:
        for form in self._forms:
            if len(form) >= shortest:
                text = text.replace(form, HIDDEN)
        return text

    def hide_in_reply(self, text: str) -> str:
        return self.hide(text, SHORTEST_IN_REPLIES)


class Traffic:
    """Writes to stderr for `--verbose` and `--curl`."""

    def __init__(self, server: Server, *, verbose: bool, curl: bool) -> None:
        self._secrets = Secrets(server)
        self._private = {name.lower() for name in server.headers}
        self._verbose = verbose
        self._curl = curl

    def sent(self, request: httpx.Request) -> None:
        if self._verbose:
            head = [f"{request.method} {request.url}", *self._header_lines(request.headers)]
            self._show("> ", [*head, request.content.decode()])
        if self._curl:
            self._show("", [self._as_curl(request)])

    def answered(self, response: httpx.Response) -> None:
        if self._verbose:
            status = f"{response.status_code} {response.reason_phrase}"
            self._show("< ", [status, *self._header_lines(response.headers)])

    def received(self, text: str) -> None:
        if self._verbose:
            self._show("< ", text.split("\n"))

    def _is_private(self, name: str) -> bool:
        is_quota = "ratelimit" in name
        return name in self._private or (bool(SECRET_HEADER.search(name)) and not is_quota)

    def _header_lines(self, headers: httpx.Headers) -> list[str]:
        return [
            f"{name}: {HIDDEN if self._is_private(name) else value}"
            for name, value in headers.items()
        ]

    def _as_curl(self, request: httpx.Request) -> str:
        """A command that runs as it stands, once the variables that it names are set."""
        import shlex

        words = ["curl -N", shlex.quote(str(request.url))]
        for name, value in request.headers.items():
            if name == "authorization" and name not in self._private:
                words.append('-H "authorization: Bearer $AGENT_API_KEY"')
            elif name in self._private:
                words.append(f'-H "{name}: ${re.sub("[.-]", "_", name).upper()}"')
            elif name == "content-type":
                words.append(f"-H '{name}: {value}'")
        if request.content:
            words.append(f"--data-raw {shlex.quote(request.content.decode())}")
        return " ".join(words)

    def _show(self, mark: str, lines: list[str]) -> None:
        text = "".join(f"{mark}{line}\n" for line in lines if line)
        sys.stderr.write(escape_controls(self._secrets.hide(text)))
        sys.stderr.flush()
