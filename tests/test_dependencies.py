import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from agent_cli.engine import installer

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
# Reached through zoneinfo, where the system has no time zones.
NEVER_IMPORTED = {"tzdata"}


def plain(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imported_modules():
    for path in (ROOT / "agent_cli").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_we_declare_what_we_import_and_nothing_else():
    owners = packages_distributions()
    modules = set(imported_modules()) - sys.stdlib_module_names - {"agent_cli"}
    used = {plain(owners.get(module, [module])[0]) for module in modules}
    required = set(map(plain, PROJECT["dependencies"]))
    optional = {plain(each) for name in EXTRAS.keys() - {"dev"} for each in EXTRAS[name]}
    assert used - required - optional == set()
    assert required - used == NEVER_IMPORTED


def test_the_installer_that_is_fetched_is_the_one_that_is_tested():
    assert EXTRAS["engine"] == [installer.REQUIREMENT] and installer.REQUIREMENT in EXTRAS["dev"]
