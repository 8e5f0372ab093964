"""What comes from a manifest's folder, and for whom."""

import importlib
import importlib.util
import sys

import pytest

from agent_cli.tools.manifest import load_manifest

STRAY = "open('stray ran', 'w').close()"


def test_a_library_never_finds_a_stray_module(manifest, tmp_path, monkeypatch):
    library = tmp_path / ".venv" / "site-packages"
    library.mkdir(parents=True)
    (library / "some_library.py").write_text(
        "try: import optional_extra\nexcept ImportError: optional_extra = None"
    )
    monkeypatch.syspath_prepend(library)
    shop = "import some_library\ndef one(): return some_library.optional_extra"
    toolbox = load_manifest(manifest('[tools]\none = "shop:one"', shop=shop, optional_extra=STRAY))
    del sys.modules["some_library"]
    assert toolbox.get("one").run({}) is None
    assert importlib.util.find_spec("optional_extra") is None
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("optional_extra")
    assert not (tmp_path / "stray ran").exists()


def test_a_tool_imports_its_neighbours_in_any_way(manifest, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "inner.py").write_text("from last import N")
    shop = (
        "import first, importlib\n"
        "def total():\n"
        "    from parts import inner\n"
        "    return first.N + importlib.import_module('named').N + inner.N\n"
    )
    modules = {"first": "N = 1", "named": "N = 20", "last": "N = 300"}
    text = '[tools]\ntotal = "shop:total"\nsum = "parts.more:total"'
    (tmp_path / "parts" / "more.py").write_text("from shop import total")
    toolbox = load_manifest(manifest(text, shop=shop, **modules))
    assert toolbox.get("total").run({}) == toolbox.get("sum").run({}) == 321


def test_two_manifests_keep_their_own_modules(manifest, tmp_path):
    toolboxes = []
    for name in ("a", "b"):
        (folder := tmp_path / name).mkdir()
        (folder / "tools.toml").write_text('[tools]\nwho = "shop:who"')
        (folder / "shop.py").write_text("import helper\ndef who(): return helper.NAME")
        (folder / "helper.py").write_text(f"NAME = {name!r}")
        toolboxes.append(load_manifest(folder / "tools.toml"))
    assert [toolbox.get("who").run({}) for toolbox in toolboxes] == ["a", "b"]
