import json
import os
from pathlib import Path

import pytest

from agent_cli.core.errors import ConfigError
from agent_cli.core.messages import ToolCall
from agent_cli.tools import trust
from agent_cli.tools.lookup import as_found, default_manifest, find_manifest, still_trusted
from agent_cli.tools.manifest import load_manifest
from agent_cli.tools.own_code import digest
from agent_cli.tools.runner import Runner
from tests.tools.support import run_calls

OWN = '[tools]\none = "shop:one"\n'


def find(answer=None, **options):
    """The manifest, and all that was asked or warned."""
    said = []
    confirm = None if answer is None else lambda question: said.append(question) or answer
    return find_manifest(gate=trust.TrustGate(confirm), warn=said.append, **options), "\n".join(
        said
    )


def test_the_order(manifest, home, tmp_path):
    assert find() == (default_manifest(), "")
    (home / "tools.toml").write_text(OWN)
    assert find() == (home / "tools.toml", "")
    found = manifest(OWN)
    assert find(True)[0] == found
    assert find(resumed=home / "tools.toml") == (home / "tools.toml", "")
    assert find(named=Path("x.toml"), resumed=found) == (tmp_path / "x.toml", "")
    path, said = find(resumed=tmp_path / "deleted.toml")
    assert path == found and "is gone" in said


@pytest.mark.parametrize("answer", [None, False])
def test_without_trust_it_is_skipped(manifest, answer):
    manifest(OWN)
    path, said = find(answer)
    assert path == default_manifest() and "agent tools trust" in said


def test_trust_holds_for_one_path_and_content(manifest, tmp_path, monkeypatch):
    found = manifest(OWN)
    assert "one: shop:one" in find(True)[1]
    manifest("\ufeff" + OWN.replace("\n", "\r\n"))
    assert find() == (found, "")
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "tools.toml").symlink_to(found)
    monkeypatch.chdir(tmp_path / "other")
    assert find()[0] == default_manifest()
    manifest(OWN + 'two = "shop:two"')
    path, said = find(False, resumed=found)
    assert path == default_manifest() and "has changed" in said


def test_a_copy_of_the_default_needs_no_trust(manifest):
    manifest(default_manifest().read_text())
    assert find(False) == (default_manifest(), "")


def test_a_version_1_record(manifest, home, tmp_path):
    record = (Path(__file__).parent / "fixtures" / "trust_v1.json").read_text()
    (home / "trust.json").write_text(record.replace("FOLDER", str(tmp_path)))
    found = manifest("[tools]\n")
    assert find() == (found, "")


@pytest.mark.parametrize(("age", "holds"), [(-60, True), (60, False)])
def test_a_version_1_record_holds_for_code_that_is_no_newer(manifest, home, tmp_path, age, holds):
    found = manifest(OWN, shop="def one(): pass")
    store = home / "trust.json"
    store.write_text(json.dumps({"version": 1, "manifests": {str(found): digest(found)}}))
    os.utime(tmp_path / "shop.py", (0, store.stat().st_mtime + age))
    assert (find()[0] == found) == holds
    manifest(OWN, shop="def one(): return 2")
    os.utime(tmp_path / "shop.py", (0, 0 if holds else 2**32))
    assert find()[0] == default_manifest()


def test_a_version_2_record(manifest, home, tmp_path):
    record = (Path(__file__).parent / "fixtures" / "trust_v2.json").read_text()
    (home / "trust.json").write_text(record.replace("FOLDER", str(tmp_path)))
    assert find() == (default_manifest(), "")
    found = manifest("[tools]\n")
    assert find() == (found, "") and trust.is_always_trusted(tmp_path / "mine")


@pytest.mark.parametrize("isolate", ["false", "true"])
def test_code_that_changes_while_a_chat_is_open_does_not_run(manifest, tmp_path, isolate):
    text = f'[tools]\none = {{ callable = "shop:one", isolate = {isolate} }}'
    manifest(text, shop="def one():\n    import late", late="")
    toolbox = load_manifest(find(True)[0])
    (tmp_path / "late.py").write_text("open('ran', 'w').close()")
    result = run_calls(Runner(toolbox), ToolCall("one"))[0]
    assert "late.py has changed" in result.error and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("text", "message"), [('{"version": 3}', "newer"), ("[", "damaged")])
def test_an_unreadable_record_trusts_nothing_and_is_kept(manifest, home, text, message):
    (home / "trust.json").write_text(text)
    found = manifest(OWN)
    path, said = find(True)
    assert path == default_manifest() and message in said
    with pytest.raises(ConfigError, match=message):
        trust.record([as_found(found)])
    assert (home / "trust.json").read_text() == text


def test_a_change_while_the_question_is_open_is_not_trusted(manifest):
    manifest(OWN)
    gate = trust.TrustGate(lambda _: bool(manifest(OWN + 'two = "a:b"')))
    path = find_manifest(gate=gate, warn=lambda _: None)
    assert path == default_manifest()


def test_resuming_needs_the_trust_that_the_chat_began_with(manifest):
    path = manifest(OWN)
    assert find(resumed=path) == (path, "")
    assert find(resumed=path, resumed_was_found=True)[0] == default_manifest()
    trust.revoke([as_found(path)])
    assert find(resumed=path)[0] == default_manifest() and not still_trusted(
        path, trust.TrustGate(None)
    )
    assert find(True, resumed=path)[0] == path and still_trusted(path, trust.TrustGate(None))
