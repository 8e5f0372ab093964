"""The manifest's format. Reading one imports nothing and starts nothing."""

import math
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_toml
from agent_cli.tools import mcp_config

VERSION = 1
FILE_NAME = "tools.toml"

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_ORDINARY = re.compile(
    r"AGENT_PYTHON|HOME|PATH|PWD|USER|LOGNAME|SHELL|TERM|TZ|LANG|LC_\w+|XDG_\w+|TMPDIR|TEMP|TMP"
    r"|USERPROFILE|(LOCAL)?APPDATA|SYSTEMROOT|(HTTPS?|ALL|NO)_PROXY",
    re.IGNORECASE,
)
"""Variables that describe the machine, which a shell command cannot do without."""

_Rule = tuple[Callable[[Any], bool], str]
_TEXT: _Rule = (lambda value: isinstance(value, str), "text in quotes")
_FLAG: _Rule = (lambda value: isinstance(value, bool), "true or false, without quotes")
_TABLE: _Rule = (lambda value: isinstance(value, dict), "a table")
_SECONDS: _Rule = (
    lambda value: type(value) in (int, float) and 0 < value < math.inf,
    "a number of seconds above 0, without quotes",
)
_TEXTS: _Rule = (
    lambda value: isinstance(value, list) and all(isinstance(item, str) for item in value),
    "a list of texts in quotes",
)
_TEXT_TABLE: _Rule = (
    lambda value: isinstance(value, dict) and all(isinstance(v, str) for v in value.values()),
    "a table of texts in quotes",
)
_TOP_KEYS: dict[str, _Rule] = {
    "version": (lambda value: type(value) is int and value > 0, "a whole number, without quotes"),
    "tools": _TABLE,
    "mcp": _TABLE,
}
_SHARED_KEYS: dict[str, _Rule] = {
    "approval": (lambda value: value in ("auto", "ask"), '"auto" or "ask"'),
    "timeout": _SECONDS,
    "enabled": _FLAG,
    "concurrent": _FLAG,
    "sends_out": _FLAG,
    "outside_text": _FLAG,
}
_TOOL_KEYS = _SHARED_KEYS | {
    "callable": _TEXT,
    "description": _TEXT,
    "parameters": _TABLE,
    "settings": _TABLE,
    "read_only": _FLAG,
    "isolate": _FLAG,
}
_SERVER_KEYS = _SHARED_KEYS | {
    "command": _TEXT,
    "args": _TEXTS,
    "env": _TEXT_TABLE,
    "url": _TEXT,
    "headers": _TEXT_TABLE,
    "env_file": _TEXT,
    "cwd": _TEXT,
    "transport": (lambda value: value in ("http", "sse"), '"http" or "sse"'),
    "tools": _TEXTS,
    "read_only": (
        lambda value: _FLAG[0](value) or _TEXTS[0](value),
        "true, false or a list of the server's tools",
    ),
    "start_timeout": _SECONDS,
}


@dataclass(frozen=True)
class Entry:
    """A `[tools.NAME]` or `[mcp.NAME]` table."""

    manifest: Path
    name: str
    options: dict[str, Any]

    @property
    def enabled(self) -> bool:
        return bool(self.options.get("enabled", True))

    @property
    def folder(self) -> Path:
        return mcp_config.project_of(self.manifest)

    @property
    def working_folder(self) -> Path:
        """Where a server's command runs."""
        return self.folder / Path(self.options.get("cwd", "")).expanduser()

    @property
    def variables(self) -> set[str]:
        """The environment variables that it passes on, which may be secrets."""
        passed = [self.options.get(key) for key in ("settings", "env", "headers", "url", "args")]
        return {name for name, _ in _VARIABLE.findall(str(passed)) if not _ORDINARY.fullmatch(name)}


@dataclass(frozen=True)
class Manifest:
    tools: list[Entry]
    servers: list[Entry]
    faults: list[str] = field(default_factory=list)
    """Of entries that were left out of another program's file."""

    @property
    def variables(self) -> set[str]:
        return {name for entry in (*self.tools, *self.servers) for name in entry.variables}


def default_manifest() -> Path:
    """A wheel holds it inside the package; in a clone it is at the top of the repository."""
    package = Path(__file__).resolve().parent.parent
    packaged = package / FILE_NAME
    return packaged if packaged.exists() else package.parent / FILE_NAME


