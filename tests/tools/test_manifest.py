import sys
from pathlib import Path

import pytest

from agent_cli.core.errors import ConfigError
from agent_cli.core.messages import ToolCall
from agent_cli.tools.checks import check_manifest
from agent_cli.tools.lookup import default_manifest
from agent_cli.tools.manifest import load_manifest, reload_manifest
from agent_cli.tools.runner import Runner
from tests.tools.support import run_calls

VERSION_1 = (Path(__file__).parent / "fixtures" / "manifest_v1.toml").read_text(encoding="utf-8")
ONE = "def one():\n    return 1\n"


@pytest.mark.parametrize(
    "text",
    [
        VERSION_1,
        VERSION_1.replace("version = 1", ""),
        "\ufeff" + VERSION_1.replace("\n", "  \r\n\r\n"),
        VERSION_1.replace("[tools", "[Tools").replace('approval = "ask"', 'Approval = "ASK "'),
    ],
    ids=["clean", "no version", "windows", "letter case"],
)
def test_version_1(manifest, text):
    tools = load_manifest(manifest(text)).enabled
    clock = tools["clock"]
    assert list(tools) == ["calculate", "clock"]
    assert (clock.spec.description, clock.approval, clock.timeout) == ("日本の時刻", "ask", 5)
    assert not clock.concurrent and clock.run({})["utc_offset"] == "+09:00"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2", "version 2 manifest. Upgrade"),
        ('t = "shop:one"', r"top level: `t` .* Tools go under \[tools\]"),
        ("[tools]\nt = 3", "tool `t`: it names no function"),
        ('[tools]\nt = "shop.one"', 'tool `t`: .*"module:function"'),
        ('[tools]\nt = "shoop:one"', "tool `t`: there is no module `shoop`. Put shoop.py in"),
        ('[tools]\nt = "shop:two"', "tool `t`: shop has no `two`. Its functions: one."),
        ('[tools]\nt = "no/file.py:one"', "tool `t`: there is no file"),
        ('[tools]\nt = "broken:one"', "broken.py, line 2: ZeroDivisionError"),
        ('[tools]\nt = "quits:one"', "exited instead"),
        ('[tools]\nt = "needs:one"', "no module `not_installed`. Install it"),
        ('[tools]\n"a b" = "shop:one"', "cannot name a tool"),
        ("[tools.t]\ntimeout = 3", "tool `t`: it has no `callable`"),
        ('[tools.t]\ncallable = "shop:one"\naproval = "ask"', "`aproval` is not a key"),
        ('[tools.t]\ncallable = "shop:one"\nenabled = "false"', "true or false"),
        ('[tools.t]\ncallable = "shop:one"\ntimeout = 0', "above 0"),
        ('[tools.t]\ncallable = "shop:one"\nsettings.a = "${UNSET_}"', "UNSET_ is not set"),
        ("version =\u30001", r"U\+3000 \(ideographic space\)"),
        ("[tools]\nt = “shop:one”", "left double quotation mark"),
        ('[tools]\nt = "C:\\Users\\shop.py:one"', "Windows path in 'single quotes'"),
        ("[mcp.s]\nargs = []", r"\[mcp.s\]: give either"),
        ('[mcp.s]\nurl = "u"\nenv = {}', "`env` does nothing"),
    ],
)
def test_a_mistake_names_the_file_the_entry_and_the_fix(manifest, text, message):
    modules = {"broken": "\n1 / 0", "quits": "raise SystemExit", "needs": "import not_installed"}
    path = manifest(text, shop=ONE, **modules)
    with pytest.raises(ConfigError, match=message) as raised:
        load_manifest(path)
    assert str(raised.value).startswith(str(path))


def test_a_tool_that_is_off_is_not_imported_but_is_checked(manifest):
    path = manifest('[tools]\nt = { callable = "broken:one", enabled = false }', broken="1 / 0")
    toolbox = load_manifest(path)
    assert toolbox.enabled == {}
    assert toolbox.all == {} and "ZeroDivisionError" in toolbox.warnings[0]
    assert check_manifest(path).mistakes == toolbox.warnings


def test_switching_reaches_built_in_tools(manifest):
    toolbox = load_manifest(manifest('[tools]\none = "shop.py:one"', shop=ONE))
    toolbox.switch("write_file", on=True)
    toolbox.switch("one", on=False)
    assert {name: tool.approval for name, tool in toolbox.enabled.items()} == {"write_file": "ask"}
    with pytest.raises(ConfigError, match=r"Did you mean run_shell\?"):
        toolbox.switch("shell", on=True)


def test_a_users_module_neither_shadows_nor_is_shadowed(manifest):
    sys.modules.pop("colorsys", None)
    toolbox = load_manifest(manifest('[tools]\none = "colorsys:one"', colorsys=ONE))
    import colorsys

    assert toolbox.get("one").run({}) == 1
    assert hasattr(colorsys, "rgb_to_hsv")


def test_reloading_sees_an_edit_and_keeps_the_switches(manifest):
    text = '[tools]\none = "shop:one"'
    old = load_manifest(manifest(text, shop="from helper import one", helper=ONE))
    old.switch("calculate", on=True)
    manifest(text, helper=ONE.replace("1", "2"))
    new = reload_manifest(old)
    assert new.get("one").run({}) == 2 and list(new.enabled) == ["one", "calculate"]
    manifest(text, helper="def (")
    with pytest.raises(ConfigError, match="SyntaxError"):
        reload_manifest(new)
    assert new.get("one").run({}) == 2


def test_an_isolated_tool_may_hold_the_gil_or_die(manifest):
    source = (
        "import os, re\n"
        "def spin(): re.match('(a+)+$', 'a' * 99 + '!')\n"
        "def die(): os._exit(7)\n"
        "def greet(name: str): print('noise'); return {'to': name}\n"
    )
    entries = (
        f'{name} = {{ callable = "wild:{name}", isolate = true, timeout = {seconds} }}'
        for name, seconds in {"spin": 1, "die": 60, "greet": 60}.items()
    )
    runner = Runner(load_manifest(manifest("\n".join(["[tools]", *entries]), wild=source)))
    calls = ToolCall("spin"), ToolCall("die"), ToolCall("greet", {"name": "東京"})
    spun, died, greeted = run_calls(runner, *calls)
    assert "Timed out" in spun.error and "exit code 7" in died.error
    assert greeted.value == {"to": "東京"}


def test_the_default_is_small_and_changes_nothing():
    toolbox = load_manifest(default_manifest())
    assert len(toolbox.enabled) <= 6
    assert all(tool.read_only and tool.concurrent for tool in toolbox.enabled.values())
    asking = {name for name, tool in toolbox.all.items() if tool.approval == "ask"}
    assert asking == {"write_file", "edit_file", "run_shell", "fetch_url", "web_search"}
    report = check_manifest(default_manifest())
    assert report.mistakes == report.advice == []
