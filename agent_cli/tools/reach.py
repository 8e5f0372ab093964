"""The files of code that a manifest brings in from its folder. Nothing here runs any of them."""

import ast
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from importlib.machinery import all_suffixes
from pathlib import Path

from agent_cli.core.errors import ConfigError
from agent_cli.tools.entries import Entry, Manifest
from agent_cli.tools.own_code import OURS, is_installed

MAX_WALKED = 20_000

_CODE = re.compile(
    r".*\.(py[cdw]?|pyz|so|[cm]?[jt]sx?|sh|bash|zsh|ps1|bat|cmd|rb|pl|php|lua|go|rs|java|jar|cs)"
    r"|package\.json|deno\.json|pyproject\.toml|uv\.toml|Cargo\.toml|Makefile|\.npmrc"
)
_RUNS_ITS_FOLDER = re.compile(
    r"python[\d.]*w?|py|\$\{AGENT_PYTHON\}|uv|poetry|pipenv|pdm|hatch|node|npm|pnpm|yarn|bun|deno"
    r"|(ba|z)?sh|cmd|env|make|go|cargo|dotnet"
)
"""Programs that may load code from the working folder with no file named."""
_LOADS_BY_VALUE = {"importlib", "runpy", "pkgutil", "__import__", "exec"}
_GENERATED = {"node_modules", "__pycache__"}


def code_of(manifest: Manifest) -> set[Path]:
    """Imports are followed where they can be read. Elsewhere, all the folder's code counts."""
    files: set[Path] = set()
    for entry in manifest.tools:
        files |= _imported_by(entry)
    for entry in manifest.servers:
        if entry.enabled:
            files |= started_by(entry)
    return {file for file in files if file.is_file()}


def started_by(server: Entry) -> set[Path]:
    """The folder's code that a server's process may load."""
    options, folder = server.options, server.working_folder.resolve()
    if "command" not in options:
        return set()
    texts = [options["command"], *options.get("args", []), *options.get("env", {}).values()]
    named = set(_named_files(texts, [folder, folder / "node_modules" / ".bin"]))
    own = {file for file in named if not is_installed(file)}
    named |= {server.folder / options["env_file"]} if "env_file" in options else set()
    program = Path(options["command"]).name.removesuffix(".exe")
    if own or _RUNS_ITS_FOLDER.fullmatch(program) or "--from" in texts:
        return named | code_under({folder, *(file.parent for file in own)})
    return named | {folder / ".npmrc"} if program == "npx" else named


def code_under(folders: Iterable[Path]) -> set[Path]:
    return {file for folder in folders for file in files_under(folder) if _is_code(file)}


def files_under(folder: Path) -> Iterator[Path]:
    """Through links, but not in hidden folders or among installed packages."""
    walked, seen = 0, set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        is_environment = "pyvenv.cfg" in names and Path(parent) != folder
        if (real := os.path.realpath(parent)) in seen or is_environment:
            folders.clear()
        else:
            folders[:] = sorted(n for n in folders if n[0] != "." and n not in _GENERATED)
        seen.add(real)
        if (walked := walked + len(names) + 1) > MAX_WALKED:
            raise ConfigError(
                f"{folder} holds over {MAX_WALKED:,} files, too many to watch for changes. "
                "If they are yours, run `agent tools trust --always` there."
            )
        yield from (file for name in names if (file := Path(parent, name)).is_file())


def _imported_by(tool: Entry) -> set[Path]:
    folder = tool.folder.resolve()
    module = tool.options["callable"].rpartition(":")[0].strip()
    # A package that is installed in editable mode comes from the folder too.
    on_path = (Path(each).resolve() for each in sys.path)
    roots = [folder, *(p for p in on_path if p.is_relative_to(folder) and not is_installed(p))]
    if module.lower().endswith(".py"):
        file = folder / Path(module.replace("\\", "/")).expanduser()
        module, roots = file.stem, [file.parent.resolve(), *roots]
    files: set[Path] = set()
    waiting = list(_module_files(module, roots))
    while waiting:
        if (file := waiting.pop()) not in files:
            files.add(file)
            waiting += _used_by(file, roots) if file.suffix == ".py" else []
    opaque = any(file.suffix != ".py" or _hides_imports(file) for file in files)
    return files | code_under(roots) if opaque else files


def _used_by(file: Path, roots: list[Path]) -> Iterator[Path]:
    """What a module imports, and the scripts that it names."""
    for node in _nodes(file):
        match node:
            case ast.Import(names=names):
                for alias in names:
                    yield from _module_files(alias.name, roots)
            case ast.ImportFrom(module=module, names=names, level=level):
                starts = list(file.parents[level - 1 : level]) if level else roots
                for alias in names:
                    yield from _module_files(f"{module or ''}.{alias.name}".lstrip("."), starts)
            case ast.Constant(value=str(text)) if len(text) < 300:
                yield from _named_files([text], [file.parent, *roots])


def _hides_imports(file: Path) -> bool:
    """Whether it picks modules as it runs, or changes where they are looked for."""
    for node in _nodes(file):
        match node:
            case ast.Name(id=name) | ast.alias(name=name) | ast.ImportFrom(module=str(name)):
                if name.partition(".")[0] in _LOADS_BY_VALUE:
                    return True
            case ast.Attribute(value=ast.Name(id="sys"), attr="path"):
                return True
    return False


def _nodes(file: Path) -> Iterable[ast.AST]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.walk(ast.parse(file.read_bytes()))
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return ()  # It cannot be imported either.


def _module_files(name: str, roots: Iterable[Path]) -> Iterator[Path]:
    """Every file that could stand for the module, or for a package above it."""
    if name.partition(".")[0] == OURS:
        return
    for place in roots:
        for part in name.split("."):
            if part == "*":
                yield from (file for file in place.glob("*.py") if file.is_file())
            stems = (f"{place / part}", f"{place / part / '__init__'}")
            candidates = (stem + suffix for stem in stems for suffix in all_suffixes())
            yield from map(Path, filter(os.path.isfile, candidates))
            if not os.path.isdir(place := place / part):  # noqa: PTH112 - never raises
                break


def _named_files(texts: Iterable[str], folders: list[Path]) -> Iterator[Path]:
    for text in texts:
        for word in {text, *re.split(r"""[\s=:;&|"']+|\$\{\w+\}/""", text)}:
            for folder in folders:
                file = Path(os.path.normpath(folder / word))
                inside = any(map(file.is_relative_to, folders)) or not Path(word).is_absolute()
                if inside and os.path.isfile(file) and _is_code(file):  # noqa: PTH113
                    yield file


def _is_code(file: Path) -> bool:
    return bool(_CODE.fullmatch(file.name)) or (not file.suffix and os.access(file, os.X_OK))