def read_manifest(path: Path) -> Manifest:
    """A Python file and an MCP config in JSON are manifests too."""
    path = path.absolute()
    if path.suffix.lower() == ".py":
        return _public_functions(path)
    if path.suffix.lower() in (".json", ".jsonc"):
        return _mcp_config(path)
    document = read_toml(path)
    version = document.get("version", VERSION)
    if isinstance(version, int) and version > VERSION:
        raise ConfigError(f"{path} is a version {version} manifest. Upgrade agent to use it.")
    with located(path, "top level"):
        top = _checked(document, _TOP_KEYS, "Tools go under [tools].")
    return Manifest(
        [_tool(path, name, value) for name, value in top.get("tools", {}).items()],
        [_server(path, name, value) for name, value in top.get("mcp", {}).items()],
    )


@contextmanager
def located(path: Path, place: str) -> Iterator[None]:
    """Name the file and the entry in any error."""
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{path}, {place}: {error}") from error


def expand_variables(value: Any) -> Any:
    """Replace each `${VAR}` in the texts of a value."""
    if isinstance(value, dict):
        return {key: expand_variables(item) for key, item in value.items()}
    if isinstance(value, list):
        return [expand_variables(item) for item in value]
    return _VARIABLE.sub(_variable, value) if isinstance(value, str) else value


def _variable(match: re.Match[str]) -> str:
    variables = {"AGENT_PYTHON": sys.executable, **os.environ}
    if match[2] is not None:
        return variables.get(match[1]) or match[2]
    if match[1] not in variables:
        raise ConfigError(f"the environment variable {match[1]} is not set. Set it.")
    return variables[match[1]]


def _public_functions(path: Path) -> Manifest:
    """Those that the file itself defines, or that its `__all__` lists."""
    import ast

    try:
        statements = ast.parse(path.read_bytes(), str(path)).body
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (SyntaxError, ValueError) as error:
        raise ConfigError(f"{path} is not valid Python: {error}. Correct that line.") from error
    defined = (
        each.name for each in statements if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)
    )
    # `main` is the file's own entry point as a script.
    names = [name for name in defined if name[0] != "_" and name != "main"]
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name("__all__")], ast.List(listed) | ast.Tuple(listed)):
                names = [str(each.value) for each in listed if isinstance(each, ast.Constant)]
    if not names:
        raise ConfigError(f"{path} has no public function. Define one whose name has no leading _.")
    return Manifest(
        [Entry(path, n, {"callable": f"{path.name}:{n}"}) for n in dict.fromkeys(names)], []
    )


def _mcp_config(path: Path) -> Manifest:
    manifest = Manifest([], [])
    for name, server in mcp_config.read_servers(path).items():
        try:
            with located(path, f"server `{name}`"):
                table = mcp_config.as_table(server, mcp_config.project_of(path))
            manifest.servers.append(_server(path, name, table))
        except ConfigError as error:
            manifest.faults.append(str(error))
    return manifest


def server_place(path: Path, name: str) -> str:
    return f"server `{name}`" if ".json" in path.suffix else f"[mcp.{name}]"


def _tool(path: Path, name: str, value: object) -> Entry:
    with located(path, f"tool `{name}`"):
        if not isinstance(value, str | dict):
            raise ConfigError(f'it names no function. Write {name} = "module:function".')
        table = {"callable": value} if isinstance(value, str) else value
        options = _checked(table, _TOOL_KEYS, "A function's own parameters go in `settings`.")
        if "callable" not in options:
            raise ConfigError('it has no `callable`. Add callable = "module:function".')
    return Entry(path, name, options)


def _server(path: Path, name: str, value: object) -> Entry:
    with located(path, server_place(path, name)):
        if not isinstance(value, dict):
            raise ConfigError("it is no table. Put `command` or `url` under [mcp.NAME].")
        options = _checked(value, _SERVER_KEYS)
        if ("command" in options) == ("url" in options):
            raise ConfigError("give either `command` or `url`.")
        kind, foreign = (
            ("url", {"args", "env", "env_file", "cwd"})
            if "url" in options
            else ("command", {"headers", "transport"})
        )
        if unused := sorted(foreign & options.keys()):
            raise ConfigError(f"`{unused[0]}` does nothing beside `{kind}`. Remove it.")
    return Entry(path, name, options)


def _checked(table: Mapping[str, Any], rules: dict[str, _Rule], hint: str = "") -> dict[str, Any]:
    """The format's own words may be in any letter case."""
    options: dict[str, Any] = {}
    for written, value in table.items():
        key = written.strip().lower().replace("-", "_")
        if key not in rules:
            known = ", ".join(rules)
            raise ConfigError(f"`{written}` is not a key here. Use one of: {known}. {hint}".strip())
        if key in options:
            raise ConfigError(f"`{key}` is given twice. Remove one.")
        if key in ("approval", "callable", "command", "url") and isinstance(value, str):
            value = value.strip().lower() if key == "approval" else value.strip()
        accepts, expected = rules[key]
        if not accepts(value):
            raise ConfigError(f"`{written}` must be {expected}.")
        options[key] = value
    return options
